"""The asynchronous and synchronous theorems, as rates at which the exchanges grow."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fedbandits.analysis.claims.inequalities import GROUP, KINDS
from fedbandits.analysis.claims.ladders import SYMBOLS
from fedbandits.analysis.claims.registry import Finding, claim, judged
from fedbandits.analysis.claims.statistics import at_defaults, trends
from fedbandits.deferred import Floats
from fedbandits.results.grouping import series
from fedbandits.results.subjects import ASYNC, SYNC
from fedbandits.stats.intervals import exponent, slope

LOGARITHMIC_CRITERION = (
    "The exchanges gained per doubling of T in the last decade are at most 1.5 times those in "
    "the first."
)
CONSTANT_CRITERION = "The exponent in T is at most 0.1."
CLIENTS_CRITERION = "At fixed T, the exponent in M is at most {}."
CLIENTS_POWERS = {ASYNC: 2, SYNC: 1.5}  # the power of M in each theorem's bound on exchanges


def logarithmic_growth(runs: pd.DataFrame) -> Finding | None:
    """Judge whether doubling T adds about as many exchanges in long runs as in short ones."""
    sweeps = [sweep for sweep in series(runs, "horizon") if _has_two_decades(sweep)]
    parts = trends(sweeps, "horizon", "exchanges", _last_gain_over_first)
    words = "the ratio of the exchanges that doubling T adds, in long runs and in short ones, is"
    return judged(words, parts, most=1.5)


def no_growth(runs: pd.DataFrame) -> Finding | None:
    """Judge whether the exchanges stay level as the horizon grows."""
    return exchange_rate(series(runs, "horizon"), "horizon", most=0.1)


def exchange_rate(sweeps: Iterable[pd.DataFrame], along: str, most: float) -> Finding | None:
    """Judge whether exchanges grow with an exponent of at most `most` in the column `along`."""
    parts = trends(sweeps, along, "exchanges", exponent)
    return judged(f"exchanges grow as {SYMBOLS[along]} to the power", parts, most=most)


def _decades(horizons: Floats) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Masks of the horizons within a factor of 10 of the shortest, and of the longest."""
    return horizons <= 10 * horizons.min(), horizons >= horizons.max() / 10


def _has_two_decades(runs: pd.DataFrame) -> bool:
    """Whether the horizons span enough to compare growth in short runs with growth in long ones.

    Two horizons must lie within a factor of 10 of the shortest, and two of the longest, with at
    most one in both groups.
    """
    first, last = _decades(np.unique(runs["horizon"]))
    return bool(first.sum() > 1 and last.sum() > 1 and (first & last).sum() <= 1)


def _last_gain_over_first(horizons: Floats, means: Floats) -> Floats:
    """How much doubling the horizon adds to the `means` in long runs, over how much in short ones.

    It is about 1 if they grow like log T. Short and long mean within a factor of 10 of the shortest
    and of the longest horizon.
    """
    first, last = (slope(np.log2(horizons[mask]), means[..., mask]) for mask in _decades(horizons))
    return np.asarray(last / first)


@claim(
    "async-comm-logarithmic",
    GROUP,
    "communication-growth",
    "Asynchronous exchanges grow like log T.",
    LOGARITHMIC_CRITERION,
    control="control-fixed-logarithmic",
)
def async_growth(runs: pd.DataFrame) -> Finding | None:
    return logarithmic_growth(at_defaults(runs, ASYNC))


@claim(
    "sync-comm-constant",
    GROUP,
    "communication-growth",
    "Synchronous exchanges do not grow with T.",
    CONSTANT_CRITERION,
    control="control-fixed-constant",
)
def sync_growth(runs: pd.DataFrame) -> Finding | None:
    return no_growth(at_defaults(runs, SYNC))


def _rate_in_clients(algorithm: str, runs: pd.DataFrame) -> Finding | None:
    """Judge the exponent in M of the algorithm's exchanges, at its theorem's threshold."""
    sweeps = series(at_defaults(runs, algorithm), "clients")
    return exchange_rate(sweeps, "clients", most=CLIENTS_POWERS[algorithm])


for short, word, algorithm in KINDS:
    claim(
        f"{short}-comm-clients",
        GROUP,
        "communication-clients",
        f"{word.capitalize()} exchanges grow at most like M^{CLIENTS_POWERS[algorithm]}.",
        CLIENTS_CRITERION.format(CLIENTS_POWERS[algorithm]),
        control=f"control-eager-{short}",
    )(partial(_rate_in_clients, algorithm))
