"""Play an event table, or arrays."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from fedbandits.data.records import Events
from fedbandits.declarations.key import Size
from fedbandits.deferred import Ints
from fedbandits.problems.block import Block, Cues, Stretch
from fedbandits.problems.feed import Feed
from fedbandits.problems.ordering import take_turns


def event_feed(events: Events, order: Ints) -> Feed:
    clients, arms = int(events.clients.max()) + 1, int(np.diff(events.offsets).max())
    in_turn = take_turns(events.clients[order], clients)
    cues = _cues(events, order, clients if in_turn else 0)
    size = Size(len(order), clients, events.features.shape[1], arms, None)._replace(
        tells_noise=len(cues.noise_levels) > 0,
        gives_rounds=len(cues.ends_round) > 0,
        reward_unit=float(events.reward_unit),
    )
    whole = not size.gives_rounds
    stretches = partial(_stretches, events, order, cues)
    ties = bool(events.ties_by_seed)
    return Feed(size, stretches, events.description, in_turn and whole, partial(bool, whole), ties)


def _cues(events: Events, order: Ints, in_turn: int) -> Cues:
    """`in_turn` is the number of clients, if they take turns."""
    cues = Cues() if events.noise_levels is None else Cues(events.noise_levels[order])
    if events.rounds is None or (np.diff(order) != 1).any():
        return cues  # another order of play has no use for the recorded rounds
    ends = np.append(np.diff(events.rounds[order]) > 0, True)
    is_whole = in_turn and np.array_equal(ends, np.arange(1, len(order) + 1) % in_turn == 0)
    return cues if is_whole else cues._replace(ends_round=ends.astype(np.int64))


def _stretches(events: Events, order: Ints, cues: Cues, size: int) -> Iterator[Stretch]:
    means = events.rewards if events.means is None else events.means
    for start in range(0, len(order), size):
        chosen = order[start : start + size]
        firsts = events.offsets[chosen]
        counts = events.offsets[chosen + 1] - firsts
        offsets = np.concatenate([[0], np.cumsum(counts)])
        rows: slice | Ints = slice(firsts[0], firsts[0] + offsets[-1])
        if (np.diff(chosen) != 1).any():
            rows = np.repeat(firsts - offsets[:-1], counts) + np.arange(offsets[-1])
        # Compiled code takes one layout of array, and read-only is another.
        parts = [
            np.require(part[rows], np.float64, ["C", "A", "W"])
            for part in (events.features, events.rewards, means)
        ]
        block = Block(parts[0], parts[1], parts[2], offsets, events.clients[chosen])
        yield Stretch(block, Cues._make(each[start : start + size] for each in cues))
