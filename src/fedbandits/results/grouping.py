"""Split a table's rows into problems, series and paired seeds."""

from collections.abc import Iterator, Sequence

import pandas as pd

from fedbandits.results.options import unnamed

# `task` is the environment or data set with its own parameters; `method` is the algorithm with
# each option, other than the threshold, that is not its default.
PROBLEM = ("task", "horizon", "clients", "dim", "arms", "noise", "gap")
CONTENDER = ("method", "arrival", "fixed_threshold")


def groups(table: pd.DataFrame, keys: Sequence[str]) -> Iterator[pd.DataFrame]:
    """Split a table by some columns, in order of first appearance, and keep blank keys.

    Parameters
    ----------
    table : DataFrame
        Any table.
    keys : sequence of str
        The columns. With none, the whole table is the one group.

    Returns
    -------
    iterator of DataFrame
        The rows of each group.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"threshold": [1, None, 1]})
    >>> [len(group) for group in groups(table, ["threshold"])]
    [2, 1]
    """
    if not list(keys):
        yield from [table] if len(table) else []
        return
    for _, group in table.groupby(list(keys), dropna=False, sort=False):
        yield group


def series(table: pd.DataFrame, *along: str) -> Iterator[pd.DataFrame]:
    """Split the rows into series: one method on one problem, as the columns `along` vary.

    The rows of a series may also differ in seed.
    """
    keys = [key for key in (*PROBLEM, *CONTENDER) if key not in along]
    # A default gap moves with the problem's size, so only one that the study fixed splits a series.
    keys = ["fixed_gap" if key == "gap" else key for key in keys]
    return groups(unnamed(table, *along), keys)


def by_seed(runs: pd.DataFrame, along: str | list[str], measure: str) -> pd.DataFrame:
    """A table of the measure, with a row for each seed and a column for each value of `along`."""
    return runs.pivot_table(index="seed", columns=along, values=measure)


def audited(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs whose confidence intervals were checked against the true model."""
    return runs.dropna(subset="confidence_held") if "confidence_held" in runs else runs.iloc[:0]


def on_confidence_event(runs: pd.DataFrame) -> pd.DataFrame:
    """The audited runs in which every confidence interval held, as the regret bounds assume.

    Runs of a cell for which no bound is claimed are left out too.
    """
    runs = audited(runs)
    if "bounds_claimed" in runs:
        runs = runs[runs["bounds_claimed"].ne(False)]
    return runs[runs["confidence_held"].eq(True)] if len(runs) else runs
