"""What the rules call while a study runs."""

import signal
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from snakemake_interface_common.exceptions import WorkflowError

from fedbandits.manifest import Manifest
from fedbandits.pipeline import bundle, dispatch, folder, opening
from fedbandits.pipeline.answer import Answer
from fedbandits.pipeline.lock import hold_folder
from fedbandits.pipeline.outcome import closing_message
from fedbandits.pipeline.receipts import Receipts

_UNLIMITED_JOBS_A_SECOND = 1000  # as in profiles/default; a user's lower limit stays


class Conductor:
    last: "Conductor | None" = None  # for `fedbandits reproduce`, in whose process Snakemake runs

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self.workflow, Conductor.last = workflow, self
        self.is_module = workflow.modifier.parent_modifier is not None
        self.root = bundle.root_around(str(workflow.current_basedir))
        self.study = opening.study_of(workflow, config, self.root, self.is_module)
        self.receipts = Receipts(self.study, self.root / "notebooks")
        self.has_begun = self.wants_all = False
        self.said: set[str] = set()
        if not self.is_module:  # Snakemake has no hook before it deletes
            workflow.delete_output = partial(self._delete_unless_held, workflow.delete_output)

    @property
    def is_running(self) -> bool:
        """And not listing, reporting, deleting, touching or rehearsing."""
        workflow = self.workflow
        executes = workflow.is_main_process and workflow.execution_settings is not None
        return executes and not (workflow.dryrun or workflow.touch)

    def begin(self) -> None:
        """Take the folder, and fix the study for the jobs that run elsewhere."""
        if self.has_begun or not self.is_running:
            return
        self.has_begun = True
        with opening.refusing():
            if not self.is_module:
                folder.lock_and_sweep(self.study)
            saved = folder.claim(self.study, self.receipts)
        if not self.is_module:
            given = self.workflow.config_settings
            given.configfiles, given.config_args = [saved.absolute()], []

    def start(self) -> None:
        self.begin()
        if not self.is_module:
            _drop_idle_rate_limit(self.workflow.scheduler)
        # Left alone, Snakemake would answer these signals by waiting for its jobs.
        for number in (signal.SIGTERM, signal.SIGINT):
            if callable(before := signal.getsignal(number)):
                signal.signal(number, partial(_interrupt, before))

    @cached_property
    def _ask_for_stale_files(self) -> None:
        if self.workflow.is_main_process:
            damaged = folder.set_aside_damaged(self.study) if self.is_running else []
            self.workflow.dag.forcefiles.update([*self.receipts.stale(), *damaged])

    def needed_to_simulate(self, cell: str) -> list[str]:
        """Every table, figure and report starts from a simulation, so a run starts here too."""
        self.begin()
        _ = self._ask_for_stale_files
        if cell not in self.study.cells:
            raise WorkflowError(f"the study has no cell {cell}; was another one started meanwhile?")
        choice = self.study.choice_of(cell)
        return list(filter(None, [self.study.cells[cell]["arguments"]["data"], choice]))

    def everything(self) -> list[str]:
        study, asked = self.study, self.workflow.dag_settings
        self.wants_all = not (asked.until or asked.omit_from or asked.batch or asked.allowed_rules)
        names = ["REPORT.md", "report.html", *(["published.json"] if study.publish else [])]
        derived = [*study.tables(), *study.figures(), *study.paper_files()]
        return [*study.jobs, *derived, *(f"{study.results}/{name}" for name in names)]

    def simulate(self, log: Sequence[str], wildcards: Any, output: str) -> None:
        order = self.study.cells[wildcards.cell]
        if wildcards.code != order["arguments"]["code"]:
            raise WorkflowError(f"{output} is not of this study's code; run the study again")
        seeds = list(range(int(wildcards.first), int(wildcards.last) + 1))
        batch = order["arguments"] | {"seeds": seeds, "output": output}
        self.step(
            "simulate", log, order["plugins"], choice=self.study.choice_of(wildcards.cell), **batch
        )

    def step(
        self, name: str, log: Sequence[str], plugins: Sequence[str] = (), /, **arguments: Any
    ) -> Answer:
        """A step that runs `plugins` gets their source as it was planned."""
        trade = repr([name in ("simulate", "tune"), *plugins])
        arguments |= {"frozen": self.study.frozen} if plugins else {}
        try:
            answer = dispatch.run(name, str(log[0]), arguments, trade)
        except dispatch.StepError as error:
            raise WorkflowError(str(error)) from None
        finally:
            with suppress(OSError):  # the disk may be full
                Manifest(self.study.results).record(filter(None, [*log, arguments.get("output")]))
        if news := [notice for notice in answer.notices if notice not in self.said]:
            self.said.update(news)
            print(*news, sep="\n", file=sys.stderr)
        return answer

    def derive(
        self,
        name: str,
        log: Sequence[str],
        read: Iterable[str],
        made: Sequence[str],
        plugins: Sequence[str] = (),
        /,
        **arguments: Any,
    ) -> None:
        """A step with a receipt."""
        answer = self.step(name, log, plugins, **arguments)
        Manifest(self.study.results).record(made)
        if answer.is_final:
            self.receipts.write(str(made[0]), [*read, *made, *answer.files])

    def protect(self) -> None:
        folder.protect(self.study, self.receipts)

    def _delete_unless_held(
        self, delete: Any, only_temp: bool = False, dryrun: bool = False
    ) -> None:
        if not dryrun:
            with opening.refusing():
                hold_folder()
                self.protect()
        delete(only_temp=only_temp, dryrun=dryrun)

    def finish(self) -> None:
        """`fedbandits reproduce` gives the verdicts itself, even when nothing had to run."""
        if self.wants_all and self.is_running and not opening.handed_over:
            print(closing_message(self.study))


def _drop_idle_rate_limit(scheduler: Any) -> None:
    """Under any limit, each finished job leaves a timer that wakes the scheduler every second for
    good, so its work grows with the square of the jobs. No flag turns the limit off."""
    limit = scheduler.job_rate_limiter
    if limit and limit.max_jobs / limit.timespan >= _UNLIMITED_JOBS_A_SECOND:
        scheduler.job_rate_limiter = None


def _interrupt(before: Any, *arguments: Any) -> None:
    dispatch.interrupt()
    before(*arguments)
