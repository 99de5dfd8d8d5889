"""What the readers produce: checked arrays, ready to be played as a problem."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

# With fewer rewards other than 0, chance alone moves a replay's result by about a tenth or more.
ENOUGH_PAYOUTS = 100

Names = tuple[str, ...]


@dataclass(frozen=True)
class Events:
    """Events in playing order. Event `t` offers the rows `offsets[t]:offsets[t + 1]`.

    Every row of `features` has a norm of at most 1. A table's clients are numbered in order of
    first play. Rewards are in the user's units, and the learner sees them divided by `reward_unit`.
    The description says what the reader understood, and all that it changed.
    """

    features: NDArray[np.float64]  # (rows, d)
    rewards: NDArray[np.float64]  # (rows,)
    means: NDArray[np.float64] | None  # (rows,)
    offsets: NDArray[np.int64]  # (events + 1,)
    clients: NDArray[np.int64]  # (events,)
    description: str
    reward_unit: float = 1.0
    noise_levels: NDArray[np.float64] | None = None  # (events,)
    # Rounds are numbered from 0, and never fall.
    rounds: NDArray[np.int64] | None = None  # (events,)
    # If this is true, the order of an event's rows must not decide a tie.
    ties_by_seed: bool = False
    client_names: Names | None = None


@dataclass(frozen=True)
class Features:
    """The features of each row, not yet standardised.

    Each text column is kept as the number of its indicator that is 1, and only `vectors` spells
    the indicators out. `centres` and `spreads` cover the numbers and then all the indicators.
    """

    numbers: NDArray[np.floating]  # (rows, numeric features)
    indicators: NDArray[np.uint16]  # (rows, text columns)
    centres: NDArray[np.float64]  # (features,)
    spreads: NDArray[np.float64]  # (features,)

    @property
    def width(self) -> int:
        """The length of a row's vector: a leading 1, and an entry for each feature."""
        return 1 + len(self.centres)

    def vectors(self, rows: ArrayLike) -> NDArray[np.float64]:
        """These rows as vectors: a 1 and the standardised features, scaled to norm 1.

        A text column becomes a 0-or-1 feature for each category. `indicators` has the position
        of each row's 1 among those.

        A row's vector is exactly the same whichever other rows are asked for with it.
        """
        chosen = np.asarray(rows, dtype=np.int64)
        _, numeric = self.numbers.shape
        vectors = np.zeros((len(chosen), self.width))
        vectors[:, 0] = 1
        features = vectors[:, 1:]
        features[:, :numeric] = self.numbers[chosen]
        np.put_along_axis(features[:, numeric:], self.indicators[chosen], 1, axis=1)
        features -= self.centres
        features /= self.spreads
        vectors /= np.sqrt(np.square(vectors).sum(axis=1, keepdims=True))
        return vectors


@dataclass(frozen=True)
class Decisions(Features):
    """Labelled rows, rows with a reward for each arm, or the log of a policy.

    Only a log has `rewards` and `propensities`. Only rows with a reward for each arm have
    `arm_rewards`. Rewards are in the user's units. The learner's dimension is `width * arm_count`.
    """

    # A row's arm is its class, its first best arm, or the arm that was logged.
    arms: NDArray[np.int64]  # (rows,)
    arm_count: int
    rewards: NDArray[np.float64] | None  # (rows,)
    propensities: NDArray[np.float64] | None  # (rows,)
    # Clients are numbered in order of first appearance.
    clients: NDArray[np.int64] | None  # (rows,)
    # The rows are in order of time if this is true, and otherwise in the table's order.
    is_timed: bool
    reward_unit: float
    description: str
    arm_rewards: NDArray[np.float64] | None = None  # (rows, arms)
    arm_names: Names | None = None
    client_names: Names | None = None
    min_propensity: float = 0.0
    # This is true of a log that contradicts its propensities, so that its replay misleads.
    is_biased: bool = False
    # A log that seems to be sorted has this warning, which holds unless its rows are shuffled.
    order_warning: str = ""

    def p_min(self, rows: NDArray[np.int64] | slice = slice(None)) -> float:
        """The least propensity of these rows, or `min_propensity` if that is higher.

        A replay keeps each row with chance `min(1, p_min / propensity)`. It is never above the
        largest propensity.
        """
        assert self.propensities is not None
        propensities = self.propensities[rows]
        return float(np.clip(self.min_propensity, propensities.min(), propensities.max()))

    def expected_pulls_in(self, rows: NDArray[np.int64] | slice) -> float:
        """How many of these rows of a log are expected to count as pulls in a replay.

        A row counts if it is kept, with chance `min(1, p_min / propensity)`, and the learner picks
        its arm. The number is the same for every learner, unless `min_propensity` has raised
        `p_min` above the least propensity. It is then the number for random play.
        """
        assert self.propensities is not None
        propensities = self.propensities[rows]
        p_min = self.p_min(rows)
        if p_min == propensities.min():
            return len(propensities) * p_min
        return float(np.sum(p_min / np.maximum(propensities, p_min))) / self.arm_count

    @property
    def expected_pulls(self) -> float:
        """How many rows are expected to count as pulls: all of them, except in a log."""
        if self.propensities is None:
            return float(len(self.arms))
        return self.expected_pulls_in(slice(None))

    @property
    def expected_payouts(self) -> float:
        """About how many pulls of a log's replay will pay something other than 0.

        Data that is not a log has no `rewards`, and then every pull is counted.
        """
        if self.rewards is None:
            return self.expected_pulls
        return self.expected_pulls * float(np.mean(self.rewards != 0))

    @property
    def has_too_few_payouts(self) -> bool:
        """Whether this is a log whose replay has too few nonzero rewards to rank algorithms."""
        return self.rewards is not None and self.expected_payouts < ENOUGH_PAYOUTS


@dataclass(frozen=True)
class Ratings:
    """Liked items in time order. Client `c` rated `rated[offsets[c]:offsets[c + 1]]`.

    `liked` and `rated` hold rows of `items`, whose norms are at most 1. A client's rated items are
    sorted and unique. Clients are numbered in order of first play.
    """

    items: NDArray[np.float64]  # (items, d)
    liked: NDArray[np.int64]  # (events,)
    clients: NDArray[np.int64]  # (events,)
    rated: NDArray[np.int64]
    offsets: NDArray[np.int64]  # (clients + 1,)
    description: str
    client_names: Names | None = None


@dataclass(frozen=True)
class Films:
    """Every film's features, with norms of at most 1, in ascending order of MovieLens id."""

    ids: NDArray[np.int64]  # (films,)
    features: NDArray[np.float64]  # (films, d)
    description: str
