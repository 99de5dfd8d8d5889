"""Which study a Snakefile is to run."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fedbandits.errors import InputError
from fedbandits.pipeline.frozen_plan import FrozenPlan

_FLAGS_WITH_LISTS = (
    ("--configfile", "--configfiles"),
    ("--config", "-C"),
    ("--default-resources", "--default-res"),
    ("--set-resources",),
)
# `fedbandits reproduce` has planned the study already, and leaves it here.
already_planned: list[FrozenPlan] = []


@contextmanager
def exiting_on_bad_input() -> Iterator[None]:
    """Print an input error and exit, since Snakemake would bury it under a traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def warn_of_repeated_flags() -> None:
    """Warn of a flag that is given twice, since Snakemake drops the first without a word."""
    flags = [word.partition("=")[0] for word in sys.argv]
    for spellings in _FLAGS_WITH_LISTS:
        if sum(map(flags.count, spellings)) > 1:
            print(
                f"Warning: {spellings[0]} is given more than once, and Snakemake uses only the "
                f"last. To use them all, list them after one {spellings[0]}.",
                file=sys.stderr,
            )


def study_of(workflow: Any, config: Mapping[str, Any], root: Path, is_module: bool) -> FrozenPlan:
    """Plan the study that Snakemake was given. A cluster's job loads the saved plan instead.

    `root` is the folder of the workflow's own files, and `is_module` says whether another workflow
    includes this one.
    """
    # `fedbandits reproduce` plans before it starts Snakemake, and leaves its plan here.
    if already_planned:
        return already_planned[0]
    from fedbandits.study.schema import DEFAULT_STUDY

    if not workflow.is_main_process:
        return FrozenPlan.saved(config.get("name", DEFAULT_STUDY))
    from fedbandits.pipeline.freezing import freeze
    from fedbandits.study.load import changes_in
    from fedbandits.study.plan import Plan

    with exiting_on_bad_input():
        if is_module:
            # Without experiments, the module's config holds changes to the default study.
            changes = {"publish": False, **config}
            plan = Plan(config) if "experiments" in config else Plan.from_files([], changes, root)
        else:
            # Read the files and --config again: Snakemake allows repeated keys, and takes 2026_01
            # for a number.
            # The default study is not a `configfile:`, or it would be merged into every other.
            given = workflow.config_settings
            # These are the KEY=VALUE texts that stand on the command line itself.
            typed = [text for text in given.config_args if text in sys.argv]
            plan = Plan.from_files(given.configfiles, {**given.config, **changes_in(typed)}, root)
        return freeze(plan)
