"""Split an experiment into contests: the cells that played the same problem."""

from collections.abc import Iterator

import pandas as pd

from fedbandits.analysis.labels import describe, varying
from fedbandits.analysis.tables import PROBLEM, groups
from fedbandits.study.catalog import GENERATED_ARRIVALS


def contests(cells: pd.DataFrame, by_arrival: bool = True) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each contest, with a title that tells it from the others.

    Arrival is part of the problem only where it is swept, so that a synchronous algorithm still
    meets those that play another order.
    """
    is_swept = any(group["arrival"].nunique() > 1 for group in groups(cells, (*PROBLEM, "method")))
    keys = [*PROBLEM, "arrival"] if by_arrival and is_swept else list(PROBLEM)
    telling = varying(cells, keys) or ["task"]
    place = {name: number for number, name in enumerate(("recorded", *GENERATED_ARRIVALS))}
    ordered = cells.sort_values(keys, key=lambda c: c.map(place) if c.name == "arrival" else c)
    for contest in groups(ordered, keys):
        yield describe(contest.iloc[0], telling), contest


def on_pareto_front(cells: pd.DataFrame, cost: str) -> pd.Series:
    """Whether no other cell has at most the mean cost and regret, with less of one."""
    costs, regrets = (cells[f"{name}_mean"].to_numpy() for name in (cost, "regret"))
    no_worse = (costs[:, None] >= costs) & (regrets[:, None] >= regrets)
    better = (costs[:, None] > costs) | (regrets[:, None] > regrets)
    return pd.Series(~(no_worse & better).any(axis=1), cells.index)
