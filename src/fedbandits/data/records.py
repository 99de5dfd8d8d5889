"""What the readers produce: checked arrays, ready to be played as a problem."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Events:
    """Events in playing order. Event `t` offers the rows `offsets[t]:offsets[t + 1]`."""

    features: NDArray[np.float64]  # (rows, d), every norm at most 1
    rewards: NDArray[np.float64]  # (rows,)
    means: NDArray[np.float64] | None  # (rows,)
    offsets: NDArray[np.int64]  # (events + 1,)
    clients: NDArray[np.int64]  # (events,), numbered in order of first play
    description: str  # what the reader understood, and all that it changed


@dataclass(frozen=True)
class Ratings:
    """Liked items in time order. Client `c` rated `rated[offsets[c]:offsets[c + 1]]`."""

    items: NDArray[np.float64]  # (items, d), every norm at most 1
    liked: NDArray[np.int64]  # (events,), a row of `items`
    clients: NDArray[np.int64]  # (events,), numbered in order of first play
    rated: NDArray[np.int64]  # rows of `items`, sorted and unique within each client
    offsets: NDArray[np.int64]  # (clients + 1,)
    description: str


@dataclass(frozen=True)
class Films:
    """Every film's features. Row `i` belongs to the film whose MovieLens id is `ids[i]`."""

    ids: NDArray[np.int64]  # (films,), ascending
    features: NDArray[np.float64]  # (films, d), every norm at most 1
    description: str
