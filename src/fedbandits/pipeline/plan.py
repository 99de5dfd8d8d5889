"""Turn a study file into cells, and those into the jobs to submit."""

import math
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from fedbandits import plugins
from fedbandits.errors import InputError
from fedbandits.pipeline import bundle, fingerprints
from fedbandits.pipeline.submission import CellOrder, DataOrder, Job, Submission
from fedbandits.study import cost
from fedbandits.study.cells import Cell
from fedbandits.study.expand import expand
from fedbandits.study.load import merged, read_yaml, validated
from fedbandits.study.model import DEFAULT_STUDY
from fedbandits.study.seeds import batch_name, cover, stored_batches
from fedbandits.study.sources import Source, digest


class Plan:
    def __init__(self, content: Mapping[str, Any], folder: Path = Path(), origin: str = "config"):
        try:
            self.study = validated(content)
            folder = folder / (self.study.folder or "")
            self.experiments = expand(self.study, folder)
        except InputError as error:
            raise InputError(f"{origin}: {error}") from error.__cause__
        self.content, self.origin = {**content, "folder": str(folder.absolute())}, origin
        self.results = f"results/{self.study.name}"
        self.cells: dict[str, Cell] = {}
        self.seeds: dict[str, int] = {}
        for experiment in self.experiments:
            for cell in experiment.cells:
                self.cells[cell.id] = cell
                self.seeds[cell.id] = max(self.seeds.get(cell.id, 0), experiment.seeds)
        self._code = {stage: fingerprints.of_stage(stage) for stage in fingerprints.STAGES}
        self._plugin_files: Any = cache(lambda _, plugin: plugins.source_files(plugin))
        self._run_code = cache(fingerprints.of_run)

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

    @cached_property
    def submission(self) -> Submission:
        cells = {name: self._cell_order(cell) for name, cell in self.cells.items()}
        sources = {cell.source.name: cell.source for cell in self.cells.values() if cell.source}
        jobs = {}
        for name, order in cells.items():
            # The folder is named after the code, so no edit can leave it stale.
            folder = f"{self.results}/runs/{name}/{order['arguments']['code']}"
            size = self._batch_size(self.seeds[name], order["seconds"])
            for seeds in cover(self.seeds[name], size, stored_batches(Path(folder))):
                jobs[f"{folder}/{batch_name(seeds)}"] = Job(name, seeds[0], seeds[-1])
        data = {name: self._data_order(source) for name, source in sources.items()}
        return Submission(
            self.content,
            self.origin,
            self.study.publish,
            self._outline(),
            self._code,
            cells,
            jobs,
            data,
        )

    def _cell_order(self, cell: Cell) -> CellOrder:
        played = cell.scenario.environment.reference if cell.scenario else None
        files = tuple(
            str(file)
            for part in cell.plugins
            for file in self._plugin_files(part.reference, part.cls)
        )
        modules = tuple(cell.modules)
        arguments = {
            "cell": cell.id,
            "code": self._run_code(modules, files, cell.source is not None),
            "algorithm": cell.recipe.algorithm.reference,
            "options": cell.options | {k: v.reference for k, v in cell.recipe.replaced.items()},
            "played": played or (cell.source and cell.source.name),
            "problem": cell.problem,
            "data": cell.source and self._prepared(cell.source),
            "modules": modules,
            "plugin_files": files,
        }
        return CellOrder(
            arguments=arguments, seconds=cost.seconds_per_run(cell), bytes=cost.memory_bytes(cell)
        )

    def _batch_size(self, seeds: int, seconds_per_run: float) -> int:
        jobs = math.ceil(seeds * seconds_per_run / self.study.job_seconds)
        return self.study.batch_size or math.ceil(seeds / jobs)

    def _prepared(self, source: Source) -> str:
        """Named after the data's content, its options and its reader, so it is read only once."""
        key = digest([source.identity, self._code["data"]])
        part = "table" if source.options.table else "ratings"
        return f"{self.results}/data/{source.name}/{key}/{part}.npz"

    def _data_order(self, source: Source) -> DataOrder:
        download = f"{self.results}/data/{source.name}/download-{source.origin}.zip"
        return DataOrder(
            arguments={
                "source": str(source.path or download),
                "options": source.options.model_dump(),
            },
            downloads=[] if source.path else [download],
            seconds=cost.preparing_seconds(source),
            bytes=cost.preparing_bytes(source),
        )

    def _outline(self) -> dict[str, Any]:
        return {
            "name": self.study.name,
            "title": self.study.title or f"The study {self.study.name}",
            "description": self.study.description,
            "experiments": [
                {**vars(each), "cells": sorted(cell.id for cell in each.cells)}
                for each in self.experiments
            ],
        }
