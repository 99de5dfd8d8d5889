"""A cell: one algorithm on one kind of problem, with every value fixed except the seed."""

import re
from dataclasses import dataclass
from typing import Any

from fedbandits.components.arrivals.recorded import Recorded
from fedbandits.components.arrivals.round_robin import RoundRobin
from fedbandits.declarations.key import Size, Values
from fedbandits.files import digest
from fedbandits.registry import catalog
from fedbandits.registry.algorithm_spec import AlgorithmSpec
from fedbandits.registry.catalog import ComponentRef
from fedbandits.registry.keys import DEALT_CLIENTS, KEYS, MAIN_SETTING, checked
from fedbandits.registry.parameters import owners_by_name, parameter_values
from fedbandits.registry.resolving import Resolved
from fedbandits.registry.scenario import Scenario, scenario
from fedbandits.study.sources import Source

_IN_NAME = {"T": "horizon", "M": "clients"}


@dataclass(frozen=True)
class Cell:
    id: str
    spec: AlgorithmSpec
    scenario: Scenario | None
    source: Source | None
    problem: dict[str, Any]
    # The algorithm's values. On data, the defaults that depend on its unknown size are left out.
    options: dict[str, Any]
    resolved: Resolved  # all of the algorithm's values; on data, for a stand-in size

    @property
    def label(self) -> str:
        """Its id without the digest."""
        return self.id.rpartition("-")[0]

    @property
    def played(self) -> str:
        """The reference of its environment, or the name of its data set."""
        if self.scenario:
            return self.scenario.environment.reference
        assert self.source is not None
        return self.source.name

    @property
    def simulate_options(self) -> dict[str, Any]:
        """Its `options`, with a reference in place of the name of each replaced component."""
        return self.options | {key: each.reference for key, each in self.spec.replaced.items()}

    @property
    def plugins(self) -> list[ComponentRef]:
        parts = [*self.spec.parts, *([self.scenario.environment] if self.scenario else [])]
        return [part for part in parts if part.is_users]

    @property
    def modules(self) -> list[str]:
        """The modules of all its components."""
        if self.scenario:
            return [*self.spec.modules, *self.scenario.modules]
        return [*self.spec.modules, catalog.ARRIVALS[self.problem["arrival"]].__module__]

    @property
    def values(self) -> dict[str, Any]:
        legacy = self.scenario.values.legacy if self.scenario else {}
        return self.spec.usual_parts | legacy | self.resolved.legacy | self.problem | self.options

    def takes(self, key: str, value: Any) -> bool:
        """Whether this cell is one that a study's `key: value` asked for."""
        declared = self.spec.keys
        if self.scenario:
            declared += (KEYS["rounds"], *self.scenario.environment.keys)
        return self.values.get(key) == value or any(k.name == key and k.sets for k in declared)

    def value_of(self, key: str, given: Any) -> Any:
        """The key's value here, or the word `default` if that depends on the data's size."""
        return self.values.get(key, "default" if given is None else given)


def make_cell(
    spec: AlgorithmSpec, played: ComponentRef | Source, given: Values, part: Values
) -> Cell:
    """`part` says which share of a data set is played, if not all."""
    if "arrival" in given:
        catalog.find("arrival", given["arrival"])
    environment = [played] if isinstance(played, ComponentRef) else []
    given = {**given, **_addressed_defaults([*spec.parts, *environment], given)}
    for_problem = _without_foreign(given, environment, spec.parts)
    if isinstance(played, Source):
        generated = None
        source = played
        problem = _on_data(played, for_problem) | dict(part)
        # The data's size is not known yet, but a stand-in is enough to check the values.
        resolved = spec.resolve(Size(1, 1, 1, 1, None, played.shape.tells_noise), given)
        by_size = {key.name for key in spec.keys if callable(key.default)} - given.keys()
        options = {k: v for k, v in resolved.identifying.items() if k not in by_size or v is None}
    else:
        generated = _generated(spec, played, for_problem)
        source = None
        if spec.needs_fixed_arms and not generated.defines("fixed_contexts"):
            raise spec.lacking_fixed_arms(played.name)
        problem = generated.values.identifying
        for_algorithm = _without_foreign(given, spec.parts, environment)
        resolved = spec.resolve(generated.size, for_algorithm)
        options = resolved.identifying
    values = {key: _portable(value) for key, value in {**problem, **options}.items()}
    sizes = [f"{letter}{problem[key]}" for letter, key in _IN_NAME.items() if key in problem]
    label = re.sub(r"[^A-Za-z0-9_-]", "_", "-".join([spec.name[:40], played.name[:40], *sizes]))
    identity = digest([spec.name, played.name, source and source.identity, values])
    return Cell(f"{label}-{identity}", spec, generated, source, problem, options, resolved)


def _addressed_defaults(parts: list[ComponentRef], given: Values) -> dict[str, Any]:
    """The parameters named `Class.name`. Parts whose defaults differ need a column each."""
    return {name: value for name, value in parameter_values(parts, given).items() if "." in name}


def _without_foreign(
    given: Values, own: list[ComponentRef], others: list[ComponentRef]
) -> dict[str, Any]:
    """Drop the parameters that only `others` declare, so none is taken for a key of that name."""
    foreign = owners_by_name(others).keys() - owners_by_name(own).keys()
    return {name: value for name, value in given.items() if name not in foreign}


def _portable(value: Any) -> Any:
    """A logarithm's last bit may differ between machines, and a cell's name must not."""
    return f"{value:.12g}" if isinstance(value, float) else value


def _generated(spec: AlgorithmSpec, environment: ComponentRef, given: dict[str, Any]) -> Scenario:
    if "rounds" in given:
        given["horizon"] = given["rounds"] * given.get("clients", MAIN_SETTING["clients"])
        checked({"horizon": given["horizon"]})
    if spec.needs_rounds:
        given["arrival"] = RoundRobin.name
    return scenario(environment, given)


def _on_data(source: Source, given: Values) -> dict[str, Any]:
    arrival = catalog.arrival(given.get("arrival", Recorded.name), on_data=True)
    problem = {"arrival": arrival.name, "regroup": given.get("regroup", False)}
    if "horizon" in given:
        problem["horizon"] = given["horizon"]
    if source.options.movielens:
        problem["arms"] = given.get("arms", MAIN_SETTING["arms"])
    if source.shape.clients is None:
        problem["clients"] = given.get("clients", source.options.clients or DEALT_CLIENTS)
        if source.shape.has_labels and (skew := given.get("skew", source.options.skew)):
            problem["skew"] = skew
    return problem
