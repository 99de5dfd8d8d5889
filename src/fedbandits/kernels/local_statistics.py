"""One client's own matrices, for a federation whose clients share no memory."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from fedbandits.deferred import Floats
from fedbandits.kernels import matrices
from fedbandits.kernels.alignment import aligned_zeros, padded
from fedbandits.kernels.jit import at_every_pull, inlined
from fedbandits.kernels.lanes import LANES, load, store
from fedbandits.kernels.pool import REFRESH_EVERY
from fedbandits.kernels.workspace import StatisticsView

# `held` has five matrices a layer: A, A + dA, the inverse of each, and dA. Each is above its b or
# its estimate, as in matrices.py.
_SYNCED, _LOCAL, _INVERSES, _UNSENT = 0, 1, 2, 4
# `numbers` has, for each layer, logdet A, logdet(A + dA), and the updates since the last inversion.
_AGE = 2


# A channel may lower `A` below the ridge, so only pivots under this share of the ridge are raised.
_LEAST_PIVOT = 1e-9


class LocalStatistics:
    def __init__(self, layers: int, dim: int, ridge: float, is_lazy: bool) -> None:
        """A lazy client decides from `A`, and any other from `A + dA`."""
        self.dim = dim
        self.is_lazy = is_lazy
        self.floor = _LEAST_PIVOT * ridge
        self.unsent = [0] * layers  # the pulls in each dA
        self.held = aligned_zeros(5, layers, dim + 1, padded(dim))
        self.held[:_INVERSES, :, :dim, :dim] = np.eye(dim) * ridge
        self.held[_INVERSES:_UNSENT, :, :dim, :dim] = np.eye(dim) / ridge
        self.numbers = np.zeros((3, layers))
        self.numbers[:_AGE] = dim * math.log(ridge)
        self.scratch = aligned_zeros(padded(dim))

    @cached_property
    def view(self) -> StatisticsView:
        """A view of the statistics that the client decides from, which follows their changes."""
        which = _SYNCED if self.is_lazy else _LOCAL
        places = np.arange(len(self.unsent))
        return StatisticsView(self.held[which], self.held[_INVERSES + which], places)

    def __getstate__(self) -> dict[str, Any]:
        """A copy of the view would no longer follow the statistics, so it is made afresh."""
        return {name: value for name, value in vars(self).items() if name != "view"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = dict(state)

    def add(self, layer: int, x: Floats, reward: float) -> float:
        """Add a pull to `dA` and `db`, and return `logdet(A + dA) - logdet(A)`."""
        self.unsent[layer] += 1
        return _add(self.held, self.numbers, self.scratch, self.floor, layer, x, reward)

    def unsent_sums(self, layer: int) -> Floats:
        """The layer's `dA`, stacked above its `db`."""
        sums: Floats = self.held[_UNSENT, layer, :, : self.dim]
        return sums

    def hand_over(self, layers: Sequence[int]) -> Floats:
        """Return these layers' `dA` and `db`, and zero them. Unless lazy, add them to `A`, `b`."""
        unsent = np.zeros((len(layers), self.dim + 1, self.dim))
        source, target = (_SYNCED, _LOCAL) if self.is_lazy else (_LOCAL, _SYNCED)
        for place, s in enumerate(layers):
            if self.unsent[s]:
                _take_unsent(self.held, self.numbers, s, source, target, unsent[place])
                self.unsent[s] = 0
        return unsent

    def discard_unsent(self) -> None:
        discarded = np.empty((self.dim + 1, self.dim))
        for s in range(len(self.unsent)):
            _take_unsent(self.held, self.numbers, s, _SYNCED, _LOCAL, discarded)
            self.unsent[s] = 0

    def take_back(self, layer: int, pulls: int, A: Floats, b: Floats, is_in_A: bool) -> None:
        """Undo `hand_over`. `is_in_A` says whether `A` still holds these pulls."""
        stacked = np.vstack([A, b])
        self.held[_UNSENT, layer, :, : self.dim] += stacked
        if is_in_A:
            self.held[_SYNCED, layer, :, : self.dim] -= stacked
        self.unsent[layer] += pulls
        _refresh(self.held, self.numbers, self.scratch, self.floor, layer)

    def adopt(self, layer: int, A: Floats, b: Floats) -> None:
        """Replace the layer's `A` and `b`, and keep its `dA` and `db`."""
        A = np.ascontiguousarray(A, np.float64)
        b = np.ascontiguousarray(b, np.float64)
        _adopt(
            self.held, self.numbers, self.scratch, self.floor, layer, self.unsent[layer] > 0, A, b
        )


@inlined
def _invert(
    held: Floats, numbers: Floats, scratch: Floats, floor: float, which: int, s: int
) -> None:
    numbers[which, s] = matrices.invert(held[which, s], held[_INVERSES + which, s], floor, scratch)
    numbers[_AGE, s] = 0


@inlined
def _copy(held: Floats, numbers: Floats, s: int, source: int, target: int) -> None:
    for offset in (0, _INVERSES):
        old, new = held[offset + source, s], held[offset + target, s]
        for place in range(0, old.size, LANES):
            store(new, place, load(old, place))
    numbers[target, s] = numbers[source, s]


@inlined
def _rebuild(
    held: Floats, numbers: Floats, scratch: Floats, floor: float, s: int, has_unsent: bool
) -> None:
    """Compute `A + dA`, the inverses and the log-determinants afresh from `A` and `dA`."""
    _invert(held, numbers, scratch, floor, _SYNCED, s)
    if not has_unsent:
        _copy(held, numbers, s, _SYNCED, _LOCAL)
        return
    synced = held[_SYNCED, s]
    unsent = held[_UNSENT, s]
    local = held[_LOCAL, s]
    for place in range(0, local.size, LANES):
        store(local, place, load(synced, place) + load(unsent, place))
    _invert(held, numbers, scratch, floor, _LOCAL, s)


@at_every_pull
def _refresh(held: Floats, numbers: Floats, scratch: Floats, floor: float, s: int) -> None:
    _rebuild(held, numbers, scratch, floor, s, True)


@at_every_pull
def _add(
    held: Floats, numbers: Floats, scratch: Floats, floor: float, s: int, x: Floats, reward: float
) -> float:
    local = held[_LOCAL, s]
    unsent = held[_UNSENT, s]
    inverse = held[_INVERSES + _LOCAL, s]
    matrices.add_to_gram(local, local, x, reward)
    matrices.add_to_gram(unsent, unsent, x, reward)
    if numbers[_AGE, s] >= REFRESH_EVERY:
        _invert(held, numbers, scratch, floor, _LOCAL, s)
    else:
        numbers[_LOCAL, s] += matrices.add_to_inverse(inverse, inverse, x, reward, scratch)
        numbers[_AGE, s] += 1
    return float(numbers[_LOCAL, s] - numbers[_SYNCED, s])


@at_every_pull
def _take_unsent(
    held: Floats, numbers: Floats, s: int, source: int, target: int, taken: Floats
) -> None:
    """Move `dA` and `db` into `taken`, and copy the statistics `source` over `target`."""
    _copy(held, numbers, s, source, target)
    unsent = held[_UNSENT, s]
    for row in range(taken.shape[0]):
        for column in range(taken.shape[1]):
            taken[row, column] = unsent[row, column]
            unsent[row, column] = 0.0


@at_every_pull
def _adopt(
    held: Floats,
    numbers: Floats,
    scratch: Floats,
    floor: float,
    s: int,
    has_unsent: bool,
    A: Floats,
    b: Floats,
) -> None:
    """Copy in `A` and `b`, and invert again only if they differ from those held."""
    synced = held[_SYNCED, s]
    d = len(b)
    differs = False
    for row in range(d + 1):
        for column in range(d):
            given = A[row, column] if row < d else b[column]
            differs |= synced[row, column] != given
            synced[row, column] = given
    if differs:
        _rebuild(held, numbers, scratch, floor, s, has_unsent)
