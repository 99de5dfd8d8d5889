"""Open a cell's stored batches, and make sure that they hold exactly the runs expected."""

import os
from pathlib import Path

import numpy as np

from fedbandits.errors import InputError
from fedbandits.simulation.store import CURVES, NewerFormatError, StoredRuns, load_runs
from fedbandits.study.seeds import seeds_in


class UnsoundRunError(InputError):
    """A stored batch that must not be averaged in."""

    def __init__(self, path: Path, message: str) -> None:
        super().__init__(message)
        self.path = path


def open_batch(path: Path, cell: str, code: str) -> StoredRuns:
    try:
        stored = load_runs(path)
    except InputError as error:
        if isinstance(error, NewerFormatError) or not os.access(path, os.R_OK):
            raise
        raise UnsoundRunError(path, str(error)) from error
    if stored.header.cell != cell:
        raise UnsoundRunError(path, f"{path} holds runs of another cell, {stored.header.cell}")
    if stored.header.code != code:
        raise UnsoundRunError(path, f"{path} was simulated by other code")
    if [run["seed"] for run in stored.runs] != list(seeds_in(path.name) or []):
        raise UnsoundRunError(path, f"{path} does not hold the seeds in its name")
    return stored


def first_seeds(batches: list[StoredRuns], seeds: int, cell: str) -> StoredRuns:
    """The runs of the seeds below `seeds`, in order, each once."""
    runs = [run for batch in batches for run in batch.runs]
    places = {run["seed"]: place for place, run in enumerate(runs)}
    if missing := [seed for seed in range(seeds) if seed not in places]:
        raise InputError(f"cell {cell} has no stored run for seed {missing[0]}")
    order = [places[seed] for seed in range(seeds)]
    curves = {name: np.concatenate([b.curves[name] for b in batches])[order] for name in CURVES}
    return StoredRuns(batches[0].header, [runs[place] for place in order], curves)
