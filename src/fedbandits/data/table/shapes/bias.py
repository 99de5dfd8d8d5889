"""Test whether a log contradicts its propensities, in which case its replay is biased."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtrc, rel_entr

from fedbandits.data.table.columns.features import FeatureReader
from fedbandits.data.table.columns.propensities import ROUNDING
from fedbandits.data.wording import joined, listed, quoted

# Each of these is the chance that one test warns of a sound log. With the tests of its order,
# those that any one log takes add up to below 1 in 100.
COUNTS_LEVEL = 0.001
FEATURES_LEVEL = 0.003
SUPPORT_LEVEL = 0.005

# A numeric feature is cut at its quantiles into at most this many bins.
MAX_BINS = 6
# A chi-square test needs about this many rows in each cell.
ROWS_PER_CELL = 5
# The features of a longer log are tested on a random sample of this many rows.
MAX_TESTED_ROWS = 20_000


def bias_warnings(
    arms: NDArray[np.int64],
    arm_names: list[str],
    propensities: NDArray[np.float64],
    features: FeatureReader,
    clients: NDArray[np.int32] | None,
) -> list[str]:
    """Warnings for a log whose arms contradict its propensities.

    The arrays are in the table's order. Equal propensities claim that the logger was uniform.
    """
    if np.ptp(propensities) > 0:
        return _support_warnings(arms, arm_names, propensities)
    return _count_warnings(arms) + _feature_warnings(arms, len(arm_names), features, clients)


def is_beyond_chance(
    averages: ArrayLike, mean: float, rows: int, level: float
) -> NDArray[np.bool_]:
    """Which averages of `rows` values in [0, 1] are too far from their `mean`, at this level.

    The chance of an average `m` is at most exp(-rows KL(m, mean)) on each side (Hoeffding, 1963),
    even if the logger was learning as it went.
    """
    return np.asarray(rows * _divergence(averages, mean) > np.log(2 / level))


def _divergence(chances: ArrayLike, mean: float) -> NDArray[np.float64]:
    """The Kullback-Leibler divergence of coins with these chances from one with chance `mean`."""
    return np.asarray(rel_entr(chances, mean) + rel_entr(np.subtract(1, chances), 1 - mean))


def _count_warnings(arms: NDArray[np.int64]) -> list[str]:
    """A warning if a chi-square test finds that the arms were not pulled equally often."""
    counts = np.bincount(arms)
    chi_square = np.sum((counts - counts.mean()) ** 2) / counts.mean()
    if chdtrc(len(counts) - 1, chi_square) >= COUNTS_LEVEL:
        return []
    return [
        f"Warning: the arms' counts, from {counts.min():,} to {counts.max():,}, contradict a "
        "uniform logger. Without its propensities, the replay is biased."
    ]


def _support_warnings(
    arms: NDArray[np.int64], arm_names: list[str], propensities: NDArray[np.float64]
) -> list[str]:
    """Warn of arms that a log pulled too seldom or too often for their stated propensities.

    If the propensities are right, each arm's sum of 1 / propensity is near the number of rows. The
    test scales those terms by the least propensity, `p_min`, so that they lie in [0, 1] and should
    average `p_min`.
    """
    rows = len(arms)
    p_min = propensities.min()
    averages = np.bincount(arms, weights=p_min / propensities) / rows
    divergences = _divergence(averages, p_min)
    is_unlikely = is_beyond_chance(averages, p_min, rows, SUPPORT_LEVEL / len(arm_names))
    is_low = is_unlikely & (averages < (1 - ROUNDING) * p_min)
    is_high = is_unlikely & (averages > (1 + ROUNDING) * p_min)

    warnings = []
    for is_far, cause in (
        (is_low, "had no chance in some situations, or has propensities that are too large"),
        (is_high, "has propensities that are too small for how often it was pulled"),
    ):
        if is_far.any():
            worst, *others = sorted(np.flatnonzero(is_far), key=lambda arm: -divergences[arm])
            warning = (
                f"Warning: the arm {quoted(arm_names[worst])} {cause}, so the replay is biased. "
                f"The sum of 1 / propensity over its rows is {rows * averages[worst] / p_min:,.0f}"
                f", and should be near the log's {rows:,} rows."
            )
            if others:
                warning += f" The same goes for {listed([arm_names[arm] for arm in others])}."
            warnings.append(warning)
    return warnings


def _feature_warnings(
    arms: NDArray[np.int64],
    arm_count: int,
    features: FeatureReader,
    clients: NDArray[np.int32] | None,
) -> list[str]:
    """A warning if a feature or the client predicts the arm, as it cannot for a uniform logger.

    Each is tested for independence of the arm, with Bonferroni's correction.
    """
    size = min(len(arms), MAX_TESTED_ROWS)
    sample = np.random.default_rng(0).choice(len(arms), size, replace=False)
    tested_arms = arms[sample]
    # Use as many bins as leave each pair of a bin and an arm twice the rows that the test needs.
    bins = int(np.clip(size // (2 * ROWS_PER_CELL * arm_count), 2, MAX_BINS))

    def groupings() -> Iterator[tuple[str, NDArray[Any]]]:
        """The name of each feature and of the client, with each sampled row's bin or category.

        The caller tests whether any of these groupings predicts the logged arm.
        """
        for feature in features.numbers:
            yield quoted(feature.header), _binned(feature.values[sample], bins)
        for text in features.texts:
            yield quoted(text.header), text.codes[sample]
        if clients is not None:
            yield "the client", clients[sample]

    p_values = [
        (_independence(groups, tested_arms, arm_count), name) for name, groups in groupings()
    ]
    names = [name for p_value, name in sorted(p_values) if p_value * len(p_values) < FEATURES_LEVEL]
    if not names:
        return []
    return [
        f"Warning: the features predict the arm ({joined(list(dict.fromkeys(names)))}), so the "
        "logger was not uniform and the replay is biased. Give the logger's propensities, or "
        "`ignore` a column that describes the pulled arm."
    ]


def _binned(values: NDArray[np.floating], bins: int) -> NDArray[np.intp]:
    """Each value's bin between quantiles. Values that tie at a quantile get a bin of their own."""
    edges = np.unique(np.quantile(values, np.arange(1, bins) / bins))
    # The two searches differ only for a value on an edge, which so gets an odd number.
    return np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")


def _independence(groups: NDArray[Any], arms: NDArray[np.int64], arm_count: int) -> float:
    """The p-value of Pearson's chi-square test that each row's group and arm are independent.

    Groups that are too small for the test are pooled into one.
    """
    least = ROWS_PER_CELL * arm_count
    is_large = np.bincount(groups) >= least
    # The large groups are numbered from 1, and all the small ones become group 0.
    pooled = np.where(is_large, np.cumsum(is_large), 0)[groups]
    cells = (pooled.max() + 1) * arm_count
    observed = np.bincount(pooled * arm_count + arms, minlength=cells).reshape(-1, arm_count)
    observed = observed[observed.sum(axis=1) >= least]
    observed = observed[:, observed.any(axis=0)]
    group_count, seen_arms = observed.shape
    if group_count < 2 or seen_arms < 2:
        return 1.0
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    chi_square = np.sum((observed - expected) ** 2 / expected)
    return float(chdtrc((group_count - 1) * (seen_arms - 1), chi_square))
