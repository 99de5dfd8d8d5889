"""The weight `u` of a pull. Adding `u x x^T` and `u r x` is adding `sqrt(u) x` and `sqrt(u) r`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fedbandits.deferred import Floats
from fedbandits.kernels.alignment import aligned_zeros, padded
from fedbandits.kernels.jit import from_python, inlined
from fedbandits.kernels.matrices import solve
from fedbandits.kernels.workspace import View


class Scales(NamedTuple):
    """The settings from which a pull's weight is found, and room for the results."""

    caps: Floats  # (layers,): a weight is at most cap_s / |x|
    least_level: float  # if above 0, a weight is 1 / max(noise level, least_level)^2
    weighted: Floats  # room for sqrt(u) x
    largest: Floats  # one number: the largest weight so far


def new_scales(caps: Sequence[float], least_level: float, dim: int) -> Scales:
    """The settings from which a run's pulls are weighted, with scratch space for the results.

    `caps` has each layer's cap for robust weights, or infinity. `least_level` is the floor on noise
    levels for variance weights, or 0 if those are not used.
    """
    return Scales(
        np.array(caps, float), float(least_level), aligned_zeros(padded(dim)), aligned_zeros(1)
    )


@inlined
def weigh(
    scales: Scales, view: View, layer: int, x: Floats, noise_level: float
) -> tuple[Floats, float]:
    """Find the weight `u` of a pull of `x`, and return `sqrt(u) x` and `sqrt(u)`.

    `u` is 0 for a pull that belongs to no layer. Variance weights are `1 / noise_level^2`, robust
    weights are `min(1, cap / sqrt(x . A^-1 x))`, and otherwise `u` is 1.
    """
    weight = 1.0
    weighted = scales.weighted
    if layer < 0:
        weight = 0.0
    elif scales.least_level > 0:
        weight = 1.0 / max(noise_level, scales.least_level) ** 2
    elif scales.caps[layer] < math.inf:
        norm = math.sqrt(solve(view.inverses[view.places[layer]], x, weighted))
        weight = scales.caps[layer] / norm if norm > scales.caps[layer] else 1.0
    scales.largest[0] = max(scales.largest[0], weight)
    if weight == 1.0:
        return x, 1.0
    root = math.sqrt(weight)
    for i in range(len(x)):
        weighted[i] = root * x[i]
    return weighted[: len(x)], root


@from_python
def root_of_weight(scales: Scales, view: View, layer: int, x: Floats, noise_level: float) -> float:
    """The square root of the weight of a pull of the context `x`, under the settings `scales`.

    This wraps the kernel `weigh`, which only compiled code can call.
    """
    return weigh(scales, view, layer, x, noise_level)[1]
