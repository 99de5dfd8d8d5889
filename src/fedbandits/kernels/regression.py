"""A ridge regression at compiled speed, for users' own code."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from fedbandits.deferred import Floats
from fedbandits.errors import InputError
from fedbandits.kernels import matrices
from fedbandits.kernels.alignment import aligned_zeros, padded
from fedbandits.kernels.jit import at_every_pull, inlined
from fedbandits.kernels.pool import REFRESH_EVERY

_LARGEST = 1e100  # the squares of such numbers can still be added up
_NOT_FINITE = f"should be finite, and at most {_LARGEST:g} in size"


class Ridge:
    """`A = ridge I + sum of x x^T` and `b = sum of reward x`. It gives copies of its arrays."""

    dim: int
    ridge: float
    _held: Floats  # as in matrices.py: A above b, and then A^-1 above theta
    _scratch: Floats
    _logdet: float
    _updates: int  # the rank-one updates since A was last inverted

    def __init__(self, dim: int, ridge: float = 1.0) -> None:
        if isinstance(dim, bool) or not isinstance(dim, Integral) or not 1 <= dim <= 10_000:
            raise InputError(f"Ridge: dim should be a whole number from 1 to 10,000, not {dim!r}")
        if not isinstance(ridge, Real) or not 0 < ridge < math.inf:
            raise InputError(f"Ridge: ridge should be a number above 0, not {ridge!r}")
        self.dim = int(dim)
        self.ridge = float(ridge)
        self.reset(self.ridge * np.eye(self.dim), np.zeros(self.dim))

    @property
    def gram(self) -> Floats:
        return self._held[0, :-1, : self.dim].copy()

    @property
    def b(self) -> Floats:
        return self._held[0, -1, : self.dim].copy()

    @property
    def inverse(self) -> Floats:
        return self._held[1, :-1, : self.dim].copy()

    @property
    def theta(self) -> Floats:
        """`A^-1 b`."""
        return self._held[1, -1, : self.dim].copy()

    @property
    def logdet(self) -> float:
        return self._logdet

    def add(self, x: Any, reward: float, weight: float = 1.0) -> None:
        """`A += weight x x^T` and `b += weight reward x`. A weight of -1 takes a pull out again."""
        x = _array("add: x", x, (self.dim,))
        try:
            is_finite = abs(reward) <= _LARGEST and abs(weight) <= _LARGEST
            reward = float(reward)
            weight = float(weight)
        except (TypeError, ValueError):
            is_finite = False
        if not is_finite:
            raise InputError(f"Ridge.add: the reward and the weight are numbers, and {_NOT_FINITE}")
        if weight < 0:
            self.merge(weight * np.outer(x, x), weight * reward * x)
            return
        if weight != 1:
            x = math.sqrt(weight) * x
            reward *= math.sqrt(weight)
        rise = _add(self._held, self._scratch, x, reward)
        if math.isnan(rise):
            raise InputError(f"Ridge.add: x {_NOT_FINITE}")
        self._logdet += rise
        self._updates += 1
        if self._updates >= REFRESH_EVERY:
            self._logdet = _invert(self._held, self._scratch, 1e-300)
            self._updates = 0

    def merge(self, A: Any, b: Any) -> None:
        """Add sums that hold no ridge, such as another party's `dA` and `db`."""
        A = _array("merge: A", A, (self.dim, self.dim))
        b = _array("merge: b", b, (self.dim,))
        self._dispatch_received(
            "merge", self._held[0, :-1, : self.dim] + A, self._held[0, -1, : self.dim] + b
        )

    def reset(self, A: Any, b: Any) -> None:
        """Replace `A` and `b`. The given `A` must include the ridge."""
        A = _array("reset: A", A, (self.dim, self.dim))
        self._dispatch_received("reset", A, _array("reset: b", b, (self.dim,)))

    def norms(self, contexts: Any) -> Floats:
        """`sqrt(x . A^-1 x)` for each row `x`."""
        contexts = _array("norms: contexts", contexts, None)
        if contexts.shape[1:] != (self.dim,):
            raise InputError(
                f"Ridge.norms: contexts should have rows of {self.dim} numbers, but the shape is "
                f"{contexts.shape}"
            )
        norms = np.empty(len(contexts))
        if not _norms(self._held, self._scratch, contexts, norms):
            raise InputError(f"Ridge.norms: contexts {_NOT_FINITE}")
        return norms

    def __copy__(self) -> "Ridge":
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _held=self._held.copy())
        return twin

    def _dispatch_received(self, call: str, A: Floats, b: Floats) -> None:
        """New arrays replace the old ones only once they are known to be sound."""
        held = aligned_zeros(2, self.dim + 1, padded(self.dim))
        scratch = np.zeros(padded(self.dim))
        if not _fill(held, A, b):
            raise InputError(f"Ridge.{call}: A should be symmetric, and A and b finite")
        logdet = _invert(held, scratch, 0.0)
        if not math.isfinite(logdet):
            raise InputError(f"Ridge.{call}: this would leave A not positive definite")
        self._held = held
        self._scratch = scratch
        self._logdet = logdet
        self._updates = 0


def _array(name: str, given: Any, shape: tuple[int, ...] | None) -> Floats:
    try:
        array = np.ascontiguousarray(given, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"Ridge.{name} should be a dense array of numbers") from None
    if shape is not None and array.shape != shape:
        raise InputError(f"Ridge.{name} should have the shape {shape}, not {array.shape}")
    return array


@inlined
def _is_moderate(x: Floats) -> bool:
    is_moderate = True
    for i in range(len(x)):
        is_moderate &= abs(x[i]) <= _LARGEST
    return is_moderate


@at_every_pull
def _add(held: Floats, scratch: Floats, x: Floats, reward: float) -> float:
    """Returns the rise in `logdet A`, or NaN if `x` is refused."""
    if not _is_moderate(x):
        return math.nan
    matrices.add_to_gram(held[0], held[0], x, reward)
    return matrices.add_to_inverse(held[1], held[1], x, reward, scratch)


@at_every_pull
def _invert(held: Floats, scratch: Floats, floor: float) -> float:
    return matrices.invert(held[0], held[1], floor, scratch)


@at_every_pull
def _fill(held: Floats, A: Floats, b: Floats) -> bool:
    """Returns whether `A` is symmetric but for rounding, and both are finite."""
    d = len(b)
    is_sound = True
    for i in range(d):
        held[0, d, i] = b[i]
        is_sound &= math.isfinite(b[i])
        for j in range(d):
            held[0, i, j] = (A[i, j] + A[j, i]) / 2
            is_sound &= abs(A[i, j] - A[j, i]) <= 1e-6 * (abs(A[i, i]) + abs(A[j, j]))
    return is_sound


@at_every_pull
def _norms(held: Floats, scratch: Floats, contexts: Floats, norms: Floats) -> bool:
    for arm in range(len(contexts)):
        if not _is_moderate(contexts[arm]):
            return False
        norms[arm] = math.sqrt(matrices.solve(held[1], contexts[arm], scratch))
    return True
