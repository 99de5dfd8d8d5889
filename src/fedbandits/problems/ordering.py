"""Which rows of a data set are played, and in which order."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from fedbandits.declarations.component import in_rounds
from fedbandits.deferred import Ints
from fedbandits.errors import InputError
from fedbandits.problems.block import stream
from fedbandits.registry import catalog


@dataclass(frozen=True)
class Playback:
    """How a user asked for data to be played. The fields are those of `Problem.from_record`."""

    arrival: str
    regroup: bool
    horizon: int | None
    seed: int
    from_share: float
    to_share: float

    def __post_init__(self) -> None:
        """Refuse shares that are not in order between 0 and 1."""
        are_numbers = all(isinstance(share, Real) for share in (self.from_share, self.to_share))
        if not (are_numbers and 0 <= self.from_share < self.to_share <= 1):
            raise InputError(
                "from_share and to_share: should be shares from 0 to 1, with from_share the "
                f"smaller, but are {self.from_share!r} and {self.to_share!r}"
            )

    @property
    def is_split(self) -> bool:
        """Whether only a share of the data is played, as it is in a study that tunes."""
        return (self.from_share, self.to_share) != (0, 1)

    def rows_in_share(self, count: int) -> tuple[Ints, str]:
        """Of `count` rows, those from `from_share` to `to_share`, and a note that says so.

        With a horizon, the shares are shares of that many rows.
        """
        if not self.is_split:
            return np.arange(count), ""
        count = min(count, self.horizon or count)
        rows = np.arange(round(self.from_share * count), round(self.to_share * count))
        if not len(rows):
            raise InputError(f"tune_share: {count} events are too few to set a part aside")
        if not self.from_share:
            note = f"\nTuning on {len(rows):,} events."
        elif self.to_share == 1:
            note = f"\nTuning has {rows[0]:,} of {count:,} events, and the results are on the rest."
        else:
            note = f"\nPlaying events {rows[0] + 1:,} to {rows[-1] + 1:,} of {count:,}."
        return rows, note

    def order_of(self, clients: Ints, client_count: int) -> tuple[Ints, str]:
        """Given each row's client, the rows in order of play, and a note on any left out."""
        arrival = catalog.arrival(self.arrival, on_data=True)({})
        order = arrival.order(clients, stream(self.seed, "arrivals"))
        note = ""
        if self.regroup:
            # Make whole rounds of one row a client, until the client with the fewest runs out.
            rows_by_client = np.bincount(clients, minlength=client_count)
            rounds = rows_by_client.min()
            if rounds == 0:
                raise InputError("regroup: some client has no event, so no round is whole")
            order = order[in_rounds(clients[order])][: rounds * len(rows_by_client)]
            note = (
                f"\nRegrouped into {rounds:,} rounds, which leaves "
                f"out {len(clients) - len(order):,} of the {len(clients):,} events."
            )
        # In a split, `rows_in_share` has already applied the horizon.
        horizon = len(order) if self.horizon is None or self.is_split else self.horizon
        if horizon > len(order):
            kind = "regrouped events" if self.regroup else "events"
            raise InputError(
                f"horizon: {horizon} is longer than the data, which has {len(order)} {kind}"
            )
        if left_out := len(order) - horizon:
            note += f"\nA horizon of {horizon:,} leaves out the last {left_out:,} events."
        return order[:horizon], note

    def events_to_play(self, clients: Ints) -> tuple[Ints, str]:
        """Given each event's client, the share's events in order of play, and notes on them."""
        events, share_note = self.rows_in_share(len(clients))
        order, order_note = self.order_of(clients[events], int(clients.max()) + 1)
        return events[order], share_note + order_note


def take_turns(clients: Ints, client_count: int) -> bool:
    """Whether the clients pull in the order 0, 1, ..., M - 1, over and over."""
    return np.array_equal(clients, np.arange(len(clients)) % client_count)
