"""Turn a study file into cells, and check all that it names."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from fedbandits import bundle
from fedbandits.errors import InputError
from fedbandits.study import extras, fairness
from fedbandits.study.cells import Cell
from fedbandits.study.expand import expand
from fedbandits.study.load import merged, read_yaml, validated
from fedbandits.study.outline import DataSet, Outline, Simulation
from fedbandits.study.schema import DEFAULT_STUDY
from fedbandits.study.sources import Source
from fedbandits.study.tuning import typical, variants

# These set each method beside its own bound or rate, and not beside the other methods.
_FIGURES_OF_BOUNDS = ("worst-case", "growth", "coverage", "constants")


class Plan:
    """A checked study, with its experiments expanded into cells.

    `folder` is where relative paths start, and `origin` names the study in messages.
    """

    def __init__(self, content: Mapping[str, Any], folder: Path = Path(), origin: str = "config"):
        """Check a study file's `content`, and expand its experiments into cells.

        It also finds the metrics and claims, and how many seeds each cell needs. `played` lists the
        plain cells, with a tuned cell's candidates in its place. `folder` is where relative paths
        start, and `origin` names the study in error messages.
        """
        try:
            self.study = study = validated(content)
            folder = folder / (study.folder or "")
            self.experiments = expand(study, folder)
            self.cells = {cell.id: cell for each in self.experiments for cell in each.cells}
            self.played = [variant for cell in self.cells.values() for variant in variants(cell)]
            parts = [part for cell in self.played for part in cell.plugins]
            self.metrics = extras.metrics_of(
                study, folder, {k for p in parts for k in p.parameters}
            )
            # Claims may also be defined in the files of plugins and metrics.
            modules = [part.module for part in parts]
            modules += [reference.rpartition(":")[0] for reference in self.metrics.values()]
            self.claims = extras.claim_sources(study, folder, modules)
            if any(each.budget for each in self.experiments):
                parameters = (name for part in parts for name in part.parameters)
                fairness.refuse_clashing_parameters([*parameters, *self.metrics])
            extras.check_compiled_rules(self.played)
            extras.check_measures(self.experiments, self.metrics)
        except InputError as error:
            raise InputError(f"{origin}: {error}") from error.__cause__
        self.content = {**content, "folder": str(folder.absolute())}
        self.origin = origin
        # Unequal arrivals matter only where methods are ranked, and not in a test of bounds.
        ranking = [each for each in self.experiments if each.figure not in _FIGURES_OF_BOUNDS]
        warnings = (fairness.arrival_warning(each.name, each.cells) for each in ranking)
        self.warnings = [warning for warning in warnings if warning]
        self.seeds: dict[str, int] = {}
        for experiment in self.experiments:
            for cell in experiment.cells:
                self.seeds[cell.id] = max(self.seeds.get(cell.id, 0), experiment.seeds)

    @classmethod
    def from_files(
        cls,
        paths: Sequence[Path],
        changes: Mapping[str, Any] | None = None,
        root: Path = bundle.ROOT,
    ) -> "Plan":
        """Plan the study in these YAML files, or the default study if there are none.

        Later files override earlier ones, and `changes` override them all.
        """
        paths = paths or [root / "config" / f"{DEFAULT_STUDY}.yaml"]
        content: dict[str, Any] = {}
        for path in paths:
            content = merged(content, read_yaml(path))
        return cls(merged(content, changes or {}), paths[0].parent, ", ".join(map(str, paths)))

    def outline(self) -> Outline:
        """The study as plain data, for study.json: its name, experiments, data sets and cells."""
        study = self.study
        experiments = [
            {key: value for key, value in vars(each).items() if value is not None}
            | {"cells": sorted(cell.id for cell in each.cells)}
            for each in self.experiments
        ]
        outline: dict[str, Any] = {
            "name": study.name,
            "title": study.title or f"The study {study.name}",
            "description": study.description,
        }
        if study.first_seed:
            outline["first_seed"] = study.first_seed
        if study.omitted:
            outline["omitted"] = study.omitted
        if self.metrics:
            outline["metrics"] = list(self.metrics)
        outline["experiments"] = experiments
        if study.figures:
            outline["figures"] = {name: each.model_dump() for name, each in study.figures.items()}
        sources = {cell.source.name: cell.source for cell in self.played if cell.source}
        if sources:
            outline["datasets"] = {name: self._data_set(sources[name]) for name in sorted(sources)}
        outline["cells"] = {name: _simulation(typical(cell)) for name, cell in self.cells.items()}
        return cast(Outline, outline)

    def _data_set(self, source: Source) -> DataSet:
        """What study.json records of a data set: how it is read, its path, and its digest.

        A `data_path` outside the current folder is particular to this machine, and is left out.
        """
        path = os.path.relpath(source.path) if source.path else None
        is_elsewhere = self.study.data_path is not None and str(path).startswith(os.pardir)
        options = source.options.model_dump(exclude_unset=True)
        # The options keep only the file's name, since `path` says where it is.
        for key in options.keys() & {"table", "path"}:
            options[key] = Path(options[key]).name
        return DataSet(
            options=options,
            path=None if is_elsewhere else path,
            origin=source.origin if source.path else None,
        )


def _simulation(cell: Cell) -> Simulation:
    """What study.json records of a cell so that it can be rerun: its algorithm and problem."""
    simulation = Simulation(
        algorithm=cell.spec.algorithm.reference, options=cell.simulate_options, problem=cell.problem
    )
    if cell.source:
        simulation["data"] = cell.played
    else:
        simulation["environment"] = cell.played
    return simulation
