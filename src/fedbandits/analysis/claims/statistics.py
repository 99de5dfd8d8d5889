"""The measurements that several claims share."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fedbandits.analysis.grouping import by_seed, series
from fedbandits.analysis.intervals import Estimate, bootstrap, exponent, ratio

Parts = list[tuple[pd.DataFrame, Estimate]]


def at_defaults(runs: pd.DataFrame, *methods: str) -> pd.DataFrame:
    """The runs of these methods at their default thresholds."""
    return runs[runs["method"].isin(methods) & runs["tuned_threshold"].isna()]


def over(
    groups: Iterable[pd.DataFrame], along: str, measure: str, statistic: Callable[[Any, Any], Any]
) -> Parts:
    """`statistic(x, means)` for each group in which `along` varies."""
    matrices = [(runs, by_seed(runs, along, measure)) for runs in groups]
    return [
        (runs, bootstrap(matrix, partial(statistic, matrix.columns.to_numpy())))
        for runs, matrix in matrices
        if matrix.shape[1] > 1
    ]


def spread(_: Any, means: Any) -> Any:
    return means.max(axis=-1) / means.min(axis=-1)


def worst_case_exponents(runs: pd.DataFrame, along: str) -> Parts:
    """The exponent of the largest mean regret over a ladder of gaps.

    One gap tuned to the horizon would give every policy, even random play, the rate sqrt(T).
    """
    parts = []
    for group in series(runs[runs["gap"].notna()], along, "gap"):
        rungs = group.groupby(along)["gap"].nunique()
        if len(rungs) > 1 and rungs.min() > 1:
            matrix = by_seed(group, [along, "gap"], "regret")
            x = matrix.columns.get_level_values(along).to_numpy()
            parts.append((group, bootstrap(matrix, partial(_exponent_of_largest, x))))
    return parts


def worst_case_remarks(parts: Parts, along: str) -> str:
    """What one exponent hides: a slope that changes, or a ladder that ends too soon."""
    slopes, at_the_end = [], 0
    for runs, _ in parts:
        means = runs.groupby([along, "gap"], as_index=False)[["regret"]].mean()
        worst = means.loc[means.groupby(along)["regret"].idxmax()]
        at_the_end += (worst["gap"].to_numpy() == means.groupby(along)["gap"].min()).sum()
        with np.errstate(all="ignore"):
            steps = np.diff(np.log(worst["regret"])) / np.diff(np.log(worst[along]))
        slopes.append(", ".join(f"{step:.2f}" for step in steps))
    remarks = f"; from each size to the next, the slopes are {' and '.join(slopes)}"
    if at_the_end:
        remarks += f"; at {at_the_end} of the sizes the worst gap is the ladder's narrowest"
    return remarks


def _exponent_of_largest(x: Any, means: Any) -> Any:
    largest = [means[..., x == value].max(axis=-1) for value in np.unique(x)]
    return exponent(np.unique(x), np.stack(largest, axis=-1))


def ratios(runs: pd.DataFrame, method: str, reference: str, measure: str) -> Parts:
    """One method's mean over another's, on each problem that both played."""
    parts = []
    for group in series(at_defaults(runs, method, reference), "method"):
        matrix = by_seed(group, "method", measure)
        if matrix.shape[1] == 2:
            estimate = bootstrap(matrix[[method, reference]], ratio)
            parts.append((group[group["method"] == method], estimate))
    return parts
