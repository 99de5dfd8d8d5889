"""One client's own matrices, for a federation whose clients share no memory."""

import math
from collections.abc import Sequence

import numpy as np

from fedbandits.deferred import Floats, Ints
from fedbandits.kernels import matrices
from fedbandits.kernels.alignment import aligned_zeros, padded
from fedbandits.kernels.jit import from_python, inlined
from fedbandits.kernels.lanes import LANES, load, store
from fedbandits.kernels.pool import REFRESH_EVERY
from fedbandits.kernels.working import Seen

# For each layer: A, A + dA, their inverses, and dA; each with its b, as in matrices.py.
_SYNCED, _LOCAL, _INVERSES, _UNSENT = 0, 1, 2, 4
_AGE = 2  # beside the two log-determinants: rank-one updates since A + dA was inverted


class Holdings:
    def __init__(self, layers: int, dim: int, ridge: float) -> None:
        self.dim, self.ridge, self.unsent = dim, float(ridge), [0] * layers  # pulls in each dA
        self.held, self.numbers = (
            aligned_zeros(5, layers, dim + 1, padded(dim)),
            np.zeros((3, layers)),
        )
        self.held[:_INVERSES, :, :dim, :dim] = np.eye(dim) * ridge
        self.held[_INVERSES:_UNSENT, :, :dim, :dim] = np.eye(dim) / ridge
        self.numbers[:_AGE] = dim * math.log(ridge)
        self.scratch = aligned_zeros(padded(dim))

    def view(self, is_lazy: bool) -> Seen:
        which = _SYNCED if is_lazy else _LOCAL
        return Seen(self.held[which], self.held[_INVERSES + which], np.arange(len(self.unsent)))

    def add(self, layer: int, x: Floats, reward: float) -> float:
        """Returns the gain, `logdet(A + dA) - logdet(A)`."""
        self.unsent[layer] += 1
        return _add(self.held, self.numbers, self.scratch, self.ridge, layer, x, reward)

    def hand_over(self, layers: Sequence[int], is_lazy: bool) -> Floats:
        """Returns these layers' `dA` and zeroes them. Unless lazy, `A` keeps what was in them."""
        unsent: Floats = self.held[_UNSENT].take(layers, axis=0)
        source, target = (_SYNCED, _LOCAL) if is_lazy else (_LOCAL, _SYNCED)
        for s in layers:
            if self.unsent[s]:
                _clear(self.held, self.numbers, s, source, target)
                self.unsent[s] = 0
        return unsent

    def take_back(
        self, layers: Sequence[int], pulls: Sequence[int], A: Floats, b: Floats, is_lazy: bool
    ) -> None:
        """Undo `hand_over`."""
        d, handed = self.dim, np.concatenate([A, b[:, None]], axis=1)
        for s, count, statistics in zip(layers, pulls, handed, strict=True):
            if count:
                self.held[_UNSENT, s, :, :d] += statistics
                self.held[_SYNCED, s, :, :d] -= 0 if is_lazy else statistics
                self.unsent[s] += count
                _settle(self.held, self.numbers, self.scratch, self.ridge, s, True)

    def adopt(self, layers: Sequence[int], A: Floats, b: Floats) -> None:
        """Take these for `A` and `b`, and keep `dA`."""
        places = np.array([layers, [self.unsent[s] for s in layers]])
        given = np.array(A, np.float64, order="C"), np.array(b, np.float64, order="C")
        _adopt(self.held, self.numbers, self.scratch, self.ridge, places, *given)


@inlined
def _invert(
    held: Floats, numbers: Floats, scratch: Floats, ridge: float, which: int, s: int
) -> None:
    numbers[which, s] = matrices.invert(held[which, s], held[_INVERSES + which, s], ridge, scratch)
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
    held: Floats, numbers: Floats, scratch: Floats, ridge: float, s: int, has_unsent: bool
) -> None:
    """All that follows from `A` and `dA`."""
    _invert(held, numbers, scratch, ridge, _SYNCED, s)
    if not has_unsent:
        _copy(held, numbers, s, _SYNCED, _LOCAL)
        return
    synced, unsent, local = held[_SYNCED, s], held[_UNSENT, s], held[_LOCAL, s]
    for place in range(0, local.size, LANES):
        store(local, place, load(synced, place) + load(unsent, place))
    _invert(held, numbers, scratch, ridge, _LOCAL, s)


@from_python
def _settle(
    held: Floats, numbers: Floats, scratch: Floats, ridge: float, s: int, has_unsent: bool
) -> None:
    _rebuild(held, numbers, scratch, ridge, s, has_unsent)


@from_python
def _add(
    held: Floats, numbers: Floats, scratch: Floats, ridge: float, s: int, x: Floats, reward: float
) -> float:
    local, unsent, inverse = held[_LOCAL, s], held[_UNSENT, s], held[_INVERSES + _LOCAL, s]
    matrices.add_to_gram(local, local, x, reward)
    matrices.add_to_gram(unsent, unsent, x, reward)
    if numbers[_AGE, s] >= REFRESH_EVERY:
        _invert(held, numbers, scratch, ridge, _LOCAL, s)
    else:
        numbers[_LOCAL, s] += matrices.add_to_inverse(inverse, inverse, x, reward, scratch)
        numbers[_AGE, s] += 1
    return float(numbers[_LOCAL, s] - numbers[_SYNCED, s])


@from_python
def _clear(held: Floats, numbers: Floats, s: int, source: int, target: int) -> None:
    _copy(held, numbers, s, source, target)
    unsent = held[_UNSENT, s]
    for row in range(unsent.shape[0]):
        for column in range(unsent.shape[1]):
            unsent[row, column] = 0.0


@from_python
def _adopt(
    held: Floats, numbers: Floats, scratch: Floats, ridge: float, places: Ints, A: Floats, b: Floats
) -> None:
    """`places` has the layers above their unsent pulls. A layer with no news is not inverted."""
    d = b.shape[1]
    for k in range(len(b)):
        synced, differs = held[_SYNCED, places[0, k]], False
        for row in range(d + 1):
            given = A[k, row] if row < d else b[k]
            for column in range(d):
                differs |= synced[row, column] != given[column]
                synced[row, column] = given[column]
        if differs:
            _rebuild(held, numbers, scratch, ridge, places[0, k], places[1, k] > 0)
