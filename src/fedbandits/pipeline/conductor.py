"""What the rules call while a study runs."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from snakemake_interface_common.exceptions import WorkflowError

from fedbandits.pipeline import bundle, dispatch, opening, publish
from fedbandits.pipeline.lock import hold_folder
from fedbandits.pipeline.outcome import closing_message
from fedbandits.pipeline.receipts import Receipts
from fedbandits.pipeline.submission import Submission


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
        if self.is_module:
            self.study.save()
            return
        with opening.refusing():
            saved = claim_folder(self.study)
        given = self.workflow.config_settings
        given.configfiles, given.config_args = [saved.absolute()], []

    def data_of(self, cell: str) -> list[str]:
        self.begin()
        return list(filter(None, [self.study.cells[cell]["arguments"]["data"]]))

    def stored_runs(self) -> list[str]:
        """All that is derived starts from these, so this is where stale files are asked for."""
        if self.workflow.is_main_process:
            self.workflow.dag.forcefiles.update(self.receipts.stale())
        return list(self.study.jobs)

    def everything(self) -> list[str]:
        study, self.wants_all = self.study, True
        published = [f"{study.results}/published.json"] if study.publish else []
        report = [f"{study.results}/{name}" for name in ("REPORT.md", "report.html")]
        return [*study.jobs, *study.tables(), *study.figures(), *report, *published]

    def step(self, name: str, log: Sequence[str], **arguments: Any) -> dispatch.Answer:
        try:
            answer = dispatch.run(name, str(log[0]), arguments)
        except dispatch.StepError as error:
            raise WorkflowError(str(error)) from None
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
        **arguments: Any,
    ) -> None:
        """A step with a receipt."""
        answer = self.step(name, log, **arguments)
        self.receipts.write(str(made[0]), [*read, *made, *answer.files])

    def finish(self) -> None:
        """`fedbandits reproduce` gives the verdicts itself, even when nothing had to run."""
        if self.wants_all and self.is_running and not opening.handed_over:
            print(closing_message(self.study))


def claim_folder(study: Submission) -> Path:
    """Lock the folder, clear what a killed run left, and save the study as it is run."""
    hold_folder()
    for folder in (Path(study.results), publish.FIGURES, publish.TABLES):
        for partial in folder.rglob(".*.partial"):
            partial.unlink(missing_ok=True)
    return study.save()
