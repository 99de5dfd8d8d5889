"""A ridge regression at compiled speed, for users' own code."""

import math
from functools import cached_property
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from fedbandits.deferred import Floats
from fedbandits.errors import InputError
from fedbandits.kernels import matrices
from fedbandits.kernels.alignment import aligned_zeros, padded
from fedbandits.kernels.jit import at_every_pull, inlined
from fedbandits.kernels.pool import REFRESH_EVERY

_LARGEST = 1e100  # the squares of such numbers can still be added up
_NOT_FINITE = f"should be finite, and at most {_LARGEST:g} in size"
# Rounding errors grow by about the condition, `max of A[i, i] * inverse[i, i]`, which does not
# depend on the features' units. At this limit, float64 still gives `theta` two or three digits.
_MAX_CONDITION = 1e13
# Rank-one updates keep the errors of the inverse that they began from. `A` is inverted afresh
# before those grow by this much.
_MAX_ERROR_GROWTH = 1e8


class Ridge:
    """An online ridge regression: `A = ridge I + sum of x x^T`, and `b = sum of reward x`.

    Its arrays come as copies. A call that is refused raises `InputError`, and changes nothing. That
    includes one which would leave `A` too near to singular for float64, as features of about
    `3e6 sqrt(ridge)` and more can.

    Parameters
    ----------
    dim : int
        The length of a context `x`.
    ridge : float, default 1.0
        The regularisation, above 0.

    Attributes
    ----------
    gram, inverse : arrays of shape (dim, dim)
        `A` and `A^-1`.
    b, theta : arrays of shape (dim,)
        `b`, and the estimate `A^-1 b`.
    logdet : float
        `ln det A`.
    ridge : float
        The regularisation that `A` began with. Assigning to it does not change `A`; `reset` does.

    Examples
    --------
    >>> import fedbandits as fb
    >>> model = fb.Ridge(2)
    >>> model.add([1, 0], reward=1.0)
    >>> model.merge([[2, 0], [0, 0]], [2, 0])  # two more such pulls
    >>> model.theta
    array([0.75, 0.  ])
    >>> model.norms([[1, 0], [0, 1]])
    array([0.5, 1. ])
    """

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
        self._fixed_dim = int(dim)
        self._diagonal_limits = np.empty(self._fixed_dim)
        self.ridge = float(ridge)
        self.reset(self.ridge * np.eye(self._fixed_dim), np.zeros(self._fixed_dim))

    @property
    def dim(self) -> int:
        """The length of a context. It cannot change, as the compiled code checks no bounds."""
        return self._fixed_dim

    @dim.setter
    def dim(self, dim: int) -> None:
        """Refuse a new value. A subclass may store the same one again."""
        # `_held` has the statistics, and is missing until `Ridge.__init__` has run.
        if hasattr(self, "_held") and dim != self._fixed_dim:
            raise InputError(f"Ridge: dim is {self._fixed_dim} and cannot change; make a new Ridge")

    @property
    def gram(self) -> Floats:
        """A copy of the Gram matrix `A = ridge I + sum of x x^T`."""
        return self._held[0, :-1, : self._fixed_dim].copy()

    @property
    def b(self) -> Floats:
        """A copy of `b`, the sum of `reward x` over the pulls."""
        return self._held[0, -1, : self._fixed_dim].copy()

    @property
    def inverse(self) -> Floats:
        """A copy of `A^-1`, the inverse of the Gram matrix."""
        return self._held[1, :-1, : self._fixed_dim].copy()

    @property
    def theta(self) -> Floats:
        """A copy of the estimate of the model, `A^-1 b`."""
        return self._held[1, -1, : self._fixed_dim].copy()

    @property
    def logdet(self) -> float:
        """`ln det A`, the log-determinant of the Gram matrix."""
        return self._logdet

    def add(self, x: ArrayLike, reward: float, weight: float = 1.0) -> None:
        """Add a pull: `A += weight x x^T` and `b += weight reward x`.

        Parameters
        ----------
        x : array-like of shape (dim,)
            The context that was pulled.
        reward : float
            What it paid.
        weight : float, default 1.0
            A weight of -1 takes a pull out again.
        """
        x = _array("add: x", x, (self._fixed_dim,))
        try:
            is_finite = abs(reward) <= _LARGEST and abs(weight) <= _LARGEST
            reward = float(reward)
            weight = float(weight)
        except (TypeError, ValueError):
            is_finite = False
        if not is_finite:
            raise InputError(f"Ridge.add: the reward and the weight are numbers, and {_NOT_FINITE}")
        if weight >= 0 and self._tried_rank_one_update(x, reward, weight):
            return
        # The weight is negative, or the quick update declined: check `x`, and invert afresh.
        if not np.abs(x).max() <= _LARGEST:
            raise InputError(f"Ridge.add: x {_NOT_FINITE}")
        self._add_sums_and_invert("add", weight * np.outer(x, x), weight * reward * x)

    def merge(self, A: ArrayLike, b: ArrayLike) -> None:
        """Add sums that hold no ridge, such as another party's `dA` and `db`.

        Parameters
        ----------
        A : array-like of shape (dim, dim)
            A sum of `x x^T`.
        b : array-like of shape (dim,)
            The sum of `reward x` over the same pulls.
        """
        A = _array("merge: A", A, (self._fixed_dim, self._fixed_dim))
        b = _array("merge: b", b, (self._fixed_dim,))
        self._add_sums_and_invert("merge", A, b)

    def reset(self, A: ArrayLike, b: ArrayLike) -> None:
        """Replace `A` and `b`, as with a download from a server.

        Parameters
        ----------
        A : array-like of shape (dim, dim)
            A symmetric, positive definite matrix, which must include the ridge.
        b : array-like of shape (dim,)
        """
        A = _array("reset: A", A, (self._fixed_dim, self._fixed_dim))
        b = _array("reset: b", b, (self._fixed_dim,))
        self._set_sums_and_invert("reset", A, b, A.diagonal().copy())

    def norms(self, contexts: ArrayLike) -> Floats:
        """Measure how uncertain the estimate is along each context, as UCB's widths do.

        Parameters
        ----------
        contexts : array-like of shape (arms, dim)

        Returns
        -------
        array of shape (arms,)
            `sqrt(x . A^-1 x)` for each row `x`.
        """
        contexts = _array("norms: contexts", contexts, None)
        if contexts.shape[1:] != (self._fixed_dim,):
            raise InputError(
                f"Ridge.norms: contexts should have rows of {self.dim} numbers, but the shape is "
                f"{contexts.shape}"
            )
        norms = np.empty(len(contexts))
        if not _norms(self._held, self._scratch, contexts, norms):
            raise InputError(f"Ridge.norms: contexts {_NOT_FINITE}")
        return norms

    def __copy__(self) -> "Ridge":
        """A copy that can be updated without changing this regression."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _held=self._held.copy())
        twin._diagonal_limits = self._diagonal_limits.copy()
        return twin

    @cached_property
    def _fixed_dim(self) -> int:
        """The length of a context, for a `Ridge` that an earlier release pickled without it.

        A new `Ridge` sets this in `__init__`. An old one finds it here, from its arrays' shape.
        """
        return int(self._held.shape[1]) - 1

    @cached_property
    def _diagonal_limits(self) -> Floats:
        """The most that rank-one updates may make each `A[i, i]`, before `A` is inverted afresh.

        A `Ridge` that an earlier release stored has no limits, and computes them here.
        """
        limits = np.empty(self._fixed_dim)
        _fill_limits(self._held, limits)
        return limits

    def _tried_rank_one_update(self, x: Floats, reward: float, weight: float) -> bool:
        """Add a pull by updating the inverse in place, which is quicker than inverting `A` again.

        Returns False, with nothing changed, if `x` is not finite or the update would lose accuracy.
        Every `REFRESH_EVERY` updates, `A` is inverted afresh to clear the rounding errors.
        """
        if weight != 1:
            x = math.sqrt(weight) * x
            reward *= math.sqrt(weight)
        rise = _add(self._held, self._scratch, self._diagonal_limits, x, reward)
        if math.isnan(rise):
            return False
        self._logdet += rise
        self._updates += 1
        if self._updates >= REFRESH_EVERY:
            # The tiny floor on pivots only keeps their logarithms finite.
            self._logdet = _invert(self._held, self._scratch, 1e-300)
            _fill_limits(self._held, self._diagonal_limits)
            self._updates = 0
        return True

    def _add_sums_and_invert(self, call: str, dA: Floats, db: Floats) -> None:
        """Add `dA` to `A` and `db` to `b`, and invert afresh. Errors name the method `call`."""
        old = self._held[0, :, : self._fixed_dim]
        A = old[:-1] + dA
        # A subtraction leaves the rounding errors of the larger numbers that it began with.
        sizes = np.maximum(A.diagonal(), old.diagonal())
        self._set_sums_and_invert(call, A, old[-1] + db, sizes)

    def _set_sums_and_invert(self, call: str, A: Floats, b: Floats, sizes: Floats) -> None:
        """Replace `A` and `b` if they are sound, or else refuse the public method named `call`.

        `sizes` has the largest value that each `A[i, i]` was computed from.
        """
        held = aligned_zeros(2, self._fixed_dim + 1, padded(self._fixed_dim))
        scratch = np.zeros(padded(self._fixed_dim))
        if not _fill(held, A, b):
            raise InputError(f"Ridge.{call}: A should be symmetric, and A and b finite")
        logdet = _invert(held, scratch, 0.0)
        if not (math.isfinite(logdet) and _is_accurate(held, sizes)):
            raise InputError(
                f"Ridge.{call}: this would leave A not positive definite, or too near to singular "
                "for float64; if the features are large beside the ridge, scale them down or "
                "raise the ridge"
            )
        self._held = held
        self._scratch = scratch
        self._logdet = logdet
        _fill_limits(held, self._diagonal_limits)
        self._updates = 0


def _array(name: str, given: ArrayLike, shape: tuple[int, ...] | None) -> Floats:
    """The argument `name` as a contiguous array of floats, which must have `shape` if given."""
    if type(given) is not np.ndarray and np.ma.is_masked(given):
        raise InputError(f"Ridge.{name} has masked values: fill them in")
    try:
        array = np.ascontiguousarray(given, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"Ridge.{name} should be a dense array of numbers") from None
    if shape is not None and array.shape != shape:
        raise InputError(f"Ridge.{name} should have the shape {shape}, not {array.shape}")
    return array


@inlined
def _is_moderate(x: Floats) -> bool:
    """Whether every entry is finite, and at most `_LARGEST` in size."""
    is_moderate = True
    for i in range(len(x)):
        is_moderate &= abs(x[i]) <= _LARGEST
    return is_moderate


@at_every_pull
def _add(held: Floats, scratch: Floats, limits: Floats, x: Floats, reward: float) -> float:
    """Add a pull by a rank-one update, and return the rise in `logdet A`.

    Returns NaN, with nothing changed, if `x` is not finite or some `A[i, i]` would pass its limit.
    `held[0]` has `A` above `b`, and `held[1]` has `A^-1` above the estimate.
    """
    is_safe = _is_moderate(x)
    for i in range(len(x)):
        is_safe &= held[0, i, i] + x[i] * x[i] <= limits[i]
    if not is_safe:
        return math.nan
    matrices.add_to_gram(held[0], held[0], x, reward)
    return matrices.add_to_inverse(held[1], held[1], x, reward, scratch)


@at_every_pull
def _fill_limits(held: Floats, limits: Floats) -> None:
    """Set the most that each `A[i, i]` may reach while rank-one updates stay accurate.

    `held[0]` has `A`, and `held[1]` has `A^-1`. Rounding errors grow with `A[i, i] * A^-1[i, i]`.
    """
    for i in range(len(limits)):
        # If `A` is ill-conditioned already, inverting it again gains little until it has grown.
        limit = max(_MAX_ERROR_GROWTH / held[1, i, i], 10 * held[0, i, i])
        limits[i] = min(limit, _MAX_CONDITION / held[1, i, i])


@at_every_pull
def _is_accurate(held: Floats, sizes: Floats) -> bool:
    """Whether an inversion can be trusted: the estimate is finite, and `A` is well conditioned.

    `held[1]` has `A^-1` above the estimate. `sizes[i]` is the largest value that `A[i, i]` was
    computed from, so `sizes[i] * A^-1[i, i]` says how much rounding errors have grown.
    """
    d = len(sizes)
    is_accurate = True
    for i in range(d):
        is_accurate &= 0 < sizes[i] * held[1, i, i] <= _MAX_CONDITION
        is_accurate &= math.isfinite(held[1, d, i])
    return is_accurate


@at_every_pull
def _invert(held: Floats, scratch: Floats, floor: float) -> float:
    """Compute `A^-1` and `theta` afresh, with no pivot below `floor`, and return `logdet A`.

    It reads `A` and `b` from `held[0]`, and writes to `held[1]`.
    """
    return matrices.invert(held[0], held[1], floor, scratch)


@at_every_pull
def _fill(held: Floats, A: Floats, b: Floats) -> bool:
    """Copy `A` and `b` into `held`. Returns whether both are finite and `A` is nearly symmetric."""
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
    """Fill `norms` with each context's `sqrt(x . A^-1 x)`, where `held[1]` has `A^-1`.

    Returns False if a context has an entry that is not finite, or is too large to square safely.
    """
    for arm in range(len(contexts)):
        if not _is_moderate(contexts[arm]):
            return False
        norms[arm] = math.sqrt(matrices.solve(held[1], contexts[arm], scratch))
    return True
