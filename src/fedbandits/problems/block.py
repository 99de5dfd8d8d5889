"""The unit in which a problem is streamed, and the random streams that fill it."""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fedbandits.deferred import Floats, Ints

# Reordering these would change every result. Any other stream is known by its name.
_STREAMS = ("theta", "contexts", "noise", "arrivals", "algorithm")
IN_TURN = -1
# A log's rows are split into this many folds, to estimate its sampling error.
FOLDS = 20


class Block(NamedTuple):
    """Consecutive pulls. Pull `t` offers the rows `offsets[t]:offsets[t + 1]`."""

    contexts: Floats  # (rows, d)
    rewards: Floats  # (rows,); in a log, NaN for an arm that was not pulled
    means: Floats  # (rows,); the rewards, where the means are unknown
    offsets: Ints  # (pulls + 1,)
    clients: Ints  # (pulls,); IN_TURN where a log's rows go to the clients as they count


class Cues(NamedTuple):
    """What else a learner is told at each pull of a block. An empty array tells nothing."""

    noise_levels: Floats = np.empty(0)
    ends_round: Ints = np.empty(0, np.int64)  # without it, every M-th pull ends one


class Stretch(NamedTuple):
    block: Block
    cues: Cues = Cues()
    # For an environment that reacts, whose blocks hold one pull: (client, arm, reward).
    observe: Callable[[int, int, float], None] | None = None


def stream(seed: int, name: str) -> np.random.Generator:
    """Separate streams, so that cells which differ in one thing share all other draws."""
    number = _STREAMS.index(name) if name in _STREAMS else zlib.crc32(name.encode())
    sequence = np.random.SeedSequence(seed, spawn_key=(number,))
    return np.random.Generator(np.random.SFC64(sequence))
