"""The points at which the Snakefile hands over to the package."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemake_interface_common.exceptions import WorkflowError

from fedbandits.errors import InputError
from fedbandits.pipeline import publish, workers
from fedbandits.pipeline.lock import hold_folder
from fedbandits.pipeline.outcome import closing_message
from fedbandits.pipeline.plan import Plan
from fedbandits.study.model import DEFAULT_STUDY

# Set by `fedbandits reproduce`, which gives the verdicts itself, even when nothing had to run.
QUIET_ENDING = "FEDBANDITS_QUIET_ENDING"
_said: set[str] = set()


@contextmanager
def _refusing() -> Iterator[None]:
    """Snakemake would bury the message under a traceback."""
    try:
        yield
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def plan_for(files: Sequence[str], changes: Mapping[str, Any], root: Path) -> Plan:
    """Files are read again, as Snakemake's reader lets repeated keys pass.

    The default study is not a `configfile:`, or it would be merged into every other one.
    """
    with _refusing():
        return Plan.from_files([Path(file) for file in files], changes, root)


def plan_for_module(config: Mapping[str, Any], root: Path) -> Plan:
    with _refusing():
        if config:
            return Plan(config)
        return Plan.from_files([], {"publish": False}, root)


def claim_folder(plan: Plan) -> Path:
    """Lock the folder, clear what a killed run left, and save the study as it is run."""
    hold_folder()
    for folder in (Path(plan.results), publish.FIGURES, publish.TABLES):
        for partial in folder.rglob(".*.partial"):
            partial.unlink(missing_ok=True)
    return plan.save(Path(plan.results))


def start(plan: Plan) -> None:
    with _refusing():
        claim_folder(plan)


def step(name: str, log: Sequence[str], **arguments: Any) -> None:
    try:
        text = workers.run(name, str(log[0]), arguments)
    except workers.StepError as error:
        raise WorkflowError(str(error)) from None
    if news := [line for line in text.splitlines() if line not in _said]:
        _said.update(news)
        print(*news, sep="\n", file=sys.stderr)


def figures_to_redraw(plan: Plan) -> list[str]:
    """Every published study's for the default study, and otherwise the study's own."""
    name = plan.study.name
    files = []
    for study in publish.published_studies() if name == DEFAULT_STUDY else [name]:
        with _refusing():
            if (outline := publish.published_outline(study)) is None:
                raise InputError(f"{publish.TABLES} has no tables of {study}: run the study first")
        files += [f"results/.redrawn/{study}/{file}" for file in publish.figure_files(outline)]
    return files


def finish(plan: Plan) -> None:
    if "report" in workers.finished and not os.environ.get(QUIET_ENDING):
        print(closing_message(plan))
