"""Find every component by its folder, and a user's class by its file or entry point."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from fedbandits import plugins
from fedbandits.declarations.compiled import has_compiled_choose
from fedbandits.declarations.component import Arrival, Component, Condition, NamedAlgorithm
from fedbandits.declarations.key import Key
from fedbandits.declarations.protocol import Protocol
from fedbandits.declarations.rule import Rule
from fedbandits.errors import InputError, unknown
from fedbandits.federation.channel import Channel
from fedbandits.federation.custom import FederatedAlgorithm
from fedbandits.interfaces import Algorithm, ChoiceRule, Environment, LayeredRule, Trigger
from fedbandits.registry import released

Reference = str | Path | type


def _in_folder(folder: str, *bases: type) -> dict[str, type[Any]]:
    """The class in each file of `components/<folder>/`, by the file's name, in listing order."""
    package = import_module(f"fedbandits.components.{folder}")
    found = {}
    for _, name, _ in pkgutil.iter_modules(package.__path__):
        if not name.startswith("_"):
            module = import_module(f"{package.__name__}.{name}")
            found[name] = plugins.only_class(
                str(module.__file__), plugins.defined_in(module), bases
            )
    # A class's `place` is its position in lists and legends.
    return dict(sorted(found.items(), key=lambda item: getattr(item[1], "place", Component.place)))


ALGORITHMS: dict[str, type] = _in_folder("algorithms", NamedAlgorithm, FederatedAlgorithm)
# The algorithms that are a built-in rule under a built-in protocol.
PAIRS = {name: cls for name, cls in ALGORITHMS.items() if issubclass(cls, NamedAlgorithm)}
RULES: dict[str, type] = _in_folder("rules", Rule, ChoiceRule)
PROTOCOLS: dict[str, type[Protocol]] = _in_folder("protocols", Protocol)
ENVIRONMENTS: dict[str, type[Environment]] = _in_folder("environments", Environment)
ARRIVALS: dict[str, type[Arrival]] = _in_folder("arrivals", Arrival)
CONDITIONS: dict[str, type[Condition]] = _in_folder("conditions", Condition)

BUILT_IN: dict[str, Mapping[str, type]] = {
    "algorithm": ALGORITHMS,
    "rule": RULES,
    "protocol": PROTOCOLS,
    "environment": ENVIRONMENTS,
    "arrival": ARRIVALS,
    "condition": CONDITIONS,
}
# What a user's class extends, for each key that may name one.
INTERFACES: dict[str, tuple[type, ...]] = {
    "algorithm": (Algorithm, ChoiceRule, FederatedAlgorithm),
    "rule": (ChoiceRule,),
    "trigger": (Trigger,),
    "channel": (Channel,),
    "environment": (Environment,),
}


@dataclass(frozen=True)
class ComponentRef:
    """A class, and the text that finds it again in another process."""

    name: str
    cls: type[Any]
    reference: str
    is_users: bool = False

    @property
    def is_declared(self) -> bool:
        """Whether the class is a built-in `Component`, which declares its options as keys.

        Any other class has parameters instead: the keyword arguments of its `__init__`.
        """
        return issubclass(self.cls, Component)

    @property
    def keys(self) -> tuple[Key, ...]:
        """The keys that a built-in component declares. Any other class has none."""
        return self.cls.keys if self.is_declared else ()

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """The default of each keyword argument of a plain class's `__init__`."""
        return {} if self.is_declared else plugins.parameters_of(self.cls)

    @property
    def module(self) -> str:
        """The file or module that defines the class, as `plugins.load_module` takes it."""
        file = plugins.split_file(self.reference)
        return file[0] if file else self.cls.__module__

    @property
    def summary(self) -> str:
        """The first line of the class's docstring, as `fedbandits list` shows it."""
        return plugins.summary_of(self.cls)


def built_in_ref(kind: str, name: str) -> ComponentRef:
    """A reference to the built-in component of this `kind`, such as `rule`, and this name."""
    return ComponentRef(name, BUILT_IN[kind][name], name)


def find(kind: str, reference: Reference) -> ComponentRef:
    """Find the component of this `kind`, such as `rule`, by name, file, entry point or class.

    A user's plugin wins over a built-in of the same name, unless the first release had that name.
    """
    built_in = BUILT_IN.get(kind, {})
    reserved = released.NAMES.get(kind, set())
    # Only a built-in will do if users cannot write this kind, or if the name is reserved.
    if kind not in INTERFACES or reference in reserved:
        if reference not in built_in:
            raise InputError(unknown(kind, reference, built_in))
    elif (found := plugins.find(kind, reference, INTERFACES[kind])) is not None:
        if found.__name__ in reserved:
            raise InputError(
                f"{reference}: the class {found.__name__} has a built-in's name; rename it"
            )
        _refuse_misplaced_decorator(found)
        return _checked_parameter_names(
            ComponentRef(found.__name__, found, str(reference), is_users=True)
        )
    elif kind == "algorithm" and reference not in built_in and reference in RULES:
        return built_in_ref("rule", str(reference))  # under its usual protocol
    elif reference not in built_in:
        choices = [*built_in, *plugins.installed(kind)]
        raise InputError(f"{unknown(kind, reference, choices)} Or give the path of a .py file.")
    return built_in_ref(kind, str(reference))


def _refuse_misplaced_decorator(cls: type) -> None:
    """Raise `InputError` if the class has `@fb.compiled`, but is no plain `ChoiceRule`."""
    is_plain_rule = issubclass(cls, ChoiceRule) and not issubclass(cls, LayeredRule)
    if has_compiled_choose(cls) and not is_plain_rule:
        raise InputError(
            f"{cls.__name__}: @fb.compiled is only for an fb.ChoiceRule without layers; remove it"
        )


def _checked_parameter_names(component: ComponentRef) -> ComponentRef:
    """Return the component, unless one of its parameters has the name of a key or a column.

    Only the first release's names are reserved. `threshold` is allowed, and then acts as that key.
    """
    for name in sorted(component.parameters.keys() - {"threshold"}):
        if name in released.KEYS or released.COLUMNS.fullmatch(name):
            raise InputError(
                f"{component.name}: the parameter name {name!r} is already a column of the "
                "tables; rename it (built-in values are in `setting`)"
            )
    return component


def arrival(name: str, on_data: bool) -> type[Arrival]:
    """The arrival of this name, which must suit data (if `on_data`) or else generated problems."""
    suitable = {name: cls for name, cls in ARRIVALS.items() if cls.suits(on_data)}
    if name not in suitable:
        raise InputError(unknown("arrival for data" if on_data else "arrival", name, suitable))
    return suitable[name]
