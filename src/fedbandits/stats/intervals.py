"""95% intervals over seeds. Each uses Student's quantile, and so keeps its level with few seeds."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fedbandits.deferred import Floats
from fedbandits.errors import InputError

LEVEL = 0.95


class Estimate(NamedTuple):
    """A value, with the ends of its confidence interval. The ends are NaN if there is one seed."""

    value: float
    low: float
    high: float


def _require_level(level: float) -> None:
    if not (isinstance(level, Real) and 0 <= level <= 1):
        raise InputError(f"level: should be a share from 0 to 1, such as 0.95, not {level!r:.60}")


def quantile(seeds: Any, level: float = LEVEL) -> Any:
    """By Student's t, how many standard errors an interval from this many seeds has on each side.

    `seeds` is a number or an array, and so is the result.
    """
    return special.stdtrit(seeds - 1, (1 + level) / 2)


def mean_band(samples: ArrayLike, level: float = LEVEL) -> tuple[Any, Any, Any]:
    """The mean over the first axis, and the low and high ends of Student's interval for it."""
    _require_level(level)
    samples = np.asarray(samples, np.float64)
    mean, count = samples.mean(axis=0), len(samples)
    if count < 2:
        return mean, mean * np.nan, mean * np.nan
    half = quantile(count, level) * samples.std(axis=0, ddof=1) / np.sqrt(count)
    return mean, mean - half, mean + half


def mean_interval(samples: ArrayLike, level: float = LEVEL) -> Estimate:
    """The mean of independent samples, with Student's confidence interval.

    Parameters
    ----------
    samples : array-like of shape (n,)
        One number from each run, such as its regret. To compare two algorithms on the same seeds,
        give the differences.
    level : float, default 0.95
        The chance that the interval covers the true mean, from 0 to 1.

    Returns
    -------
    Estimate
        A named tuple of `value`, `low` and `high`. With one sample, the ends are NaN.

    Examples
    --------
    >>> import fedbandits as fb
    >>> [round(number, 2) for number in fb.mean_interval([9, 10, 11])]
    [10.0, 7.52, 12.48]
    """
    if np.ma.isMaskedArray(samples) and np.ma.is_masked(samples):
        raise InputError("samples: some are masked, so leave those out")
    try:
        values = np.asarray(samples, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"samples: should be a list of numbers, not {samples!r:.60}") from None
    if values.ndim == 0 or values.size != len(values):
        raise InputError(f"samples: should have one number a run, but the shape is {values.shape}")
    return Estimate(*map(float, mean_band(values.ravel(), level)))


def jackknife_variance(without_one: Floats) -> Any:
    """The variance of a statistic, from its values with each seed or fold left out in turn."""
    return (len(without_one) - 1) * np.var(without_one, axis=0)


def half_width(errors: Sequence[tuple[Any, int]], level: float = LEVEL) -> Any:
    """Half of the interval for a sum of errors, by Welch and Satterthwaite's approximation.

    Each error is a variance, and the number of values that it was estimated from.
    """
    total = sum(variance for variance, _ in errors)
    with np.errstate(all="ignore"):
        terms = (np.divide(variance, total) ** 2 / (count - 1) for variance, count in errors)
        freedom = 1 / sum(terms)
    # `quantile` takes a number of seeds, which is one more than the degrees of freedom.
    return np.where(total == 0, 0.0, quantile(freedom + 1, level) * np.sqrt(total))


def jackknife(
    by_seed: ArrayLike,
    statistic: Callable[[Floats], Any],
    level: float = LEVEL,
    without_fold: Floats | None = None,
) -> Estimate:
    """An interval for a statistic of the columns' means, from leaving out one seed at a time.

    Parameters
    ----------
    by_seed : array-like of shape (seeds, columns)
        Whole rows are left out, which keeps the columns paired.
    statistic : callable
        Takes an array whose last axis has the columns' means, and reduces that axis.
    level : float, default 0.95
        The chance that the interval covers the true value, from 0 to 1.
    without_fold : array of shape (folds, columns), optional
        On data, the columns' means with each fold of its rows left out. The interval then includes
        the chance of the rows themselves.

    Returns
    -------
    Estimate
        A named tuple of `value`, `low` and `high`.

    Examples
    --------
    >>> from fedbandits.stats.intervals import jackknife
    >>> regrets = [[12, 10], [25, 22], [34, 30]]
    >>> difference = jackknife(regrets, lambda means: means[..., 0] - means[..., 1])
    >>> [round(number, 2) for number in difference]
    [3.0, 0.52, 5.48]
    """
    _require_level(level)
    by_seed = np.asarray(by_seed, np.float64)
    count = len(by_seed)
    with np.errstate(all="ignore"):
        value = float(statistic(by_seed.mean(axis=0)))
        resamples = []
        if count > 1:
            resamples.append((by_seed.sum(axis=0) - by_seed) / (count - 1))
        if without_fold is not None:
            resamples.append(without_fold)
        errors = [(jackknife_variance(statistic(means)), len(means)) for means in resamples]
        half = float(half_width(errors, level)) if errors else np.nan
    return Estimate(value, value - half, value + half)


def ratio_interval(
    by_seed: ArrayLike,
    ratio: Callable[[Floats], Any],
    level: float = LEVEL,
    without_fold: Floats | None = None,
) -> Estimate:
    """`jackknife` for a ratio of means. It works on the logarithm if the ratio is positive.

    A ratio's errors are skewed, and those of its logarithm much less so.
    """
    logarithm = jackknife(by_seed, lambda means: np.log(ratio(means)), level, without_fold)
    if np.isfinite(logarithm).all():
        with np.errstate(over="ignore"):
            return Estimate(*np.exp(logarithm).tolist())
    return jackknife(by_seed, ratio, level, without_fold)


def spread_interval(by_seed: ArrayLike) -> Estimate:
    """An interval for the largest of the columns' means divided by the smallest.

    `by_seed` has a row for each seed, and a column for each thing compared.

    Which columns are the largest and the smallest is itself uncertain. So every pair's ratio gets
    an interval, by Bonferroni's rule, and the result has the largest of their values and ends.
    """
    by_seed = np.asarray(by_seed, np.float64)
    count = by_seed.shape[1]
    level = 1 - (1 - LEVEL) / (count * (count - 1) / 2)
    pairs = [[i, j] for i in range(count) for j in range(count) if i != j]
    ratios = [ratio_interval(by_seed[:, pair], ratio, level) for pair in pairs]
    value, low, high = np.max(ratios, axis=0)
    return Estimate(float(value), float(np.maximum(low, 1)), float(high))


def proportion(successes: int, trials: int, level: float = LEVEL) -> Estimate:
    """The share of trials that succeeded, with Clopper and Pearson's exact interval."""
    tail = (1 - level) / 2
    failures = trials - successes
    low = special.betaincinv(successes, failures + 1, tail) if successes else 0.0
    high = special.betaincinv(successes + 1, failures, 1 - tail) if failures else 1.0
    return Estimate(successes / trials, float(low), float(high))


def ratio(means: Floats) -> Floats:
    """The first of two means divided by the second. They lie along the last axis."""
    return means[..., 0] / means[..., 1]


def slope(x: ArrayLike, y: Any) -> Any:
    """The least-squares slope of `y`'s last axis on `x`."""
    x = np.asarray(x, np.float64)
    centred = x - x.mean()
    return (y * centred).sum(axis=-1) / (centred**2).sum()


def exponent(x: ArrayLike, y: ArrayLike) -> Any:
    """The power `p` for which `y = c x^p` fits best on log axes, along `y`'s last axis."""
    return slope(np.log(np.asarray(x, np.float64)), np.log(y))
