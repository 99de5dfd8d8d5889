"""Vectorised linear algebra on one ridge regression.

A regression is two arrays of `d + 1` rows, each row padded with zeros to whole vectors:
`gram` holds `A` above `b`, and `inverse` holds `A^-1` above the estimate `A^-1 b`.
"""

import math

from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from fedbandits.deferred import Floats
from fedbandits.kernels.jit import inlined, kernel
from fedbandits.kernels.lanes import (
    LANES,
    above,
    broadcast,
    fma,
    load,
    load_first,
    splat,
    store,
    total,
)


@inlined
def nonzero_span(numbers: Floats, rows: int, d: int) -> tuple[int, int]:
    """The range `(first, stop)` of the columns that are not all 0, in a matrix of `rows` by `d`.

    Callers skip the other columns, whose zeros would add nothing to their sums.
    """
    if numbers.flat[0] != 0 and numbers.flat[d - 1] != 0:
        return 0, d
    first, stop = d, 0
    for column in range(0, d, LANES):
        bits = 0
        for row in range(rows):
            chunk = load_first(numbers, row * d + column, d - column)
            bits |= above(chunk, splat(0.0)) | above(splat(0.0), chunk)
        if bits:
            first = min(first, column + trailing_zeros(bits))
            # One past the highest set bit of the 64-bit mask.
            stop = column + 64 - leading_zeros(bits)
    return first, stop


@inlined
def _span_to_update(old: Floats, new: Floats, v: Floats, d: int) -> tuple[int, int]:
    """The range `(first, stop)` of rows that a rank-one update by the vector `v` must write.

    In place, when `new` is `old`, only the rows where `v` is not 0 change. Otherwise it is all.
    """
    return nonzero_span(v, 1, d) if old.ctypes.data == new.ctypes.data else (0, d)


@kernel
def solve(inverse: Floats, x: Floats, u: Floats) -> float:
    """Set `u = A^-1 x`, and return `x . A^-1 x`. The first rows of `inverse` hold `A^-1`."""
    d = len(x)
    stride = inverse.shape[1]
    square = splat(0.0)
    (first, stop) = nonzero_span(x, 1, d)
    for column in range(0, d, LANES):
        y = splat(0.0)
        for row in range(first, stop):
            y = fma(load(inverse, row * stride + column), broadcast(x, row), y)
        store(u, column, y)
        square = fma(y, load_first(x, column, d - column), square)
    return max(float(total(square)), 0.0)


@kernel
def add_to_gram(old: Floats, new: Floats, x: Floats, reward: float) -> None:
    """Read `A` and `b` from `old`, and write `A + x x^T` and `b + reward x` to `new`.

    Each array has `A` with `b` as a last row, and they may be the same array.
    """
    d = len(x)
    stride = old.shape[1]
    first, stop = _span_to_update(old, new, x, d)
    for column in range(first & -LANES, stop, LANES):  # from `first`, rounded down to a vector
        chunk = load_first(x, column, d - column)
        for row in range(first, stop):
            place = row * stride + column
            store(new, place, fma(broadcast(x, row), chunk, load(old, place)))
        place = d * stride + column
        store(new, place, fma(splat(reward), chunk, load(old, place)))


@kernel
def add_to_inverse(old: Floats, new: Floats, x: Floats, reward: float, u: Floats) -> float:
    """Update `A^-1` and the estimate for one more pull, by Sherman and Morrison's formula.

    It reads `old` and writes `new`, which may be the same array. `u` is scratch space. Returns the
    rise in `logdet A`.
    """
    d = len(x)
    stride = old.shape[1]
    square = solve(old, x, u)
    # Scaling both factors alike keeps the inverse exactly symmetric.
    scale = 1.0 / math.sqrt(1.0 + square)
    estimate = splat(0.0)
    for column in range(0, d, LANES):
        store(u, column, load(u, column) * splat(scale))
        estimate = fma(load(old, d * stride + column), load_first(x, column, d - column), estimate)
    # The old estimate's error on this pull, `x . theta - reward`, scaled as `u` is.
    excess = splat((total(estimate) - reward) * scale)
    first, stop = _span_to_update(old, new, u, d)
    for column in range(first & -LANES, stop, LANES):  # from `first`, rounded down to a vector
        chunk = splat(0.0) - load(u, column)
        for row in range(first, stop):
            place = row * stride + column
            store(new, place, fma(broadcast(u, row), chunk, load(old, place)))
        place = d * stride + column
        store(new, place, fma(excess, chunk, load(old, place)))
    return math.log1p(square)


@kernel
def add_difference(old: Floats, new: Floats, plus: Floats, minus: Floats) -> None:
    """Set `new = old + (plus - minus)`, element by element."""
    for place in range(0, old.size, LANES):
        store(new, place, load(old, place) + (load(plus, place) - load(minus, place)))


@kernel
def invert(gram: Floats, inverse: Floats, floor: float, u: Floats) -> float:
    """Write `A^-1` and the estimate to `inverse`, given `A` and `b` in `gram`. Return `logdet A`.

    It uses the symmetric sweep operator, with `u` as scratch space. A pivot below `floor` is taken
    for a rounding error, and raised to it.
    """
    d = gram.shape[0] - 1
    stride = gram.shape[1]
    for place in range(0, gram.size, LANES):
        store(inverse, place, load(gram, place))
    logdet = 0.0
    for k in range(d):
        pivot = max(inverse[k, k], floor)
        logdet += math.log(pivot)
        scale = 1.0 / math.sqrt(pivot)
        for column in range(0, d, LANES):
            store(u, column, load(inverse, k * stride + column) * splat(scale))
        for row in range(d + 1):
            factor = inverse[row, k] * scale
            if factor == 0:
                continue
            for column in range(0, d, LANES):
                place = row * stride + column
                store(inverse, place, fma(splat(-factor), load(u, column), load(inverse, place)))
            inverse[row, k] = factor * scale
        for column in range(0, d, LANES):
            store(inverse, k * stride + column, load(u, column) * splat(scale))
        inverse[k, k] = -1.0 / pivot
    # The sweep leaves minus the inverse above the estimate.
    for place in range(0, d * stride, LANES):
        store(inverse, place, splat(0.0) - load(inverse, place))
    return logdet
