"""Symmetric matrices in messages, of which only the upper triangle is sent and counted."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from fedbandits.deferred import Floats, np
from fedbandits.errors import MessageError
from fedbandits.federation.arrays import numeric_copy

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Symmetric:
    """A read-only copy of symmetric matrices, which `send` counts by their upper triangles."""

    matrices: Floats


def symmetric(A: ArrayLike) -> Symmetric:
    """Mark a symmetric matrix, so that sending it costs what it costs a built-in protocol.

    Parameters
    ----------
    A : array of shape (d, d), or a stack of shape (..., d, d)
        It must be symmetric, to within rounding.

    Returns
    -------
    Symmetric
        A value for `send`. Each matrix counts as `d (d + 1) / 2` scalars, and arrives as a
        plain array.

    Raises
    ------
    MessageError
        If `A` is not square, or not symmetric.

    Examples
    --------
    >>> import fedbandits as fb
    >>> import numpy as np
    >>> class Site(fb.Client):
    ...     def select(self, contexts):
    ...         return 0
    ...     def update(self, arm, context, reward):
    ...         self.send("news", to=0, gram=fb.symmetric(np.outer(context, context)))
    ...     def on_news(self, message):
    ...         pass
    >>> class Peers(fb.FederatedAlgorithm):
    ...     client = Site
    >>> fb.simulate(fb.Problem.generate(horizon=1, dim=4), Peers).totals["scalars"]
    10
    """
    matrices = numeric_copy("symmetric: the matrix", A)
    if fault := asymmetry(matrices):
        raise MessageError(f"symmetric: the matrix {fault}")
    # Only the upper triangle travels as bytes, and a simulation must deliver the same numbers.
    is_upper = np.triu(np.ones(matrices.shape[-2:], bool))
    mirrored = np.where(is_upper, matrices, matrices.swapaxes(-1, -2))
    mirrored.flags.writeable = False
    return Symmetric(mirrored)


def asymmetry(matrices: Floats) -> str | None:
    """Why this is no symmetric matrix, or stack of them; None if it is one."""
    shape = np.shape(matrices)
    if len(shape) < 2 or shape[-1] != shape[-2] or shape[-1] == 0:
        return f"should be square, but its shape is {shape}"
    if not np.isfinite(matrices).all():
        return "should be finite"
    values = matrices * 1.0  # truth values cannot be subtracted, and unsigned integers wrap
    gaps = np.abs(values - values.swapaxes(-1, -2)).max(axis=(-1, -2))
    # A computed inverse is seldom exactly symmetric, so only half of the digits must agree.
    rounding = np.sqrt(np.finfo(values.dtype).eps)
    if (gaps > rounding * np.abs(values).max(axis=(-1, -2))).any():
        return f"is not symmetric: it differs from its transpose by {gaps.max():.3g}"
    return None
