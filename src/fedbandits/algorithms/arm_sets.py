"""Operations on a set of arms, held as their indices in rising order."""

import numpy as np

from fedbandits.compiled.arrays import Floats, Ints
from fedbandits.compiled.jit import inlined

TIE = 1e-9


@inlined
def fill_with_all(arms: Ints) -> None:
    for arm in range(len(arms)):
        arms[arm] = arm


@inlined
def largest(values: Floats, arms: Ints) -> float:
    result = -np.inf
    for arm in arms:
        result = max(result, values[np.uint64(arm)])
    return result


@inlined
def highest(values: Floats, arms: Ints) -> int:
    """The first arm whose value is within `TIE` of the largest."""
    floor, chosen = largest(values, arms) - TIE, arms[0]
    for place in range(len(arms) - 1, -1, -1):
        arm = arms[np.uint64(place)]
        chosen = arm if values[np.uint64(arm)] >= floor else chosen
    return int(chosen)


@inlined
def keep_at_least(values: Floats, floor: float, arms: Ints) -> int:
    """Move the arms whose value is at least `floor` to the front, and count them."""
    count = 0
    for arm in arms:
        arms[np.uint64(count)] = arm
        count += values[np.uint64(arm)] >= floor
    return count


@inlined
def copy_above(values: Floats, floor: float, arms: Ints, target: Ints) -> int:
    """Copy the arms whose value is above `floor` to the front of `target`, and count them."""
    count = 0
    for arm in arms:
        target[np.uint64(count)] = arm
        count += values[np.uint64(arm)] > floor
    return count
