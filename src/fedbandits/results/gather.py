"""Build runs.csv, summary.csv, curves.csv and tuning.csv from a study's stored runs."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from fedbandits.files import atomic_path, write_whole
from fedbandits.results.csv_files import as_csv
from fedbandits.results.labels import series_columns
from fedbandits.results.provenance import Provenance
from fedbandits.results.rows import Row, cell_columns, curve_rows, run_rows, summary_row
from fedbandits.results.study_json import study_json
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
    """Write a study's tables into the folder `tables` from its stored runs, and return warnings.

    `files` are the runs' paths, which end in `<cell>/<code>/<batch>`. `choices` are the files that
    tuning left, which end in `<cell>/<code>`. `compute` is where to record the CPU time and
    versions. Cells are read one at a time, to save memory.
    """
    paths: dict[str, list[Path]] = defaultdict(list)
    for path in map(Path, files):
        paths[path.parts[-3]].append(path)
    counts: dict[str, set[int]] = defaultdict(set)  # by cell, the seeds that experiments ask for
    for experiment in study["experiments"]:
        for cell in experiment["cells"]:
            counts[cell].add(experiment["seeds"])

    headers: dict[str, Header] = {}
    runs: dict[str, list[Row]] = {}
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
            headers[cell] = stored.header
            runs[cell] = run_rows(stored, bits_name)
            for batch in batches:
                provenance.add(batch.header)
            for seeds in sorted(counts[cell]):
                rows = curve_rows(stored, runs[cell][:seeds], bits_name)
                curves.write(as_csv(rows, header=curves.tell() == 0).encode())
        if faults:
            raise UnsoundRunsError(faults)
        warnings = provenance.check(planned_source or {})

    choice_files = {Path(path).parent.name: Path(path) for path in choices}
    cells, with_runs, summary = _tables(study, headers, runs, bits_name)
    write_whole(folder / "runs.csv", as_csv(with_runs))
    write_whole(folder / "summary.csv", as_csv(summary))
    write_whole(folder / "tuning.csv", as_csv(tuning_table(cells, choice_files)))
    write_whole(folder / "study.json", study_json(study, headers, choice_files))
    write_whole(compute, json.dumps(provenance.record(), indent=1) + "\n")
    return warnings


def _tables(
    study: Outline, headers: Mapping[str, Header], runs: Mapping[str, list[Row]], bits_name: str
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Three tables: each cell's keys and labels, and those joined to its runs and to its means.

    The last two are runs.csv and summary.csv. A cell that two experiments list has a row for each.
    `headers` and `runs` are by cell, and `bits_name` is the column of the bits sent.
    """
    # A built-in key that older releases lacked gets a column only if some cell changes it.
    # `header.own` names the parameters of plugins, which are not built in.
    changed_keys = {
        key
        for header in headers.values()
        for key in {*header.problem, *header.options, *header.tuned} - {*header.own}
    }
    values, labels, means, each_run = [], [], [], []
    for experiment in sorted(study["experiments"], key=lambda each: each["name"]):
        its_headers = [headers[cell] for cell in experiment["cells"]]
        labels += series_columns(its_headers)
        for header in its_headers:
            identity = {"cell": header.cell, "experiment": experiment["name"]}
            its_runs = runs[header.cell][: experiment["seeds"]]
            values.append(cell_columns(header, changed_keys) | identity)
            means.append(summary_row(its_runs, bits_name, header.metrics))
            each_run += [identity | run for run in its_runs]
    cells = pd.DataFrame(values).join(pd.DataFrame(labels))
    with_runs = cells.merge(pd.DataFrame(each_run), on=["cell", "experiment"])
    return cells, with_runs, cells.join(pd.DataFrame(means))
