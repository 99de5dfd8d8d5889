"""The flags of `fedbandits run` that say how to read a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from fedbandits.cli.repeated import one_value
from fedbandits.errors import InputError

if TYPE_CHECKING:
    from fedbandits.problems.problem import Problem

FLAGS: dict[str, Any] = {
    "label": Annotated[
        str | None,
        Option(help="The table is labelled rows, with this class column; -1 is the last."),
    ],
    "reward": Annotated[
        list[str] | None, Option(help="Instead of --label: one arm's reward column; repeat it.")
    ],
    "logged": Annotated[bool | None, Option("--logged", help="The table is the log of a policy.")],
    "column": Annotated[list[str] | None, Option(help="ROLE=HEADER, as in client=site.")],
    "feature": Annotated[list[str] | None, Option(help="A feature column; repeat it.")],
    "ignore": Annotated[list[str] | None, Option(help="A column to leave out; repeat it.")],
    "category": Annotated[
        list[str] | None, Option(help="A column of categories that look like numbers; repeat it.")
    ],
    "header": Annotated[
        bool | None,
        Option("--header/--no-header", help="Without a header, columns are called 1, 2, ..."),
    ],
    "missing": Annotated[
        str | None, Option(help="For gaps in numeric features: mean, drop or refuse.")
    ],
    "min_propensity": Annotated[
        float | None, Option(help="A log's rows below this always count: more rows, some bias.")
    ],
    "components": Annotated[int | None, Option(help="Reduce the features to so many, by PCA.")],
    "reward_unit": Annotated[
        float | None, Option(help="Divides the rewards that the learner sees.")
    ],
    "scale_columns": Annotated[
        bool | None,
        Option("--scale-columns/--no-scale-columns", help="Scale each by its own size."),
    ],
    "decimal": Annotated[str | None, Option(help="The table's decimal mark.")],
    "time_format": Annotated[str | None, Option(help="Such as %d/%m/%Y.")],
}


def problem_from(data: Path, flags: dict[str, Any], playing: dict[str, Any]) -> "Problem":
    """Read the table `data` as a problem: a policy's log, labelled rows, or else a table of events.

    `flags` are the command's flags on how to read it, and decide which. `playing` has the options
    of play, such as the seed and the arrival.
    """
    from fedbandits.problems.problem import Problem

    options = dict(flags)
    options["columns"] = one_value("--column", options.pop("column", None)) or None
    options["features"] = options.pop("feature", None)
    options["categories"] = options.pop("category", None)
    shapes = [f"--{flag}" for flag in ("label", "reward", "logged") if flag in flags]
    if len(shapes) > 1:
        raise InputError(f"give {' or '.join(shapes)}, not {'both' if len(shapes) == 2 else 'all'}")
    if len(options.get("reward", ())) == 1:
        raise InputError("--reward: give it once for each arm, as in --reward a --reward b")
    options["rewards"] = options.pop("reward", None)
    if options.pop("logged", False):
        return Problem.from_log(data, **options, **playing)
    if shapes:
        return Problem.from_labels(data, **options, **playing)
    return Problem.from_table(data, **options, **playing)
