"""Reduce standardised features to their principal components, without spelling out indicators."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped, unused-ignore]

from fedbandits.data.records import Features

BLOCK_VALUES = 1 << 21
ROUNDING_NOISE = 1e-9


def reduced(features: Features, components: int) -> tuple[Features, float]:
    """PCA: the scores on at most so many components, and the share of the variance they keep."""
    rows, numeric = features.numbers.shape
    count = len(features.centres)
    indicator_means = features.centres[numeric:] / features.spreads[numeric:]
    # One thread keeps the result reproducible, as BLAS orders its sums by its thread count.
    with threadpool_limits(limits=1):
        # Build the features' correlation matrix, numbers first and then indicators. The indicators
        # come uncentred, to stay sparse, so their means are taken off afterwards.
        correlations = np.zeros((count, count))
        for _, numbers, indicators in _blocks(features):
            correlations[:numeric, :numeric] += numbers.T @ numbers
            correlations[numeric:, :numeric] += indicators.T @ numbers
            pairs = (indicators.T @ indicators).tocoo()
            correlations[numeric + pairs.row, numeric + pairs.col] += pairs.data
        correlations /= rows
        correlations[:numeric, numeric:] = correlations[numeric:, :numeric].T
        correlations[numeric:, numeric:] -= np.outer(indicator_means, indicator_means)
        axes, variances, _ = randomized_svd(
            correlations, min(components, count), n_oversamples=25, n_iter=20, random_state=0
        )
        axes = axes[:, variances > ROUNDING_NOISE]
        _, kept = axes.shape
        scores = np.empty((rows, kept))
        # Subtracting this from the scores does what centring the indicators would.
        origin = indicator_means @ axes[numeric:]
        for block, numbers, indicators in _blocks(features):
            scores[block] = numbers @ axes[:numeric] + indicators @ axes[numeric:] - origin
    # The scores have no indicators. Centres of 0 and spreads of 1 leave them as they are.
    result = Features(scores, np.empty((rows, 0), np.uint16), np.zeros(kept), np.ones(kept))
    return result, float(variances.sum() / count)


def _blocks(features: Features) -> Iterator[tuple[slice, NDArray[np.float64], sparse.csr_array]]:
    """Go through the rows in blocks, as `(rows, numbers, indicators)`.

    The numbers are standardised. The indicators are scaled but not centred, so that they stay
    sparse.

    An indicator is the 0-or-1 feature of one category of a text column.
    """
    rows, numeric = features.numbers.shape
    _, texts = features.indicators.shape
    centres = features.centres
    spreads = features.spreads
    step = max(1024, BLOCK_VALUES // (numeric + texts))
    for block in (slice(start, start + step) for start in range(0, rows, step)):
        numbers = (features.numbers[block] - centres[:numeric]) / spreads[:numeric]
        # Each row has one nonzero indicator for each text column, and `ones` has their positions.
        # The sparse matrix is given as (values, their columns, where each row starts).
        ones = features.indicators[block].reshape(-1)
        indicators = sparse.csr_array(
            (1 / spreads[numeric:][ones], ones, np.arange(len(numbers) + 1) * texts),
            shape=(len(numbers), len(centres) - numeric),
        )
        yield block, numbers, indicators
