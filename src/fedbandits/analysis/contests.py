"""Split an experiment into contests: the cells that played the same problem."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fedbandits.analysis.grouping import PROBLEM, groups
from fedbandits.analysis.labels import option_counts
from fedbandits.analysis.phrases import describe, method_name, varying
from fedbandits.analysis.subjects import FEDLINUCB
from fedbandits.study.catalog import ARRIVALS


def contests(cells: pd.DataFrame, by_arrival: bool = True) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each contest, with a title that tells it from the others.

    Where arrival is swept, each order is a contest. A synchronous algorithm has one order only;
    if no other algorithm plays it, it joins every contest.
    """
    telling = varying(cells, PROBLEM)
    for problem in groups(cells.sort_values(list(PROBLEM), key=_numbers_padded), PROBLEM):
        is_swept = problem.groupby("method")["arrival"].transform("nunique") > 1
        swept = [name for name in ARRIVALS if name in set(problem.loc[is_swept, "arrival"])]
        if not (by_arrival and swept):
            yield describe(problem.iloc[0], telling or ["task"]), problem
            continue
        for arrival in swept:
            contest = problem[problem["arrival"].eq(arrival) | ~problem["arrival"].isin(swept)]
            yield describe({**problem.iloc[0], "arrival": arrival}, [*telling, "arrival"]), contest


def _numbers_padded(column: pd.Series) -> pd.Series:
    """So that the task with skew=3 comes before the one with skew=100."""
    if column.name != "task":
        return column
    return column.str.replace(r"(?<==)\d+", lambda digits: digits[0].zfill(12), regex=True)


def like_for_like(cells: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Contests in which all have the same ridge."""
    for same in groups(cells, ["ridge"]):
        for title, contest in contests(same):
            ridge = describe(same.iloc[0], varying(cells, ["ridge"]))
            yield ", ".join(filter(None, [title, ridge])), contest


def reference_of(contest: pd.DataFrame, algorithm: str) -> pd.Series:
    """That algorithm's plainest cell with the lowest threshold, or else the first cell."""
    ranked = contest.assign(
        other_algorithm=contest["algorithm"] != algorithm,
        option_count=option_counts(contest),
    )
    return ranked.sort_values(["other_algorithm", "option_count", "method", "threshold"]).iloc[0]


def on_pareto_front(cells: pd.DataFrame, cost: str) -> pd.Series:
    """Whether no other cell has at most the mean cost and regret, with less of one."""
    costs, regrets = (cells[f"{name}_mean"].to_numpy() for name in (cost, "regret"))
    no_worse = (costs[:, None] >= costs) & (regrets[:, None] >= regrets)
    better = (costs[:, None] > costs) | (regrets[:, None] > regrets)
    return pd.Series(~(no_worse & better).any(axis=1), cells.index)


def _name(cell: pd.Series) -> str:
    tuned = describe(cell, ["tuned_threshold"])
    return ", ".join(filter(None, [method_name(cell), tuned]))


def regret_ratios(cells: pd.DataFrame) -> pd.DataFrame:
    """Each cell's mean regret over that of its contest's reference."""
    keys = varying(cells, [key for key in PROBLEM if key not in ("horizon", "gap")])
    keys += ["tuned_gap"] if varying(cells, ["tuned_gap"]) else []
    pairs = [(contest, reference_of(contest, FEDLINUCB)) for _, contest in like_for_like(cells)]
    if len({reference["arrival"] for _, reference in pairs}) > 1:
        keys.append("arrival")
    rows = [
        {
            **{key: reference[key] for key in (*keys, "horizon")},
            "setting": describe(reference, keys),
            "contender": _name(cell),
            "rival": _name(reference),
            "ratio": cell["regret_mean"] / (reference["regret_mean"] or np.nan),
        }
        for contest, reference in pairs
        for _, cell in contest.iterrows()
        if len(contest) == 1 or cell["cell"] != reference["cell"]
    ]
    return pd.DataFrame(rows).sort_values([*keys, "horizon"])
