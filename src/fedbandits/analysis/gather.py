"""Build runs.csv, summary.csv and curves.csv from a study's stored runs, a cell at a time."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from fedbandits.analysis.collect import UnsoundRunError, first_seeds, open_batch
from fedbandits.analysis.rows import Row, cell_columns, curve_rows, run_rows, summary_row
from fedbandits.analysis.tables import as_csv
from fedbandits.errors import InputError
from fedbandits.files import atomic_path, write_whole
from fedbandits.simulation.store import StoredRuns


def gather(*, study: dict[str, Any], files: list[str], tables: str, compute: str) -> None:
    """`study` lists each experiment's cells. A file's path ends `<cell>/<code>/<batch>`."""
    paths: dict[str, list[Path]] = defaultdict(list)
    for path in map(Path, files):
        paths[path.parts[-3]].append(path)
    listed: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for experiment in study["experiments"]:
        for cell in experiment["cells"]:
            listed[cell].append(experiment)

    gathered, unsound, folder = _Gathered(), [], Path(tables)
    with atomic_path(folder / "curves.csv") as partial, partial.open("w") as curves:
        for cell in sorted(listed):
            batches = []
            for path in paths[cell]:
                try:
                    batches.append(open_batch(path, cell, code=path.parts[-2]))
                except UnsoundRunError as error:
                    unsound.append(error)
            if not unsound:
                stored = first_seeds(batches, max(each["seeds"] for each in listed[cell]), cell)
                gathered.add(stored, batches, listed[cell])
                curves.write(as_csv(curve_rows(stored), header=curves.tell() == 0))
        if unsound:
            raise _set_aside(unsound)
    gathered.write(study, folder, Path(compute))


def _set_aside(unsound: list[UnsoundRunError]) -> InputError:
    for error in unsound:
        error.path.replace(error.path.with_name(f"{error.path.name}.rejected"))
    advice = "Each now ends in .rejected. Run the same command again to simulate them afresh."
    return InputError("\n".join([*map(str, unsound), advice]))


class _Gathered:
    def __init__(self) -> None:
        self.summary: list[Row] = []
        self.runs: dict[tuple[str, str], list[Row]] = {}
        self.cell_columns: dict[str, None] = {}
        self.descriptions: set[str] = set()
        self.cpu_seconds: dict[str, float] = defaultdict(float)

    def add(
        self, stored: StoredRuns, batches: list[StoredRuns], experiments: list[dict[str, Any]]
    ) -> None:
        columns, runs = cell_columns(stored.header), run_rows(stored)
        self.cell_columns |= dict.fromkeys(columns)
        for experiment in experiments:
            own = runs[: experiment["seeds"]]
            self.runs[experiment["name"], stored.header.cell] = own
            self.summary.append({**columns, "experiment": experiment["name"], **summary_row(own)})
        self.descriptions.add(stored.header.description)
        for batch in batches:
            self.cpu_seconds[batch.header.processor] += batch.header.cpu_seconds

    def write(self, study: dict[str, Any], folder: Path, compute: Path) -> None:
        summary = pd.DataFrame(self.summary).sort_values(["experiment", "cell"])
        cells = summary[list(self.cell_columns)]
        rows = [
            {"experiment": experiment, "cell": cell, **run}
            for (experiment, cell), own in sorted(self.runs.items())
            for run in own
        ]
        results = summary.drop(columns=cells.columns)
        write_whole(folder / "runs.csv", as_csv(cells.merge(pd.DataFrame(rows))))
        write_whole(folder / "summary.csv", as_csv(pd.concat([cells, results], axis=1)))
        experiments = [{**each, "cells": len(each["cells"])} for each in study["experiments"]]
        # A regrouped problem's description is the plain one with a line added.
        data = [
            text
            for text in sorted(self.descriptions)
            if text and not any(o != text and o.startswith(text) for o in self.descriptions)
        ]
        described = {**study, "experiments": experiments, "data": data}
        write_whole(folder / "study.json", json.dumps(described, indent=1) + "\n")
        write_whole(compute, json.dumps({"cpu_seconds": self.cpu_seconds}, indent=1) + "\n")
