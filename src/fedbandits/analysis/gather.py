"""Build runs.csv, summary.csv and curves.csv from a study's stored runs, a cell at a time."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from fedbandits.analysis.csv_files import as_csv
from fedbandits.analysis.labels import series_columns
from fedbandits.analysis.rows import Row, cell_columns, curve_rows, run_rows, summary_row
from fedbandits.analysis.soundness import UnsoundRunError, first_seeds, open_batch
from fedbandits.errors import InputError
from fedbandits.files import atomic_path, write_whole
from fedbandits.simulation.store import Header, StoredRuns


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
    with (
        atomic_path(folder / "curves.csv") as partial,
        partial.open("w", encoding="utf-8", newline="") as curves,
    ):
        for cell in sorted(listed):
            batches = []
            for path in paths[cell]:
                try:
                    batches.append(open_batch(path, cell, code=path.parts[-2]))
                except UnsoundRunError as error:
                    unsound.append(error)
            if not unsound:
                counts = sorted({experiment["seeds"] for experiment in listed[cell]})
                stored = first_seeds(batches, counts[-1], cell)
                gathered.add(stored, batches)
                for seeds in counts:
                    curves.write(as_csv(curve_rows(stored, seeds), header=curves.tell() == 0))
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
        self.headers: dict[str, Header] = {}
        self.runs: dict[str, list[Row]] = {}
        self.cpu_seconds: dict[str, float] = defaultdict(float)

    def add(self, stored: StoredRuns, batches: list[StoredRuns]) -> None:
        self.headers[stored.header.cell] = stored.header
        self.runs[stored.header.cell] = run_rows(stored)
        for batch in batches:
            self.cpu_seconds[batch.header.processor] += batch.header.cpu_seconds

    def write(self, study: dict[str, Any], folder: Path, compute: Path) -> None:
        listed, names, results, runs = [], [], [], []
        shown = {
            key
            for each in self.headers.values()
            for key in {*each.problem, *each.options} - {*each.own}
        }
        for experiment in sorted(study["experiments"], key=lambda each: each["name"]):
            headers = [self.headers[cell] for cell in experiment["cells"]]
            names += series_columns(headers)
            for header in headers:
                key = {"cell": header.cell, "experiment": experiment["name"]}
                own = self.runs[header.cell][: experiment["seeds"]]
                listed.append(cell_columns(header, shown) | key)
                results.append(summary_row(own))
                runs += [key | run for run in own]
        cells = pd.DataFrame(listed).join(pd.DataFrame(names))
        write_whole(folder / "runs.csv", as_csv(cells.merge(pd.DataFrame(runs))))
        write_whole(folder / "summary.csv", as_csv(cells.join(pd.DataFrame(results))))
        experiments = [{**each, "cells": len(each["cells"])} for each in study["experiments"]]
        described = {**study, "experiments": experiments, "data": self._data_descriptions()}
        write_whole(folder / "study.json", json.dumps(described, indent=1) + "\n")
        write_whole(compute, json.dumps({"cpu_seconds": self.cpu_seconds}, indent=1) + "\n")

    def _data_descriptions(self) -> list[str]:
        """One for each data set, with every note on how it was played."""
        lines: dict[str, dict[str, None]] = defaultdict(dict)
        for header in self.headers.values():
            if "data" in header.problem:
                lines[header.problem["data"]] |= dict.fromkeys(header.description.splitlines())
        return ["\n".join(lines[name]) for name in sorted(lines)]
