"""The least time that this processor needs for a pull's multiply-adds."""

import time
from unittest import mock

import numba
import numpy as np
from rivals import literal

from fedbandits.kernels.lanes import WIDE, fma, load, store, wide_splat


@numba.njit
def _multiply_and_add(numbers, turns):
    """Twelve independent vectors, which is enough to fill the pipelines."""
    half = wide_splat(0.5)
    a, b = load(numbers, 0, half), load(numbers, WIDE, half)
    c, d = load(numbers, 2 * WIDE, half), load(numbers, 3 * WIDE, half)
    for _ in range(turns):
        a, b, c, d = fma(a, half, half), fma(b, half, half), fma(c, half, half), fma(d, half, half)
    store(numbers, 0, a + b + c + d)


def peak_multiply_adds_per_second():
    numbers, turns, times = np.ones(4 * WIDE), 50_000_000, []
    for _ in range(4):
        started = time.perf_counter()
        _multiply_and_add(numbers, turns)
        times.append(time.perf_counter() - started)
    return 4 * WIDE * turns / min(times)


def multiply_adds_per_pull(problem):
    """Using symmetry, for the arms that the literal reading scores, and for one update."""
    scored, score, d = [], literal.estimates_and_norms, problem.dim

    def counted(A, b, X):
        scored.append(len(X))
        return score(A, b, X)

    with mock.patch.object(literal, "estimates_and_norms", counted):
        literal.replay(problem, "async_fedsuplinucb")
    triangle = d * (d + 1) / 2
    return sum(scored) / problem.horizon * (triangle + 2 * d) + d * d + 2 * triangle + 4 * d
