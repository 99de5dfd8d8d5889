"""Cross a study's sweeps into cells."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from fedbandits.errors import InputError, unknown
from fedbandits.files import digest
from fedbandits.registry import catalog
from fedbandits.registry.algorithm_spec import AlgorithmSpec, algorithm_spec
from fedbandits.registry.budgets import Budget, searched_key
from fedbandits.registry.catalog import ComponentRef
from fedbandits.registry.keys import KEYS, LEGACY, REWARDS, checked
from fedbandits.registry.parameters import owners_by_name, typed_parameters
from fedbandits.study import fairness
from fedbandits.study.cells import Cell, make_cell
from fedbandits.study.schema import Experiment, Study
from fedbandits.study.sources import Source, located_plugin, sources_of
from fedbandits.study.sweeps import Axis, Cross, crosses, refuse_if_huge
from fedbandits.study.tuning import (
    Candidate,
    Criterion,
    TunedCell,
    refuse_unless_tunable,
    tuned_cell,
    typical,
)

Choice = list[tuple[Axis, Any]]
_SEARCHED = "under a budget, a built-in protocol needs no grid: this key is searched for"
_FIGURES_OF_ANY_MEASURE = ("sweep", "trade-off", "budget", "none")


@dataclass(frozen=True)
class ExpandedExperiment:
    name: str
    description: str
    figure: str
    seeds: int
    cells: list[Cell | TunedCell]
    measure: dict[str, Any] | None = None  # its name, label and direction, if the study gives one
    tune_by: str | None = None
    budget: dict[str, list[int]] | None = None  # its one unit, with the limits


class _Terms(NamedTuple):
    """What all of an experiment's cells have in common."""

    is_split: bool  # whether early rows are kept for tuning; all cells then report on the rest
    criterion: Criterion
    budgets: list[Budget]


def expand(study: Study, folder: Path) -> list[ExpandedExperiment]:
    """`folder` is where the study's relative paths start."""
    crossed = {name: list(crosses(study, name)) for name in study.experiments}
    seeds = {name: each.seeds or study.seeds for name, each in study.experiments.items()}
    refuse_if_huge(crossed, study)
    if "bounds" in study.experiments or len({name.lower() for name in crossed}) < len(crossed):
        raise InputError(
            "experiments: names become file names, so they must differ in more than case, "
            "and `bounds` is taken by the figure of all runs against their bounds"
        )
    maker = _Maker(study, folder)
    expanded = [_expanded(name, crossed[name], seeds[name], maker) for name in study.experiments]
    maker.refuse_unused()
    return expanded


def _expanded(name: str, crossed: list[Cross], seeds: int, maker: "_Maker") -> ExpandedExperiment:
    experiment = maker.study.experiments[name]
    place = f"experiments.{name}"
    is_tuned = any(axis.is_tuned for cross in crossed for axis in cross.axes.values())
    budgets = fairness.budgets_of(experiment, place, crossed)
    terms = _Terms(is_tuned, fairness.criterion_of(experiment, place, is_tuned), budgets)
    cells = list({cell.id: cell for each in crossed for cell in maker.cells(each, terms)}.values())
    measure = _measure_of(experiment, place)
    if budgets:
        fairness.refuse_idle_budget(cells, place)
        figure = "budget"
    elif experiment.figure == "budget":
        raise InputError(f"{place}.figure: budget needs the key `budget`")
    else:
        figure = "sweep" if measure else _suitable_figure(cells, crossed)
    return ExpandedExperiment(
        name=name,
        description=experiment.description,
        figure=experiment.figure or figure,
        seeds=seeds,
        cells=cells,
        measure=measure,
        tune_by=experiment.tune_by,
        budget={budgets[0].unit: sorted({each.limit for each in budgets})} if budgets else None,
    )


def _measure_of(experiment: Experiment, place: str) -> dict[str, Any] | None:
    if experiment.measure is None:
        of_measure = {"measure_label"} if experiment.tune_by else {"measure_label", "maximise"}
        for key in sorted(of_measure & experiment.model_fields_set):
            raise InputError(f"{place}.{key}: it describes `measure`, which is not given")
        return None
    if experiment.figure not in (None, *_FIGURES_OF_ANY_MEASURE):
        raise InputError(
            f"{place}.measure: the figure {experiment.figure} has measures of its own; choose "
            f"one of {', '.join(_FIGURES_OF_ANY_MEASURE)}"
        )
    is_turned = experiment.maximise is False and experiment.measure in REWARDS
    return {
        "name": experiment.measure,
        "label": experiment.measure_label,
        "maximise": bool(experiment.maximise),
    } | ({"minimise": True} if is_turned else {})


def _suitable_figure(cells: list[Cell | TunedCell], crossed: list[Cross]) -> str:
    axes = [
        axis
        for cross in crossed
        for axis in cross.axes.values()
        if len(axis.values) > 1 and not axis.is_tuned
    ]
    swept = {axis.name for axis in axes}
    if any(typical(cell).source for cell in cells):
        return "reward"
    if swept & {"threshold", "batches"}:
        return "comparison"
    if "horizon" in swept:
        return "worst-case" if swept & {"rung", "gap"} else "growth"
    if "clients" in swept:
        return "clients"
    return "sweep" if any(map(_is_numeric_option, axes)) else "over-time"


def _is_numeric_option(axis: Axis) -> bool:
    is_option = axis.is_parameter or axis.name in LEGACY
    return is_option and all(type(value) in (int, float, type(None)) for value in axis.values)


def _choices(axes: list[Axis]) -> Iterator[Choice]:
    for values in itertools.product(*(axis.values for axis in axes)):
        yield list(zip(axes, values, strict=True))


@contextmanager
def _naming(place: str) -> Iterator[None]:
    """Start the message of any input error with this place in the study file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error.__cause__


class _Maker:
    """Makes cells, and remembers which of the file's values any of them used."""

    def __init__(self, study: Study, folder: Path) -> None:
        self.study = study
        self.folder = folder
        self.sources = sources_of(study, folder)
        self.parts: dict[tuple[str, str], ComponentRef] = {}
        self.used: set[tuple[str, Any]] = set()
        self.unused: dict[tuple[str, Any], tuple[Axis, str | None]] = {}

    def cells(self, cross: Cross, terms: _Terms) -> Iterator[Cell | TunedCell]:
        """A cell for each combination of the swept values, at each budget."""
        seeds = self.study.tune_seeds
        for fixed in _choices([axis for axis in cross.axes.values() if not axis.is_tuned]):
            candidates = self._candidates(cross, fixed, terms)
            is_silent = all(each.reported.spec.never_communicates for each in candidates)
            if terms.budgets and not is_silent:
                for budget in terms.budgets:
                    yield tuned_cell(candidates, seeds, terms.criterion, budget)
            elif candidates[0].values:
                yield tuned_cell(candidates, seeds, terms.criterion)
            else:
                yield candidates[0].reported

    def _candidates(self, cross: Cross, fixed: Choice, terms: _Terms) -> list[Candidate]:
        """A candidate for each combination of the values under `tune`, or one if there are none."""
        share = self.study.tune_share
        early, late = ({"to_share": share}, {"from_share": share}) if terms.is_split else ({}, {})
        candidates = []
        taken: set[str] = set()  # the tuned keys that any of them takes
        for tuned in _choices([axis for axis in cross.axes.values() if axis.is_tuned]):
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

    def _searched_key(self, place: str, chosen: Choice) -> str | None:
        with _naming(place):
            return searched_key(self._spec(chosen))

    def _spec(self, chosen: Choice) -> AlgorithmSpec:
        given = {a.name: value for a, value in chosen if not a.is_parameter and value is not None}
        return algorithm_spec(given.get("algorithm", KEYS["algorithm"].default), given, self._find)

    def _cell(self, place: str, chosen: Choice, part: dict[str, float]) -> tuple[Cell, set[str]]:
        """Make a cell, and return it with the names of the axes whose values it used."""
        chosen = [(axis, value) for axis, value in chosen if value is not None]
        with _naming(place):
            cell, always = self._made(chosen, part)
        taken = set()
        for axis, value in chosen:
            is_key = axis.name in KEYS and not axis.is_parameter
            if axis.name in always or (is_key and cell.takes(axis.name, _typed(axis, value))):
                self.used.add((axis.place, value))
                taken.add(axis.name)
            else:
                self.unused[axis.place, value] = axis, _why_inapplicable(cell, axis.name)
        return cell, taken

    def _made(self, chosen: Choice, part: dict[str, float]) -> tuple[Cell, set[str]]:
        """Make a cell, and return it with the names that count as used whatever their values."""
        given = {axis.name: value for axis, value in chosen if not axis.is_parameter}
        made = self._spec(chosen)
        played: ComponentRef | Source
        if "data" not in given:
            played = self._find(
                "environment", given.get("environment", KEYS["environment"].default)
            )
        elif given["data"] in self.sources:
            played = self.sources[given["data"]]
        else:
            raise InputError(unknown("data set", given["data"], self.sources))
        parts = [*made.parts, *([played] if isinstance(played, ComponentRef) else [])]
        own = owners_by_name(parts)
        for axis, _ in chosen:
            if axis.is_tuned:
                refuse_unless_tunable(axis.name, made, played)
        given |= {a.name: _typed(a, v) for a, v in chosen if a.is_tuned and a.name not in own}
        given |= {axis.name: v for axis, v in chosen if axis.is_parameter and axis.name in own}
        typed = typed_parameters(parts, given)
        given |= typed
        always = {"algorithm", "environment", "data", *typed, *made.replaceable, *made.replaced}
        return make_cell(made, played, given, part), always

    def _find(self, kind: str, name: str) -> ComponentRef:
        if (kind, name) not in self.parts:
            part = catalog.find(kind, located_plugin(name, self.folder))
            for other in self.parts.values():
                is_namesake = other.name == part.name and other.cls is not part.cls
                if is_namesake and part.is_users and other.is_users:
                    raise InputError(f"{name} and {other.reference} both define {part.name}")
            self.parts[kind, name] = part
        return self.parts[kind, name]

    def refuse_unused(self) -> None:
        """A value that no cell takes is most likely a mistake, unless it is only a default."""
        own = owners_by_name(list(self.parts.values()))
        for (place, value), (axis, reason) in self.unused.items():
            is_key = axis.name in KEYS and not axis.is_parameter
            if (place, value) in self.used or (is_key and place.startswith("defaults")):
                continue
            if not is_key and axis.name not in own:
                if axis.name in KEYS:
                    raise InputError(f"{place}: {axis.name} is a key of its own, beside parameters")
                valid = {*own, *(KEYS if axis.is_tuned else ())}
                raise InputError(f"{place}: {unknown('parameter', axis.name, valid)}")
            advice = reason or "`fedbandits list` shows what each algorithm and environment takes"
            raise InputError(f"{place}: {value!r} applies to none of the cells here; {advice}")


def _typed(axis: Axis, value: Any) -> Any:
    """Check a tuned key's value. The model cannot, since the name may be a plugin's parameter."""
    if not (axis.is_tuned and axis.name in KEYS):
        return value
    try:
        return checked({axis.name: value})[axis.name]
    except InputError as error:
        raise InputError(f"tune.{error}") from None


def _why_inapplicable(cell: Cell, key: str) -> str | None:
    if key == "arrival":
        return "a synchronous algorithm plays only round_robin"
    of_problem = cell.scenario.values.inapplicable if cell.scenario else {}
    scope = KEYS[key].scope if key in KEYS else None
    return (of_problem | cell.resolved.inapplicable).get(key, scope)
