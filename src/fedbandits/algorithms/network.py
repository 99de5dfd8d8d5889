"""What the server and each client know, and the moves that pass it between them.

A client has two views of a layer: `synced` is its `A`, and `local` is `A + dA`.
"""

import math
from typing import NamedTuple

import numpy as np

from fedbandits.algorithms.matrices import solve
from fedbandits.algorithms.pool import Pool, add_difference, add_pull, logdet, new_pool, share
from fedbandits.compiled.arrays import Floats, Ints
from fedbandits.compiled.jit import inlined, kernel

SERVER, _SPARE = 0, 1
# Up to this many unsent pulls, replaying them is cheaper than inverting a matrix.
_REPLAYED = 8


class Network(NamedTuple):
    pool: Pool
    unsent: Ints  # (clients, layers): the pulls in dA
    first_unsent: Floats  # (clients, layers, _REPLAYED, d + 1): a context, then its reward


def new_network(clients: int, layers: int, dim: int) -> Network:
    return Network(
        pool=new_pool(2 + 2 * clients, layers, dim),
        unsent=np.zeros((clients, layers), np.int64),
        first_unsent=np.zeros((clients, layers, _REPLAYED, dim + 1)),
    )


@inlined
def synced(client: int) -> int:
    return 2 + 2 * client


@inlined
def local(client: int) -> int:
    return 3 + 2 * client


@inlined
def gain(network: Network, client: int, layer: int) -> float:
    """`logdet(A + dA) - logdet(A)`."""
    return logdet(network.pool, local(client), layer) - logdet(network.pool, synced(client), layer)


@inlined
def gain_with(network: Network, client: int, layer: int, x: Floats) -> float:
    """The gain that the client would have after recording a pull of `x`."""
    pool = network.pool
    square = solve(pool.inverse[pool.slot[local(client), layer]], x, pool.scratch)
    return gain(network, client, layer) + math.log1p(square)


@kernel
def record(network: Network, client: int, layer: int, x: Floats, reward: float) -> None:
    """`dA += x x^T` and `db += reward x`."""
    place = network.unsent[client, layer]
    network.unsent[client, layer] += 1
    if place < _REPLAYED:
        pull = network.first_unsent[client, layer, place]
        for i in range(len(x)):
            pull[i] = x[i]
        pull[len(x)] = reward
    add_pull(network.pool, local(client), layer, x, reward)


@kernel
def _add_unsent(network: Network, holder: int, client: int, layer: int) -> None:
    pool, count = network.pool, network.unsent[client, layer]
    if pool.slot[holder, layer] == pool.slot[synced(client), layer]:
        share(pool, holder, local(client), layer)
    elif count > _REPLAYED:
        add_difference(pool, holder, layer, local(client), synced(client))
    else:
        for place in range(count):
            pull = network.first_unsent[client, layer, place]
            add_pull(pool, holder, layer, pull[:-1], pull[-1])


@inlined
def upload(network: Network, client: int, layer: int) -> None:
    """The server adds the client's `dA` and `db`; so does the client, which then zeroes them."""
    if network.unsent[client, layer] > 0:
        _add_unsent(network, SERVER, client, layer)
        share(network.pool, synced(client), local(client), layer)
        network.unsent[client, layer] = 0


@inlined
def download(network: Network, client: int, layer: int) -> None:
    """The client takes the server's `A` and `b`, and keeps what it has not sent."""
    pool, source = network.pool, SERVER
    if network.unsent[client, layer] > 0:
        source = _SPARE
        share(pool, source, SERVER, layer)
        _add_unsent(network, source, client, layer)
    share(pool, local(client), source, layer)
    share(pool, synced(client), SERVER, layer)
