"""Build runs.csv, summary.csv, curves.csv and tuning.csv from a study's stored runs."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from fedbandits.files import atomic_path, write_whole
from fedbandits.results.csv_files import as_csv
from fedbandits.results.labels import options_by_label, series_columns
from fedbandits.results.provenance import Provenance
from fedbandits.results.rows import Row, cell_columns, curve_rows, run_rows, summary_row
from fedbandits.results.tuning_table import tuning_table
from fedbandits.simulation.integrity import UnsoundRunsError, open_batches, with_seeds
from fedbandits.simulation.store import Header
from fedbandits.study.outline import Outline


def gather(
    *,
    study: Outline,
    files: list[str],
    tables: str,
    compute: str,
    choices: Sequence[str] = (),
    bits_name: str = "bits",
    planned_source: Mapping[str, str] | None = None,
) -> list[str]:
    """Write the tables, reading one cell at a time, and return warnings.

    A file's path ends in `<cell>/<code>/<batch>`, and a choice's in `<cell>/<code>`.
    """
    paths: dict[str, list[Path]] = defaultdict(list)
    for path in map(Path, files):
        paths[path.parts[-3]].append(path)
    counts: dict[str, set[int]] = defaultdict(set)
    for experiment in study["experiments"]:
        for cell in experiment["cells"]:
            counts[cell].add(experiment["seeds"])

    gathered = _Gathered(study, bits_name)
    provenance = Provenance()
    faults = []
    folder = Path(tables)
    first = study.get("first_seed", 0)
    with atomic_path(folder / "curves.csv") as partial, partial.open("wb") as curves:
        for cell in sorted(counts):
            try:
                batches = open_batches(paths[cell])
            except UnsoundRunsError as error:
                faults += error.faults
            if faults:
                continue
            stored = with_seeds(batches, range(first, first + max(counts[cell])))
            gathered.headers[cell] = stored.header
            gathered.runs[cell] = run_rows(stored, bits_name)
            for batch in batches:
                provenance.add(batch.header)
            for seeds in sorted(counts[cell]):
                rows = curve_rows(stored, gathered.runs[cell][:seeds], bits_name)
                curves.write(as_csv(rows, header=curves.tell() == 0).encode())
        if faults:
            raise UnsoundRunsError(faults)
        warnings = provenance.check(planned_source or {})
    gathered.write(folder, {Path(each).parent.name: Path(each) for each in choices})
    write_whole(compute, json.dumps(provenance.record(), indent=1) + "\n")
    return warnings


class _Gathered:
    def __init__(self, study: Outline, bits_name: str) -> None:
        self.study, self.bits_name = study, bits_name
        self.headers: dict[str, Header] = {}
        self.runs: dict[str, list[Row]] = {}

    def write(self, folder: Path, choices: dict[str, Path]) -> None:
        listed, names, results, runs = [], [], [], []
        shown = {
            key
            for each in self.headers.values()
            for key in {*each.problem, *each.options, *each.tuned} - {*each.own}
        }
        for experiment in sorted(self.study["experiments"], key=lambda each: each["name"]):
            headers = [self.headers[cell] for cell in experiment["cells"]]
            names += series_columns(headers)
            for header in headers:
                key = {"cell": header.cell, "experiment": experiment["name"]}
                own = self.runs[header.cell][: experiment["seeds"]]
                listed.append(cell_columns(header, shown) | key)
                results.append(summary_row(own, self.bits_name, header.metrics))
                runs += [key | run for run in own]
        cells = pd.DataFrame(listed).join(pd.DataFrame(names))
        write_whole(
            folder / "runs.csv", as_csv(cells.merge(pd.DataFrame(runs), on=["cell", "experiment"]))
        )
        write_whole(folder / "summary.csv", as_csv(cells.join(pd.DataFrame(results))))
        write_whole(folder / "tuning.csv", as_csv(tuning_table(cells, choices)))
        experiments = [{**each, "cells": len(each["cells"])} for each in self.study["experiments"]]
        described = {**self.study, "experiments": experiments, "data": self._data_descriptions()}
        described["options"] = options_by_label(
            [self.headers[cell] for cell in each["cells"]] for each in self.study["experiments"]
        )
        write_whole(folder / "study.json", json.dumps(described, indent=1) + "\n")

    def _data_descriptions(self) -> list[str]:
        """One for each data set, with every note on how it was played."""
        lines: dict[str, dict[str, None]] = defaultdict(dict)
        for header in self.headers.values():
            if "data" in header.problem:
                lines[header.problem["data"]] |= dict.fromkeys(header.description.splitlines())
        return ["\n".join(lines[name]) for name in sorted(lines)]
