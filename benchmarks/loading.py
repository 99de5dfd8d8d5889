"""CPU time and peak memory of reading generated tables, each in a fresh process.

Run it as `python benchmarks/loading.py [--rows N ...] [--forms FORM ...] [--repeats N]`. With
`--against PYTHON`, the fedbandits that is installed for that interpreter reads the same files in
turn with this one, and the last column is the ratio of this one's time to the other's.
"""

import argparse
import json
import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from fedbandits.data.table import read_events, read_labels, read_log

ARMS = 5
CLIENTS = 100
FEATURES = 8
TEXT_COLUMNS = 8
TEXT_VALUES = 25
DECISION_FORMS = ("labels", "labels-pca", "log")
FORMS = ("csv", "decimal-comma", "parquet", *DECISION_FORMS)


class Measurement(NamedTuple):
    seconds: float
    peak_bytes: int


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


def measure(path: Path, rows: int, form: str) -> Measurement:
    start = time.process_time()
    if form in DECISION_FORMS:
        read = read_log if form == "log" else read_labels
        assert len(read(path, components=10 if form == "labels-pca" else None).arms) == rows
    else:
        assert read_events(path).features.shape == (rows, FEATURES)
    seconds = time.process_time() - start
    unit = 1 if sys.platform == "darwin" else 1024
    return Measurement(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit)


def measure_under(python: str, path: Path, rows: int, form: str) -> Measurement:
    command = [python, __file__, "--measure", str(path), "--rows", str(rows), "--forms", form]
    return Measurement(*json.loads(subprocess.check_output(command)))


def table_row(form: str, rows: int, repeats: int, other_python: str | None) -> list[str]:
    """The fastest of the repeats is reported, as other work on the machine only adds time."""
    own = []
    other = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table")
        # A child inherits its parent's peak memory, so this process must not hold the table.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            write = write_decisions if form in DECISION_FORMS else write_events
            pool.apply(write, (path, rows, form))
        size = path.stat().st_size
        for _ in range(repeats):
            own.append(measure_under(sys.executable, path, rows, form))
            if other_python:
                other.append(measure_under(other_python, path, rows, form))
    best = min(own)
    cells = [form, f"{rows:,}", f"{size / 1e6:,.0f}", f"{best.seconds:.2f}"]
    cells.append(f"{best.peak_bytes / 1e6:,.0f}")
    if other:
        cells.append(f"{best.seconds / min(other).seconds:.2f}")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--forms", choices=FORMS, nargs="+", default=FORMS)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--against", metavar="PYTHON")
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        print(json.dumps(measure(arguments.measure, *arguments.rows, *arguments.forms)))
        return
    headers = ["form", "rows", "file, MB", "CPU seconds", "peak memory, MB"]
    if arguments.against:
        headers.append("ratio of times")
    print(f"| {' | '.join(headers)} |\n|---|{'--:|' * (len(headers) - 1)}")
    for form in arguments.forms:
        for rows in arguments.rows:
            cells = table_row(form, rows, arguments.repeats, arguments.against)
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
