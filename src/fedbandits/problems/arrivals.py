"""The order in which clients pull."""

from collections.abc import Iterator

import numpy as np

from fedbandits.compiled.arrays import Ints

# Orders are drawn in chunks of this fixed size, so that they do not depend on the block size.
_CHUNK = 1 << 16


def generated_clients(
    arrival: str, horizon: int, clients: int, rng: np.random.Generator, block: int
) -> Iterator[Ints]:
    """The client of each pull, `block` pulls at a time."""
    waiting = np.empty(0, np.int64)
    for chunk in _chunks(arrival, horizon, clients, rng):
        waiting = np.concatenate([waiting, chunk])
        while len(waiting) >= block:
            yield waiting[:block]
            waiting = waiting[block:]
    if len(waiting):
        yield waiting


def _chunks(arrival: str, horizon: int, clients: int, rng: np.random.Generator) -> Iterator[Ints]:
    everyone = np.arange(clients)
    shares = horizon // clients + (everyone < horizon % clients)
    for start in range(0, horizon, _CHUNK):
        pulls = np.arange(start, min(start + _CHUNK, horizon))
        if arrival == "round_robin":
            yield pulls % clients
        elif arrival == "click_leave":
            yield np.searchsorted(np.cumsum(shares), pulls, side="right")
        elif arrival == "random":
            # The next stretch of a uniform shuffle is a draw without replacement.
            drawn = rng.multivariate_hypergeometric(shares, len(pulls))
            shares = shares - drawn
            yield rng.permutation(np.repeat(everyone, drawn))
        elif arrival == "uniform":
            yield rng.integers(clients, size=len(pulls))
        else:
            weights = 1 / (everyone + 1)
            yield rng.choice(clients, size=len(pulls), p=weights / weights.sum())


def event_order(arrival: str, clients: Ints, rng: np.random.Generator) -> Ints:
    """Recorded events in the order of play. Only `random` changes a client's own order."""
    if arrival == "random":
        return rng.permutation(len(clients))
    if arrival == "click_leave":
        return np.argsort(clients, kind="stable")
    if arrival == "round_robin":
        return np.lexsort((clients, _turns(clients)))
    return np.arange(len(clients))


def whole_rounds(clients: Ints) -> Ints:
    """Each client's first event, then each one's second, until some client has none left."""
    counts = np.bincount(clients)
    return np.lexsort((clients, _turns(clients)))[: counts.min() * len(counts)]


def _turns(clients: Ints) -> Ints:
    """For each event, how many its client had before it."""
    by_client = np.argsort(clients, kind="stable")
    grouped = clients[by_client]
    turns = np.empty_like(by_client)
    turns[by_client] = np.arange(len(clients)) - np.searchsorted(grouped, grouped)
    return turns
