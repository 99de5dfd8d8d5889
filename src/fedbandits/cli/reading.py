"""The flags of `fedbandits run` that say how to read a table."""

from typing import Annotated, Any

from typer import Option

from fedbandits.errors import InputError
from fedbandits.study.load import pairs

FLAGS: dict[str, Any] = {
    "label": Annotated[
        str | None, Option(help="The table is labelled rows, with this class column.")
    ],
    "logged": Annotated[bool | None, Option("--logged", help="The table is the log of a policy.")],
    "column": Annotated[list[str] | None, Option(help="ROLE=HEADER, as in client=site.")],
    "feature": Annotated[list[str] | None, Option(help="A feature column; repeat it.")],
    "ignore": Annotated[list[str] | None, Option(help="A column to leave out; repeat it.")],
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


def problem_from(data: Any, flags: dict[str, Any], playing: dict[str, Any]) -> Any:
    from fedbandits.problems.problem import Problem

    options = dict(flags)
    options["columns"] = pairs("--column", options.pop("column", None)) or None
    options["features"] = options.pop("feature", None)
    if options.pop("logged", False):
        if "label" in options:
            raise InputError("give --label or --logged, not both")
        return Problem.from_log(data, **options, **playing)
    read: Any = Problem.from_labels if "label" in options else Problem.from_table
    return read(data, **options, **playing)
