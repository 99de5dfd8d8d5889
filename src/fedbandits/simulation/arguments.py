"""What a study's jobs are told, as plain data that can be saved as JSON."""

from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict


class Measuring(TypedDict):
    """How a trial under a budget measures its use of communication."""

    unit: str
    limit: int | None  # None if nothing is searched for, so that all budgets share the trial
    problem: dict[str, Any]  # the reported one; on data, the trial itself plays other rows


class BudgetUse(TypedDict):
    """A budget, and the mean that a candidate used of it on the tuning seeds."""

    unit: str
    limit: int
    use: float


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
    measuring: NotRequired[Measuring]  # for a trial under a budget
    budget: NotRequired[BudgetUse]  # for the candidate that was chosen under one


class Trial(TypedDict):
    """A candidate of a tuned cell."""

    values: dict[str, Any]  # of the tuned keys
    searched: str | None  # the key whose value the trial searched for
    files: list[str]  # its runs on the tuning seeds
    arguments: CellArguments  # what is simulated if this candidate is chosen


class Tuning(TypedDict):
    """A tuned cell's candidates, and how to choose among them."""

    trials: list[Trial]
    seeds: int
    measure: str | None  # by default regret, or on a log the reward per pull
    maximise: bool | None  # by default, only a reward is maximised
    budget: int | None  # its limit
