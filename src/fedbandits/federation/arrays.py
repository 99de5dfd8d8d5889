"""Check and copy the numbers that a user puts in a message."""

from typing import Any

from fedbandits.deferred import np
from fedbandits.errors import MessageError


def numeric_copy(name: str, value: object) -> Any:
    """Copy `value` as an array of numbers, or as a plain number. An error calls it `name`."""
    try:
        array = np.array(value, order="C")
    except (TypeError, ValueError):
        array = None
    if array is None or array.dtype.kind not in "biufc":  # truth values, or any kind of number
        raise MessageError(f"{name} must be a number or an array of numbers, not {value!r:.60}")
    return array if array.ndim else array.item()
