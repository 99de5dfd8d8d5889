"""A generated problem put together from an environment, an arrival and conditions."""

from dataclasses import dataclass, replace

from fedbandits.declarations.component import Arrival, Condition
from fedbandits.declarations.key import Key, Size, Values
from fedbandits.interfaces import Environment
from fedbandits.registry import catalog
from fedbandits.registry.catalog import ComponentRef
from fedbandits.registry.keys import KEYS, MAIN_SETTING
from fedbandits.registry.parameters import parameter_values
from fedbandits.registry.resolving import Resolved, refuse_above_memory, resolve

_CONDITION_KEYS = tuple(key for cls in catalog.CONDITIONS.values() for key in cls.keys)


@dataclass(frozen=True)
class Scenario:
    """All that defines a generated problem, apart from its seed."""

    environment: ComponentRef
    arrival: Arrival
    conditions: tuple[type[Condition], ...]  # only those that are switched on
    values: Resolved
    size: Size

    def defines(self, method: str) -> bool:
        """Whether the environment overrides this optional method of `Environment`."""
        return defines(self.environment.cls, method)

    @property
    def modules(self) -> list[str]:
        """The names of the modules whose code generates the problem."""
        return [cls.__module__ for cls in (self.environment.cls, self.arrival, *self.conditions)]


def defines(environment: type, method: str) -> bool:
    """Whether the class overrides this optional method of `Environment` with something callable."""
    found = getattr(environment, method)
    return callable(found) and found is not getattr(Environment, method)


def keys_of(environment: ComponentRef) -> tuple[Key, ...]:
    """The keys of this environment, of every arrival and of every condition."""
    of_arrivals = [key for cls in catalog.ARRIVALS.values() for key in cls.keys]
    return *environment.keys, *of_arrivals, *_CONDITION_KEYS


def scenario(environment: ComponentRef, given: Values) -> Scenario:
    """Check the `given` keys of a generated problem, and find its arrival and its conditions."""
    sizes = {name: given.get(name, default) for name, default in MAIN_SETTING.items()}
    if environment.is_declared:
        sizes["arms"] = environment.cls.arms or sizes["arms"]
    # 32 bytes for each number leave room for four copies in float64.
    refuse_above_memory("one pull's contexts", 32 * sizes["arms"] * sizes["dim"])
    size = Size(**sizes)
    arrival_type = catalog.arrival(given.get("arrival", KEYS["arrival"].default), on_data=False)
    keys = *environment.keys, *arrival_type.keys, *_CONDITION_KEYS
    values = resolve(keys, size, given, parameter_values([environment], given))
    if environment.is_declared:
        environment.cls.check(size, values.built_in)

    inapplicable = {
        key.name: f"it goes with the arrival {other.name}, not {arrival_type.name}"
        for other in catalog.ARRIVALS.values()
        for key in other.keys
        if key.name in given and key.name not in values.used
    }
    built_in = sizes | {"arrival": arrival_type.name} | values.built_in
    # A condition is switched on when any of its keys differs from its legacy value.
    conditions = tuple(
        condition
        for condition in catalog.CONDITIONS.values()
        if any(key.name not in values.legacy for key in condition.keys)
    )
    for condition in conditions:
        condition.check(size, built_in)
    arrival = arrival_type(built_in)
    corruption = float(sum(condition.corruption(built_in) for condition in conditions))
    # A generated problem tells each pull's noise level. The corruption is unknown if the
    # environment sets the rewards itself.
    size = size._replace(
        tells_noise=True,
        corruption=None if defines(environment.cls, "pull_rewards") else corruption,
        gives_rounds=arrival.gives_rounds,
    )
    values = replace(values, built_in=built_in, inapplicable=values.inapplicable | inapplicable)
    return Scenario(environment, arrival, conditions, values, size)
