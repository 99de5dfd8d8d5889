"""Run the packaged workflow in the current folder."""

import logging
import runpy
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from fedbandits import bundle
from fedbandits.errors import FedbanditsError, InputError
from fedbandits.pipeline import dispatch, loading
from fedbandits.pipeline.frozen_plan import FrozenPlan
from fedbandits.pipeline.lock import hold_folder
from fedbandits.pipeline.outcome import closing_message
from fedbandits.pipeline.progress import showing_progress
from fedbandits.pipeline.runner import Runner
from fedbandits.pipeline.steps import CAUSE

_NOT_FOR_SNAKEMAKE = {"--config", "-C", "--configfile", "--configfiles", "--directory", "-d"}


def reproduce(
    study: FrozenPlan, flags: Sequence[str], passed_on: Sequence[str], verbose: bool
) -> None:
    """Run the study with Snakemake, and print its verdicts.

    `flags` come from the command's options, and `passed_on` are the user's arguments after `--`.
    With those, or with `verbose`, Snakemake's own output is shown in place of the progress bar.
    """
    if _NOT_FOR_SNAKEMAKE & {argument.partition("=")[0] for argument in passed_on}:
        raise InputError("give --configfile and --config before the --, and cd for --directory")
    # Snakemake runs in this process, so the Snakefile takes this plan and does not plan again.
    loading.already_planned[:] = [study]
    arguments = [*passed_on, *flags, "--snakefile", str(bundle.ROOT / "workflow" / "Snakefile")]
    arguments += ["--workflow-profile", str(bundle.ROOT / "profiles" / "default")]
    with ExitStack() as stack:
        if not (passed_on or verbose):
            hold_folder()
            arguments += ["--quiet", "all"]
            print(f"{len(study.outline['cells']):,} cells, into {study.results}/", file=sys.stderr)
            stack.enter_context(showing_progress(study))
        started = time.time()
        errors = stack.enter_context(_noting_errors())
        status = _snakemake(arguments)
    if status == 2:  # bad input, which has been explained
        sys.exit(status)
    if status:
        raise _failure(study, started, errors)
    # There are verdicts only if the whole study was asked for, and not in a dry run.
    if (runner := Runner.last) and runner.wants_all and runner.has_begun:
        print(closing_message(study))


def _snakemake(arguments: list[str]) -> object:
    """Run Snakemake and return its exit status. It runs in this process, which holds the lock."""
    sys.argv[1:] = arguments
    try:
        runpy.run_module("snakemake", run_name="__main__")
    except SystemExit as ending:
        return ending.code
    return 0


@contextmanager
def _noting_errors() -> Iterator[list[str]]:
    """Collect Snakemake's own error messages, which `--quiet` hides."""
    errors: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        """A logging filter that keeps the text of each error, and lets every record through."""
        if record.levelno >= logging.ERROR:
            errors.append(record.getMessage())
        return True

    logging.getLogger("snakemake.logging").addFilter(note)
    yield errors


def _failure(study: FrozenPlan, started: float, errors: list[str]) -> FedbanditsError:
    """The error to show for a failed run: a step's own message if there is one, or Snakemake's.

    `started` is when the run began, and `errors` are the messages that Snakemake logged.
    """
    resume = "Finished work is kept: the same command resumes."
    if dispatch.failures:
        first = dispatch.failures[0]
        return (InputError if first.is_bad_input else FedbanditsError)(f"{first}\n{resume}")
    for log in Path(study.results, "logs").rglob("*.log"):  # a cluster's jobs leave only logs
        if log.stat().st_mtime >= started and CAUSE in (text := log.read_text("utf-8", "replace")):
            cause = text.rpartition(CAUSE)[2].strip()
            return FedbanditsError(f"{cause}\nThe job's log is {log}\n{resume}")
    cause = errors[0].strip() if errors else "it was interrupted"
    return FedbanditsError(
        f"the workflow stopped: {cause}\nIts logs are in .snakemake/log/. {resume}"
    )
