"""The parameters of users' classes, several of which may declare one name.

A plain name goes to every part that declares it. `Class.name` goes to that part alone.
"""

from collections.abc import Sequence
from typing import Any

from fedbandits.declarations.key import Values
from fedbandits.errors import InputError
from fedbandits.registry.catalog import ComponentRef
from fedbandits.registry.keys import like_default


def _addressed(part: ComponentRef, name: str) -> str:
    return f"{part.name}.{name}"


def owners_by_name(parts: Sequence[ComponentRef]) -> dict[str, list[ComponentRef]]:
    """Every name under which a parameter can be given, with the parts that it goes to."""
    owners: dict[str, list[ComponentRef]] = {}
    for part in parts:
        for name in part.parameters:
            owners.setdefault(name, []).append(part)
            owners.setdefault(_addressed(part, name), []).append(part)
    return owners


def _defaults(name: str, owners: Sequence[ComponentRef]) -> list[Any]:
    return [part.parameters[name.rpartition(".")[2]] for part in owners]


def _agree(defaults: Sequence[Any]) -> bool:
    return len({(type(default), default) for default in defaults}) == 1


def parameter_defaults(parts: Sequence[ComponentRef]) -> dict[str, Any]:
    """The defaults by `name` and `Class.name`. A `name` has none if its parts' defaults differ."""
    defaults = {name: _defaults(name, owners) for name, owners in owners_by_name(parts).items()}
    return {name: each[0] for name, each in defaults.items() if _agree(each)}


def parameter_values(parts: Sequence[ComponentRef], given: Values) -> dict[str, Any]:
    """A value for each part's every parameter, under the name by which it was given.

    A parameter left out has its default, under `name`, or `Class.name` if the defaults differ.
    """
    values = {}
    owners = owners_by_name(parts)
    for part in parts:
        for name, default in part.parameters.items():
            addressed = _addressed(part, name)
            others = [each for each in owners[name] if _addressed(each, name) not in given]
            if addressed in given:
                values[addressed] = given[addressed]
            elif name in given:
                values[name] = given[name]
            else:
                values[name if _agree(_defaults(name, others)) else addressed] = default
    return values


def arguments_for(part: ComponentRef, values: Values) -> dict[str, Any]:
    """The keyword arguments of the part's class."""
    addressed = {name: _addressed(part, name) for name in part.parameters}
    return {name: values[own if own in values else name] for name, own in addressed.items()}


def typed_parameters(parts: Sequence[ComponentRef], given: Values) -> dict[str, Any]:
    """Those of the given values that are these parts' parameters, in their defaults' types."""
    typed = {}
    for name, owners in owners_by_name(parts).items():
        takers = [part for part in owners if _addressed(part, name) not in given]
        if name in given and takers:
            typed[name] = _in_common_type(name, given[name], takers)
    return typed


def _in_common_type(name: str, value: Any, owners: Sequence[ComponentRef]) -> Any:
    defaults = _defaults(name, owners)
    kinds = {float if type(default) is int else type(default) for default in defaults}
    if len(kinds) > 1:
        names = " and ".join(_addressed(part, name) for part in owners)
        raise InputError(
            f"{name}: {names} have defaults of different types; give each by that name"
        )
    # A whole number serves a part that wants any number, but not the other way round.
    return like_default(name, value, min(defaults, key=lambda default: isinstance(default, float)))
