"""Which attributes of a user's party, rule or trigger are saved, and how they come back."""

from __future__ import annotations

from typing import Any

from fedbandits.deferred import np
from fedbandits.errors import InputError
from fedbandits.interfaces import Setting
from fedbandits.kernels import regression


def users_state(owner: Any, setting: Setting, skip: tuple[str, ...] = ()) -> dict[str, Any]:
    """The owner's random stream, its savable attributes, and what its `own_state()` adds."""
    converts = hasattr(owner, "own_state")
    if converts != hasattr(owner, "load_own_state"):
        raise InputError(
            f"state_dict: {type(owner).__name__} needs both own_state() and load_own_state(state)"
        )
    # Attributes that refer to one object must still do so after loading.
    first_names = {id(setting): ".setting", id(setting.rng): ".rng"}
    values: dict[str, Any] = {}
    aliases = {}
    for name, value in vars(owner).items():
        if name in skip:
            continue
        if id(value) in first_names:
            aliases[name] = first_names[id(value)]
        elif fault := _why_unsavable(value, values):
            if not converts:
                raise _refusal(f"{type(owner).__name__}.{name} is {fault}")
        else:
            values[name] = value
            if isinstance(value, np.ndarray | regression.Ridge):
                first_names[id(value)] = name
    state = {"values": values, "aliases": aliases, "rng": setting.rng.bit_generator.state}
    if converts:
        state["converted"] = _converted(owner)
    return state


def load_users_state(
    owner: Any, setting: Setting, state: dict[str, Any], skip: tuple[str, ...] = ()
) -> None:
    named = state["values"] | {".setting": setting, ".rng": setting.rng}
    attributes = state["values"] | {name: named[first] for name, first in state["aliases"].items()}
    if "converted" not in state:
        for name in vars(owner).keys() - {*skip}:
            delattr(owner, name)
    vars(owner).update(attributes)
    if "converted" in state:
        owner.load_own_state(state["converted"])
    setting.rng.bit_generator.state = state["rng"]


def refuse_views(owner: Any) -> None:
    """Refuse arrays that share memory, since a copy or a pickle would silently separate them."""
    arrays: dict[str, Any] = {}
    for name, value in vars(owner).items():
        if isinstance(value, np.ndarray):
            if other := _sharing_memory(value, arrays):
                raise InputError(
                    f"{type(owner).__name__}.{name} is a view of {other}, and a copy of the party "
                    "would part them; make it a property, or an array of its own"
                )
            arrays[name] = value


def _converted(owner: Any) -> dict[str, Any]:
    converted = dict(owner.own_state())
    for name, value in converted.items():
        if fault := _why_unsavable(value, {}):
            raise _refusal(f"{type(owner).__name__}.own_state() gave {name!r} as {fault}")
    return converted


def _why_unsavable(value: Any, saved: dict[str, Any]) -> str | None:
    is_array = isinstance(value, np.ndarray | np.generic) and type(value).__module__ == "numpy"
    if is_array and value.dtype.kind in "biufcU":
        other = _sharing_memory(value, saved)
        return other and f"a view of {other}, and would come back as a copy"
    if value is None or isinstance(value, int | float | complex | str):
        return None
    return None if type(value) is regression.Ridge else f"a {type(value).__name__}"


def _sharing_memory(array: Any, others: dict[str, Any]) -> str | None:
    """The name of another array that overlaps this one."""
    for name, other in others.items():
        if isinstance(other, np.ndarray) and other is not array and np.shares_memory(other, array):
            return name
    return None


def _refusal(fault: str) -> InputError:
    return InputError(
        f"state_dict: {fault}. Only numbers, texts, arrays and fb.Ridge are saved: hold it as one "
        "of those, or define own_state() and load_own_state(state) to convert it"
    )
