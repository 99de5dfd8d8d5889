"""What the readers produce: checked arrays, ready to be played as a problem."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

# With fewer rewards other than 0, chance alone moves a replay's result by about a tenth or more.
ENOUGH_PAYOUTS = 100


@dataclass(frozen=True)
class Events:
    """Events in playing order. Event `t` offers the rows `offsets[t]:offsets[t + 1]`."""

    features: NDArray[np.float64]  # (rows, d), every norm at most 1
    rewards: NDArray[np.float64]  # (rows,)
    means: NDArray[np.float64] | None  # (rows,)
    offsets: NDArray[np.int64]  # (events + 1,)
    clients: NDArray[np.int64]  # (events,), numbered in order of first play
    description: str  # what the reader understood, and all that it changed
    reward_unit: float = 1.0  # divides what the learner sees; these arrays are in the user's units
    noise_levels: NDArray[np.float64] | None = None  # (events,)
    rounds: NDArray[np.int64] | None = None  # (events,), from 0 and never falling
    ties_by_seed: bool = False  # whether the order of an event's rows must not matter


@dataclass(frozen=True)
class Situations:
    """The features of each row. Text is kept as codes, and spelt out only by `vectors`."""

    numbers: NDArray[np.floating]  # (rows, numeric columns), not yet standardised
    indicators: NDArray[np.uint16]  # (rows, text columns): which indicators are 1
    centres: NDArray[np.float64]  # (features,): of the numbers, then of all the indicators
    spreads: NDArray[np.float64]  # (features,)

    @property
    def width(self) -> int:
        return 1 + len(self.centres)

    def vectors(self, rows: ArrayLike) -> NDArray[np.float64]:
        """A 1 and the standardised features, at norm 1. No row's bytes depend on another's."""
        chosen, numeric = np.asarray(rows, dtype=np.int64), self.numbers.shape[1]
        vectors = np.zeros((len(chosen), self.width))
        vectors[:, 0], features = 1, vectors[:, 1:]
        features[:, :numeric] = self.numbers[chosen]
        np.put_along_axis(features[:, numeric:], self.indicators[chosen], 1, axis=1)
        features -= self.centres
        features /= self.spreads
        vectors /= np.sqrt(np.square(vectors).sum(axis=1, keepdims=True))
        return vectors


@dataclass(frozen=True)
class Decisions(Situations):
    """Labelled rows, or a logged policy. The learner's dimension is `width * arm_count`."""

    arms: NDArray[np.int64]  # (rows,): the right class or the logged arm, in sorted order of names
    arm_count: int
    rewards: NDArray[np.float64] | None  # (rows,), in the user's units; None for labelled rows
    propensities: NDArray[np.float64] | None  # (rows,); None for labelled rows
    clients: NDArray[np.int64] | None  # (rows,), numbered in order of first appearance
    is_timed: bool  # whether a time column has ordered the rows; if not, they are in file order
    reward_unit: float
    description: str

    @property
    def expected_pulls(self) -> float:
        """How many rows will count, whatever the learner does."""
        return len(self.arms) * (
            1.0 if self.propensities is None else float(self.propensities.min())
        )

    @property
    def expected_payouts(self) -> float:
        """About how many of those rows will pay something other than 0."""
        return self.expected_pulls * (
            1.0 if self.rewards is None else float(np.mean(self.rewards != 0))
        )

    @property
    def has_too_few_payouts(self) -> bool:
        """Whether this is a log that cannot tell algorithms apart."""
        return self.rewards is not None and self.expected_payouts < ENOUGH_PAYOUTS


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
