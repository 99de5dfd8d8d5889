"""What a study's jobs are told, as plain data that can be saved as JSON."""

from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict


class CellArguments(TypedDict):
    """All that is needed to simulate a cell, apart from the seeds."""

    cell: str  # its id
    code: str  # a digest of the package and the plugins, which names the runs' folder
    algorithm: str
    options: dict[str, Any]  # for `simulate`
    played: str  # the environment, or the name of the data set
    problem: dict[str, Any]  # for `Problem.generate`, or on data for `Problem.from_record`
    data: str | None  # the file of the prepared data set, if there is one
    metrics: dict[str, str]  # each metric's `file.py:name`, by its column
    package: str  # a digest of the package's source, with `modules`
    modules: Sequence[str]  # the components, and the modules that the plugins use
    tuned: NotRequired[list[str]]  # the keys whose values tuning chose


class Trial(TypedDict):
    """A candidate of a tuned cell."""

    values: dict[str, Any]  # of the tuned keys
    files: list[str]  # its runs on the tuning seeds
    arguments: CellArguments  # what is simulated if this candidate is chosen
