"""Run the packaged workflow in the current folder."""

import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from snakemake import cli
from snakemake.settings.enums import Quietness

from fedbandits.errors import FedbanditsError, InputError
from fedbandits.pipeline import bundle, hooks, workers
from fedbandits.pipeline.outcome import closing_message
from fedbandits.pipeline.plan import Plan
from fedbandits.pipeline.progress import showing_progress


def reproduce(plan: Plan, extra: Sequence[str], verbose: bool) -> None:
    """Snakemake runs in this process, so that killing it leaves nothing that holds the lock."""
    saved = hooks.claim_folder(plan)
    os.environ[hooks.QUIET_ENDING] = "1"
    parser, options = cli.parse_args(
        [
            *extra,
            *("--snakefile", str(bundle.ROOT / "workflow" / "Snakefile")),
            *("--workflow-profile", str(bundle.ROOT / "profiles" / "default")),
            *("--configfile", str(saved)),
        ]
    )
    is_whole_run = not (options.dryrun or options.targets or options.report or options.until)
    quiet = is_whole_run and not verbose
    if quiet:
        options.quiet = {Quietness.ALL}
        print(
            f"Study {plan.study.name}: {len(plan.cells):,} cells, into {plan.results}/",
            file=sys.stderr,
        )
    with showing_progress(plan) if quiet else nullcontext():
        succeeded = cli.args_to_api(options, parser)
    if not succeeded:
        raise _failure(plan)
    if is_whole_run:
        print(closing_message(plan))


def _failure(plan: Plan) -> FedbanditsError:
    resume = "Finished work is kept: the same command resumes."
    if not workers.failures:
        logs = f"{plan.results}/logs/ and .snakemake/log/"
        return FedbanditsError(f"the workflow stopped; its logs are in {logs}. {resume}")
    first = workers.failures[0]
    return (InputError if first.is_bad_input else FedbanditsError)(f"{first}\n{resume}")
