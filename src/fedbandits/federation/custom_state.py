"""Which attributes of a user's party, rule or trigger are saved, and how they come back."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from inspect import ismemberdescriptor
from typing import Any

from fedbandits.deferred import np
from fedbandits.errors import InputError
from fedbandits.federation.contents import digest_of_contents
from fedbandits.interfaces import Setting
from fedbandits.kernels import regression
from fedbandits.plugins.guard import Plugin


def users_state(owner: Any, setting: Setting, skip: tuple[str, ...] = ()) -> dict[str, Any]:
    """The state of a user's object, without the attributes named in `skip`.

    It has the random stream, the attributes that can be saved, and whatever `own_state()` adds.
    Of an attribute that cannot be saved exactly, it has enough to tell whether that comes back.
    """
    converts = hasattr(owner, "own_state")
    if converts != hasattr(owner, "load_own_state"):
        raise InputError(
            f"state_dict: {type(owner).__name__} needs both own_state() and load_own_state(state)"
        )
    values: dict[str, Any] = {}
    left_out = {}  # by name, a digest of each attribute that is not saved
    # Attributes that refer to one object must still do so after loading.
    first_names = {id(setting): ".setting", id(setting.rng): ".rng"}
    aliases = {}
    for name, value in _attributes(owner, skip).items():
        if id(value) in first_names:
            aliases[name] = first_names[id(value)]
        elif fault := _why_unsavable(value, values):
            # Leaving it out is allowed if `own_state()` may cover it, or if it is in a slot.
            if not converts and not _is_slot(owner, name):
                raise _refusal(f"{type(owner).__name__}.{name} is {fault}")
            left_out[name] = digest_of_contents(value)
        else:
            values[name] = value
            if isinstance(value, np.ndarray | regression.Ridge):
                first_names[id(value)] = name
    state = {
        "values": values,
        "aliases": aliases,
        "rng": setting.rng.bit_generator.state,
        "left_out": left_out,
        "types": {
            name: type(value).__name__ for name, value in values.items() if _loses_type(value)
        },
    }
    if converts:
        state["converted"] = _converted(owner)
    return state


def load_users_states(
    plugins: Sequence[Plugin], states: Sequence[dict[str, Any]], skip: tuple[str, ...] = ()
) -> None:
    """Load what `users_state` gave into each plugin's object. If one fails, all are put back."""
    with ExitStack() as stack:
        for (owner, setting, guard), state in zip(plugins, states, strict=True):
            stack.enter_context(_undone_on_failure(owner, setting))
            guard(_load, owner, setting, state, skip)
            for name in _not_restored(owner, state):
                warnings.warn(
                    f"load_state_dict: {type(owner).__name__}.{name} did not come back as it was "
                    "saved. Unless you rebuild it later, convert it in own_state() and "
                    "load_own_state(state)",
                    stacklevel=1,
                )


def refuse_views(owner: object) -> None:
    """Refuse arrays that share memory, since a copy or a pickle would silently separate them."""
    arrays: dict[str, Any] = {}
    for name, value in _attributes(owner).items():
        if isinstance(value, np.ndarray):
            if other := _sharing_memory(value, arrays):
                raise InputError(
                    f"{type(owner).__name__}.{name} is a view of {other}, and a copy of the party "
                    "would part them; make it a property, or an array of its own"
                )
            arrays[name] = value


def _load(owner: Any, setting: Setting, state: dict[str, Any], skip: tuple[str, ...]) -> None:
    """Restore a user's object, and its random stream, from the `state` that `users_state` gave.

    `values` are the attributes that were saved as they are. `aliases` are those that referred to
    the same object as another. `converted` is what the user's `own_state()` returned, if it has
    one.
    """
    if "converted" not in state:  # the state is complete, so any other attribute is out of date
        for name in vars(owner).keys() - {*skip}:
            delattr(owner, name)
    # What an alias may refer to: a saved attribute, the setting, or its random stream.
    targets = state["values"] | {".setting": setting, ".rng": setting.rng}
    aliased = {name: targets[first_name] for name, first_name in state["aliases"].items()}
    _set_attributes(owner, state["values"] | aliased)
    if "converted" in state:
        owner.load_own_state(state["converted"])
    setting.rng.bit_generator.state = state["rng"]


def _not_restored(owner: object, state: dict[str, Any]) -> Iterator[str]:
    """The attributes that are missing after a load, or have other contents or another type.

    The saved `state` has a digest of each attribute that could not be saved (`left_out`), and the
    type's name of each that was saved as its base class (`types`).
    """
    loaded = _attributes(owner)
    for name, digest in state.get("left_out", {}).items():  # format 1 has neither entry
        if name not in loaded or digest_of_contents(loaded[name]) != digest:
            yield name
    for name, type_name in state.get("types", {}).items():
        if type(loaded.get(name)).__name__ != type_name:
            yield name


@contextmanager
def _undone_on_failure(owner: object, setting: Setting) -> Iterator[None]:
    """If the block raises, give the object back its former attributes and random state."""
    attributes = _attributes(owner)
    random_state = setting.rng.bit_generator.state
    try:
        yield
    except BaseException:
        for name in _attributes(owner).keys() - attributes.keys():
            object.__delattr__(owner, name)
        _set_attributes(owner, attributes)
        setting.rng.bit_generator.state = random_state
        raise


def _attributes(owner: object, skip: tuple[str, ...] = ()) -> dict[str, Any]:
    """An object's attributes by name, with those in `__slots__` and without those in `skip`."""
    slots = [name for name in dir(type(owner)) if _is_slot(owner, name) and hasattr(owner, name)]
    attributes = vars(owner) | {name: getattr(owner, name) for name in slots}
    return {name: value for name, value in attributes.items() if name not in skip}


def _set_attributes(owner: object, attributes: dict[str, Any]) -> None:
    """Store each value in its slot or in `__dict__`, without running any of the user's setters."""
    for name, value in attributes.items():
        if _is_slot(owner, name):
            object.__setattr__(owner, name, value)
        else:
            vars(owner)[name] = value


def _is_slot(owner: object, name: str) -> bool:
    """Whether `name` is in the `__slots__` of the object's class, or of one of its bases."""
    return not name.startswith("__") and ismemberdescriptor(getattr(type(owner), name, None))


def _converted(owner: Any) -> dict[str, Any]:
    """Call the user's `own_state()`, and refuse any value in it that cannot be saved."""
    converted = dict(owner.own_state())
    for name, value in converted.items():
        if fault := _why_unsavable(value, {}):
            raise _refusal(f"{type(owner).__name__}.own_state() gave {name!r} as {fault}")
    return converted


def _why_unsavable(value: Any, saved: dict[str, Any]) -> str | None:
    """Words for an error, such as "a list", if this attribute cannot be saved; otherwise None.

    Numbers, texts, plain arrays and `Ridge`s can be, but not an array that shares memory with one
    already `saved`.
    """
    is_array = isinstance(value, np.ndarray | np.generic) and type(value).__module__ == "numpy"
    if is_array and value.dtype.kind in "biufcU":  # truth values, numbers or text
        other = _sharing_memory(value, saved)
        return other and f"a view of {other}, and would come back as a copy"
    if value is None or isinstance(value, int | float | complex | str):
        return None
    return None if type(value) is regression.Ridge else f"a {type(value).__name__}"


def _loses_type(value: object) -> bool:
    """Whether a value is saved as its base class, as an `IntEnum` or an `np.memmap` is."""
    # The types that come back exactly as they were saved, as NumPy's scalars also do.
    kept = type(None), bool, int, float, complex, str, np.ndarray, np.matrix, regression.Ridge
    return type(value) not in kept and not isinstance(value, np.generic)


def _sharing_memory(array: Any, others: dict[str, Any]) -> str | None:
    """The name of another array that overlaps this one."""
    for name, other in others.items():
        if isinstance(other, np.ndarray) and other is not array and np.shares_memory(other, array):
            return name
    return None


def _refusal(fault: str) -> InputError:
    """The error for a value that cannot be saved, with the two remedies."""
    return InputError(
        f"state_dict: {fault}. Only numbers, texts, arrays and fb.Ridge are saved: hold it as one "
        "of those, or define own_state() and load_own_state(state) to convert it"
    )
