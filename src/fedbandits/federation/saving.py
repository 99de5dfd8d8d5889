"""A party's state as a flat dict of arrays, which NumPy stores with no pickle.

The entry `fedbandits.state` is a tree in JSON, whose arrays are `fedbandits.0`, and so on.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Mapping
from typing import Any

from fedbandits.deferred import np
from fedbandits.errors import InputError
from fedbandits.kernels import regression

FORMAT = 2  # format 1 has the older names that `compat.py` lists, and no `np.matrix`
_FORMAT = "fedbandits.format"
_TREE = "fedbandits.state"
_CHECKSUM = "fedbandits.checksum"
_CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set}


def flattened(tree: Any) -> dict[str, Any]:
    """Turn a party's nested state into a flat dict of new arrays, with a checksum.

    `tree` holds numbers, texts, arrays and `Ridge`s, in lists, tuples, sets and dicts.
    """
    state: dict[str, Any] = {}

    def encode(value: Any) -> Any:
        """The value as JSON: itself if plain, or else `[kind, content]`. Arrays go in `state`."""
        if isinstance(value, np.ndarray | np.generic | complex):
            key = f"fedbandits.{len(state)}"
            state[key] = np.array(value)
            if isinstance(value, np.matrix):
                return ["matrix", key]
            return ["array" if isinstance(value, np.ndarray) else "scalar", key]
        if value is None or isinstance(value, int | float | str):
            return value
        if isinstance(value, dict):
            return ["dict", [[encode(key), encode(item)] for key, item in value.items()]]
        if isinstance(value, regression.Ridge):
            return ["ridge", encode(vars(value))]
        return [type(value).__name__, [encode(item) for item in value]]

    state[_TREE] = np.array(json.dumps(encode(tree)))
    return state | {_CHECKSUM: np.array(_checksum(state)), _FORMAT: np.array(FORMAT)}


def unflattened(state: Mapping[str, Any]) -> Any:
    """Undo `flattened`, with copies of the arrays. Refuses a state that is damaged or too new."""
    if not isinstance(state, Mapping) or not {_FORMAT, _TREE, _CHECKSUM} <= state.keys():
        raise InputError("load_state_dict: this is not what a party's state_dict() gave")
    if np.asarray(state[_FORMAT]).tolist() not in range(1, FORMAT + 1):
        raise InputError(
            f"load_state_dict: the state has format {state[_FORMAT]}, and this release reads "
            f"up to format {FORMAT}, so upgrade it"
        )
    arrays = {key: np.array(state[key]) for key in state if str(key).startswith("fedbandits.")}
    checksum = arrays.pop(_CHECKSUM)
    del arrays[_FORMAT]
    if not np.array_equal(checksum, _checksum(arrays)):
        raise InputError("load_state_dict: some of the state is missing, or has been changed")

    def decode(value: Any) -> Any:
        """Rebuild a value from its JSON, which is either plain or `[kind, content]`."""
        if not isinstance(value, list):
            return value
        kind, content = value
        if kind == "array":
            return arrays[content]
        if kind == "matrix":
            return arrays[content].view(np.matrix)
        if kind == "scalar":
            return arrays[content][()]
        if kind == "dict":
            return {decode(key): decode(item) for key, item in content}
        if kind == "ridge":
            ridge = object.__new__(regression.Ridge)
            vars(ridge).update(decode(content))
            return ridge
        return _CONTAINERS[kind](map(decode, content))

    return decode(json.loads(arrays[_TREE].item()))


def _checksum(state: Mapping[str, Any]) -> int:
    """A CRC-32 of the arrays' names, shapes and bytes."""
    checksum = 0
    for key in sorted(state):
        array = state[key]
        checksum = zlib.crc32(repr((key, array.shape)).encode() + array.tobytes(), checksum)
    return checksum
