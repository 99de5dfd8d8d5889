"""Play an event table, or arrays."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from fedbandits.data.records import Events
from fedbandits.declarations.key import Size
from fedbandits.deferred import Ints
from fedbandits.problems.block import Batch, Block, SideInformation, folds_of_rows
from fedbandits.problems.feed import Feed
from fedbandits.problems.ordering import Playback, take_turns


def event_feed(events: Events, playback: Playback) -> Feed:
    """The source of pulls for an event table or for arrays. Each event is one pull.

    An event's rows are its arms. `playback` says which events are played, and in which order.
    The proved bounds apply unless the data has irregular rounds of its own.
    """
    order, notes = playback.events_to_play(events.clients)
    clients = int(events.clients.max()) + 1
    in_turn = take_turns(events.clients[order], clients)
    side_info = _side_information(events, order, clients, in_turn)
    _, dim = events.features.shape
    size = Size(
        horizon=len(order),
        clients=clients,
        dim=dim,
        arms=int(np.diff(events.offsets).max()),
        noise=None,
        # Each array of `side_info` is empty if there is nothing to tell.
        tells_noise=len(side_info.noise_levels) > 0,
        gives_rounds=len(side_info.ends_round) > 0,
        reward_unit=float(events.reward_unit),
    )
    has_whole_rounds = not size.gives_rounds
    return Feed(
        size,
        partial(_batches, events, order, side_info),
        description=events.description + notes,
        takes_turns=in_turn and has_whole_rounds,
        keeps_bounds=partial(bool, has_whole_rounds),
        # If set, the seed breaks ties between arms, so that the order of the rows does not.
        ties_by_seed=bool(events.ties_by_seed),
        row_folds=folds_of_rows(len(events.clients))[order],
        client_names=events.client_names,
    )


def _side_information(events: Events, order: Ints, clients: int, in_turn: bool) -> SideInformation:
    """The noise level of each event in `order`, and whether it ends a round, where known.

    The ends of rounds are left out if they are the usual ones: every M-th pull, with the clients in
    turn.
    """
    side_info = SideInformation()
    if events.noise_levels is not None:
        side_info = SideInformation(events.noise_levels[order])
    # The recorded rounds mean nothing in another order of play.
    if events.rounds is None or (np.diff(order) != 1).any():
        return side_info
    ends_round = np.append(np.diff(events.rounds[order]) > 0, True)
    is_every_mth_pull = np.arange(1, len(order) + 1) % clients == 0
    if in_turn and np.array_equal(ends_round, is_every_mth_pull):
        return side_info
    return side_info._replace(ends_round=ends_round.astype(np.int64))


def _batches(events: Events, order: Ints, side_info: SideInformation, size: int) -> Iterator[Batch]:
    """Gather the rows of the events in `order` into blocks of `size` pulls."""
    all_means = events.rewards if events.means is None else events.means
    for start in range(0, len(order), size):
        pulls = slice(start, start + size)
        chosen = order[pulls]
        first_rows = events.offsets[chosen]
        counts = events.offsets[chosen + 1] - first_rows
        offsets = np.concatenate([[0], np.cumsum(counts)])
        rows: slice | Ints = slice(first_rows[0], first_rows[0] + offsets[-1])
        are_consecutive = (np.diff(chosen) == 1).all()
        if not are_consecutive:
            # Each event's rows, one event after another.
            rows = np.repeat(first_rows - offsets[:-1], counts) + np.arange(offsets[-1])
        # A block owns its arrays, so that changing them cannot change the problem.
        contexts, rewards, means = (
            np.require(values[rows], np.float64, ["C_CONTIGUOUS", "OWNDATA"])
            for values in (events.features, events.rewards, all_means)
        )
        block = Block(contexts, rewards, means, offsets, events.clients[chosen])
        yield Batch(block, SideInformation._make(values[pulls].copy() for values in side_info))
