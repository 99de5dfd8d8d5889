"""Fill in the values that a user left out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fedbandits.compat import HasRenamedAttributes
from fedbandits.declarations.key import Key, Size, Values
from fedbandits.errors import InputError, unknown
from fedbandits.registry.keys import KEYS, checked_for

MAX_MEMORY = 64 * 2**30


@dataclass(frozen=True)
class Resolved(HasRenamedAttributes):
    """All the values of an algorithm or a problem, with the defaults filled in."""

    built_in: dict[str, Any]  # what the components read
    legacy: dict[str, Any]  # the built-in keys that are at their legacy values
    parameters: dict[str, Any]  # plugins' parameters
    inapplicable: dict[str, str]  # why a given key was not taken

    @property
    def used(self) -> dict[str, Any]:
        """The values of the built-in keys and of plugins' parameters, together."""
        return self.built_in | self.parameters

    @property
    def identifying(self) -> dict[str, Any]:
        """The values that go into a cell's id. A key at its `legacy` value is left out."""
        changed = {name: value for name, value in self.built_in.items() if name not in self.legacy}
        return changed | self.parameters

    def refuse_inapplicable(self) -> None:
        """Raise `InputError` if a key was given that does not apply beside the other values."""
        for name, reason in self.inapplicable.items():
            raise InputError(f"{name}: {reason}")


def resolve(keys: Sequence[Key], size: Size, given: Values, parameters: Values) -> Resolved:
    """Check the `given` value of each key, or else take its default.

    A key that does not apply is left out, and the reason is noted if it was given. `parameters` has
    the values of plugins' parameters, which win over keys of the same name. A key with `sets` is
    another way to give some other key, as `rounds` is for `horizon`.
    """
    given = {name: value for name, value in given.items() if name not in parameters}
    for key in keys:
        if key.sets and key.name in given:
            target, convert = key.sets
            if target in given:
                raise InputError(f"give {target} or {key.name}, not both")
            given[target] = convert(size, given[key.name])

    values: dict[str, Any] = {}
    inapplicable = {}
    for key in (key for key in keys if not key.sets):
        if key.name in given:
            value = checked_for(key, given[key.name])
            if (reason := key.why_inapplicable(size, values | {key.name: value})) is None:
                values[key.name] = value
                continue
            inapplicable[key.name] = reason
        default = key.default_at(size, values)
        if key.why_inapplicable(size, values | {key.name: default}) is None:
            values[key.name] = default
    legacy = {k.name: k.legacy for k in keys if k.name in values and values[k.name] == k.legacy}
    return Resolved(values, legacy, dict(parameters), inapplicable)


def defaults_beside(keys: Sequence[Key], size: Size, values: Values) -> dict[str, Any]:
    """Each key's default, given the values of the other keys."""
    return {key.name: key.default_at(size, values) for key in keys if key.name in values}


def refuse_other_keys(name: str, given: Mapping[str, Any], valid: Iterable[str]) -> None:
    """Raise `InputError` if `given` has a key that is not `valid` for the component `name`."""
    valid = set(valid)
    for key in given.keys() - valid:
        # A built-in key's `scope` is a sentence on where it does apply.
        if key in KEYS and KEYS[key].scope:
            raise InputError(f"{key}: {name} cannot take it; {KEYS[key].scope}")
        raise InputError(f"{name}: {unknown('parameter', key, valid)}")


def refuse_above_memory(what: str, estimate: int) -> None:
    """Raise `InputError` if `estimate`, the bytes that `what` would take, is above the limit."""
    if estimate > MAX_MEMORY:
        raise InputError(
            f"{what} would take about {estimate / 2**30:,.0f} GiB, and the limit is "
            f"{MAX_MEMORY // 2**30} GiB: lower clients, dim or arms"
        )
