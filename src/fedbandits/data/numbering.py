"""Number clients in order of first play."""

import numpy as np
from numpy.typing import NDArray


def by_first_appearance(codes: NDArray[np.integer]) -> NDArray[np.int64]:
    """Renumber `codes` so that the first distinct value is 0, the next 1, and so on."""
    distinct, first = np.unique(codes, return_index=True)
    numbers = np.argsort(np.argsort(first)).astype(np.int64)
    return numbers[np.searchsorted(distinct, codes)]
