"""Stream a problem from recorded events or ratings."""

from collections.abc import Iterator

import numpy as np

from fedbandits.data.records import Events, Ratings
from fedbandits.deferred import Floats, Ints
from fedbandits.kernels.jit import from_python, inlined
from fedbandits.problems.block import Block, Cues, stream


def event_blocks(
    events: Events, order: Ints, cues: Cues, size: int
) -> Iterator[tuple[Block, Cues]]:
    """`cues` are those of all the pulls."""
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
        yield (
            Block(parts[0], parts[1], parts[2], offsets, events.clients[chosen]),
            Cues._make(each[start : start + size] for each in cues),
        )


def rating_blocks(
    ratings: Ratings, order: Ints, arms: int, seed: int, size: int
) -> Iterator[tuple[Block, Cues]]:
    """The liked item, at a random place among `arms - 1` that the client never rated."""
    rng = stream(seed, "contexts")
    rated, bounds = np.array(ratings.rated), np.array(ratings.offsets)
    for start in range(0, len(order), size):
        chosen = order[start : start + size]
        clients, pulls = ratings.clients[chosen], np.arange(len(chosen))
        uniforms = rng.random((len(chosen), arms))
        offered = np.empty((len(chosen), arms), np.int64)
        _draw_unrated(len(ratings.items), rated, bounds, clients, uniforms, offered)
        places = (uniforms[:, -1] * arms).astype(np.int64)
        offered[:, -1] = offered[pulls, places]
        offered[pulls, places] = ratings.liked[chosen]
        rewards = np.zeros(offered.size)
        rewards[pulls * arms + places] = 1.0
        offsets = np.arange(0, offered.size + 1, arms)
        yield Block(ratings.items[offered.reshape(-1)], rewards, rewards, offsets, clients), Cues()


@from_python
def _draw_unrated(
    items: int, rated: Ints, bounds: Ints, clients: Ints, uniforms: Floats, offered: Ints
) -> None:
    """Fill all but the last column with distinct unrated items, by Floyd's sampling."""
    wanted = offered.shape[1] - 1
    for t in range(len(clients)):
        seen, drawn = rated[bounds[clients[t]] : bounds[clients[t] + 1]], offered[t]
        for place in range(wanted):
            highest = items - len(seen) - wanted + place
            rank = int(uniforms[t, place] * (highest + 1))
            for earlier in range(place):
                if drawn[earlier] == rank:
                    rank = highest
            drawn[place] = rank
        for place in range(wanted):
            drawn[place] = _nth_unseen(seen, drawn[place])


@inlined
def _nth_unseen(seen: Ints, rank: int) -> int:
    low, high = 0, len(seen)
    while low < high:
        middle = (low + high) // 2
        if seen[middle] - middle <= rank:
            low = middle + 1
        else:
            high = middle
    return rank + low
