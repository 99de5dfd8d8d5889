"""Arrays that suit vector instructions."""

import math

import numpy as np

from fedbandits.deferred import Floats
from fedbandits.kernels.lanes import LANES


def padded(length: int) -> int:
    """`length`, rounded up to a multiple of `LANES`, the numbers in one vector instruction."""
    return -(-length // LANES) * LANES


def aligned_zeros(*shape: int) -> Floats:
    """An array of zeros that starts on a cache line, so that no vector load crosses two lines."""
    size = math.prod(shape)
    memory = np.zeros(size + LANES)
    start = -(memory.ctypes.data // memory.itemsize) % LANES
    return memory[start : start + size].reshape(shape)
