"""95% intervals over seeds."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

LEVEL = 0.95
RESAMPLES = 2000


class Estimate(NamedTuple):
    """The ends are NaN where one seed gives no interval."""

    value: float
    low: float
    high: float


def mean_band(samples: Any, level: float = LEVEL) -> tuple[Any, Any, Any]:
    """The mean over the first axis, with Student's interval."""
    samples = np.asarray(samples, np.float64)
    mean, count = samples.mean(axis=0), len(samples)
    if count < 2:
        return mean, mean * np.nan, mean * np.nan
    quantile = special.stdtrit(count - 1, (1 + level) / 2)
    half = quantile * samples.std(axis=0, ddof=1) / np.sqrt(count)
    return mean, mean - half, mean + half


def mean_interval(samples: Any, level: float = LEVEL) -> Estimate:
    return Estimate(*map(float, mean_band(samples, level)))


def bootstrap(by_seed: Any, statistic: Callable[[Any], Any]) -> Estimate:
    """A percentile interval for a statistic of the columns' means.

    `by_seed` has a row a seed, and whole rows are resampled, which keeps the pairing.
    `statistic` reduces the last axis.
    """
    by_seed = np.asarray(by_seed, np.float64)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        value = float(statistic(by_seed.mean(axis=0)))
        if len(by_seed) < 2:
            return Estimate(value, np.nan, np.nan)
        interval = stats.bootstrap(
            (np.arange(len(by_seed)),),
            lambda rows, axis: statistic(by_seed[rows].mean(axis=-2)),
            n_resamples=RESAMPLES,
            batch=200,
            confidence_level=LEVEL,
            method="percentile",
            rng=np.random.default_rng(0),
        ).confidence_interval
    return Estimate(value, float(interval.low), float(interval.high))


def proportion(successes: int, trials: int) -> Estimate:
    """With Clopper and Pearson's exact interval."""
    interval = stats.binomtest(successes, trials).proportion_ci(LEVEL, method="exact")
    return Estimate(successes / trials, float(interval.low), float(interval.high))


def ratio(means: Any) -> Any:
    """The first of two means over the second."""
    return means[..., 0] / means[..., 1]


def slope(x: Any, y: Any) -> Any:
    """The least-squares slope of `y`'s last axis on `x`."""
    centred = np.asarray(x, np.float64) - np.mean(x)
    return (y * centred).sum(axis=-1) / (centred**2).sum()


def exponent(x: Any, y: Any) -> Any:
    return slope(np.log(np.asarray(x, np.float64)), np.log(y))
