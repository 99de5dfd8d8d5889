"""Open a cell's stored batches, and make sure that they hold exactly the runs expected."""

import os
from pathlib import Path

import numpy as np

from fedbandits.errors import InputError
from fedbandits.files import set_aside
from fedbandits.simulation.batches import seeds_in
from fedbandits.simulation.store import CURVES, NewerFormatError, StoredRuns, load_runs


class UnsoundRunsError(InputError):
    """Stored batches that must not be averaged in. They have been set aside."""

    def __init__(self, faults: list[str]) -> None:
        """Join the faults, one for each stored file that was set aside, and say what to do next."""
        advice = "Each now ends in .rejected. Run the same command again to simulate them afresh."
        super().__init__("\n".join([*faults, advice]))
        self.faults = faults


def open_batches(paths: list[Path]) -> list[StoredRuns]:
    """Open the batches, each at `<results>/runs/<cell>/<code>/<batch>`.

    Any that is damaged or misplaced is renamed, and then all of those are reported in one error.
    """
    batches = []
    faults = []
    for path in paths:
        try:
            batches.append(open_in_place(path))
        except InputError as error:
            # A file from a newer release, or one that is missing or unreadable, is left alone.
            if isinstance(error, NewerFormatError) or not os.access(path, os.R_OK):
                raise
            faults.append(str(error))
            set_aside(path)
    if faults:
        raise UnsoundRunsError(faults)
    return batches


def open_in_place(path: Path) -> StoredRuns:
    """Open a batch, and refuse it unless its cell, code and seeds are those in its path."""
    stored = load_runs(path)
    if stored.header.cell != path.parts[-3]:
        raise InputError(f"{path} holds runs of another cell, {stored.header.cell}")
    if stored.header.code != path.parts[-2]:
        raise InputError(f"{path} was simulated by other code")
    if [run["seed"] for run in stored.runs] != list(seeds_in(path.name) or []):
        raise InputError(f"{path} does not hold the seeds in its name")
    return stored


def with_seeds(batches: list[StoredRuns], seeds: range) -> StoredRuns:
    """The runs of these seeds, in order, each once."""
    runs = [run for batch in batches for run in batch.runs]
    places = {run["seed"]: place for place, run in enumerate(runs)}
    if missing := [seed for seed in seeds if seed not in places]:
        raise InputError(f"cell {batches[0].header.cell} has no stored run for seed {missing[0]}")
    order = [places[seed] for seed in seeds]
    curves = {name: np.concatenate([b.curves[name] for b in batches])[order] for name in CURVES}
    return StoredRuns(batches[0].header, [runs[place] for place in order], curves)
