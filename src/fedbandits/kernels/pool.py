"""Every ridge regression of a run, shared until one of its owners changes it.

An owner is the server, or one of a client's two views. For each layer it points at a slot of the
pool, so taking the server's statistics copies a number and not a matrix.
"""

import math
from typing import NamedTuple

import numpy as np

from fedbandits.deferred import Floats, Ints
from fedbandits.kernels import matrices
from fedbandits.kernels.alignment import aligned_zeros, padded
from fedbandits.kernels.jit import inlined, kernel

# Rank-one updates between fresh inversions, which keep rounding errors from building up.
REFRESH_EVERY = 512


class Pool(NamedTuple):
    """The slots that hold the regressions, and which owner points at which."""

    slot: Ints  # (owners, layers)
    owners: Ints  # (slots,): how many owners point at each slot
    free: Ints  # a stack of unused slots; its first entry is its height
    gram: Floats  # (slots, d + 1, padded d)
    inverse: Floats
    logdet: Floats
    age: Ints  # rank-one updates since the last inversion
    scratch: Floats
    ridge: float


def new_pool(owners: int, layers: int, dim: int, ridge: float) -> Pool:
    """A pool in which every owner starts by sharing slot 0, where `A = ridge I` and `b = 0`.

    The other slots take no real memory until they are first written.
    """
    slots = owners * layers + 1
    pool = Pool(
        slot=np.zeros((owners, layers), np.int64),
        owners=np.zeros(slots, np.int64),
        free=np.concatenate([[slots - 1], np.arange(slots - 1, 0, -1)]).astype(np.int64),
        gram=aligned_zeros(slots, dim + 1, padded(dim)),
        inverse=aligned_zeros(slots, dim + 1, padded(dim)),
        logdet=np.zeros(slots),
        age=np.zeros(slots, np.int64),
        scratch=aligned_zeros(padded(dim)),
        ridge=float(ridge),
    )
    pool.owners[0] = owners * layers
    pool.gram[0, :dim, :dim] = np.eye(dim) * ridge
    pool.inverse[0, :dim, :dim] = np.eye(dim) / ridge
    pool.logdet[0] = dim * math.log(ridge)
    return pool


@inlined
def share(pool: Pool, owner: int, source: int, layer: int) -> None:
    """Point `owner` at the slot that `source` has for this layer. Free its old slot if unused."""
    old, new = pool.slot[owner, layer], pool.slot[source, layer]
    if old != new:
        pool.slot[owner, layer] = new
        pool.owners[new] += 1
        pool.owners[old] -= 1
        if pool.owners[old] == 0:
            pool.free[0] += 1
            pool.free[pool.free[0]] = old


@inlined
def _writable(pool: Pool, owner: int, layer: int) -> tuple[int, int]:
    """Prepare a copy on write, and return the slot to read from and the slot to write to.

    They are the same unless the owner shares its slot, in which case it moves to a free one.
    """
    old = new = pool.slot[owner, layer]
    if pool.owners[old] > 1:
        new = pool.free[pool.free[0]]
        pool.free[0] -= 1
        pool.owners[old] -= 1
        pool.owners[new] = 1
        pool.slot[owner, layer] = new
    return old, new


@inlined
def _refresh(pool: Pool, slot: int) -> None:
    """Compute a slot's inverse and log-determinant afresh from its Gram matrix."""
    gram = pool.gram[slot]
    inverse = pool.inverse[slot]
    pool.logdet[slot] = matrices.invert(gram, inverse, pool.ridge / 2, pool.scratch)
    pool.age[slot] = 0


@kernel
def add_pull(pool: Pool, owner: int, layer: int, x: Floats, reward: float) -> None:
    """Add a pull to the owner's regression in this layer: `A += x x^T` and `b += reward x`."""
    old, new = _writable(pool, owner, layer)
    matrices.add_to_gram(pool.gram[old], pool.gram[new], x, reward)
    if pool.age[old] >= REFRESH_EVERY:
        _refresh(pool, new)
        return
    rise = matrices.add_to_inverse(pool.inverse[old], pool.inverse[new], x, reward, pool.scratch)
    pool.logdet[new] = pool.logdet[old] + rise
    pool.age[new] = pool.age[old] + 1


@kernel
def add_difference(pool: Pool, owner: int, layer: int, plus: int, minus: int) -> None:
    """Add the statistics of `plus`, minus those of `minus`, to the statistics of `owner`."""
    more = pool.gram[pool.slot[plus, layer]]
    less = pool.gram[pool.slot[minus, layer]]
    old, new = _writable(pool, owner, layer)
    matrices.add_difference(pool.gram[old], pool.gram[new], more, less)
    _refresh(pool, new)


@inlined
def logdet(pool: Pool, owner: int, layer: int) -> float:
    """`logdet A` of the owner's regression in this layer."""
    return float(pool.logdet[pool.slot[owner, layer]])
