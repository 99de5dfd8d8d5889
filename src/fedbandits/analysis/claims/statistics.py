"""The measurements that several claims share."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fedbandits.analysis.claims.registry import BELOW_ZERO, Finding, judged
from fedbandits.results.grouping import by_seed, series
from fedbandits.results.phrases import number
from fedbandits.results.subjects import ALONE
from fedbandits.stats.intervals import (
    Estimate,
    exponent,
    jackknife,
    mean_interval,
    ratio,
    ratio_interval,
    spread_interval,
)

Parts = list[tuple[pd.DataFrame, Estimate]]


def at_defaults(runs: pd.DataFrame, *methods: str) -> pd.DataFrame:
    """The runs of these methods at their default thresholds."""
    return runs[runs["method"].isin(methods) & runs["fixed_threshold"].isna()]


def over(
    groups: Iterable[pd.DataFrame], along: str, measure: str, statistic: Callable[[Any, Any], Any]
) -> Parts:
    """`statistic(x, means)` for each group in which `along` varies."""
    matrices = [(runs, by_seed(runs, along, measure)) for runs in groups]
    return [
        (runs, jackknife(matrix, partial(statistic, matrix.columns.to_numpy())))
        for runs, matrix in matrices
        if matrix.shape[1] > 1
    ]


def spread(groups: Iterable[pd.DataFrame], along: str, most: float) -> Finding | None:
    """The largest mean regret over the smallest, in each group in which `along` varies."""
    matrices = [(runs, by_seed(runs, along, "regret")) for runs in groups]
    parts = [(runs, spread_interval(matrix)) for runs, matrix in matrices if matrix.shape[1] > 1]
    return judged("the ratio of the largest regret to the smallest is", parts, most=most)


def worst_case_exponents(runs: pd.DataFrame, along: str, power: int) -> Parts:
    """The exponent of the largest mean regret over a ladder of gaps.

    One gap tuned to the horizon would give every policy, even random play, the rate sqrt(T).
    """
    parts = []
    for group in series(runs[runs["gap"].notna()], along, "gap"):
        rungs = group.groupby(along)["gap"].nunique()
        if len(rungs) > 1 and rungs.min() > 1:
            matrix = by_seed(group, [along, "gap"], "regret")
            x = matrix.columns.get_level_values(along).to_numpy() ** power
            parts.append((group, jackknife(matrix, partial(_exponent_of_largest, x))))
    return parts


def worst_case_steps(runs: pd.DataFrame, along: str, power: int) -> pd.DataFrame:
    """A row a size: its worst gap and regret, and the slope from the size before."""
    means = runs.groupby([along, "gap"], as_index=False)[["regret"]].mean()
    worst = means.loc[means.groupby(along)["regret"].idxmax()].reset_index(drop=True)
    with np.errstate(all="ignore"):
        slopes = np.diff(np.log(worst["regret"])) / np.diff(np.log(worst[along])) / power
    narrowest = means.groupby(along)["gap"].min().to_numpy()
    return worst.assign(slope=[np.nan, *slopes], is_narrowest=worst["gap"] == narrowest)


def _exponent_of_largest(x: Any, means: Any) -> Any:
    largest = [means[..., x == value].max(axis=-1) for value in np.unique(x)]
    return exponent(np.unique(x), np.stack(largest, axis=-1))


def _pairs(
    runs: pd.DataFrame, method: str, reference: str, measure: str
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """On each problem that both played: the first method's runs, and both by seed."""
    for group in series(at_defaults(runs, method, reference), "method"):
        matrix = by_seed(group, "method", measure)
        if matrix.shape[1] == 2:
            yield group[group["method"] == method], matrix[[method, reference]]


def ratios(runs: pd.DataFrame, method: str, reference: str, measure: str) -> Parts:
    return [
        (own, ratio_interval(both, ratio)) for own, both in _pairs(runs, method, reference, measure)
    ]


def against_alone(method: str, runs: pd.DataFrame) -> Finding | None:
    """Is its regret below that of LinUCB clients that never talk?"""
    pairs = list(_pairs(runs, method, ALONE, "regret"))
    parts = [(own, mean_interval(both[method] - both[ALONE])) for own, both in pairs]
    means = "; ".join(" against ".join(map(number, both.mean())) for _, both in pairs)
    return judged(f"regret is {means}, a difference of", parts, most=BELOW_ZERO)
