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
from fedbandits.problems.ordering import Playback, take_turns


def rating_feed(ratings: Ratings, playback: Playback, arms: int) -> Feed:
    """The pulls of ratings. Each offers `arms` items, of which the liked one pays 1."""
    order, notes = playback.events_to_play(ratings.clients)
    items, dim = ratings.items.shape
    # The gaps between `offsets` are how many items each client has rated.
    fewest_unrated = items - int(np.diff(ratings.offsets).max())
    if arms - 1 > fewest_unrated:
        raise InputError(
            f"arms: one client has only {fewest_unrated} unrated items, "
            f"so at most {fewest_unrated + 1}"
        )
    clients = int(ratings.clients.max()) + 1
    return Feed(
        Size(horizon=len(order), clients=clients, dim=dim, arms=arms, noise=None),
        partial(_batches, ratings, order, arms, playback.seed),
        description=ratings.description + notes,
        takes_turns=take_turns(ratings.clients[order], clients),
        # A constant function: the proved bounds are always applied.
        keeps_bounds=partial(bool, True),
        row_folds=folds_of_rows(len(ratings.clients))[order],
        client_names=ratings.client_names,
    )


def _batches(ratings: Ratings, order: Ints, arms: int, seed: int, size: int) -> Iterator[Batch]:
    """Blocks of `size` pulls. Each hides the liked item among some that its client never rated."""
    rng = stream(seed, "contexts")
    rated = np.array(ratings.rated)
    rated_offsets = np.array(ratings.offsets)
    for start in range(0, len(order), size):
        chosen = order[start : start + size]
        clients = ratings.clients[chosen]
        pulls = np.arange(len(chosen))
        uniforms = rng.random((len(chosen), arms))
        offered = np.empty((len(chosen), arms), np.int64)
        _draw_unrated(len(ratings.items), rated, rated_offsets, clients, uniforms, offered)
        # The liked item takes a random place, and the item from there moves to the last one.
        places = (uniforms[:, -1] * arms).astype(np.int64)
        offered[:, -1] = offered[pulls, places]
        offered[pulls, places] = ratings.liked[chosen]
        rewards = np.zeros(offered.size)
        rewards[pulls * arms + places] = 1.0
        offsets = np.arange(0, offered.size + 1, arms)
        yield Batch(Block(ratings.items[offered.reshape(-1)], rewards, rewards, offsets, clients))


@from_python
def _draw_unrated(
    items: int, rated: Ints, rated_offsets: Ints, clients: Ints, uniforms: Floats, offered: Ints
) -> None:
    """Fill each row of `offered`, but for its last place, with distinct items.

    Row `t` gets items that `clients[t]` never rated. Floyd's sampling turns `uniforms[t]` into
    distinct ranks among those items, and each rank is then looked up.
    """
    wanted = offered.shape[1] - 1
    for t in range(len(clients)):
        seen = rated[rated_offsets[clients[t]] : rated_offsets[clients[t] + 1]]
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
    """The item of this rank, from 0, among those that are not in the sorted array `seen`.

    A binary search counts the seen items before it: `seen[i] - i` unseen ones precede `seen[i]`.
    """
    low = 0
    high = len(seen)
    while low < high:
        middle = (low + high) // 2
        if seen[middle] - middle <= rank:
            low = middle + 1
        else:
            high = middle
    return rank + low
