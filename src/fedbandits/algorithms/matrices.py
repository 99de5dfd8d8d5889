"""Vectorised linear algebra on one ridge regression.

A regression is two arrays of `d + 1` rows, each row padded with zeros to whole vectors:
`gram` holds `A` above `b`, and `inverse` holds `A^-1` above the estimate `A^-1 b`.
"""

import math

from fedbandits.compiled.arrays import Floats, Ints
from fedbandits.compiled.jit import inlined, kernel
from fedbandits.compiled.lanes import LANES, broadcast, fma, load, load_first, splat, store, total


@kernel
def score(
    inverse: Floats, contexts: Floats, arms: Ints, alpha: float, r: Floats, w: Floats
) -> None:
    """For each of `arms`, `r = x . A^-1 b` and `w = alpha * sqrt(x . A^-1 x)`.

    Four arms share each pass over the matrix, and symmetry spares the blocks above its diagonal.
    """
    d, stride, last = contexts.shape[1], inverse.shape[1], len(arms) - 1
    for first in range(0, len(arms), 4):
        a0, a1 = arms[first], arms[min(first + 1, last)]
        a2, a3 = arms[min(first + 2, last)], arms[min(first + 3, last)]
        r0 = r1 = r2 = r3 = q0 = q1 = q2 = q3 = splat(0.0)
        for column in range(0, d, LANES):
            y0 = y1 = y2 = y3 = splat(0.0)
            for row in range(column + LANES, d):
                entries = load(inverse, row * stride + column)
                y0 = fma(entries, broadcast(contexts, a0 * d + row), y0)
                y1 = fma(entries, broadcast(contexts, a1 * d + row), y1)
                y2 = fma(entries, broadcast(contexts, a2 * d + row), y2)
                y3 = fma(entries, broadcast(contexts, a3 * d + row), y3)
            y0, y1, y2, y3 = y0 + y0, y1 + y1, y2 + y2, y3 + y3
            for row in range(column, min(column + LANES, d)):
                entries = load(inverse, row * stride + column)
                y0 = fma(entries, broadcast(contexts, a0 * d + row), y0)
                y1 = fma(entries, broadcast(contexts, a1 * d + row), y1)
                y2 = fma(entries, broadcast(contexts, a2 * d + row), y2)
                y3 = fma(entries, broadcast(contexts, a3 * d + row), y3)
            x0 = load_first(contexts, a0 * d + column, d - column)
            x1 = load_first(contexts, a1 * d + column, d - column)
            x2 = load_first(contexts, a2 * d + column, d - column)
            x3 = load_first(contexts, a3 * d + column, d - column)
            theta = load(inverse, d * stride + column)
            r0, r1 = fma(theta, x0, r0), fma(theta, x1, r1)
            r2, r3 = fma(theta, x2, r2), fma(theta, x3, r3)
            q0, q1, q2, q3 = fma(y0, x0, q0), fma(y1, x1, q1), fma(y2, x2, q2), fma(y3, x3, q3)
        r[a0], r[a1], r[a2], r[a3] = total(r0), total(r1), total(r2), total(r3)
        w[a0], w[a1] = alpha * _root(total(q0)), alpha * _root(total(q1))
        w[a2], w[a3] = alpha * _root(total(q2)), alpha * _root(total(q3))


@inlined
def _root(square: float) -> float:
    return math.sqrt(max(square, 0.0))


@kernel
def solve(inverse: Floats, x: Floats, u: Floats) -> float:
    """Set `u = A^-1 x`, and return `x . A^-1 x`."""
    d, stride = len(x), inverse.shape[1]
    square = splat(0.0)
    for column in range(0, d, LANES):
        y = splat(0.0)
        for row in range(d):
            y = fma(load(inverse, row * stride + column), broadcast(x, row), y)
        store(u, column, y)
        square = fma(y, load_first(x, column, d - column), square)
    return max(float(total(square)), 0.0)


@kernel
def add_to_gram(old: Floats, new: Floats, x: Floats, reward: float) -> None:
    """`A + x x^T` and `b + reward x`, written to `new`, which may be `old`."""
    d, stride = len(x), old.shape[1]
    for column in range(0, d, LANES):
        part = load_first(x, column, d - column)
        for row in range(d):
            place = row * stride + column
            store(new, place, fma(broadcast(x, row), part, load(old, place)))
        place = d * stride + column
        store(new, place, fma(splat(reward), part, load(old, place)))


@kernel
def add_to_inverse(old: Floats, new: Floats, x: Floats, reward: float, u: Floats) -> float:
    """Sherman and Morrison's update, written to `new`. Returns the rise in `logdet A`."""
    d, stride = len(x), old.shape[1]
    square = solve(old, x, u)
    # Scaling both factors alike keeps the inverse exactly symmetric.
    scale = 1.0 / math.sqrt(1.0 + square)
    estimate = splat(0.0)
    for column in range(0, d, LANES):
        store(u, column, load(u, column) * splat(scale))
        estimate = fma(load(old, d * stride + column), load_first(x, column, d - column), estimate)
    excess = splat((total(estimate) - reward) * scale)
    for column in range(0, d, LANES):
        part = splat(0.0) - load(u, column)
        for row in range(d):
            place = row * stride + column
            store(new, place, fma(broadcast(u, row), part, load(old, place)))
        place = d * stride + column
        store(new, place, fma(excess, part, load(old, place)))
    return math.log1p(square)


@kernel
def add_difference(old: Floats, new: Floats, plus: Floats, minus: Floats) -> None:
    for place in range(0, old.size, LANES):
        store(new, place, load(old, place) + (load(plus, place) - load(minus, place)))


@kernel
def invert(gram: Floats, inverse: Floats, u: Floats) -> float:
    """Compute `inverse` afresh by the symmetric sweep operator, and return `logdet A`."""
    d, stride = gram.shape[0] - 1, gram.shape[1]
    for place in range(0, gram.size, LANES):
        store(inverse, place, load(gram, place))
    logdet = 0.0
    for k in range(d):
        pivot = inverse[k, k]
        logdet += math.log(pivot)
        scale = 1.0 / math.sqrt(pivot)
        for column in range(0, d, LANES):
            store(u, column, load(inverse, k * stride + column) * splat(scale))
        for row in range(d + 1):
            factor = inverse[row, k] * scale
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
