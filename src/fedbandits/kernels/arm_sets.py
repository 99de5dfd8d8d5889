"""Operations on sets of arms.

A set is an array of integers with a bit for each arm. Each integer holds a group of `LANES` arms.
"""

import math

from numba.cpython.unsafe.numbers import trailing_zeros

from fedbandits.deferred import Floats, Ints
from fedbandits.kernels.jit import inlined
from fedbandits.kernels.lanes import LANES, above, at_least, greatest, load, maximum, splat, where

TIE = 1e-9


@inlined
def select_first(count: int, target: Ints) -> None:
    """Set `target` to the arms 0 to `count - 1`.

    A set of arms is an array of bit masks, each for a group of `LANES` arms.
    """
    for group in range(len(target)):
        arms_in_group = min(max(count - group * LANES, 0), LANES)
        target[group] = (1 << arms_in_group) - 1


@inlined
def select_at_least(values: Floats, floor: float, arms: Ints, target: Ints) -> None:
    """Set `target` to those of `arms` whose value is at least `floor`.

    Both are sets of arms: arrays of bit masks, each for a group of `LANES` arms.
    """
    for group in range(len(arms)):
        target[group] = arms[group] & at_least(load(values, group * LANES), splat(floor))


@inlined
def select_above(values: Floats, floor: float, arms: Ints, target: Ints) -> bool:
    """Set `target` to those of `arms` whose value is above `floor`. Return whether any is.

    Both are sets of arms: arrays of bit masks, each for a group of `LANES` arms.
    """
    selected = 0
    for group in range(len(arms)):
        target[group] = arms[group] & above(load(values, group * LANES), splat(floor))
        selected |= target[group]
    return selected != 0


@inlined
def largest(values: Floats, arms: Ints) -> float:
    """The largest value of any arm in the set `arms`.

    A set of arms is an array of bit masks, each for a group of `LANES` arms.
    """
    best = splat(-math.inf)
    for group in range(len(arms)):
        best = where(arms[group], maximum(load(values, group * LANES), best), best)
    return float(greatest(best))


@inlined
def highest(values: Floats, arms: Ints) -> int:
    """The first arm in the set `arms` whose value is within `TIE` of the largest.

    So rounding errors decide no tie. A set of arms is an array of bit masks, each for a group of
    `LANES` arms.
    """
    floor = splat(largest(values, arms) - TIE)
    chosen = 0
    for group in range(len(arms) - 1, -1, -1):
        tied = arms[group] & at_least(load(values, group * LANES), floor)
        chosen = group * LANES + trailing_zeros(tied) if tied else chosen
    return chosen
