"""What a table for a paper holds, whatever its format."""

from typing import NamedTuple

from fedbandits.stats.intervals import Estimate


class Formula(str):
    """A name in which the user has asked that `$...$` be mathematics."""


class Number(NamedTuple):
    estimate: Estimate
    is_best: bool = False


class Name(NamedTuple):
    method: str
    details: list[str]  # such as `width 0.3`

    @property
    def text(self) -> str:
        joined = ", ".join([self.method, *self.details])
        return Formula(joined) if isinstance(self.method, Formula) else joined


class Row(NamedTuple):
    problem: str
    name: Name
    numbers: list[Number]


class Grid(NamedTuple):
    measures: list[str]  # the headers of the columns of numbers
    rows: list[Row]

    @property
    def has_problems(self) -> bool:
        """Whether there are several, so that they must be named."""
        return len({row.problem for row in self.rows}) > 1
