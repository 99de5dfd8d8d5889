"""Time and peak memory of reading generated tables, each in a fresh process.

Run it as `python benchmarks/loading.py [--rows N ...] [--forms FORM ...]`.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from fedbandits.data.table import read_events, read_labels, read_log

ARMS, CLIENTS, FEATURES = 5, 100, 8
TEXT_COLUMNS, TEXT_VALUES = 8, 25
DECISION_FORMS = ("labels", "labels-pca", "log")
FORMS = ("csv", "decimal-comma", "parquet", *DECISION_FORMS)


def write_events(path: Path, rows: int, form: str) -> None:
    rng = np.random.default_rng(0)
    event = np.arange(rows) // ARMS
    sites = pa.array([f"site-{number}" for number in range(CLIENTS)])
    columns = {
        "event": event,
        "client": sites.take(rng.integers(CLIENTS, size=event[-1] + 1)[event]),
        "time": pa.array(rng.integers(10**9, size=event[-1] + 1)[event], pa.timestamp("s")),
    }
    for name in ["reward", *(f"x{number}" for number in range(FEATURES))]:
        columns[name] = pa.array(rng.normal(size=rows).round(4))
        if form == "decimal-comma":
            columns[name] = pc.replace_substring(columns[name].cast(pa.string()), ".", ",")
    if form == "parquet":
        parquet.write_table(pa.table(columns), path)
    else:
        delimiter = "," if form == "csv" else ";"
        options = csv.WriteOptions(delimiter=delimiter, quoting_style="none")
        csv.write_csv(pa.table(columns), path, options)


def write_decisions(path: Path, rows: int, form: str) -> None:
    rng = np.random.default_rng(0)
    words = pa.array([f"kind-{number}" for number in range(TEXT_VALUES)])
    columns = {"arm" if form == "log" else "label": rng.integers(ARMS, size=rows)}
    if form == "log":
        columns |= {"reward": rng.integers(2, size=rows), "propensity": np.full(rows, 1 / ARMS)}
    for number in range(FEATURES):
        columns[f"x{number}"] = rng.normal(size=rows).round(4)
    for number in range(TEXT_COLUMNS):
        columns[f"text{number}"] = words.take(rng.integers(TEXT_VALUES, size=rows))
    csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))


def measure(path: Path, rows: int, form: str) -> tuple[float, int]:
    start = time.perf_counter()
    if form in DECISION_FORMS:
        read = read_log if form == "log" else read_labels
        assert len(read(path, components=10 if form == "labels-pca" else None).arms) == rows
    else:
        assert read_events(path).features.shape == (rows, FEATURES)
    seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def in_fresh_process(function: Callable[..., Any], *arguments: object) -> Any:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--forms", choices=FORMS, nargs="+", default=FORMS)
    arguments = parser.parse_args()
    print("| form | rows | file, MB | seconds | peak memory, MB |\n|---|--:|--:|--:|--:|")
    for form in arguments.forms:
        for rows in arguments.rows:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "events")
                write = write_decisions if form in DECISION_FORMS else write_events
                in_fresh_process(write, path, rows, form)
                seconds, peak = in_fresh_process(measure, path, rows, form)
                size = path.stat().st_size
            print(f"| {form} | {rows:,} | {size / 1e6:,.0f} | {seconds:.1f} | {peak / 1e6:,.0f} |")


if __name__ == "__main__":
    main()
