"""Compare the cells of a setting: a reference among them, the Pareto front, and ratios."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fedbandits.analysis.settings import settings_of
from fedbandits.results.grouping import PROBLEM
from fedbandits.results.options import option_counts
from fedbandits.results.phrases import comma_joined, describe, method_name, varying
from fedbandits.results.subjects import FEDLINUCB


def comparison_groups(cells: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The title of each setting in which some cell may be ranked, with those cells."""
    return ((title, ranked) for title, ranked, _ in settings_of(cells) if len(ranked))


def reference_of(group: pd.DataFrame, algorithm: str) -> pd.Series:
    """The cell to compare the others with: that algorithm's, with the fewest options.

    A tie goes to the lowest threshold. Without that algorithm, the same rule picks among all.
    """
    ranked = group.assign(
        other_algorithm=group["algorithm"] != algorithm,
        option_count=option_counts(group),
    )
    return ranked.sort_values(["other_algorithm", "option_count", "method", "threshold"]).iloc[0]


def on_pareto_front(cells: pd.DataFrame, cost: str) -> pd.Series:
    """For each cell, whether no other is as good in mean cost and regret, and better in one."""
    costs = cells[f"{cost}_mean"].to_numpy()
    regrets = cells["regret_mean"].to_numpy()
    no_worse = (costs[:, None] >= costs) & (regrets[:, None] >= regrets)
    better = (costs[:, None] > costs) | (regrets[:, None] > regrets)
    return pd.Series(~(no_worse & better).any(axis=1), cells.index)


def _name(cell: pd.Series) -> str:
    """The cell's method, with its threshold if the study fixed one."""
    return comma_joined(method_name(cell), describe(cell, ["fixed_threshold"]))


def regret_ratios(cells: pd.DataFrame) -> pd.DataFrame:
    """Each cell's mean regret, over that of a reference with the same setting and ridge.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary. The reference is FedLinUCB, if it is among them.

    Returns
    -------
    DataFrame
        A row for each other cell, with its `setting`, its name (`contender`), the reference's
        name (`rival`) and the `ratio`.

    Examples
    --------
    >>> import fedbandits as fb
    >>> ratios = regret_ratios(fb.Tables("paper_results").cells("he-et-al"))
    >>> bool((ratios["ratio"] > 0).all())
    True
    """
    keys = varying(cells, [key for key in PROBLEM if key not in ("horizon", "gap")])
    keys += ["fixed_gap"] if varying(cells, ["fixed_gap"]) else []
    settings = [setting for setting in settings_of(cells, ["ridge"]) if len(setting.cells)]
    pairs = [(setting.cells, reference_of(setting.cells, FEDLINUCB)) for setting in settings]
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
