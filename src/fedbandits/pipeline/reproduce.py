"""Run the packaged workflow in the current folder."""

import os
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from snakemake import cli
from snakemake.settings.enums import Quietness

from fedbandits.errors import FedbanditsError, InputError
from fedbandits.pipeline import bundle, hooks, workers
from fedbandits.pipeline.outcome import closing_message
from fedbandits.pipeline.plan import Plan
from fedbandits.pipeline.progress import showing_progress


def reproduce(plan: Plan, extra: Sequence[str], verbose: bool) -> None:
    """Snakemake runs in this process, so that killing it leaves nothing that holds the lock."""
    os.environ[hooks.QUIET_ENDING] = "1"
    parser, options = _parse(extra)
    is_whole_run = not (options.dryrun or options.targets or options.report or options.until)
    quiet = is_whole_run and not verbose
    with ExitStack() as stack:
        if options.dryrun:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            options.configfile = [plan.save(Path(folder))]
        else:
            options.configfile = [hooks.claim_folder(plan)]
        if quiet:
            options.quiet = {Quietness.ALL}
            print(f"{len(plan.cells):,} cells, into {plan.results}/", file=sys.stderr)
            stack.enter_context(showing_progress(plan))
        succeeded = cli.args_to_api(options, parser)
    if not succeeded:
        raise _failure(plan)
    if is_whole_run:
        print(closing_message(plan))


def _parse(extra: Sequence[str]) -> tuple[Any, Any]:
    own = ["--snakefile", str(bundle.ROOT / "workflow" / "Snakefile")]
    own += ["--workflow-profile", str(bundle.ROOT / "profiles" / "default")]
    parser, options = cli.parse_args([*extra, *own])
    if options.configfile or options.config or options.directory:
        raise InputError("give --configfile and --config before the --, and cd for --directory")
    return parser, options


def _failure(plan: Plan) -> FedbanditsError:
    resume = "Finished work is kept: the same command resumes."
    if not workers.failures:
        logs = f"{plan.results}/logs/ and .snakemake/log/"
        return FedbanditsError(f"the workflow stopped; its logs are in {logs}. {resume}")
    first = workers.failures[0]
    return (InputError if first.is_bad_input else FedbanditsError)(f"{first}\n{resume}")
