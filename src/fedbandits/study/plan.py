"""Turn a study file into cells, and check all that it names."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from fedbandits import bundle
from fedbandits.errors import InputError
from fedbandits.study import extras, fairness
from fedbandits.study.expand import expand
from fedbandits.study.load import merged, read_yaml, validated
from fedbandits.study.outline import Outline
from fedbandits.study.schema import DEFAULT_STUDY
from fedbandits.study.tuning import variants


class Plan:
    def __init__(self, content: Mapping[str, Any], folder: Path = Path(), origin: str = "config"):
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
            modules = [part.module for part in parts]
            modules += [reference.rpartition(":")[0] for reference in self.metrics.values()]
            self.claims = extras.claim_sources(study, folder, modules)
            if any(each.budget for each in self.experiments):
                parameters = (name for part in parts for name in part.parameters)
                fairness.refuse_clashing_parameters([*parameters, *self.metrics])
            extras.check_measures(self.experiments, self.metrics)
        except InputError as error:
            raise InputError(f"{origin}: {error}") from error.__cause__
        self.content = {**content, "folder": str(folder.absolute())}
        self.origin = origin
        warnings = (fairness.arrival_warning(each.name, each.cells) for each in self.experiments)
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
        """Later files and `changes` override earlier ones. Without a file, the default study."""
        paths = paths or [root / "config" / f"{DEFAULT_STUDY}.yaml"]
        content: dict[str, Any] = {}
        for path in paths:
            content = merged(content, read_yaml(path))
        return cls(merged(content, changes or {}), paths[0].parent, ", ".join(map(str, paths)))

    def outline(self) -> Outline:
        """The study's name and experiments, as plain data."""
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
        if self.metrics:
            outline["metrics"] = list(self.metrics)
        return cast(Outline, outline | {"experiments": experiments})
