"""The measurements that several claims share."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import pandas as pd

from fedbandits.analysis.claims.registry import BELOW_ZERO, Estimates, Finding, judged
from fedbandits.deferred import Floats
from fedbandits.results.grouping import by_seed, series
from fedbandits.results.phrases import number
from fedbandits.results.subjects import ALONE
from fedbandits.stats.intervals import (
    jackknife,
    mean_interval,
    ratio,
    ratio_interval,
    spread_interval,
)


def at_defaults(runs: pd.DataFrame, *methods: str) -> pd.DataFrame:
    """The runs of these methods at their default thresholds."""
    return runs[runs["method"].isin(methods) & runs["fixed_threshold"].isna()]


def trends(
    sweeps: Iterable[pd.DataFrame],
    along: str,
    measure: str,
    statistic: Callable[[Floats, Floats], Floats],
) -> Estimates:
    """A statistic of how a measure changes along a column, for each sweep in which that varies.

    `statistic`, such as `exponent`, takes the column's values and the measure's mean at each.
    """
    matrices = [(runs, by_seed(runs, along, measure)) for runs in sweeps]
    return [
        (runs, jackknife(matrix, partial(statistic, matrix.columns.to_numpy())))
        for runs, matrix in matrices
        if matrix.shape[1] > 1
    ]


def spread(sweeps: Iterable[pd.DataFrame], along: str, most: float) -> Finding | None:
    """Judge whether regret hardly depends on the column `along`, in each sweep of it.

    The largest mean regret, divided by the smallest, must be at most `most`.
    """
    matrices = [(runs, by_seed(runs, along, "regret")) for runs in sweeps]
    parts = [(runs, spread_interval(matrix)) for runs, matrix in matrices if matrix.shape[1] > 1]
    return judged("the ratio of the largest regret to the smallest is", parts, most=most)


def _pairs(
    runs: pd.DataFrame, method: str, reference: str, measure: str
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """For each problem that both methods played: the first one's runs, and a table of the measure.

    The table has a row a seed, and a column for each of the two methods.
    """
    for group in series(at_defaults(runs, method, reference), "method"):
        matrix = by_seed(group, "method", measure)
        if matrix.shape[1] == 2:
            yield group[group["method"] == method], matrix[[method, reference]]


def ratios(runs: pd.DataFrame, method: str, reference: str, measure: str) -> Estimates:
    """The method's mean of the measure over the reference's, on each problem that both played."""
    pairs = _pairs(runs, method, reference, measure)
    return [(method_runs, ratio_interval(both, ratio)) for method_runs, both in pairs]


def against_alone(method: str, runs: pd.DataFrame, alone: str = ALONE) -> Finding | None:
    """Judge whether the method has less regret than `alone`, LinUCB clients that never talk."""
    pairs = list(_pairs(runs, method, alone, "regret"))
    parts = [(group, mean_interval(both[method] - both[alone])) for group, both in pairs]
    means = "; ".join(" against ".join(map(number, both.mean())) for _, both in pairs)
    return judged(f"regret is {means}, a difference of", parts, most=BELOW_ZERO)
