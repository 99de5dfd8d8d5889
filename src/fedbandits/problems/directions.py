"""Uniform unit vectors, several times faster than through NumPy's normal sampler.

Box and Muller's transform has no rejection step, so with series in place of the library's
logarithm and sine it compiles to vector instructions. Each series is good to about 1e-13.
"""

import math

import numpy as np
from numpy.typing import NDArray

from fedbandits.compiled.arrays import Floats
from fedbandits.compiled.jit import entry, inlined
from fedbandits.compiled.lanes import LANES, fma, load_first, scalar_fma, splat, store_first, total

# Coefficients in x^2, highest first, of 2 atanh(x) / x, sin(x) / x and cos(x).
_ATANH = tuple(2 / (2 * k + 1) for k in reversed(range(8)))
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(8)))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in reversed(range(8)))
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


def unit_vectors(rng: np.random.Generator, pulls: int, arms: int, dim: int) -> Floats:
    """Each pull takes the same number of draws, so the result does not depend on the block."""
    pairs = (arms * dim + 1) // 2
    normals = np.empty((pulls, 2 * pairs))
    box_muller(rng.bit_generator.random_raw(pulls * pairs).view(np.int64), normals.reshape(-1))
    vectors = np.ascontiguousarray(normals[:, : arms * dim]).reshape(pulls * arms, dim)
    _normalise(vectors, np.empty(len(vectors)))
    return vectors.reshape(pulls, arms, dim)


@inlined
def _series(coefficients: tuple[float, ...], square: float) -> float:
    value = coefficients[0]
    for place in range(1, len(coefficients)):
        value = scalar_fma(value, square, coefficients[place])
    return value


@inlined
def _log(value: float) -> float:
    bits = np.float64(value).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)  # within sqrt(2) of 1
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    return float(np.int32(exponent) * math.log(2.0) + ratio * _series(_ATANH, ratio * ratio))


@entry
def box_muller(bits: NDArray[np.int64], normals: Floats) -> None:
    """Two standard normals from each 64 random bits: half for the radius, half for the angle."""
    for pair in range(len(bits)):
        uniform = (np.int32(bits[pair] >> 32) + (2.0**31 + 0.5)) * 2.0**-32
        radius = math.sqrt(-2.0 * _log(uniform))
        quarter = (np.int32(bits[pair]) + 0.5) * (math.pi / 2.0**33)
        square = quarter * quarter
        sine, cosine = quarter * _series(_SINE, square), _series(_COSINE, square)
        for _ in range(2):
            sine, cosine = 2.0 * sine * cosine, (cosine - sine) * (cosine + sine)
        normals[2 * pair] = radius * cosine
        normals[2 * pair + 1] = radius * sine


@inlined
def _dot(left: Floats, left_start: int, right: Floats, right_start: int, length: int) -> float:
    products = splat(0.0)
    for column in range(0, length, LANES):
        factor = load_first(left, left_start + column, length - column)
        products = fma(factor, load_first(right, right_start + column, length - column), products)
    return float(total(products))


@entry
def _normalise(vectors: Floats, scales: Floats) -> None:
    rows, d = vectors.shape
    for row in range(rows):
        scales[row] = _dot(vectors, row * d, vectors, row * d, d)
    for row in range(rows):
        scales[row] = 1.0 / math.sqrt(scales[row])
    for row in range(rows):
        scale = splat(scales[row])
        for column in range(0, d, LANES):
            part = load_first(vectors, row * d + column, d - column)
            store_first(vectors, row * d + column, d - column, part * scale)


@entry
def project(vectors: Floats, theta: Floats, means: Floats) -> None:
    """`vectors @ theta`, summed in an order that no BLAS library or block size can change."""
    rows, d = vectors.shape
    for row in range(rows):
        means[row] = _dot(vectors, row * d, theta, 0, d)
