"""The parameters of users' classes, several of which may declare one name.

A plain name goes to every component that declares it. `Class.name` goes to that component alone.
"""

from collections.abc import Sequence
from typing import Any

from fedbandits.declarations.key import Values
from fedbandits.errors import InputError
from fedbandits.registry.catalog import ComponentRef
from fedbandits.registry.keys import like_default


def _qualified(component: ComponentRef, name: str) -> str:
    """The name `Class.name`, which sends a parameter to one class alone."""
    return f"{component.name}.{name}"


def owners_by_name(components: Sequence[ComponentRef]) -> dict[str, list[ComponentRef]]:
    """Map each `name` and `Class.name` of a parameter to the components that receive it."""
    owners: dict[str, list[ComponentRef]] = {}
    for component in components:
        for name in component.parameters:
            owners.setdefault(name, []).append(component)
            owners.setdefault(_qualified(component, name), []).append(component)
    return owners


def _defaults(name: str, owners: Sequence[ComponentRef]) -> list[Any]:
    """The default that each of these components has for a parameter, `name` or `Class.name`."""
    return [component.parameters[name.rpartition(".")[2]] for component in owners]


def _agree(defaults: Sequence[Any]) -> bool:
    """Whether the defaults are all equal, and of one type."""
    return len({(type(default), default) for default in defaults}) == 1


def parameter_defaults(components: Sequence[ComponentRef]) -> dict[str, Any]:
    """The defaults by `name` and `Class.name`. A `name` is left out if its defaults differ."""
    defaults = {
        name: _defaults(name, owners) for name, owners in owners_by_name(components).items()
    }
    return {name: found[0] for name, found in defaults.items() if _agree(found)}


def parameter_values(components: Sequence[ComponentRef], given: Values) -> dict[str, Any]:
    """The value of every parameter of these components, under the name by which it was given.

    A parameter left out has its default, under `name`, or `Class.name` if the defaults differ.
    """
    values = {}
    owners = owners_by_name(components)
    for component in components:
        for name, default in component.parameters.items():
            qualified = _qualified(component, name)
            # The classes that take this parameter and were given no value as `Class.name`.
            sharing = [owner for owner in owners[name] if _qualified(owner, name) not in given]
            if qualified in given:
                values[qualified] = given[qualified]
            elif name in given:
                values[name] = given[name]
            elif _agree(_defaults(name, sharing)):
                values[name] = default
            else:
                values[qualified] = default
    return values


def arguments_for(component: ComponentRef, values: Values) -> dict[str, Any]:
    """Pick the component's keyword arguments from `values`. `Class.name` wins over `name`."""
    arguments = {}
    for name in component.parameters:
        qualified = _qualified(component, name)
        arguments[name] = values[qualified if qualified in values else name]
    return arguments


def typed_parameters(components: Sequence[ComponentRef], given: Values) -> dict[str, Any]:
    """Pick these components' parameters out of `given`, and convert each to its default's type."""
    typed = {}
    for name, owners in owners_by_name(components).items():
        recipients = [component for component in owners if _qualified(component, name) not in given]
        if name in given and recipients:
            typed[name] = _in_common_type(name, given[name], recipients)
    return typed


def _in_common_type(name: str, value: Any, owners: Sequence[ComponentRef]) -> Any:
    """Convert a parameter's value to the type of its defaults in the classes that receive it.

    `owners` are those classes. The value is refused if their defaults have different types.
    """
    defaults = _defaults(name, owners)
    kinds = {float if type(default) is int else type(default) for default in defaults}
    if len(kinds) > 1:
        names = " and ".join(_qualified(component, name) for component in owners)
        raise InputError(
            f"{name}: {names} have defaults of different types; give each by that name"
        )
    # If any default is an integer, keep whole numbers whole: they can serve as floats too.
    return like_default(name, value, min(defaults, key=lambda default: isinstance(default, float)))
