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
    """A pool of ridge regressions, in which all start at `A = ridge I` and `b = 0`.

    An owner is the server, or a client's statistics with or without its unsent pulls. In each layer
    it points at a slot, which holds one regression. At first all share slot 0, and the other slots
    take no real memory until they are written.
    """
    slots = owners * layers + 1
    pool = Pool(
        slot=np.zeros((owners, layers), np.int64),
        owners=np.zeros(slots, np.int64),
        # A stack of the unused slots, whose first entry is its height.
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
    """Give `owner` the same regression as `source` in this layer, without copying a matrix.

    Each is the index of some party's statistics, and points at a slot of the pool. `owner` now
    points at the slot of `source`, and its old slot goes on the `free` stack if no one else uses
    it.
    """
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
    """Prepare to change a regression, and return the slot to read from and the slot to write to.

    `owner` is the index of some party's statistics. The two slots are the same unless others share
    that slot, in which case the owner moves to one from the `free` stack: a copy on write.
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
    """Compute a slot's inverse and log-determinant afresh from its Gram matrix.

    This clears the rounding errors of the rank-one updates, which `age` counts. No true pivot is
    below the ridge, so half of it is a safe floor.
    """
    gram = pool.gram[slot]
    inverse = pool.inverse[slot]
    pool.logdet[slot] = matrices.invert(gram, inverse, pool.ridge / 2, pool.scratch)
    pool.age[slot] = 0


@kernel
def add_pull(pool: Pool, owner: int, layer: int, x: Floats, reward: float) -> None:
    """Add a pull to the owner's regression in this layer: `A += x x^T` and `b += reward x`.

    `owner` is the index of some party's statistics. The inverse gets a rank-one update, or after
    `REFRESH_EVERY` of those it is computed afresh, so that rounding errors do not build up.
    """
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
    """Add the statistics of `plus`, minus those of `minus`, to the statistics of `owner`.

    All three are indices of statistics in the pool. With a client's `A + dA` and its `A`, this adds
    all its unsent pulls at once.
    """
    more = pool.gram[pool.slot[plus, layer]]
    less = pool.gram[pool.slot[minus, layer]]
    old, new = _writable(pool, owner, layer)
    matrices.add_difference(pool.gram[old], pool.gram[new], more, less)
    _refresh(pool, new)


@inlined
def logdet(pool: Pool, owner: int, layer: int) -> float:
    """`ln det A` in this layer, for the party's statistics that have the index `owner`."""
    return float(pool.logdet[pool.slot[owner, layer]])
