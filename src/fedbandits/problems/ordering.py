"""The order in which recorded rows are played."""

from typing import NamedTuple

import numpy as np

from fedbandits.declarations.component import in_rounds
from fedbandits.deferred import Ints
from fedbandits.errors import InputError
from fedbandits.problems.block import stream
from fedbandits.registry import catalog


class Playing(NamedTuple):
    """How a user asked for data to be played."""

    arrival: str
    regroup: bool
    horizon: int | None
    seed: int
    from_share: float
    to_share: float

    def part_of(self, count: int) -> tuple[Ints, "Playing", str]:
        """The rows from `from_share` to `to_share`, how to play them, and a note that says so."""
        if (self.from_share, self.to_share) == (0, 1):
            return np.arange(count), self, ""
        count = min(count, self.horizon or count)
        rows = np.arange(round(self.from_share * count), round(self.to_share * count))
        if not len(rows):
            raise InputError(f"tune_share: {count} events are too few to set a part aside")
        if self.from_share:
            note = f"\nTuning has {rows[0]:,} of {count:,} events, and the results are on the rest."
        else:
            note = f"\nTuning on {len(rows):,} events."
        return rows, self._replace(horizon=None), note


def order_of(clients: Ints, playing: Playing, client_count: int = 0) -> tuple[Ints, str]:
    """The rows to play, and a note on any that are left out."""
    arrival = catalog.arrival(playing.arrival, on_data=True)({})
    order = arrival.order(clients, stream(playing.seed, "arrivals"))
    horizon = playing.horizon
    note = ""
    if playing.regroup:
        counts = np.bincount(clients, minlength=client_count)
        order = order[in_rounds(clients[order])][: counts.min() * len(counts)]
        if len(order) == 0:
            raise InputError("regroup: some client has no event, so no round is whole")
        note = (
            f"\nRegrouped into {counts.min():,} rounds, which leaves "
            f"out {len(clients) - len(order):,} of the {len(clients):,} events."
        )
    if horizon is not None and horizon > len(order):
        kind = "regrouped events" if playing.regroup else "events"
        raise InputError(
            f"horizon: {horizon} is longer than the data, which has {len(order)} {kind}"
        )
    if horizon is not None and horizon < len(order):
        note += f"\nA horizon of {horizon:,} leaves out the last {len(order) - horizon:,} events."
    return order[:horizon], note


def take_turns(clients: Ints, count: int) -> bool:
    return np.array_equal(clients, np.arange(len(clients)) % count)
