"""Split an experiment into comparison groups: the cells that played the same problem."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from fedbandits.registry.catalog import ARRIVALS
from fedbandits.results.grouping import PROBLEM, groups
from fedbandits.results.naming import for_display, in_problem_order
from fedbandits.results.options import option_counts
from fedbandits.results.phrases import describe, method_name, varying
from fedbandits.results.subjects import FEDLINUCB


def comparison_groups(
    cells: pd.DataFrame, by_arrival: bool = True, keys: Sequence[str] = PROBLEM
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each group of cells that agree in `keys`, with a title that tells it from the others.

    Where arrival is swept, each order is a group. A synchronous algorithm has one order only;
    if no other algorithm plays it, it joins every group.
    """
    differing = fewest_that_identify(cells, keys)
    shown = for_display(cells).drop_duplicates("task").set_index("task")["task_options"]
    for problem in groups(in_problem_order(cells, list(keys)), keys):
        first = {**problem.iloc[0], "task_options": shown[problem["task"].iloc[0]]}
        is_swept = problem.groupby("method")["arrival"].transform("nunique") > 1
        swept = [name for name in ARRIVALS if name in set(problem.loc[is_swept, "arrival"])]
        if not (by_arrival and swept):
            yield describe(first, differing or keys[:1]), problem
            continue
        for arrival in swept:
            group = problem[problem["arrival"].eq(arrival) | ~problem["arrival"].isin(swept)]
            yield describe(first | {"arrival": arrival}, [*differing, "arrival"]), group


def fewest_that_identify(cells: pd.DataFrame, keys: Sequence[str]) -> list[str]:
    """The keys that vary, without those that the keys before them determine."""
    kept: list[str] = []
    count = 1
    for key in varying(cells, keys):
        if (with_key := len(cells[[*kept, key]].drop_duplicates())) > count:
            kept.append(key)
            count = with_key
    return kept


def like_for_like(cells: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Comparison groups in which all have the same ridge."""
    for same in groups(cells, ["ridge"]):
        for title, group in comparison_groups(same):
            ridge = describe(same.iloc[0], varying(cells, ["ridge"]))
            yield ", ".join(filter(None, [title, ridge])), group


def reference_of(group: pd.DataFrame, algorithm: str) -> pd.Series:
    """That algorithm's plainest cell with the lowest threshold, or else the first cell."""
    ranked = group.assign(
        other_algorithm=group["algorithm"] != algorithm,
        option_count=option_counts(group),
    )
    return ranked.sort_values(["other_algorithm", "option_count", "method", "threshold"]).iloc[0]


def on_pareto_front(cells: pd.DataFrame, cost: str) -> pd.Series:
    """Whether no other cell has at most the mean cost and regret, with less of one."""
    costs = cells[f"{cost}_mean"].to_numpy()
    regrets = cells["regret_mean"].to_numpy()
    no_worse = (costs[:, None] >= costs) & (regrets[:, None] >= regrets)
    better = (costs[:, None] > costs) | (regrets[:, None] > regrets)
    return pd.Series(~(no_worse & better).any(axis=1), cells.index)


def _name(cell: pd.Series) -> str:
    tuned = describe(cell, ["fixed_threshold"])
    return ", ".join(filter(None, [method_name(cell), tuned]))


def regret_ratios(cells: pd.DataFrame) -> pd.DataFrame:
    """Each cell's mean regret over that of its group's reference."""
    keys = varying(cells, [key for key in PROBLEM if key not in ("horizon", "gap")])
    keys += ["fixed_gap"] if varying(cells, ["fixed_gap"]) else []
    pairs = [(group, reference_of(group, FEDLINUCB)) for _, group in like_for_like(cells)]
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
        for group, reference in pairs
        for _, cell in group.iterrows()
        if len(group) == 1 or cell["cell"] != reference["cell"]
    ]
    return pd.DataFrame(rows).sort_values([*keys, "horizon"])
