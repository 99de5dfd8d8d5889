"""S-LUCB's constants (Algorithm 2, lines 1 and 2), shared by the algorithm and its bounds."""

from math import log, sqrt

from fedbandits.study.defaults import Size


def s_lucb_wbars(size: Size, layers: int) -> list[float]:
    """`wbar_s = d^1.5 / sqrt(T) / 2^s`."""
    return [size.dim**1.5 / sqrt(size.horizon) / 2**s for s in range(layers)]


def s_lucb_alphas(size: Size, layers: int, sigma: float, delta: float) -> list[float]:
    """The slides' `alpha_s`, with the noise level `sigma` before each root."""
    T, M, d, K, _ = size
    first = 1 + sigma * sqrt(d * (log(2 * M**2 * T) - log(delta)))
    others = 1 + sigma * sqrt(2 * (log(2 * K * M * T * log(max(d, 2))) - log(delta)))
    return [first] + [others] * (layers - 1)
