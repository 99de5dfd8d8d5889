"""Tell whether a user's attribute has the contents that it had when its object was saved."""

from __future__ import annotations

import zlib
from collections import deque
from collections.abc import Collection, Mapping
from inspect import ismodule
from numbers import Number

from fedbandits.deferred import np
from fedbandits.kernels import regression

_MAX_DEPTH = 8  # so that a list which holds itself has an end


def digest_of_contents(value: object) -> int:
    """A checksum of the numbers and texts within `value`.

    It overlooks what a faithful conversion may change: a list into an array or a tuple, an `int`
    into a float, the order of a dict or a set, and digits beyond single precision.
    """
    with np.errstate(over="ignore"):
        return zlib.crc32(_contents(value, _MAX_DEPTH, opens_objects=True))


def _contents(value: object, depth: int, opens_objects: bool) -> bytes:
    """The numbers and texts within `value`, down to `depth` levels, one after another.

    With `opens_objects` it reads an object's attributes too, but not those of objects within it,
    which may lead to the whole program.
    """
    if isinstance(value, str | bytes):
        return value.encode(errors="replace") if isinstance(value, str) else value
    if isinstance(value, int) and value.bit_length() > 64:  # it may be too large for a float
        return hex(value).encode()
    is_numeric_array = isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufc"
    if is_numeric_array or isinstance(value, Number):
        return np.asarray(value, np.complex64).tobytes()
    if depth == 0 or callable(value) or ismodule(value):
        return b""
    items = _items_within(value)
    if items is None:
        return _contents(getattr(value, "__dict__", {}), depth - 1, False) if opens_objects else b""
    contents = [_contents(item, depth - 1, opens_objects) for item in items]
    is_unordered = isinstance(value, set | frozenset | Mapping)
    return b"".join(sorted(contents) if is_unordered else contents)


def _items_within(value: object) -> Collection[object] | None:
    """What a container, a `Ridge` or a random generator holds; None for any other object."""
    if isinstance(value, list | tuple | deque | set | frozenset):
        return value
    if isinstance(value, np.ndarray):
        return list(value.flat)
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, regression.Ridge):
        return [value.gram, value.b]
    if isinstance(value, np.random.Generator):
        return [value.bit_generator.state]
    return None
