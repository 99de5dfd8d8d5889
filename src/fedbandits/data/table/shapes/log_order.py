"""Test whether a log is sorted by arm or by reward, which misleads a replay in that order."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

from fedbandits.data.table.columns.propensities import ROUNDING
from fedbandits.data.table.shapes.bias import is_beyond_chance

# This is the most chance that each of the three tests has of warning of a sound log.
LEVEL = 0.001
# The arms are counted in this many consecutive segments of the log.
SEGMENTS = 4
# Real logs repeat an arm now and then, as when a page is reloaded. A warning needs the repeats to
# be this share of the way from those of chance to those of a fully sorted log.
MANY_REPEATS = 0.2
# A logger that balances its arms repeats them somewhat less than chance would, which does little
# harm. One that goes through them in turn has less than this share of the expected repeats.
FEW_REPEATS = 0.1
# Rewards may drift with time. Only sorting leaves less than this share of their rises or falls.
FEW_CHANGES = 0.05


def order_warning(
    arms: NDArray[np.int64],
    arm_count: int,
    propensities: NDArray[np.float64],
    rewards: NDArray[np.float64],
) -> str:
    """A warning if the log seems to be sorted, or else "". The arrays are in order of play.

    Sorting by arm or by reward biases a replay. Rows are weighted to undo the logger's
    preferences, so that in a shuffled log any guess of the arm scores `chance` on average.
    """
    # Weighted by these, any rule for guessing the arm is right in a share `chance` of the rows.
    weights = propensities.min() / propensities
    # The weights are all 1 for a uniform logger, whose stated propensity may be rounded.
    chance = 1 / arm_count if weights.min() == 1 else float(propensities.min())
    if _is_nearly_sorted(rewards):
        fault = "the rows are sorted by reward"
    elif _previous_arm_predicts(arms, weights, chance) or _place_predicts(arms, weights, chance):
        fault = "the order of the rows predicts their arms, as in a log that is sorted by arm"
    else:
        return ""
    return (
        f"Warning: {fault}, so a replay in this order is biased, and far fewer rows may count. "
        "Shuffle them with `arrival: random` (--arrival random)."
    )


def _previous_arm_predicts(
    arms: NDArray[np.int64], weights: NDArray[np.float64], chance: float
) -> bool:
    """Whether a row repeats the arm before it far more often than by chance, or hardly ever.

    `weights` undo the logger's preferences, so that in a shuffled log the weighted share of repeats
    is `chance`.
    """
    repeats = np.mean(weights[1:] * (arms[1:] == arms[:-1]))
    # In a sorted log nearly every row is a repeat. The share is suspect if it is over MANY_REPEATS
    # of the way from chance to that, or under FEW_REPEATS times chance.
    if_sorted = weights.mean()
    most = chance + MANY_REPEATS * (if_sorted - chance)
    is_far = not FEW_REPEATS * chance <= repeats <= most
    return bool(is_far and is_beyond_chance(repeats, chance, len(arms) - 1, LEVEL))


def _place_predicts(arms: NDArray[np.int64], weights: NDArray[np.float64], chance: float) -> bool:
    """Whether some arm is too rare or too common in one segment of the log.

    `weights` undo the logger's preferences, so that in a shuffled log each arm's weighted share of
    any segment is `chance`.
    """
    arm_count = int(arms.max()) + 1
    rows = len(arms) // SEGMENTS
    if rows == 0:
        return False
    for start in range(0, rows * SEGMENTS, rows):
        segment = slice(start, start + rows)
        shares = np.bincount(arms[segment], weights[segment], minlength=arm_count) / rows
        is_far = np.abs(shares - chance) > ROUNDING * chance
        if (is_far & is_beyond_chance(shares, chance, rows, LEVEL / SEGMENTS / arm_count)).any():
            return True
    return False


def _is_nearly_sorted(rewards: NDArray[np.float64]) -> bool:
    """Whether the rewards hardly ever rise, or hardly ever fall, from one row to the next."""
    rows = len(rewards)
    rises = np.count_nonzero(rewards[1:] > rewards[:-1])
    falls = np.count_nonzero(rewards[1:] < rewards[:-1])
    changes = min(rises, falls)
    # In a random order, at most about half of the steps rise. So this many changes clear the log,
    # without the slow count of its values.
    if changes >= FEW_CHANGES * rows / 2:
        return False
    _, counts = np.unique(rewards, return_counts=True)
    # Two random rows differ unless they tie, and then a rise is as likely as a fall.
    chance_of_rise = (1 - np.sum((counts / rows) ** 2)) / 2
    # In a random order, the pairs of rows that do not overlap rise or fall independently. `bdtr` is
    # the binomial chance of so few changes, doubled to cover both directions.
    p_value = 2 * bdtr(changes, rows // 2, chance_of_rise)
    return bool(changes < FEW_CHANGES * rows * chance_of_rise and p_value < LEVEL)
