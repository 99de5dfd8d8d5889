"""Cross a study's sweeps into cells."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fedbandits.errors import InputError, unknown
from fedbandits.files import digest
from fedbandits.registry import catalog
from fedbandits.registry.algorithm_spec import algorithm_spec
from fedbandits.registry.catalog import ComponentRef
from fedbandits.registry.keys import KEYS, LEGACY, checked
from fedbandits.registry.parameters import owners_by_name, typed_parameters
from fedbandits.study.cells import Cell, make_cell
from fedbandits.study.schema import Experiment, Study
from fedbandits.study.sources import Source, located_plugin, sources_of
from fedbandits.study.sweeps import Axis, Cross, crosses, refuse_if_huge
from fedbandits.study.tuning import Candidate, TunedCell, refuse_unless_tunable, tuned_cell, typical

Choice = list[tuple[Axis, Any]]
_FIGURES_OF_ANY_MEASURE = ("sweep", "trade-off", "none")


@dataclass(frozen=True)
class ExpandedExperiment:
    name: str
    description: str
    figure: str
    seeds: int
    cells: list[Cell | TunedCell]
    measure: dict[str, Any] | None = None  # its name, label and direction, if the study gives one


def expand(study: Study, folder: Path) -> list[ExpandedExperiment]:
    """`folder` is where the study's relative paths start."""
    crossed = {name: list(crosses(study, name)) for name in study.experiments}
    seeds = {name: each.seeds or study.seeds for name, each in study.experiments.items()}
    refuse_if_huge(crossed, seeds, study.tune_seeds)
    if "bounds" in study.experiments or len({name.lower() for name in crossed}) < len(crossed):
        raise InputError(
            "experiments: names become file names, so they must differ in more than case, "
            "and `bounds` is taken by the figure of all runs against their bounds"
        )
    maker = _Maker(study, folder)
    expanded = []
    for name, experiment in study.experiments.items():
        # On data, all of an experiment's cells must be reported on the same events.
        is_tuned = any(axis.is_tuned for _, axes in crossed[name] for axis in axes.values())
        made = {cell.id: cell for each in crossed[name] for cell in maker.cells(each, is_tuned)}
        cells = list(made.values())
        measure = _measure_of(experiment, f"experiments.{name}")
        figure = experiment.figure or (
            "sweep" if measure else _suitable_figure(cells, crossed[name])
        )
        expanded.append(
            ExpandedExperiment(name, experiment.description, figure, seeds[name], cells, measure)
        )
    maker.refuse_unused()
    return expanded


def _measure_of(experiment: Experiment, place: str) -> dict[str, Any] | None:
    if experiment.measure is None:
        for key in sorted({"measure_label", "maximise"} & experiment.model_fields_set):
            raise InputError(f"{place}.{key}: it describes `measure`, which is not given")
        return None
    if experiment.figure not in (None, *_FIGURES_OF_ANY_MEASURE):
        raise InputError(
            f"{place}.measure: the figure {experiment.figure} has measures of its own; choose "
            f"one of {', '.join(_FIGURES_OF_ANY_MEASURE)}"
        )
    return {
        "name": experiment.measure,
        "label": experiment.measure_label,
        "maximise": experiment.maximise,
    }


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


class _Maker:
    """Makes cells, and remembers which of the file's values any of them used."""

    def __init__(self, study: Study, folder: Path) -> None:
        self.study = study
        self.folder = folder
        self.sources = sources_of(study, folder)
        self.parts: dict[tuple[str, str], ComponentRef] = {}
        self.used: set[tuple[str, Any]] = set()
        self.unused: dict[tuple[str, Any], tuple[Axis, str | None]] = {}

    def cells(self, cross: Cross, is_split: bool) -> Iterator[Cell | TunedCell]:
        tuned = [axis for axis in cross.axes.values() if axis.is_tuned]
        share = self.study.tune_share
        early, late = ({"to_share": share}, {"from_share": share}) if is_split else ({}, {})
        for fixed in _choices([axis for axis in cross.axes.values() if not axis.is_tuned]):
            candidates = []
            for values in _choices(tuned):
                cell, taken = self._cell(cross.place, fixed + values, late)
                trial = self._cell(cross.place, fixed + values, early)[0] if tuned else cell
                named = {axis.name: value for axis, value in values}
                candidates.append((named, taken, trial, cell))
            keys = {name for named, taken, *_ in candidates for name in named.keys() & taken}
            options = [
                Candidate(
                    {k: cell.value_of(k, v) for k, v in named.items() if k in keys}, trial, cell
                )
                for named, _, trial, cell in candidates
            ]
            if len({digest(each.reported.problem) for each in options}) > 1:
                raise InputError(
                    f"{cross.place}.tune: the candidates of {', '.join(sorted(keys))} would play "
                    "different problems; set arrival: round_robin, or sweep them and compare"
                )
            yield tuned_cell(options, self.study.tune_seeds) if keys else options[0].reported

    def _cell(self, place: str, chosen: Choice, part: dict[str, float]) -> tuple[Cell, set[str]]:
        """Make a cell, and return it with the names of the axes whose values it used."""
        chosen = [(axis, value) for axis, value in chosen if value is not None]
        try:
            cell, always = self._made(chosen, part)
        except InputError as error:
            raise InputError(f"{place}: {error}") from error.__cause__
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
        made = algorithm_spec(given.get("algorithm", KEYS["algorithm"].default), given, self._find)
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
        always = {"algorithm", "environment", "data", *typed, *made.replaceable}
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
