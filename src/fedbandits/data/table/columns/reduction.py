"""Reduce standardised features to their principal components, without spelling out indicators."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped, unused-ignore]

from fedbandits.data.records import Situations

BLOCK_VALUES = 1 << 21
ROUNDING_NOISE = 1e-9


def reduced(situations: Situations, components: int) -> tuple[Situations, float]:
    """The scores on at most that many components, and the share of the variance that they keep."""
    rows, numeric = situations.numbers.shape
    count = len(situations.centres)
    flag_means = situations.centres[numeric:] / situations.spreads[numeric:]
    # One thread keeps the result reproducible, as BLAS orders its sums by its thread count.
    with threadpool_limits(limits=1):
        correlations = np.zeros((count, count))
        for _, numbers, flags in _blocks(situations):
            correlations[:numeric, :numeric] += numbers.T @ numbers
            correlations[numeric:, :numeric] += flags.T @ numbers
            pairs = (flags.T @ flags).tocoo()
            correlations[numeric + pairs.row, numeric + pairs.col] += pairs.data
        correlations /= rows
        correlations[:numeric, numeric:] = correlations[numeric:, :numeric].T
        correlations[numeric:, numeric:] -= np.outer(flag_means, flag_means)
        axes, variances, _ = randomized_svd(
            correlations, min(components, count), n_oversamples=25, n_iter=20, random_state=0
        )
        axes = axes[:, variances > ROUNDING_NOISE]
        _, kept = axes.shape
        scores = np.empty((rows, kept))
        origin = flag_means @ axes[numeric:]
        for block, numbers, flags in _blocks(situations):
            scores[block] = numbers @ axes[:numeric] + flags @ axes[numeric:] - origin
    result = Situations(scores, np.empty((rows, 0), np.uint16), np.zeros(kept), np.ones(kept))
    return result, float(variances.sum() / count)


def _blocks(situations: Situations) -> Iterator[tuple[slice, NDArray[np.float64], Any]]:
    """Standardised numbers, and sparse indicators that are scaled but not yet centred."""
    rows, numeric = situations.numbers.shape
    _, texts = situations.indicators.shape
    centres = situations.centres
    spreads = situations.spreads
    step = max(1024, BLOCK_VALUES // (numeric + texts))
    for block in (slice(start, start + step) for start in range(0, rows, step)):
        numbers = (situations.numbers[block] - centres[:numeric]) / spreads[:numeric]
        ones = situations.indicators[block].reshape(-1)
        flags = sparse.csr_array(
            (1 / spreads[numeric:][ones], ones, np.arange(len(numbers) + 1) * texts),
            shape=(len(numbers), len(centres) - numeric),
        )
        yield block, numbers, flags
