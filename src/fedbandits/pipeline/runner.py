"""What the rules call while a study runs."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, Protocol

from snakemake_interface_common.exceptions import WorkflowError

from fedbandits import bundle
from fedbandits.errors import InputError
from fedbandits.pipeline import dispatch, folder, home, loading, snakemake_internals
from fedbandits.pipeline.cache.manifest import Manifest
from fedbandits.pipeline.cache.receipts import Receipts
from fedbandits.pipeline.cluster import earlier_jobs
from fedbandits.pipeline.cluster.packing import Packs
from fedbandits.pipeline.cluster.submitter import Submitter
from fedbandits.pipeline.lock import hold_folder, require_posix
from fedbandits.pipeline.outcome import closing_message
from fedbandits.pipeline.steps import Request, Simulate, Step, StepResult
from fedbandits.simulation.arguments import CellArguments


class Files(Protocol):
    """A job's input, output or log, as Snakemake gives it: paths by index, and some by name."""

    def __getitem__(self, index: int) -> str: ...
    def __getattr__(self, name: str) -> str: ...
    def __iter__(self) -> Iterator[str]: ...


class Runner:
    """Connects the rules to the study: its plan, its folder's lock, its receipts and workers."""

    last: "Runner | None" = None  # for `fedbandits reproduce`, in whose process Snakemake runs

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        """Set up what the rules need when the Snakefile loads: the plan, receipts and cluster.

        It also hooks into Snakemake, so that a file which the user has edited is copied before it
        is deleted. `is_module` says whether another workflow includes this one as a module.
        """
        Runner.last = self
        self.workflow = workflow
        self.is_module = workflow.modifier.parent_modifier is not None
        with loading.exiting_on_bad_input():
            require_posix()
            _refuse_prefix(workflow)
        if workflow.is_main_process:
            loading.warn_of_repeated_flags()
            home.avoid_unwritable_cache()
        self.root = bundle.root_around(str(workflow.current_basedir))
        self.study = loading.study_of(workflow, config, self.root, self.is_module)
        self.receipts = Receipts(self.study, self.root / "notebooks")
        self.cluster = Submitter(workflow, self.study)
        self.has_begun = False
        self.has_forced_stale_files = False
        self.wants_all = False  # whether the whole study was asked for
        self.notices_shown: set[str] = set()
        dispatch.end_jobs_on_signals()
        self.derived = set(self.study.derived())
        snakemake_internals.call_before_removing(self._keep_if_edited)
        if not self.is_module:
            snakemake_internals.call_before_deleting_all(workflow, self._before_deleting_all)

    @property
    def is_running(self) -> bool:
        """Whether Snakemake is to run jobs, and not to list, report, delete, touch or dry-run."""
        workflow = self.workflow
        executes = workflow.is_main_process and workflow.execution_settings is not None
        return executes and not (workflow.dryrun or workflow.touch)

    @property
    def is_whole_workflow(self) -> bool:
        """Whether this study is all that Snakemake runs, so that it may lock and tidy the folder.

        It is not if another workflow includes it as a module and has a default target of its own.
        """
        our_target = self.cluster.site.rule_name("all")
        return not self.is_module or bool(self.workflow.default_target == our_target)

    def begin(self) -> None:
        """Lock the folder, wait for an earlier run's jobs, and save the plan for this run's."""
        if self.has_begun or not self.is_running:
            return
        self.has_begun = True
        with loading.exiting_on_bad_input():
            if self.is_whole_workflow:
                hold_folder()
            earlier_jobs.wait_for_them(self.study.results)
            if self.is_whole_workflow:
                folder.sweep(self.study)
            saved = folder.prepare(self.study, self.receipts)
        # Snakemake ignores a module's `onstart` and `onsuccess`, so ours are added by hand.
        if self.is_module:
            snakemake_internals.add_hooks(self.workflow, self.start, self.finish)
        else:
            snakemake_internals.give_jobs_this_config(self.workflow, saved)

    def start(self) -> None:
        """Snakemake's `onstart` hook, which runs just before the first job."""
        self.begin()
        if self.is_whole_workflow:
            snakemake_internals.drop_idle_rate_limit(self.workflow)
        self.cluster.start()

    def _force_stale_files(self) -> None:
        """Have Snakemake remake each output whose receipt is out of date, and damaged runs."""
        if self.has_forced_stale_files or not self.workflow.is_main_process:
            return
        self.has_forced_stale_files = True
        damaged = folder.set_aside_damaged(self.study) if self.is_running else []
        snakemake_internals.force_files(self.workflow, [*self.receipts.stale(), *damaged])

    def needed_to_simulate(self, cell: str) -> list[str]:
        """A cell's input files. Snakemake asks for them for any target, so the run begins here."""
        self.begin()
        self._force_stale_files()
        if cell not in self.study.cells:
            raise WorkflowError(f"the study has no cell {cell}; was another one started meanwhile?")
        return self.study.needed_to_simulate(cell)

    @cached_property
    def packs(self) -> Packs:
        """The groups of simulation jobs that each go to the cluster as one job.

        The main process plans them, and a cluster's job loads them. There are none on one machine.
        """
        if not self.workflow.is_main_process:
            return Packs.saved(self.study.results)
        self.begin()
        self._force_stale_files()
        return self.cluster.plan_packs()

    def runs_or_packs(self, paths: list[str]) -> list[str]:
        """The input files for a rule that reads the runs stored at these paths.

        On a cluster, missing runs are simulated in groups called packs, so each such path is
        replaced by the marker file that its pack writes when it is done.
        """
        return self.packs.in_place_of(paths) if self.workflow.is_main_process else paths

    def everything(self) -> list[str]:
        """The files that make up the whole study: the input of the rule `all`."""
        study = self.study
        asked = self.workflow.dag_settings
        # Note whether any flag narrows the run, since only a whole study ends with its verdicts.
        self.wants_all = not (asked.until or asked.omit_from or asked.batch or asked.allowed_rules)
        names = ["REPORT.md", "report.html"]
        if study.publish:
            names.append("published.json")
        derived = [*study.tables(), *study.figures(), *study.paper_files()]
        runs = self.runs_or_packs(list(study.jobs))
        return [*runs, *derived, *(f"{study.results}/{name}" for name in names)]

    def arguments_of(self, name: str, code: str) -> CellArguments:
        """The arguments with which to simulate the cell `name`.

        `code` is the digest of source in the path of the job's output. If it is not the plan's, the
        job is for outdated runs, and is refused.
        """
        arguments = self.study.cells[name]["arguments"]
        if code != arguments["code"]:
            raise WorkflowError(f"the runs {name}/{code} are of other code; run the study again")
        return arguments

    def execute(self, step: Step, log: Files | list[str], output: Iterable[str] = ()) -> StepResult:
        """Run a step in a worker process, and print each of its notices once.

        Its log and `output` are entered in the manifest, as files that the workflow may replace.
        """
        request = Request(step, str(log[0]), [*map(str, output)], self.study.results)
        try:
            result = dispatch.run(request)
        except dispatch.StepError as error:
            raise WorkflowError(str(error)) from None
        finally:
            with suppress(OSError):  # the disk may be full
                Manifest(self.study.results).record(log)
        if news := [notice for notice in result.notices if notice not in self.notices_shown]:
            self.notices_shown.update(news)
            print(*news, sep="\n", file=sys.stderr)
        return result

    def execute_pack(self, simulations: Iterable[Simulate], log: Files) -> None:
        """Run a pack: several simulation jobs that a cluster runs in turn as one job.

        Those whose runs are stored already are skipped, and the rest are listed in the log.
        """
        for step in simulations:
            if not os.path.exists(step.output):
                with open(log[0], "a", encoding="utf-8") as file:
                    print(step.output, file=file)
                Manifest(self.study.results).record(log)
                step_log = self.study.log_of(step.output)
                self._keep_if_edited(step_log)
                self.execute(step, [step_log], [step.output])

    def execute_with_receipt(
        self, step: Step, log: Files, input: Iterable[str], output: Files
    ) -> None:
        """Run a step, and write a receipt of the code and the files that its output came from."""
        result = self.execute(step, log, output)
        if result.is_final:
            self.receipts.write(str(output[0]), [*input, *output, *result.files])

    def keep_edits(self) -> None:
        """Copy to `kept/` each table, figure or report that the user has changed."""
        folder.keep_all_edits(self.study, self.receipts)

    def _keep_if_edited(self, path: str) -> None:
        """Snakemake is about to remove this file. If it holds the user's edits, keep a copy."""
        if path in self.derived or path.startswith(f"{self.study.results}/logs/"):
            folder.keep_edits(self.study, [path])

    def _before_deleting_all(self) -> None:
        """Take the folder's lock and keep the user's edits, before `--delete-all-output`."""
        with loading.exiting_on_bad_input():
            hold_folder()
            self.keep_edits()

    def finish(self) -> None:
        """Snakemake's `onsuccess` hook. It prints the verdicts, unless `reproduce` will do so."""
        if self.is_running:
            earlier_jobs.forget(self.study.results)
        has_verdicts = self.wants_all and self.is_running and self.is_whole_workflow
        # `already_planned` is filled only when `fedbandits reproduce` started Snakemake.
        if has_verdicts and not loading.already_planned:
            print(closing_message(self.study))


def _refuse_prefix(workflow: Any) -> None:
    """Refuse a `prefix` on the Snakemake module, which would move files off their planned paths."""
    if workflow.modifier.path_modifier.replace_prefix("results/") != "results/":
        raise InputError(
            "the module fedbandits writes to results/<name>/, and takes no prefix or "
            "replace_prefix; remove it, and give each study its own `name` in the module's config"
        )
