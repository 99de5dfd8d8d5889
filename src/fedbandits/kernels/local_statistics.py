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

# `held`, which the kernels call `arrays`, has five matrices a layer: A, A + dA, the inverse of
# each, and dA. Each is above its b or its estimate, as in matrices.py.
_SYNCED, _LOCAL, _INVERSES, _UNSENT = 0, 1, 2, 4
# `numbers`, which they call `logdets`, has three rows with a column for each layer: logdet A,
# logdet(A + dA), and the count of rank-one updates since the last inversion.
_AGE = 2


# A channel may lower `A` below the ridge, so only pivots under this share of the ridge are raised.
_LEAST_PIVOT = 1e-9


class LocalStatistics:
    """One client's ridge regressions: for each layer, the synced `A`, `b` and unsent `dA`, `db`."""

    def __init__(self, layers: int, dim: int, ridge: float, is_lazy: bool) -> None:
        """Start one client's regressions: in each layer, `A = ridge I` and no unsent pulls `dA`.

        A lazy client decides from `A` alone, and any other from `A + dA`.
        """
        self.dim = dim
        self.is_lazy = is_lazy
        self.floor = _LEAST_PIVOT * ridge
        self.unsent = [0] * layers  # the pulls in each dA
        # Five matrices for each layer: A, A + dA, the inverse of each, and dA.
        self.held = aligned_zeros(5, layers, dim + 1, padded(dim))
        self.held[:_INVERSES, :, :dim, :dim] = np.eye(dim) * ridge
        self.held[_INVERSES:_UNSENT, :, :dim, :dim] = np.eye(dim) / ridge
        # Three rows: logdet A, logdet(A + dA), and the updates since the last inversion.
        self.numbers = np.zeros((3, layers))
        self.numbers[:_AGE] = dim * math.log(ridge)
        self.scratch = aligned_zeros(padded(dim))

    @cached_property
    def view(self) -> StatisticsView:
        """A live view of the statistics that the client decides from.

        A lazy client decides from its synced `A`, and any other from `A + dA`, with its unsent
        pulls. `places` gives each layer's index in the arrays, which here is the layer itself.
        """
        which = _SYNCED if self.is_lazy else _LOCAL
        places = np.arange(len(self.unsent))
        return StatisticsView(self.held[which], self.held[_INVERSES + which], places)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the cached view, since a copy of it would not follow the copied statistics."""
        return {name: value for name, value in vars(self).items() if name != "view"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore what `__getstate__` returned, and drop any cached view of the old arrays."""
        self.__dict__ = dict(state)

    def add(self, layer: int, x: Floats, reward: float) -> float:
        """Add a pull to the unsent sums `dA` and `db`, and return the layer's gain."""
        self.unsent[layer] += 1
        return _add(self.held, self.numbers, self.scratch, self.floor, layer, x, reward)

    def unsent_sums(self, layer: int) -> Floats:
        """The sums of the layer's unsent pulls: the Gram matrix `dA`, with `db` as a last row."""
        sums: Floats = self.held[_UNSENT, layer, :, : self.dim]
        return sums

    def hand_over(self, layers: Sequence[int]) -> Floats:
        """Take these layers' unsent sums `dA` and `db` for an upload, and set them to zero.

        The result has shape (layers, d + 1, d), with each `dA` above its `db`. A lazy client
        decides from `A` alone, and that is left as it is. Any other has been deciding from
        `A + dA`, so the sums are also added to its `A` and `b`.
        """
        unsent = np.zeros((len(layers), self.dim + 1, self.dim))
        source, target = (_SYNCED, _LOCAL) if self.is_lazy else (_LOCAL, _SYNCED)
        for place, s in enumerate(layers):
            if self.unsent[s]:
                _take_unsent(self.held, self.numbers, s, source, target, unsent[place])
                self.unsent[s] = 0
        return unsent

    def discard_unsent(self) -> None:
        """Drop every layer's unsent sums `dA` and `db`, without adding them to `A` and `b`."""
        discarded = np.empty((self.dim + 1, self.dim))
        for s in range(len(self.unsent)):
            # Copy `A` over `A + dA`, in the matrices (`held`) and log-determinants (`numbers`).
            _take_unsent(self.held, self.numbers, s, _SYNCED, _LOCAL, discarded)
            self.unsent[s] = 0

    def take_back(self, layer: int, pulls: int, A: Floats, b: Floats, is_in_A: bool) -> None:
        """Add the sums `A` and `b` of a lost upload of `pulls` pulls back to `dA` and `db`.

        If `is_in_A`, the client's synced statistics include them, and they are subtracted there.
        """
        stacked = np.vstack([A, b])
        self.held[_UNSENT, layer, :, : self.dim] += stacked
        if is_in_A:
            self.held[_SYNCED, layer, :, : self.dim] -= stacked
        self.unsent[layer] += pulls
        _refresh(self.held, self.numbers, self.scratch, self.floor, layer)

    def adopt(self, layer: int, A: Floats, b: Floats) -> None:
        """Replace the layer's `A` and `b` with downloaded ones, and keep its unsent pulls."""
        A = np.ascontiguousarray(A, np.float64)
        b = np.ascontiguousarray(b, np.float64)
        _adopt(
            self.held, self.numbers, self.scratch, self.floor, layer, self.unsent[layer] > 0, A, b
        )


@inlined
def _invert(
    arrays: Floats, logdets: Floats, scratch: Floats, floor: float, which: int, s: int
) -> None:
    """Compute afresh the inverse and log-determinant of layer `s`'s `A`, or of its `A + dA`.

    `which` is `_SYNCED` for the first, and `_LOCAL` for the second, which has the unsent pulls.
    Pivots are raised to `floor`, and the count of rank-one updates, in the row `_AGE`, starts
    again.
    """
    logdets[which, s] = matrices.invert(
        arrays[which, s], arrays[_INVERSES + which, s], floor, scratch
    )
    logdets[_AGE, s] = 0


@inlined
def _copy(arrays: Floats, logdets: Floats, s: int, source: int, target: int) -> None:
    """Copy layer `s`'s matrix, inverse and log-determinant between `_SYNCED` and `_LOCAL`.

    Those are the rows for a client's `A`, and for its `A + dA`, which has its unsent pulls too.
    """
    for offset in (0, _INVERSES):
        old, new = arrays[offset + source, s], arrays[offset + target, s]
        for place in range(0, old.size, LANES):
            store(new, place, load(old, place))
    logdets[target, s] = logdets[source, s]


@inlined
def _rebuild(
    arrays: Floats, logdets: Floats, scratch: Floats, floor: float, s: int, has_unsent: bool
) -> None:
    """Compute layer `s`'s `A + dA`, inverses and log-determinants afresh from `A` and `dA`.

    `dA` is the sum of the unsent pulls. If there are none, one inversion serves both matrices.
    """
    _invert(arrays, logdets, scratch, floor, _SYNCED, s)
    if not has_unsent:
        _copy(arrays, logdets, s, _SYNCED, _LOCAL)
        return
    synced = arrays[_SYNCED, s]
    unsent = arrays[_UNSENT, s]
    local = arrays[_LOCAL, s]
    for place in range(0, local.size, LANES):
        store(local, place, load(synced, place) + load(unsent, place))
    _invert(arrays, logdets, scratch, floor, _LOCAL, s)


@at_every_pull
def _refresh(arrays: Floats, logdets: Floats, scratch: Floats, floor: float, s: int) -> None:
    """Compute layer `s`'s `A + dA`, inverses and log-determinants afresh from `A` and `dA`.

    `dA` is the sum of the unsent pulls. This wraps `_rebuild`, which only compiled code can call.
    """
    _rebuild(arrays, logdets, scratch, floor, s, True)


@at_every_pull
def _add(
    arrays: Floats, logdets: Floats, scratch: Floats, floor: float, s: int, x: Floats, reward: float
) -> float:
    """Add a pull to layer `s`'s unsent sums `dA` and to its `A + dA`, and return the gain.

    The inverse of `A + dA` gets a rank-one update. After `REFRESH_EVERY` of those, which the row
    `_AGE` counts, it is computed afresh, so that rounding errors do not build up.
    """
    local = arrays[_LOCAL, s]
    unsent = arrays[_UNSENT, s]
    inverse = arrays[_INVERSES + _LOCAL, s]
    matrices.add_to_gram(local, local, x, reward)
    matrices.add_to_gram(unsent, unsent, x, reward)
    if logdets[_AGE, s] >= REFRESH_EVERY:
        _invert(arrays, logdets, scratch, floor, _LOCAL, s)
    else:
        logdets[_LOCAL, s] += matrices.add_to_inverse(inverse, inverse, x, reward, scratch)
        logdets[_AGE, s] += 1
    return float(logdets[_LOCAL, s] - logdets[_SYNCED, s])


@at_every_pull
def _take_unsent(
    arrays: Floats, logdets: Floats, s: int, source: int, target: int, taken: Floats
) -> None:
    """Move layer `s`'s unsent sums `dA` and `db` into `taken`, and make `A` equal `A + dA` again.

    `source` and `target` say which is copied over which. From `_LOCAL` (`A + dA`) to `_SYNCED`
    (`A`) keeps the pulls in `A`, and the other way drops them.
    """
    _copy(arrays, logdets, s, source, target)
    unsent = arrays[_UNSENT, s]
    for row in range(taken.shape[0]):
        for column in range(taken.shape[1]):
            taken[row, column] = unsent[row, column]
            unsent[row, column] = 0.0


@at_every_pull
def _adopt(
    arrays: Floats,
    logdets: Floats,
    scratch: Floats,
    floor: float,
    s: int,
    has_unsent: bool,
    A: Floats,
    b: Floats,
) -> None:
    """Replace layer `s`'s `A` and `b`, and compute the inverses afresh if that changed them."""
    synced = arrays[_SYNCED, s]
    d = len(b)
    differs = False
    for row in range(d + 1):
        for column in range(d):
            given = A[row, column] if row < d else b[column]
            differs |= synced[row, column] != given
            synced[row, column] = given
    if differs:
        _rebuild(arrays, logdets, scratch, floor, s, has_unsent)
