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
        pool=new_pool(2 + 2 * clients, layers, dim, ridge),
        unsent=np.zeros((clients, layers), np.int64),
        first_unsent=np.zeros((clients, layers, _REPLAYED, dim + 1)),
        sent=np.zeros(2, np.int64),
    )


@inlined
def synced(client: int) -> int:
    """The pool's owner number for the client's `A` and `b`, without its unsent pulls."""
    return 2 + 2 * client


@inlined
def local(client: int) -> int:
    """The pool's owner number for the client's `A + dA` and `b + db`, with its unsent pulls."""
    return 3 + 2 * client


@inlined
def view_of(stats: AllStatistics, owner: int) -> View:
    """The inverses and estimates, in every layer, of one owner in the pool."""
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
    """The client's `logdet(A + dA) - logdet(A)`, if a pull of `x` were added to `dA`."""
    pool = stats.pool
    square = solve(pool.inverse[pool.slot[local(client), layer]], x, pool.scratch)
    return gain(stats, client, layer) + math.log1p(square)


@kernel
def record(stats: AllStatistics, client: int, layer: int, x: Floats, reward: float) -> None:
    """Algorithm 2, line 17: `dA += x x^T` and `db += reward x`."""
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
    """Add the client's `dA` and `db` to the statistics of `owner`, in the cheapest way.

    An owner that has the client's `A` takes its `A + dA`. A few pulls are replayed one by one, and
    many are added as a matrix.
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
    """Algorithm 1, lines 2 and 4: the server adds `dA` and `db`, which start again from 0."""
    if stats.unsent[client, layer] > 0:
        _add_unsent(stats, SERVER, client, layer)
        share(stats.pool, synced(client), local(client), layer)
        stats.unsent[client, layer] = 0


@inlined
def download(stats: AllStatistics, client: int, layer: int) -> None:
    """Algorithm 1, lines 5 and 7: the client takes the server's `A` and `b`, and keeps `dA`."""
    pool = stats.pool
    source = SERVER
    if stats.unsent[client, layer] > 0:
        source = _SPARE
        share(pool, source, SERVER, layer)
        _add_unsent(stats, source, client, layer)
    share(pool, local(client), source, layer)
    share(pool, synced(client), SERVER, layer)
