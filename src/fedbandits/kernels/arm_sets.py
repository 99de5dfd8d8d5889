"""Operations on a set of arms, held as a bit for each arm, with `LANES` arms in each integer."""

import math

from numba.cpython.unsafe.numbers import trailing_zeros

from fedbandits.deferred import Floats, Ints
from fedbandits.kernels.jit import inlined
from fedbandits.kernels.lanes import LANES, above, at_least, greatest, load, maximum, splat, where

TIE = 1e-9


@inlined
def select_first(count: int, target: Ints) -> None:
    for group in range(len(target)):
        target[group] = (1 << min(max(count - group * LANES, 0), LANES)) - 1


@inlined
def select_at_least(values: Floats, floor: float, arms: Ints, target: Ints) -> None:
    for group in range(len(arms)):
        target[group] = arms[group] & at_least(load(values, group * LANES), splat(floor))


@inlined
def select_above(values: Floats, floor: float, arms: Ints, target: Ints) -> bool:
    """Returns whether any arm was selected."""
    selected = 0
    for group in range(len(arms)):
        target[group] = arms[group] & above(load(values, group * LANES), splat(floor))
        selected |= target[group]
    return selected != 0


@inlined
def largest(values: Floats, arms: Ints) -> float:
    best = splat(-math.inf)
    for group in range(len(arms)):
        best = where(arms[group], maximum(load(values, group * LANES), best), best)
    return float(greatest(best))


@inlined
def highest(values: Floats, arms: Ints) -> int:
    """The first arm whose value is within `TIE` of the largest."""
    floor = splat(largest(values, arms) - TIE)
    chosen = 0
    for group in range(len(arms) - 1, -1, -1):
        tied = arms[group] & at_least(load(values, group * LANES), floor)
        chosen = group * LANES + trailing_zeros(tied) if tied else chosen
    return chosen
