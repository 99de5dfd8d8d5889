"""What the tables, figures and report need to know of a study. It is kept as study.json."""

from typing import Any, NotRequired, TypedDict


class Outline(TypedDict):
    """A study without its cells' values."""

    name: str
    title: str
    description: str
    first_seed: NotRequired[int]
    metrics: NotRequired[list[str]]
    # Each has the fields of an `ExpandedExperiment` that are not None, with ids for its cells.
    experiments: list[dict[str, Any]]
