"""Play ratings: a liked item, hidden among others."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from fedbandits.data.records import Ratings
from fedbandits.declarations.key import Size
from fedbandits.deferred import Floats, Ints
from fedbandits.errors import InputError
from fedbandits.kernels.jit import from_python, inlined
from fedbandits.problems.block import Batch, Block, folds_of_rows, stream
from fedbandits.problems.feed import Feed
from fedbandits.problems.ordering import take_turns


def rating_feed(ratings: Ratings, order: Ints, arms: int, seed: int) -> Feed:
    items, dim = ratings.items.shape
    fewest = items - int(np.diff(ratings.offsets).max())
    if arms - 1 > fewest:
        raise InputError(
            f"arms: one client has only {fewest} unrated items, so at most {fewest + 1}"
        )
    clients = int(ratings.clients.max()) + 1
    return Feed(
        Size(horizon=len(order), clients=clients, dim=dim, arms=arms, noise=None),
        partial(_batches, ratings, order, arms, seed),
        description=ratings.description,
        takes_turns=take_turns(ratings.clients[order], clients),
        keeps_bounds=partial(bool, True),
        row_folds=folds_of_rows(len(ratings.clients))[order],
        client_names=ratings.client_names,
    )


def _batches(ratings: Ratings, order: Ints, arms: int, seed: int, size: int) -> Iterator[Batch]:
    """The liked item, at a random place among `arms - 1` that the client never rated."""
    rng = stream(seed, "contexts")
    rated = np.array(ratings.rated)
    bounds = np.array(ratings.offsets)
    for start in range(0, len(order), size):
        chosen = order[start : start + size]
        clients = ratings.clients[chosen]
        pulls = np.arange(len(chosen))
        uniforms = rng.random((len(chosen), arms))
        offered = np.empty((len(chosen), arms), np.int64)
        _draw_unrated(len(ratings.items), rated, bounds, clients, uniforms, offered)
        places = (uniforms[:, -1] * arms).astype(np.int64)
        offered[:, -1] = offered[pulls, places]
        offered[pulls, places] = ratings.liked[chosen]
        rewards = np.zeros(offered.size)
        rewards[pulls * arms + places] = 1.0
        offsets = np.arange(0, offered.size + 1, arms)
        yield Batch(Block(ratings.items[offered.reshape(-1)], rewards, rewards, offsets, clients))


@from_python
def _draw_unrated(
    items: int, rated: Ints, bounds: Ints, clients: Ints, uniforms: Floats, offered: Ints
) -> None:
    """Fill all but the last column with distinct unrated items, by Floyd's sampling."""
    wanted = offered.shape[1] - 1
    for t in range(len(clients)):
        seen = rated[bounds[clients[t]] : bounds[clients[t] + 1]]
        drawn = offered[t]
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
    """The item of this rank among those that are not in `seen`, which is sorted."""
    low = 0
    high = len(seen)
    while low < high:
        middle = (low + high) // 2
        if seen[middle] - middle <= rank:
            low = middle + 1
        else:
            high = middle
    return rank + low
