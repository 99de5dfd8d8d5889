"""A study as jobs and files. The rules ask it for every path, parameter and resource."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from fedbandits.errors import InputError
from fedbandits.files import write_whole
from fedbandits.pipeline import bundle, fingerprints
from fedbandits.study import cost
from fedbandits.study.batches import batch_name, cover, stored_batches
from fedbandits.study.cells import Cell
from fedbandits.study.expand import expand
from fedbandits.study.load import merged, read_yaml, validated
from fedbandits.study.model import DEFAULT_STUDY
from fedbandits.study.sources import Source, digest

GATHERED = ("runs.csv", "summary.csv", "curves.csv", "study.json")
CONCLUDED = ("claims.csv", "horizons.csv", "differences.csv", "budgets.csv", "savings.csv")


class Plan:
    def __init__(self, content: Mapping[str, Any], folder: Path = Path(), origin: str = "config"):
        try:
            self.study = validated(content)
            folder = folder / (self.study.folder or "")
            self.listings = expand(self.study, folder)
        except InputError as error:
            raise InputError(f"{origin}: {error}") from error.__cause__
        self.content = {**content, "folder": str(folder.absolute())}
        self.results = f"results/{self.study.name}"
        self.cells: dict[str, Cell] = {}
        self.seeds: dict[str, int] = {}
        for listing in self.listings:
            for cell in listing.cells:
                self.cells[cell.id] = cell
                self.seeds[cell.id] = max(self.seeds.get(cell.id, 0), listing.seeds)
        self.sources = {c.source.name: c.source for c in self.cells.values() if c.source}
        self._run_code = cache(fingerprints.of_run)
        self.stage_code = cache(fingerprints.of_stage)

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

    def save(self, folder: Path) -> Path:
        """Write the study with every override applied, as a file that can be run again."""
        write_whole(folder / "config.json", json.dumps(self.content, indent=1) + "\n")
        return folder / "config.json"

    def code(self, cell: Cell) -> str:
        return self._run_code(fingerprints.plugin_files(cell), cell.source is not None)

    def batch_size(self, cell: Cell) -> int:
        if self.study.batch_size:
            return self.study.batch_size
        seeds = self.seeds[cell.id]
        jobs = math.ceil(seeds * cost.seconds_per_run(cell) / self.study.job_seconds)
        return math.ceil(seeds / jobs)

    @cached_property
    def jobs(self) -> dict[str, tuple[Cell, range]]:
        """Each batch's file. Its folder is named after the code, so no edit can leave it stale."""
        jobs = {}
        for cell in self.cells.values():
            folder = f"{self.results}/runs/{cell.id}/{self.code(cell)}"
            stored = stored_batches(Path(folder))
            for seeds in cover(self.seeds[cell.id], self.batch_size(cell), stored):
                jobs[f"{folder}/{batch_name(seeds)}"] = cell, seeds
        return jobs

    def batch_arguments(self, cell_id: str) -> dict[str, Any]:
        cell = self.cells[cell_id]
        played = (
            cell.environment.reference if cell.environment else cell.source and cell.source.name
        )
        return {
            "cell": cell.id,
            "algorithm": cell.algorithm.reference,
            "options": cell.options,
            "played": played,
            "problem": cell.problem,
            "plugin_files": [str(path) for path in fingerprints.plugin_files(cell)],
        }

    def prepared(self, source: Source, part: str) -> str:
        """A data set's cached `table`, or its `films` and `ratings`."""
        key = digest([source.identity, self.stage_code("data")])
        return f"{self.results}/data/{source.name}/{key}/{part}.npz"

    def data_of(self, cell_id: str) -> list[str]:
        if (source := self.cells[cell_id].source) is None:
            return []
        return [self.prepared(source, "table" if source.options.table else "ratings")]

    def download_of(self, name: str) -> list[str]:
        source = self.sources[name]
        archive = f"{self.results}/data/{name}/download-{source.origin}.zip"
        return [] if source.path else [archive]

    @cached_property
    def outline(self) -> dict[str, Any]:
        """What the tables, figures and report need to know of the study."""
        return {
            "name": self.study.name,
            "title": self.study.title or f"The study {self.study.name}",
            "description": self.study.description,
            "experiments": [
                {**vars(listing), "cells": sorted(cell.id for cell in listing.cells)}
                for listing in self.listings
            ],
        }

    def tables(self, names: Sequence[str] = (*GATHERED, *CONCLUDED)) -> list[str]:
        return [f"{self.results}/tables/{name}" for name in names]

    def signature(self, stage: str, *values: Any) -> str:
        """One string for a rule's `params`: Snakemake can miss a change inside nested values."""
        return json.dumps({"code": self.stage_code(stage), "values": digest(values)})
