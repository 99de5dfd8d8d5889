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

FORMAT = 2  # format 1 differs only in the names that `compat.py` lists
_FORMAT = "fedbandits.format"
_TREE = "fedbandits.state"
_CHECKSUM = "fedbandits.checksum"
_CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set}


def flattened(tree: Any) -> dict[str, Any]:
    """`tree` holds numbers, texts, arrays and `Ridge`s, in lists, tuples, sets and dicts."""
    state: dict[str, Any] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic | complex):
            key = f"fedbandits.{len(state)}"
            state[key] = np.array(value)
            return ["array" if isinstance(value, np.ndarray) else "scalar", key]
        if value is None or isinstance(value, int | float | str):
            return value
        if isinstance(value, dict):
            return ["dict", [[encode(key), encode(each)] for key, each in value.items()]]
        if isinstance(value, regression.Ridge):
            return ["ridge", encode(vars(value))]
        return [type(value).__name__, [encode(each) for each in value]]

    state[_TREE] = np.array(json.dumps(encode(tree)))
    return state | {_CHECKSUM: np.array(_checksum(state)), _FORMAT: np.array(FORMAT)}


def unflattened(state: Mapping[str, Any]) -> Any:
    if not isinstance(state, Mapping) or not {_FORMAT, _TREE, _CHECKSUM} <= state.keys():
        raise InputError("load_state_dict: this is not what a party's state_dict() gave")
    if np.asarray(state[_FORMAT]).tolist() not in range(1, FORMAT + 1):
        raise InputError(
            f"load_state_dict: the state has format {state[_FORMAT]}, and this release reads "
            f"up to format {FORMAT}, so upgrade it"
        )
    ours = {key: np.array(state[key]) for key in state if str(key).startswith("fedbandits.")}
    checksum = ours.pop(_CHECKSUM)
    del ours[_FORMAT]
    if not np.array_equal(checksum, _checksum(ours)):
        raise InputError("load_state_dict: some of the state is missing, or has been changed")

    def decode(value: Any) -> Any:
        if not isinstance(value, list):
            return value
        kind, content = value
        if kind in ("array", "scalar"):
            return ours[content] if kind == "array" else ours[content][()]
        if kind == "dict":
            return {decode(key): decode(each) for key, each in content}
        if kind == "ridge":
            ridge = object.__new__(regression.Ridge)
            vars(ridge).update(decode(content))
            return ridge
        return _CONTAINERS[kind](map(decode, content))

    return decode(json.loads(ours[_TREE].item()))


def _checksum(state: Mapping[str, Any]) -> int:
    checksum = 0
    for key in sorted(state):
        array = state[key]
        checksum = zlib.crc32(repr((key, array.shape)).encode() + array.tobytes(), checksum)
    return checksum
