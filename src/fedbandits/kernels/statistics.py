"""The statistics of the server and of each client, and the uploads and downloads between them.

A client has two views of a layer: `synced` is its `A`, and `local` is `A + dA`.
"""

import math
from typing import NamedTuple

import numpy as np

from fedbandits.deferred import Floats, Ints
from fedbandits.kernels.jit import inlined, kernel
from fedbandits.kernels.matrices import solve
from fedbandits.kernels.pool import Pool, add_difference, add_pull, logdet, new_pool, share
from fedbandits.kernels.workspace import View

SERVER, _SPARE = 0, 1
MESSAGES, SCALARS = range(2)
# Up to this many unsent pulls, replaying them is cheaper than inverting a matrix.
_REPLAYED = 8


class AllStatistics(NamedTuple):
    """The regressions of the server and of every client, and the communication so far."""

    pool: Pool
    unsent: Ints  # (clients, layers): the pulls in dA
    first_unsent: Floats  # (clients, layers, _REPLAYED, d + 1): a context, then its reward
    sent: Ints  # MESSAGES and SCALARS so far


def new_statistics(clients: int, layers: int, dim: int, ridge: float) -> AllStatistics:
    """The statistics before the first pull: every `A` is `ridge I`, and nothing has been sent."""
    return AllStatistics(
        # The server and a spare come first, and then each client's `A` and `A + dA`.
        pool=new_pool(2 + 2 * clients, layers, dim, ridge),
        unsent=np.zeros((clients, layers), np.int64),
        first_unsent=np.zeros((clients, layers, _REPLAYED, dim + 1)),
        sent=np.zeros(2, np.int64),
    )


@inlined
def synced(client: int) -> int:
    """The index, in the pool of regressions, of the client's statistics without its unsent pulls.

    Indices 0 and 1 are the server's and a spare, and then each client has two.
    """
    return 2 + 2 * client


@inlined
def local(client: int) -> int:
    """The index, in the pool of regressions, of the client's statistics with its unsent pulls.

    Indices 0 and 1 are the server's and a spare, and then each client has two.
    """
    return 3 + 2 * client


@inlined
def view_of(stats: AllStatistics, owner: int) -> View:
    """What a rule reads to choose an arm: the inverses and estimates of one party's layers.

    `owner` is the index of that party's statistics in the pool of regressions.
    """
    return View(stats.pool.inverse, stats.pool.slot[owner])


@inlined
def count(stats: AllStatistics, messages: int, layers: int) -> None:
    """Count `messages` messages, each of which carries `A` and `b` for `layers` layers."""
    dim = stats.pool.gram.shape[1] - 1
    stats.sent[MESSAGES] += messages
    stats.sent[SCALARS] += messages * layers * (dim * (dim + 1) // 2 + dim)


@inlined
def lag(stats: AllStatistics, client: int, layer: int) -> float:
    """How far the client is behind the server: the server's `logdet A` less the client's."""
    return logdet(stats.pool, SERVER, layer) - logdet(stats.pool, synced(client), layer)


@inlined
def gain(stats: AllStatistics, client: int, layer: int) -> float:
    """The information in the client's unsent pulls: `logdet(A + dA) - logdet(A)`."""
    return logdet(stats.pool, local(client), layer) - logdet(stats.pool, synced(client), layer)


@inlined
def gain_with(stats: AllStatistics, client: int, layer: int, x: Floats) -> float:
    """The gain that the client would have in this layer, after one more unsent pull of `x`."""
    pool = stats.pool
    square = solve(pool.inverse[pool.slot[local(client), layer]], x, pool.scratch)
    return gain(stats, client, layer) + math.log1p(square)


@kernel
def record(stats: AllStatistics, client: int, layer: int, x: Floats, reward: float) -> None:
    """Add a pull to the client's unsent sums: `dA += x x^T` and `db += reward x`.

    This is line 17 of the paper's Algorithm 2. The first `_REPLAYED` unsent pulls are also kept as
    they are, since uploading a few one by one is cheaper than inverting a matrix.
    """
    place = stats.unsent[client, layer]
    stats.unsent[client, layer] += 1
    if place < _REPLAYED:
        pull = stats.first_unsent[client, layer, place]
        for i in range(len(x)):
            pull[i] = x[i]
        pull[len(x)] = reward
    add_pull(stats.pool, local(client), layer, x, reward)


@inlined
def record_at_server(stats: AllStatistics, layer: int, x: Floats, reward: float) -> None:
    """Add a pull straight to the server's `A` and `b`, as if it were uploaded at once."""
    add_pull(stats.pool, SERVER, layer, x, reward)


@kernel
def _add_unsent(stats: AllStatistics, owner: int, client: int, layer: int) -> None:
    """Add the client's unsent pulls to the statistics with the index `owner`, in the cheapest way.

    If those are the client's own `A`, they become its `A + dA` with no arithmetic. Otherwise a few
    pulls are added one by one, and many are added as one matrix.
    """
    pool = stats.pool
    pulls = stats.unsent[client, layer]
    if pool.slot[owner, layer] == pool.slot[synced(client), layer]:
        share(pool, owner, local(client), layer)
    elif pulls > _REPLAYED:
        add_difference(pool, owner, layer, local(client), synced(client))
    else:
        for place in range(pulls):
            pull = stats.first_unsent[client, layer, place]
            add_pull(pool, owner, layer, pull[:-1], pull[-1])


@inlined
def upload(stats: AllStatistics, client: int, layer: int) -> None:
    """Add the client's unsent pulls in this layer to the server's statistics, and to its own `A`.

    The client then has none unsent. These are lines 2 and 4 of the paper's Algorithm 1.
    """
    if stats.unsent[client, layer] > 0:
        _add_unsent(stats, SERVER, client, layer)
        share(stats.pool, synced(client), local(client), layer)
        stats.unsent[client, layer] = 0


@inlined
def download(stats: AllStatistics, client: int, layer: int) -> None:
    """Give the client the server's `A` and `b` in this layer, and keep its unsent pulls on top.

    These are lines 5 and 7 of the paper's Algorithm 1. The sum of the two is built in a spare
    regression. The client's `synced` statistics are without the unsent pulls, and `local` with
    them.
    """
    pool = stats.pool
    source = SERVER
    if stats.unsent[client, layer] > 0:
        source = _SPARE
        share(pool, source, SERVER, layer)
        _add_unsent(stats, source, client, layer)
    share(pool, local(client), source, layer)
    share(pool, synced(client), SERVER, layer)
