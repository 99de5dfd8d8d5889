"""What the tables, figures and report need to know of a study. It is kept as study.json."""

from typing import Any, NotRequired, TypedDict


class Simulation(TypedDict):
    """How to play one cell. It has an `environment`, or else the name of its `data` set."""

    algorithm: str
    options: dict[str, Any]  # for `simulate`
    problem: dict[str, Any]  # for `Problem.generate`, or on data for `Problem.from_record`
    environment: NotRequired[str]
    data: NotRequired[str]


class DataSet(TypedDict):
    """How to read one of the study's data sets."""

    options: dict[str, Any]  # the keys that the study file gives it, with no folder in a path
    path: str | None  # from the folder in which the study ran, if the study file names one
    origin: str | None  # a digest of its content, if it is a local file or folder


class Outline(TypedDict):
    """A study as plain data."""

    name: str
    title: str
    description: str
    first_seed: NotRequired[int]
    omitted: NotRequired[list[str]]  # the experiments that `--experiment` left out
    metrics: NotRequired[list[str]]
    # Each has the fields of an `ExpandedExperiment` that are not None, with ids for its cells.
    experiments: list[dict[str, Any]]
    figures: NotRequired[dict[str, dict[str, Any]]]  # the keys of each figure for a paper
    datasets: NotRequired[dict[str, DataSet]]
    cells: dict[str, Simulation]  # for a tuned cell, its first candidate
