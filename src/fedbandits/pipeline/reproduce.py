"""Run the packaged workflow in the current folder."""

import runpy
import sys
from collections.abc import Sequence
from contextlib import ExitStack

from fedbandits.errors import FedbanditsError, InputError
from fedbandits.pipeline import bundle, dispatch, opening
from fedbandits.pipeline.conductor import Conductor
from fedbandits.pipeline.lock import hold_folder
from fedbandits.pipeline.outcome import closing_message
from fedbandits.pipeline.progress import showing_progress
from fedbandits.pipeline.submission import Submission

_NOT_FOR_SNAKEMAKE = {"--config", "-C", "--configfile", "--configfiles", "--directory", "-d"}


def reproduce(study: Submission, own: Sequence[str], users: Sequence[str], verbose: bool) -> None:
    """`users` are the user's own arguments for Snakemake, whose output is then left as it is."""
    if _NOT_FOR_SNAKEMAKE & {argument.partition("=")[0] for argument in users}:
        raise InputError("give --configfile and --config before the --, and cd for --directory")
    opening.handed_over[:] = [study]
    arguments = [*users, *own, "--snakefile", str(bundle.ROOT / "workflow" / "Snakefile")]
    arguments += ["--workflow-profile", str(bundle.ROOT / "profiles" / "default")]
    with ExitStack() as stack:
        if not (users or verbose):
            hold_folder()
            arguments += ["--quiet", "all"]
            print(f"{len(study.cells):,} cells, into {study.results}/", file=sys.stderr)
            stack.enter_context(showing_progress(study))
        status = _snakemake(arguments)
    if status == 2:  # bad input, which has been explained
        sys.exit(status)
    if status:
        raise _failure(study)
    if (conductor := Conductor.last) and conductor.wants_all and conductor.has_begun:
        print(closing_message(study))


def _snakemake(arguments: list[str]) -> object:
    """Its command line, in this process, so that killing this leaves nothing holding the lock."""
    sys.argv[1:] = arguments
    try:
        runpy.run_module("snakemake", run_name="__main__")
    except SystemExit as ending:
        return ending.code
    return 0


def _failure(study: Submission) -> FedbanditsError:
    resume = "Finished work is kept: the same command resumes."
    if not dispatch.failures:
        logs = f"{study.results}/logs/ and .snakemake/log/"
        return FedbanditsError(f"the workflow stopped; its logs are in {logs}. {resume}")
    first = dispatch.failures[0]
    return (InputError if first.is_bad_input else FedbanditsError)(f"{first}\n{resume}")
