"""What a table for a paper holds, whatever its format."""

from typing import NamedTuple

from fedbandits.stats.intervals import Estimate


class Formula(str):
    """A name in which the user has asked that `$...$` be mathematics."""


class Number(NamedTuple):
    """One estimate in a table."""

    estimate: Estimate
    is_best: bool = False
    if_blank: str = "unknown"  # what to write if there is no value


class Name(NamedTuple):
    """What a row is called."""

    method: str
    details: list[str]  # such as `width 0.3`

    @property
    def text(self) -> str:
        """The row's name: its method and details, such as `FedLinUCB, width 0.3`.

        It stays a `Formula`, in which `$...$` is mathematics, if the method's label is one.
        """
        joined = ", ".join([self.method, *self.details])
        return Formula(joined) if isinstance(self.method, Formula) else joined


class Row(NamedTuple):
    """One cell of an experiment. `problem` is the title of its setting."""

    problem: str
    name: Name
    numbers: list[Number]


class Grid(NamedTuple):
    """A whole table."""

    measures: list[str]  # the headers of the columns of numbers
    rows: list[Row]
    note: str = ""  # a sentence to stand under the table

    @property
    def has_problems(self) -> bool:
        """Whether the rows are of several settings, which must then be named."""
        return len({row.problem for row in self.rows}) > 1
