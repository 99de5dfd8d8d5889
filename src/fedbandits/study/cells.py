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
    """It has a `scenario` if its problem is generated, and otherwise the `source` of its data."""

    id: str
    spec: AlgorithmSpec
    scenario: Scenario | None
    source: Source | None
    problem: dict[str, Any]  # the values that describe the problem
    # The algorithm's values. On data, the defaults that depend on its unknown size are left out.
    options: dict[str, Any]
    resolved: Resolved  # all of the algorithm's values; on data, for a stand-in size

    @property
    def label(self) -> str:
        """The readable start of the cell's id, which names its algorithm, problem and sizes."""
        return self.id.rpartition("-")[0]

    @property
    def played(self) -> str:
        """What the cell is played on: its environment's name or file, or its data set's name."""
        if self.scenario:
            return self.scenario.environment.reference
        assert self.source is not None
        return self.source.name

    @property
    def simulate_options(self) -> dict[str, Any]:
        """The cell's options for `simulate`, with where to find each swapped-in component.

        `options` has only such a component's name. Here it has its reference, such as
        `file.py:Class`.
        """
        return self.options | {key: each.reference for key, each in self.spec.replaced.items()}

    @property
    def plugins(self) -> list[ComponentRef]:
        """The user's own classes among the cell's algorithm, its components and its environment."""
        environment = [self.scenario.environment] if self.scenario else []
        return [each for each in (*self.spec.parts, *environment) if each.is_users]

    @property
    def modules(self) -> list[str]:
        """The modules of the cell's components, an edit to which outdates its runs."""
        if self.scenario:
            return [*self.spec.modules, *self.scenario.modules]
        return [*self.spec.modules, catalog.ARRIVALS[self.problem["arrival"]].__module__]

    @property
    def values(self) -> dict[str, Any]:
        """The value of each of the cell's keys, including the defaults that its id leaves out."""
        # An id leaves out the usual rule and protocol, and newer keys at their former values.
        legacy = self.scenario.values.legacy if self.scenario else {}
        return self.spec.usual_parts | legacy | self.resolved.legacy | self.problem | self.options

    def takes(self, key: str, value: Any) -> bool:
        """Whether a study's `key: value` applies to this cell.

        It does if the cell has that value, or if the key sets another, as `rounds` sets `horizon`.
        """
        return self.sets_by(key) or self.values.get(key) == value

    def sets_by(self, key: str) -> bool:
        """Whether `key` is one that this cell accepts only as a way to set another key.

        For example, `rounds` sets `horizon`, so the cell has a value for `horizon` alone.
        """
        declared = self.spec.keys
        if self.scenario:
            declared += (KEYS["rounds"], *self.scenario.environment.keys)
        return any(each.name == key and each.sets for each in declared)

    def value_of(self, key: str, given: Any) -> Any:
        """The cell's value for a key, or else `given`, the value in the study file.

        If neither is known, as for a default that depends on the data's size, it is the word
        `default`.
        """
        return self.values.get(key, "default" if given is None else given)


def make_cell(
    spec: AlgorithmSpec, played: ComponentRef | Source, given: Values, rows: Values
) -> Cell:
    """The cell of this algorithm on an environment or a data set, with the values `given`.

    `rows` has `from_share` or `to_share`, if only a share of a data set is played.
    """
    if "arrival" in given:
        catalog.find("arrival", given["arrival"])
    environment = [played] if isinstance(played, ComponentRef) else []
    given = {**given, **_addressed_defaults([*spec.parts, *environment], given)}
    for_problem = _without_parameters_of_others(given, environment, spec.parts)
    if isinstance(played, Source):
        generated = None
        source = played
        problem = _on_data(played, for_problem) | dict(rows)
        # The data's size is not known yet, but a stand-in is enough to check the values.
        resolved = spec.resolve(Size(1, 1, 1, 1, None, played.shape.tells_noise), given)
        # A default that is a function of the size has to wait until the data is read.
        unknown_yet = {key.name for key in spec.keys if callable(key.default)} - given.keys()
        options = {
            key: value
            for key, value in resolved.identifying.items()
            if key not in unknown_yet or value is None
        }
    else:
        generated = _generated(spec, played, for_problem)
        source = None
        if spec.needs_fixed_arms and not generated.defines("fixed_contexts"):
            raise spec.lacking_fixed_arms(played.name)
        problem = generated.values.identifying
        for_algorithm = _without_parameters_of_others(given, spec.parts, environment)
        resolved = spec.resolve(generated.size, for_algorithm)
        options = resolved.identifying
    # The id is a readable label, then a digest of everything that decides the results.
    values = {key: _portable(value) for key, value in {**problem, **options}.items()}
    sizes = [f"{letter}{problem[key]}" for letter, key in _IN_NAME.items() if key in problem]
    label = re.sub(r"[^A-Za-z0-9_-]", "_", "-".join([spec.name[:40], played.name[:40], *sizes]))
    identity = digest([spec.name, played.name, source and source.identity, values])
    return Cell(f"{label}-{identity}", spec, generated, source, problem, options, resolved)


def _addressed_defaults(components: list[ComponentRef], given: Values) -> dict[str, Any]:
    """The values of plugins' parameters that must be named with their class, as `Class.name`.

    That is so where two of the components have a parameter of one name, with different defaults.
    `given` are the values that the study sets.
    """
    values = parameter_values(components, given)
    return {name: value for name, value in values.items() if "." in name}


def _without_parameters_of_others(
    given: Values, components: list[ComponentRef], others: list[ComponentRef]
) -> dict[str, Any]:
    """The values `given`, less the parameters that `others` declare and `components` do not.

    So an algorithm's parameter is never taken for the environment's key of the same name, or the
    reverse.
    """
    dropped = owners_by_name(others).keys() - owners_by_name(components).keys()
    return {name: value for name, value in given.items() if name not in dropped}


def _portable(value: Any) -> Any:
    """The value for a cell's id. A float is rounded, as its last bit may vary by machine."""
    return f"{value:.12g}" if isinstance(value, float) else value


def _generated(spec: AlgorithmSpec, environment: ComponentRef, given: dict[str, Any]) -> Scenario:
    """The description of a cell's generated problem, from its environment and the values `given`.

    `rounds` is turned into a horizon, and clients take turns if the algorithm is synchronous.
    """
    if "rounds" in given:
        given["horizon"] = given["rounds"] * given.get("clients", MAIN_SETTING["clients"])
        checked({"horizon": given["horizon"]})
    if spec.needs_rounds:
        given["arrival"] = RoundRobin.name
    return scenario(environment, given)


def _on_data(source: Source, given: Values) -> dict[str, Any]:
    """The values that say how a data set is played, such as its arrival, for `Problem.from_record`.

    They are taken from `given`, the study's values, or else from the defaults. `skew` sets how
    unevenly labels are dealt to clients, and `regroup` arranges the rows in rounds.
    """
    arrival = catalog.arrival(given.get("arrival", Recorded.name), on_data=True)
    problem = {"arrival": arrival.name, "regroup": given.get("regroup", False)}
    if "horizon" in given:
        problem["horizon"] = given["horizon"]
    if source.options.movielens:
        problem["arms"] = given.get("arms", MAIN_SETTING["arms"])
    if source.shape.clients is None:  # the data names no clients, so its rows are dealt out
        problem["clients"] = given.get("clients", source.options.clients or DEALT_CLIENTS)
        if source.shape.has_labels and (skew := given.get("skew", source.options.skew)):
            problem["skew"] = skew
    return problem
