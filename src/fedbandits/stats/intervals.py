"""95% intervals over seeds. Each uses Student's quantile, and so keeps its level with few seeds."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

LEVEL = 0.95


class Estimate(NamedTuple):
    """The ends are NaN where one seed gives no interval."""

    value: float
    low: float
    high: float


def quantile(seeds: Any, level: float = LEVEL) -> Any:
    return special.stdtrit(seeds - 1, (1 + level) / 2)


def mean_band(samples: Any, level: float = LEVEL) -> tuple[Any, Any, Any]:
    """The mean over the first axis, with Student's interval."""
    samples = np.asarray(samples, np.float64)
    mean, count = samples.mean(axis=0), len(samples)
    if count < 2:
        return mean, mean * np.nan, mean * np.nan
    half = quantile(count, level) * samples.std(axis=0, ddof=1) / np.sqrt(count)
    return mean, mean - half, mean + half


def mean_interval(samples: Any, level: float = LEVEL) -> Estimate:
    return Estimate(*map(float, mean_band(samples, level)))


def jackknife_variance(without_one: Any) -> Any:
    """The variance of a statistic, from its values with each part of the sample left out."""
    return (len(without_one) - 1) * np.var(without_one, axis=0)


def half_width(errors: Sequence[tuple[Any, int]], level: float = LEVEL) -> Any:
    """Half of the interval for a sum of errors, by Welch and Satterthwaite's approximation.

    Each error is a variance, and the number of values that it was estimated from.
    """
    total = sum(variance for variance, _ in errors)
    with np.errstate(all="ignore"):
        freedom = 1 / sum(np.divide(each, total) ** 2 / (count - 1) for each, count in errors)
    return np.where(total == 0, 0.0, quantile(freedom + 1, level) * np.sqrt(total))


def jackknife(
    by_seed: Any, statistic: Callable[[Any], Any], level: float = LEVEL, without_fold: Any = None
) -> Estimate:
    """An interval for a statistic of the columns' means, from leaving out one seed at a time.

    `by_seed` has a row a seed, and whole rows are left out, which keeps the pairing.
    `statistic` reduces the last axis. On a log, `without_fold` has the columns' means with each
    fold of its rows left out, and the interval then includes the log's sampling error.
    """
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
    by_seed: Any, ratio: Callable[[Any], Any], level: float = LEVEL, without_fold: Any = None
) -> Estimate:
    """A ratio's errors are more even in its logarithm, if it has one."""
    logarithm = jackknife(by_seed, lambda means: np.log(ratio(means)), level, without_fold)
    if np.isfinite(logarithm).all():
        with np.errstate(over="ignore"):
            return Estimate(*np.exp(logarithm).tolist())
    return jackknife(by_seed, ratio, level, without_fold)


def spread_interval(by_seed: Any) -> Estimate:
    """The largest of the columns' means over the smallest.

    Which those are is itself uncertain, so every pair gets an interval, by Bonferroni's rule.
    """
    by_seed = np.asarray(by_seed, np.float64)
    count = by_seed.shape[1]
    level = 1 - (1 - LEVEL) / (count * (count - 1) / 2)
    pairs = [[i, j] for i in range(count) for j in range(count) if i != j]
    value, low, high = np.max([ratio_interval(by_seed[:, p], ratio, level) for p in pairs], axis=0)
    return Estimate(float(value), float(np.maximum(low, 1)), float(high))


def proportion(successes: int, trials: int, level: float = LEVEL) -> Estimate:
    """With Clopper and Pearson's exact interval."""
    tail, failures = (1 - level) / 2, trials - successes
    low = special.betaincinv(successes, failures + 1, tail) if successes else 0.0
    high = special.betaincinv(successes + 1, failures, 1 - tail) if failures else 1.0
    return Estimate(successes / trials, float(low), float(high))


def ratio(means: Any) -> Any:
    """The first of two means over the second."""
    return means[..., 0] / means[..., 1]


def slope(x: Any, y: Any) -> Any:
    """The least-squares slope of `y`'s last axis on `x`."""
    centred = np.asarray(x, np.float64) - np.mean(x)
    return (y * centred).sum(axis=-1) / (centred**2).sum()


def exponent(x: Any, y: Any) -> Any:
    return slope(np.log(np.asarray(x, np.float64)), np.log(y))
