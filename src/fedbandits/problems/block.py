"""The unit in which a problem is streamed, and the random streams that fill it."""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fedbandits.deferred import Floats, Ints

# Reordering these would change every result. Any other stream is known by its name.
_STREAMS = ("theta", "contexts", "noise", "arrivals", "algorithm")
# As a client, this means that a log's rows go to the clients in turn, as they count.
IN_TURN = -1
# A data set's rows are split into this many folds, to estimate its sampling error.
FOLDS = 20


class Block(NamedTuple):
    """Consecutive pulls. Pull `t` offers the rows `offsets[t]:offsets[t + 1]`."""

    contexts: Floats  # (rows, d)
    rewards: Floats  # (rows,); in a log, NaN for an arm that was not pulled
    means: Floats  # (rows,); the rewards, where the means are unknown
    offsets: Ints  # (pulls + 1,)
    clients: Ints  # (pulls,); a number, or IN_TURN


class SideInformation(NamedTuple):
    """What else a learner is told at each pull of a block. An empty array means unknown."""

    noise_levels: Floats = np.empty(0)
    # If this is empty, every M-th pull ends a round.
    ends_round: Ints = np.empty(0, np.int64)


class Batch(NamedTuple):
    """A block of pulls, with what else the simulator needs to play it."""

    block: Block
    side_info: SideInformation = SideInformation()
    # An environment that reacts has blocks of one pull, and is told its client, arm and reward.
    observe: Callable[[int, int, float], None] | None = None


def stream(seed: int, name: str) -> np.random.Generator:
    """The random generator for one purpose, such as `noise`, under this seed.

    Each purpose has its own, so that problems which differ in one thing share all other draws.
    """
    number = _STREAMS.index(name) if name in _STREAMS else zlib.crc32(name.encode())
    sequence = np.random.SeedSequence(seed, spawn_key=(number,))
    return np.random.Generator(np.random.SFC64(sequence))


def folds_of_rows(rows: int) -> Ints:
    """The fold of each row of a data set, which is the same for every seed.

    Each run of `FOLDS` rows has one of each fold, in random order. So neither a learner's progress
    nor a pattern that repeats in the data sets one fold apart.
    """
    runs = np.tile(np.arange(FOLDS), (rows // FOLDS + 1, 1))
    return stream(0, "folds").permuted(runs, axis=1).reshape(-1)[:rows]
