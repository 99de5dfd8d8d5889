"""The unit in which a problem is streamed, and the random streams that fill it."""

from typing import NamedTuple

import numpy as np

from fedbandits.compiled.arrays import Floats, Ints

# Appending is safe; reordering would change every result.
_STREAMS = ("theta", "contexts", "noise", "arrivals", "algorithm")


class Block(NamedTuple):
    """Consecutive pulls. Pull `t` offers the rows `offsets[t]:offsets[t + 1]`."""

    contexts: Floats  # (rows, d)
    rewards: Floats  # (rows,)
    means: Floats  # (rows,); the rewards, where the means are unknown
    offsets: Ints  # (pulls + 1,)
    clients: Ints  # (pulls,)


def stream(seed: int, name: str) -> np.random.Generator:
    """Separate streams, so that cells which differ in one thing share all other draws."""
    sequence = np.random.SeedSequence(seed, spawn_key=(_STREAMS.index(name),))
    return np.random.Generator(np.random.SFC64(sequence))
