"""Play one of a study's runs again, step by step, from its tables alone."""

import math
import os
from pathlib import Path
from typing import Any, NamedTuple

from fedbandits import plugins
from fedbandits.data import movielens
from fedbandits.data.datasets import read_dataset
from fedbandits.data.origin import files_of, origin_of
from fedbandits.data.records import Decisions, Events, Ratings
from fedbandits.errors import FedbanditsError, InputError, unknown
from fedbandits.problems.problem import Problem
from fedbandits.registry.keys import PARTS
from fedbandits.results.tables import Tables
from fedbandits.simulation.steps import Steps, steps
from fedbandits.study.dataset import Dataset
from fedbandits.study.outline import DataSet, Simulation

_ROUNDING = 2e-6  # the tables keep seven digits


class StoredRun(NamedTuple):
    """One run of a study, ready to be played again."""

    problem: Problem
    algorithm: str
    options: dict[str, Any]
    row: dict[Any, Any]  # its row of runs.csv

    def steps(self) -> Steps:
        """Play the run again, a pull at a time.

        At the end, raise if its totals are not those stored.
        """
        return _checked(steps(self.problem, self.algorithm, **self.options), self.row)


def rerun(
    results: str | Path | Tables,
    cell: str,
    seed: int | None = None,
    *,
    data_path: str | Path | None = None,
) -> Steps:
    """Play one run of a finished study again, a pull at a time.

    The run has the values that tuning chose, and the study's plugins as they are now.

    Parameters
    ----------
    results : str, Path or Tables
        A study's results, such as "results/mine", or a published copy such as "paper_results".
    cell : str
        An id in the column `cell` of its tables.
    seed : int, optional
        One of the cell's seeds. By default the first.
    data_path : str or Path, optional
        Where the cell's data set is, if not where the study found it.

    Returns
    -------
    generator of Step
        As from `steps`.

    Raises
    ------
    InputError
        At once, if the tables lack the cell or the seed, or a plugin or the data is missing.
    FedbanditsError
        After the last step, if the run's totals are not the stored ones.

    Examples
    --------
    >>> import fedbandits as fb
    >>> cell = fb.Tables("paper_results").cells("coverage")["cell"].iloc[0]
    >>> sum(1 for step in fb.rerun("paper_results", cell, seed=3))
    4000
    """
    tables = results if isinstance(results, Tables) else Tables(results)
    return stored_run(tables, cell, seed, data_path).steps()


def stored_run(
    tables: Tables, cell: str, seed: int | None, data_path: str | Path | None
) -> StoredRun:
    """Rebuild the problem and algorithm of one of a study's runs, so that it can be played again.

    `cell` is the cell's id, and `seed` is by default its first. `data_path` says where its data set
    is, if that has moved.
    """
    row = _row_of(tables, cell, seed)
    if "cells" not in tables.study:
        raise InputError(
            f"{tables.folder / 'study.json'} does not say how its cells were played, as an earlier "
            "release wrote it; run the study again"
        )
    played: Simulation = tables.study["cells"][cell]
    start = _working_folder(tables.folder)
    options = dict(played["options"])
    for key in options.keys() & {key.name for key in PARTS}:
        options[key] = _located(options[key], start)

    if "data" in played:
        name = played["data"]
        downloads = sorted(tables.folder.parent.glob(f"data/{name}/download-*.zip"))
        record = _record(name, tables.study["datasets"][name], data_path, start, downloads)
        problem = Problem.from_record(record, **played["problem"], seed=row["seed"])
    elif data_path is not None:
        raise InputError(f"data_path: the cell {cell} plays a generated problem, and no data")
    else:
        environment = _located(played["environment"], start)
        problem = Problem.generate(environment, **played["problem"], seed=row["seed"])
    return StoredRun(problem, _located(played["algorithm"], start), options, row)


def _row_of(tables: Tables, cell: str, seed: int | None) -> dict[Any, Any]:
    """The row of runs.csv for this cell's id and seed, by default its first. Others are refused."""
    if not isinstance(cell, str):
        raise InputError(f"cell: should be one id, as a text, but is a {type(cell).__name__}")
    runs = tables.distinct_runs
    of_cell = runs[runs["cell"] == cell]
    if of_cell.empty:
        nearest = unknown("cell", cell, runs["cell"].unique()).partition(" Valid choices")[0]
        raise InputError(f"{tables.folder}: {nearest} summary.csv lists them all.")
    seeds = of_cell["seed"].tolist()
    if seed is not None and (isinstance(seed, bool) or seed not in seeds):
        raise InputError(f"seed: {cell} has the seeds {min(seeds)} to {max(seeds)}, not {seed!r}")
    return of_cell.to_dict("records")[0 if seed is None else seeds.index(seed)]


def _working_folder(tables: Path) -> Path:
    """The folder in which the study ran, from which the paths in study.json start."""
    # Tables lie at most two levels under `results/` or `paper_results/`, which are in that folder.
    # If they were moved elsewhere, the current folder has to serve.
    for folder in (tables.resolve(), *tables.resolve().parents[:2]):
        if folder.name in ("results", "paper_results"):
            return folder.parent
    return Path()


def _found(path: str, start: Path) -> Path | None:
    """The file at `path` from `start`, where the study ran, or else from here; or None."""
    candidates = (Path(os.path.normpath(start / path)), Path(path))
    return next((each for each in candidates if each.exists()), None)


def _located(reference: Any, start: Path) -> Any:
    """A plugin's reference, with a path that finds its file from here. Other values are kept."""
    file = plugins.split_file(reference) if isinstance(reference, str) else None
    if file is None:
        return reference
    path, name = file
    if (found := _found(path, start)) is None:
        raise InputError(f"the run needs the plugin {path}, which is not in {start.resolve()}")
    return f"{found}:{name}" if name else str(found)


def _record(
    name: str, data: DataSet, given: str | Path | None, start: Path, downloads: list[Path]
) -> Events | Decisions | Ratings:
    """Read the data set `name` as the study did, and refuse it if its content has changed.

    It is read from the user's path `given`; or else from its recorded path, relative to `start`; or
    else from the first of the study's `downloads`.
    """
    options = Dataset(**data["options"])
    if options.sklearn:
        return read_dataset("", options.model_dump())
    if given is not None:
        path = Path(given).expanduser()
    else:
        recorded = data["path"] and _found(data["path"], start)
        if not (recorded or downloads):
            wanted = data["path"] or options.movielens or options.table
            raise InputError(
                f"the run needs the data set {name} ({wanted}); say where it is with data_path, "
                "or --data-path"
            )
        path = recorded or downloads[0]
    if not path.exists():
        raise InputError(f"data_path: there is no {path}")
    if data["origin"] and origin_of(files_of(path, bool(options.movielens))) != data["origin"]:
        raise InputError(f"{path} differs from the data set {name} that the study played")
    if options.movielens:
        films = movielens.film_features(path, options.dim)
        return movielens.liked_events(path, films, options.min_ratings)
    return read_dataset(path, options.model_dump())


def _checked(played: Steps, row: dict[Any, Any]) -> Steps:
    """Pass the steps on, and then compare the run's totals with its row of runs.csv."""
    run = yield from played
    for name in ("regret", "reward", "messages", "scalars"):
        total = run.totals[name]
        is_unknown = math.isnan(row[name])  # as regret is on a log
        if not (is_unknown or math.isclose(total, row[name], rel_tol=_ROUNDING, abs_tol=1e-9)):
            raise FedbanditsError(
                f"cell {row['cell']}, seed {row['seed']}: this run's {name} is {total:.7g}, and "
                f"the stored run's is {row[name]:.7g}. A plugin, a file that it reads or "
                "fedbandits has changed since, or a live party was changed along the way"
            )
    return run
