"""Uniform unit vectors, about ten times faster than through NumPy's normal sampler.

SplitMix64 makes each word from a counter, and Box and Muller's transform has no rejection step.
So, with series in place of the library's logarithm and sine, both compile to vector instructions.
The series are accurate to about 1e-11, which is finer than their 32-bit inputs.
"""

import math

import numpy as np
from numpy.typing import NDArray

from fedbandits.deferred import Floats, Ints
from fedbandits.kernels.alignment import aligned_zeros
from fedbandits.kernels.jit import from_python, inlined, kernel
from fedbandits.kernels.lanes import (
    LANES,
    broadcast,
    fma,
    load,
    load_first,
    scalar_fma,
    splat,
    store,
    total,
)

# Coefficients in x^2, highest first, of 2 atanh(x) / x, sin(x) / x and cos(x).
_ATANH = tuple(2 / (2 * k + 1) for k in reversed(range(7)))
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(6)))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in reversed(range(7)))
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_CHUNK = 64  # this many vectors' normals fit in the first-level cache


class Directions:
    """A stream of uniform unit vectors, which does not depend on how many each call draws."""

    def __init__(self, rng: np.random.Generator, dim: int) -> None:
        """Start a stream of random unit vectors of length `dim`, seeded by one draw from `rng`."""
        self.state = np.array([rng.bit_generator.random_raw()], np.uint64)
        self.dim = dim
        # Rows for the radii, angles and normal draws of `_CHUNK` vectors. Normals come in pairs.
        self.scratch = aligned_zeros(3, _CHUNK * (dim + dim % 2) + LANES)

    def draw(self, pulls: int, arms: int) -> Floats:
        """The next unit vectors, as an array of shape (pulls, arms, dim)."""
        size = pulls * arms * self.dim
        # Vectors are written in whole lanes, so the last one needs room to spill.
        vectors = np.empty(size + LANES)[:size].reshape(pulls * arms, self.dim)
        _fill(self.state, self.scratch, vectors)
        return vectors.reshape(pulls, arms, self.dim)


@inlined
def _series(coefficients: tuple[float, ...], square: float) -> float:
    """Evaluate a polynomial at `square` by Horner's rule. The highest coefficient comes first."""
    value = coefficients[0]
    for place in range(1, len(coefficients)):
        value = scalar_fma(value, square, coefficients[place])
    return value


@inlined
def _log(value: float) -> float:
    """The natural logarithm, by a series, since `math.log` does not compile to vector code."""
    # Split the value into `mantissa * 2^exponent`. A float's exponent starts at bit 52.
    bits = np.float64(value).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)  # within sqrt(2) of 1
    # ln(mantissa) = 2 atanh(ratio), whose series converges quickly.
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    return float(np.int32(exponent) * math.log(2.0) + ratio * _series(_ATANH, ratio * ratio))


@inlined
def _split_mix(word: np.uint64) -> np.int64:
    """SplitMix64's mixing function, which turns a counter into 64 random bits."""
    word = (word ^ (word >> np.uint64(30))) * _MIXERS[0]
    word = (word ^ (word >> np.uint64(27))) * _MIXERS[1]
    return np.int64(word ^ (word >> np.uint64(31)))


@kernel
def _box_muller(state: np.uint64, radii: Floats, angles: Floats, normals: Floats) -> None:
    """Fill `normals` with standard normal draws, by Box and Muller's transform.

    Each random word gives two normals: half its bits make the radius, and half the angle. `radii`
    and `angles` are scratch space. Three short loops run faster than one long one.
    """
    for pair in range(len(radii)):
        bits = _split_mix(state + np.uint64(pair + 1) * _GOLDEN)
        # A uniform number in (0, 1), and a quarter of a uniform angle in (-pi, pi).
        radii[pair] = (np.int32(bits >> 32) + (2.0**31 + 0.5)) * 2.0**-32
        angles[pair] = (np.int32(bits) + 0.5) * (math.pi / 2.0**33)
    for pair in range(len(radii)):
        radii[pair] = -2.0 * _log(radii[pair])
    for pair in range(len(radii)):
        radius = math.sqrt(radii[pair])
        quarter_angle = angles[pair]
        square = quarter_angle * quarter_angle
        sine = quarter_angle * _series(_SINE, square)
        cosine = _series(_COSINE, square)
        for _ in range(2):  # double the angle twice
            sine, cosine = 2.0 * sine * cosine, (cosine - sine) * (cosine + sine)
        normals[2 * pair] = radius * cosine
        normals[2 * pair + 1] = radius * sine


@inlined
def _dot(left: Floats, left_start: int, right: Floats, right_start: int, length: int) -> float:
    """The dot product of `length` elements of two flattened arrays, each from its own start."""
    products = splat(0.0)
    for column in range(0, length, LANES):
        factor = load_first(left, left_start + column, length - column)
        products = fma(factor, load_first(right, right_start + column, length - column), products)
    return float(total(products))


@from_python
def _fill(state: NDArray[np.uint64], scratch: Floats, vectors: Floats) -> None:
    """Fill the rows of `vectors` with uniform unit vectors, and advance the counter `state[0]`.

    Each is a vector of standard normal draws, divided by its norm. The counter is the state of the
    random generator. Rows are made `_CHUNK` at a time, so that `scratch` stays in the cache.
    """
    d = vectors.shape[1]
    normals = scratch[2]
    scales = scratch[0]
    stride = d + d % 2  # normals come in pairs
    for first in range(0, len(vectors), _CHUNK):
        rows = min(_CHUNK, len(vectors) - first)
        pairs = rows * stride // 2
        _box_muller(state[0], scratch[0, :pairs], scratch[1, :pairs], normals)
        state[0] += np.uint64(pairs) * _GOLDEN
        for row in range(rows):
            scales[row] = _dot(normals, row * stride, normals, row * stride, d)
        for row in range(rows):
            scales[row] = 1.0 / math.sqrt(scales[row])
        for row in range(rows):
            for column in range(0, d, LANES):
                scaled = load(normals, row * stride + column) * broadcast(scales, row)
                store(vectors, (first + row) * d + column, scaled)


def linear_means(contexts: Floats, theta: Floats, clients: Ints) -> Floats:
    """Each arm's mean `x . theta` at each pull, for `contexts` of shape (pulls, arms, d).

    `theta` is one vector, or has a row for each client. `clients` has the client of each pull.
    """
    pulls, arms, d = contexts.shape
    means = np.empty((pulls, arms))
    project(contexts.reshape(-1, d), theta.reshape(-1, d), clients, means)
    return means


@from_python
def project(vectors: Floats, thetas: Floats, clients: Ints, means: Floats) -> None:
    """Set `means[pull, arm]` to `x . theta`, summed in an order that is the same everywhere.

    `vectors` has a row `x` for each pull and arm. `thetas` has one row, or a row for each client.
    """
    (pulls, arms) = means.shape
    d = vectors.shape[1]
    for t in range(pulls):
        theta_start = clients[t] * d if len(thetas) > 1 else 0
        for arm in range(arms):
            means[t, arm] = _dot(vectors, (t * arms + arm) * d, thetas, theta_start, d)
