"""Make the cells of one sweep, and refuse values in the study file that no cell takes."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from fedbandits.declarations.key import Values
from fedbandits.errors import InputError, unknown
from fedbandits.files import digest
from fedbandits.registry import catalog
from fedbandits.registry.algorithm_spec import AlgorithmSpec, algorithm_spec
from fedbandits.registry.budgets import Budget, searched_key
from fedbandits.registry.catalog import ComponentRef
from fedbandits.registry.keys import KEYS, checked
from fedbandits.registry.parameters import owners_by_name, typed_parameters
from fedbandits.study.cells import Cell, make_cell
from fedbandits.study.schema import Study
from fedbandits.study.sources import Source, located_plugin, sources_of
from fedbandits.study.sweeps import Axis, Cross
from fedbandits.study.tuning import (
    Candidate,
    Criterion,
    TunedCell,
    refuse_unless_tunable,
    tuned_cell,
)

Combination = list[tuple[Axis, Any]]  # one value for each of some axes
_SEARCHED = "under a budget, a built-in protocol needs no grid: this key is searched for"


class TuningTerms(NamedTuple):
    """What all of an experiment's cells have in common."""

    is_split: bool  # whether early rows are kept for tuning; all cells then report on the rest
    criterion: Criterion
    budgets: list[Budget]


def _combinations(axes: list[Axis]) -> Iterator[Combination]:
    """Every way to pick one value from each axis."""
    for values in itertools.product(*(axis.values for axis in axes)):
        yield list(zip(axes, values, strict=True))


@contextmanager
def _naming(place: str) -> Iterator[None]:
    """Start the message of any input error with this place in the study file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error.__cause__


class CellMaker:
    """Makes cells, and remembers which of the file's values any of them used."""

    def __init__(self, study: Study, folder: Path) -> None:
        """Locate the study's data sets, and start a record of which of its values the cells use.

        `folder` is where the study's relative paths start.
        """
        self.study = study
        self.folder = folder
        self.sources = sources_of(study, folder)
        self.components: dict[tuple[str, str], ComponentRef] = {}
        # Both hold (place in the file, value). `unused` maps that to its key, and why it was idle.
        self.used: set[tuple[str, Any]] = set()
        self.unused: dict[tuple[str, Any], tuple[Axis, str | None]] = {}

    def cells(self, cross: Cross, terms: TuningTerms) -> Iterator[Cell | TunedCell]:
        """A cell for each combination of one sweep's values, at each budget.

        It is a tuned cell if tuning has something to choose, or if it communicates under a budget.
        """
        seeds = self.study.tune_seeds
        for fixed in _combinations([axis for axis in cross.axes.values() if not axis.is_tuned]):
            candidates = self._candidates(cross, fixed, terms)
            is_silent = all(each.reported.spec.never_communicates for each in candidates)
            if terms.budgets and not is_silent:
                for budget in terms.budgets:
                    yield tuned_cell(candidates, seeds, terms.criterion, budget)
            elif candidates[0].values:  # some key under `tune` applies to this algorithm
                yield tuned_cell(candidates, seeds, terms.criterion)
            else:  # nothing to choose, so the first candidate's plain cell will do
                yield candidates[0].reported

    def _candidates(self, cross: Cross, fixed: Combination, terms: TuningTerms) -> list[Candidate]:
        """A candidate for each combination of the values under `tune`, or one if there are none.

        `fixed` has the values of the sweep's other keys. On data, a candidate is tried on the early
        rows and reported on the late ones. Under a budget, a key such as the threshold is searched
        for, so any values listed for it are set aside.
        """
        share = self.study.tune_share
        early, late = ({"to_share": share}, {"from_share": share}) if terms.is_split else ({}, {})
        candidates = []
        taken: set[str] = set()  # the tuned keys that any of them takes
        for tuned in _combinations([axis for axis in cross.axes.values() if axis.is_tuned]):
            searched = self._searched_key(cross.place, fixed + tuned) if terms.budgets else None
            for axis, value in tuned:
                if axis.name == searched:
                    self.unused[axis.place, value] = axis, _SEARCHED
            tuned = [(axis, value) for axis, value in tuned if axis.name != searched]
            cell, used = self._cell(cross.place, fixed + tuned, late)
            trial = self._cell(cross.place, fixed + tuned, early)[0] if early else cell
            values = {axis.name: cell.value_of(axis.name, value) for axis, value in tuned}
            taken |= used & values.keys()
            candidates.append(Candidate(values, trial, cell, searched))
        if len({digest(each.reported.problem) for each in candidates}) > 1:
            raise InputError(
                f"{cross.place}.tune: the candidates of {', '.join(sorted(taken))} would play "
                "different problems; set arrival: round_robin, or sweep them and compare"
            )
        return [
            replace(each, values={key: v for key, v in each.values.items() if key in taken})
            for each in candidates
        ]

    def _searched_key(self, place: str, chosen: Combination) -> str | None:
        """The key, such as `threshold`, that is adjusted to meet a budget; None if there is none.

        `chosen` names the algorithm, and `place` is where the study file does so, for an error.
        """
        with _naming(place):
            return searched_key(self._spec(chosen))

    def _spec(self, chosen: Combination) -> AlgorithmSpec:
        """The algorithm that a sweep's `chosen` values name, with any components swapped in."""
        given = {a.name: value for a, value in chosen if not a.is_parameter and value is not None}
        return algorithm_spec(given.get("algorithm", KEYS["algorithm"].default), given, self._find)

    def _cell(self, place: str, chosen: Combination, rows: Values) -> tuple[Cell, set[str]]:
        """Make a cell from one value of each swept key, and return it with the keys that applied.

        Not every key applies to every algorithm, so this records which values were used, and why
        others were not. `rows` has `from_share` or `to_share`, if only a share of a data set is
        played.
        """
        chosen = [(axis, value) for axis, value in chosen if value is not None]
        with _naming(place):
            cell, always_taken = self._new_cell(chosen, rows)
        taken = set()
        for axis, value in chosen:
            is_key = axis.name in KEYS and not axis.is_parameter
            if axis.name in always_taken or (is_key and cell.takes(axis.name, _typed(axis, value))):
                self.used.add((axis.place, value))
                taken.add(axis.name)
            else:
                self.unused[axis.place, value] = axis, _why_inapplicable(cell, axis.name)
        return cell, taken

    def _new_cell(self, chosen: Combination, rows: Values) -> tuple[Cell, set[str]]:
        """Make a cell from one value of each swept key, and give the keys that always apply.

        Those are the keys that name its algorithm, components and problem, and its plugins'
        parameters. `rows` has `from_share` or `to_share`, if only a share of a data set is played.
        """
        given = {axis.name: value for axis, value in chosen if not axis.is_parameter}
        spec = self._spec(chosen)
        played = self._environment_or_data(given)
        components = [*spec.parts, played] if isinstance(played, ComponentRef) else spec.parts
        parameter_names = owners_by_name(components)
        # Values under `tune` were not checked when the file was read, so that is done here.
        for axis, value in chosen:
            if axis.is_tuned:
                refuse_unless_tunable(axis.name, spec, played)
            if axis.is_tuned and axis.name not in parameter_names:
                given[axis.name] = _typed(axis, value)
        for axis, value in chosen:  # a plugin's parameter wins over a key of the same name
            if axis.is_parameter and axis.name in parameter_names:
                given[axis.name] = value
        parameters = typed_parameters(components, given)
        # `replaceable` and `replaced` hold the keys that name components, such as `rule`.
        always_taken = {"algorithm", "environment", "data", *spec.replaceable, *spec.replaced}
        return make_cell(spec, played, given | parameters, rows), always_taken | parameters.keys()

    def _environment_or_data(self, given: Values) -> ComponentRef | Source:
        """What a cell is played on: the data set that its values name, or else an environment."""
        if "data" not in given:
            return self._find("environment", given.get("environment", KEYS["environment"].default))
        if given["data"] not in self.sources:
            raise InputError(unknown("data set", given["data"], self.sources))
        return self.sources[given["data"]]

    def _find(self, kind: str, name: str) -> ComponentRef:
        """The component of this kind and name, such as the environment `sphere`, found once.

        Two of a user's classes with one name are refused, since the tables could not tell them
        apart.
        """
        if (kind, name) not in self.components:
            found = catalog.find(kind, located_plugin(name, self.folder))
            for other in self.components.values():
                is_namesake = other.name == found.name and other.cls is not found.cls
                if is_namesake and found.is_users and other.is_users:
                    raise InputError(f"{name} and {other.reference} both define {found.name}")
            self.components[kind, name] = found
        return self.components[kind, name]

    def refuse_unused(self) -> None:
        """Refuse a value in the study file that applies to no cell, as it is likely a mistake.

        Call it once all the cells are made. Built-in keys under `defaults` are exempt, and so are
        values that `--set` or `--experiment` may have left unused.
        """
        parameters = owners_by_name(list(self.components.values()))
        experiments = self.study.experiments
        # The places in the file where `--set` or `--experiment` may have left a value unused.
        exempt = tuple(f"experiments.{name}." for name in experiments if experiments[name].changed)
        if exempt or self.study.omitted:
            exempt += ("defaults.",)
        for (place, value), (axis, reason) in self.unused.items():
            is_key = axis.name in KEYS and not axis.is_parameter
            if (place, value) in self.used or (is_key and place.startswith("defaults")):
                continue
            if place.startswith(exempt):
                continue
            if not is_key and axis.name not in parameters:
                if axis.name in KEYS:
                    raise InputError(f"{place}: {axis.name} is a key of its own, beside parameters")
                valid = {*parameters, *(KEYS if axis.is_tuned else ())}
                raise InputError(f"{place}: {unknown('parameter', axis.name, valid)}")
            advice = reason or "`fedbandits list` shows what each algorithm and environment takes"
            raise InputError(f"{place}: {value!r} applies to none of the cells here; {advice}")


def _typed(axis: Axis, value: Any) -> Any:
    """Convert a value listed under `tune` to its key's type, or refuse it.

    `axis` is the key with its list of values. A value that is not tuned was checked when the file
    was read, and is returned as it is. So is a plugin's parameter.
    """
    if not (axis.is_tuned and axis.name in KEYS):
        return value
    try:
        return checked({axis.name: value})[axis.name]
    except InputError as error:
        raise InputError(f"tune.{error}") from None


def _why_inapplicable(cell: Cell, key: str) -> str | None:
    """Why a key has no effect on this cell, for an error message; None if no reason is known."""
    if key == "arrival":
        return "a synchronous algorithm plays only round_robin"
    of_problem = cell.scenario.values.inapplicable if cell.scenario else {}
    # Failing a reason particular to this cell, a key's `scope` says which algorithms take it.
    general_reason = KEYS[key].scope if key in KEYS else None
    return (of_problem | cell.resolved.inapplicable).get(key, general_reason)
