"""Cross a study's sweeps into cells."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fedbandits.errors import InputError, unknown
from fedbandits.study import catalog
from fedbandits.study.catalog import Part
from fedbandits.study.cells import Cell, make_cell
from fedbandits.study.model import Study
from fedbandits.study.recipe import own_parameters, recipe
from fedbandits.study.sources import Source, located_plugin, sources_of
from fedbandits.study.sweeps import Axis, Cross, crosses, refuse_if_huge
from fedbandits.study.vocabulary import KEYS, LEGACY, PARTS, like_default


@dataclass(frozen=True)
class ExpandedExperiment:
    name: str
    description: str
    figure: str
    seeds: int
    cells: list[Cell]


def expand(study: Study, folder: Path) -> list[ExpandedExperiment]:
    """`folder` is where the study's relative paths start."""
    crossed = {name: list(crosses(study, name)) for name in study.experiments}
    seeds = {name: each.seeds or study.seeds for name, each in study.experiments.items()}
    refuse_if_huge(crossed, seeds)
    if "bounds" in study.experiments or len({name.lower() for name in crossed}) < len(crossed):
        raise InputError(
            "experiments: names become file names, so they must differ in more than case, "
            "and `bounds` is taken by the figure of all runs against their bounds"
        )
    maker, expanded = _Maker(folder, sources_of(study, folder)), []
    for name, experiment in study.experiments.items():
        cells = [*{cell.id: cell for each in crossed[name] for cell in maker.cells(each)}.values()]
        figure = experiment.figure or _suitable_figure(cells, crossed[name])
        expanded.append(
            ExpandedExperiment(name, experiment.description, figure, seeds[name], cells)
        )
    maker.refuse_unused()
    return expanded


def _suitable_figure(cells: list[Cell], crossed: list[Cross]) -> str:
    swept = {key for _, axes in crossed for key, axis in axes.items() if len(axis.values) > 1}
    if any(cell.source for cell in cells):
        return "reward"
    if "threshold" in swept:
        return "comparison"
    if "horizon" in swept:
        return "worst-case" if swept & {"rung", "gap"} else "growth"
    if "clients" in swept:
        return "clients"
    numbers = {name for name, value in LEGACY.items() if isinstance(value, int | float)}
    return "sweep" if swept & numbers else "over-time"


class _Maker:
    """Makes cells, and remembers which of the file's values any of them used."""

    def __init__(self, folder: Path, sources: dict[str, Source]) -> None:
        self.folder, self.sources = folder, sources
        self.parts: dict[tuple[str, str], Part] = {}
        self.used: set[tuple[str, Any]] = set()
        self.unused: dict[tuple[str, Any], tuple[Axis, str | None]] = {}

    def cells(self, cross: Cross) -> Iterator[Cell]:
        axes = list(cross.axes.values())
        for values in itertools.product(*(axis.values for axis in axes)):
            chosen = [(axis, v) for axis, v in zip(axes, values, strict=True) if v is not None]
            try:
                cell, taken = self._cell(chosen)
            except InputError as error:
                raise InputError(f"{cross.place}: {error}") from error.__cause__
            for axis, value in chosen:
                if axis.name in taken or (not axis.is_parameter and cell.takes(axis.name, value)):
                    self.used.add((axis.place, value))
                else:
                    self.unused[axis.place, value] = axis, _objection(cell, axis.name)
            yield cell

    def _cell(self, chosen: list[tuple[Axis, Any]]) -> tuple[Cell, set[str]]:
        """The cell, and the names that it takes whatever their values."""
        given = {axis.name: value for axis, value in chosen if not axis.is_parameter}
        made = recipe(given.get("algorithm", KEYS["algorithm"].default), given, self._find)
        played: Part | Source
        if "data" not in given:
            played = self._find(
                "environment", given.get("environment", KEYS["environment"].default)
            )
        elif given["data"] in self.sources:
            played = self.sources[given["data"]]
        else:
            raise InputError(unknown("data set", given["data"], self.sources))
        own = own_parameters([*made.parts, *([played] if isinstance(played, Part) else [])])
        given |= {axis.name: v for axis, v in chosen if axis.is_parameter and axis.name in own}
        given |= {key: like_default(key, given[key], own[key]) for key in own if key in given}
        taken = {"algorithm", "environment", "data", *own}
        return make_cell(made, played, given), taken | {key.name for key in PARTS if made.rule}

    def _find(self, kind: str, name: str) -> Part:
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
        own = {key for part in self.parts.values() for key in part.parameters}
        for (place, value), (axis, objection) in self.unused.items():
            if (place, value) in self.used or (
                place.startswith("defaults") and not axis.is_parameter
            ):
                continue
            if axis.is_parameter and axis.name not in own:
                if axis.name in KEYS:
                    raise InputError(f"{place}: {axis.name} is a key of its own, beside parameters")
                raise InputError(f"{place}: {unknown('parameter', axis.name, own)}")
            reason = (
                objection or "`fedbandits list` shows what each algorithm and environment takes"
            )
            raise InputError(f"{place}: {value!r} applies to none of the cells here; {reason}")


def _objection(cell: Cell, key: str) -> str | None:
    if key == "arrival":
        return "a synchronous algorithm plays only round_robin"
    of_problem = cell.scenario.values.objections if cell.scenario else {}
    return (of_problem | cell.settled.objections).get(key)
