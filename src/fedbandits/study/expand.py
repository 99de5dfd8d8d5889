"""Cross a study's sweeps into cells."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from fedbandits.errors import InputError, unknown
from fedbandits.study import catalog
from fedbandits.study.cells import Cell, Component, make_cell
from fedbandits.study.keys import TYPES, like_default
from fedbandits.study.model import Experiment, Study
from fedbandits.study.sources import Source, located_plugin, sources_of

MAX_CELLS = 100_000
MAX_RUNS = 2_000_000
_RIVALS = (("horizon", "rounds"), ("gap", "rung"), ("environment", "data"))

# For each key, the place in the file that sets it, and its values.
Axes = dict[str, tuple[str, list[Any]]]


@dataclass(frozen=True)
class Listing:
    """An experiment, expanded."""

    name: str
    description: str
    figure: str
    seeds: int
    cells: list[Cell]


def expand(study: Study, folder: Path) -> list[Listing]:
    """`folder` is where the study's relative paths start."""
    sweeps = {name: list(_sweeps(study, name)) for name in study.experiments}
    seeds = {name: each.seeds or study.seeds for name, each in study.experiments.items()}
    _refuse_if_huge(sweeps, seeds)
    if "bounds" in study.experiments or len({name.lower() for name in sweeps}) < len(sweeps):
        raise InputError(
            "experiments: names become file names, so they must differ in more than case, "
            "and `bounds` is taken by the figure of all runs against their bounds"
        )
    maker = _Maker(folder, sources_of(study, folder))
    listings = []
    for name, experiment in study.experiments.items():
        cells = {c.id: c for place, axes in sweeps[name] for c in maker.cells(place, axes)}
        figure = experiment.figure or _suitable_figure(list(cells.values()), sweeps[name])
        listings.append(
            Listing(name, experiment.description, figure, seeds[name], [*cells.values()])
        )
    maker.refuse_unused()
    return listings


def _sweeps(study: Study, name: str) -> Iterator[tuple[str, Axes]]:
    experiment: Experiment = study.experiments[name]
    place = f"experiments.{name}"
    shared = _overlaid(_overlaid({}, "defaults", study.defaults), place, experiment)
    if not experiment.sweeps:
        yield place, shared
    for number, sweep in enumerate(experiment.sweeps):
        yield f"{place}.sweeps[{number}]", _overlaid(shared, f"{place}.sweeps[{number}]", sweep)


def _overlaid(axes: Axes, place: str, sweep: BaseModel) -> Axes:
    given = {key: (f"{place}.{key}", getattr(sweep, key)) for key in TYPES if getattr(sweep, key)}
    for key, values in dict(sweep)["parameters"].items():
        if key in TYPES:
            raise InputError(f"{place}.parameters: {key} is a key of its own, beside parameters")
        given[key] = f"{place}.parameters.{key}", values
    axes = dict(axes)
    for pair in _RIVALS:
        if all(key in given for key in pair):
            raise InputError(f"{place}: give {pair[0]} or {pair[1]}, not both")
        if any(key in given for key in pair):
            axes = {key: axis for key, axis in axes.items() if key not in pair}
    return axes | given


def _refuse_if_huge(sweeps: dict[str, list[tuple[str, Axes]]], seeds: dict[str, int]) -> None:
    counts = {
        name: sum(math.prod(len(values) for _, values in axes.values()) for _, axes in listed)
        for name, listed in sweeps.items()
    }
    runs = sum(count * seeds[name] for name, count in counts.items())
    for what, count, limit in (
        ("cells", sum(counts.values()), MAX_CELLS),
        ("runs", runs, MAX_RUNS),
    ):
        if count > limit:
            raise InputError(
                f"experiments: the sweeps cross to {count:,} {what}, and the limit is {limit:,}; "
                "split the study"
            )


def _suitable_figure(cells: list[Cell], sweeps: list[tuple[str, Axes]]) -> str:
    swept = {key for _, axes in sweeps for key, (_, values) in axes.items() if len(values) > 1}
    if any(cell.source for cell in cells):
        return "reward"
    if "threshold" in swept:
        return "comparison"
    if "horizon" in swept:
        return "worst-case" if swept & {"rung", "gap"} else "growth"
    return "clients" if "clients" in swept else "over-time"


class _Maker:
    """Makes cells, and remembers which of the file's values any of them used."""

    def __init__(self, folder: Path, sources: dict[str, Source]) -> None:
        self.folder, self.sources = folder, sources
        self.components: dict[tuple[str, str], Component] = {}
        self.used: dict[tuple[str, str, Any], bool] = {}

    def cells(self, place: str, axes: Axes) -> Iterator[Cell]:
        for combination in itertools.product(*(values for _, values in axes.values())):
            given = {k: v for k, v in zip(axes, combination, strict=True) if v is not None}
            try:
                cell, used = self._cell(dict(given))
            except InputError as error:
                raise InputError(f"{place}: {error}") from error.__cause__
            for key, value in given.items():
                mark = axes[key][0], key, value
                self.used[mark] = self.used.get(mark, False) or key in used
            yield cell

    def _cell(self, given: dict[str, Any]) -> tuple[Cell, set[str]]:
        name = given.get("algorithm", "async_fedsuplinucb")
        algorithm = self._component(catalog.algorithm, name)
        played: Component | Source
        if "data" not in given:
            played = self._component(catalog.environment, given.get("environment", "sphere"))
        elif given["data"] in self.sources:
            played = self.sources[given["data"]]
        else:
            raise InputError(unknown("data set", given["data"], self.sources))
        own = algorithm.entry.parameters
        if isinstance(played, Component):
            if shared := sorted(own.keys() & played.entry.parameters.keys()):
                raise InputError(f"the algorithm and the environment both take {shared[0]!r}")
            own = own | played.entry.parameters
        given |= {key: like_default(key, given[key], own[key]) for key in own if key in given}
        cell, used = make_cell(algorithm, played, given)
        return cell, used | {"algorithm", "environment", "data", *own}

    def _component(self, find: Callable[[str], catalog.Entry], name: str) -> Component:
        key = find.__name__, name
        if key not in self.components:
            reference = located_plugin(name, self.folder)
            entry = find(reference)
            for other in self.components.values():
                if other.entry.name == entry.name and other.entry.plugin is not entry.plugin:
                    raise InputError(f"{name} and {other.reference} both define {entry.name}")
            self.components[key] = Component(entry, reference)
        return self.components[key]

    def refuse_unused(self) -> None:
        """A value that no cell takes is most likely a mistake, unless it is only a default."""
        own = {key for each in self.components.values() for key in each.entry.parameters}
        for (place, key, value), used in self.used.items():
            if used or (key in TYPES and place.startswith("defaults")):
                continue
            if key not in TYPES and key not in own:
                raise InputError(f"{place}: {unknown('parameter', key, own)}")
            reason = (
                "a synchronous algorithm plays only round_robin"
                if key == "arrival"
                else "`fedbandits list` shows what each algorithm and environment takes"
            )
            raise InputError(f"{place}: {value!r} applies to none of the cells here; {reason}")
