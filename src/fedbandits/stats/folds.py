"""Intervals for the replay of a log, which include the log's own sampling error.

Every seed replays the same rows, so the spread over seeds leaves that error out. The rows are split
into folds, the same for every cell and seed, and each run keeps its sums in each fold. Leaving out
one fold at a time then shows how far the result rests on the luck of these rows.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fedbandits.deferred import Floats
from fedbandits.errors import InputError
from fedbandits.simulation.run import Folds, Run
from fedbandits.stats.intervals import LEVEL, Estimate, jackknife

FOLD_COLUMNS = tuple(f"fold_{name}" for name in Folds._fields)
# The gain is the reward per pull, minus random play's.
FOLDED_MEASURES = ("pulls", "reward", "reward_per_pull", "gain")


def folds_of(runs: Iterable[Mapping[Any, Any]]) -> Folds:
    """The sums in rows of runs.csv, each as an array of shape (runs, folds)."""
    sums = [[run[column].split() for column in FOLD_COLUMNS] for run in runs]
    return Folds(*np.array(sums, np.float64).swapaxes(0, 1))


def has_folds(runs: pd.DataFrame) -> bool:
    """Whether all of these runs replay a log. Tables of the earlier releases have no folds."""
    return "fold_pulls" in runs and bool(runs["fold_pulls"].notna().all())


def measured(folds: Folds, measure: str) -> Floats:
    """Each run's measure on the whole log."""
    return _measure(Folds(*(sums.sum(axis=-1) for sums in folds)), measure)


def without_each_fold(folds: Folds, measure: str) -> Floats:
    """The measure's mean over the runs, with each fold left out in turn."""
    count = folds.rows.shape[-1]
    rest = (sums.sum(axis=-1, keepdims=True) - sums for sums in folds)
    # Scaling keeps a total comparable with that of the whole log.
    scaled = Folds(*(sums * count / (count - 1) for sums in rest))
    return np.asarray(_measure(scaled, measure).mean(axis=0))


def _measure(sums: Folds, measure: str) -> Floats:
    per_pull = sums.reward / np.maximum(sums.pulls, 1)
    at_random = sums.logged_reward / np.maximum(sums.rows, 1)
    values = {
        "pulls": sums.pulls,
        "reward": sums.reward,
        "reward_per_pull": per_pull,
        "gain": per_pull - at_random,
    }
    return np.asarray(values[measure])


def samples(cells: Sequence[Folds], measure: str) -> tuple[Floats, Floats]:
    """The measure by seed, and without each fold. Both have a column for each cell."""
    seeds = np.column_stack([measured(folds, measure) for folds in cells])
    return seeds, np.column_stack([without_each_fold(folds, measure) for folds in cells])


def folds_by_cell(runs: pd.DataFrame, cells: Iterable[str]) -> list[Folds]:
    """`runs` are one experiment's rows of runs.csv."""
    ordered = runs.sort_values("seed")[["cell", *FOLD_COLUMNS]]
    return [folds_of(ordered[ordered["cell"] == cell].to_dict("records")) for cell in cells]


def log_interval(cells: Sequence[Folds], measure: str, level: float = LEVEL) -> Estimate:
    """The interval for one cell's mean, or for the first cell's minus the second's."""
    seeds, without_fold = samples(cells, measure)
    signs = np.array([1, -1])[: len(cells)]
    return jackknife(seeds, lambda means: means @ signs, level, without_fold)


def replay_interval(runs: Sequence[Run], minus: Sequence[Run] | None = None) -> Estimate:
    """The reward per pull of one algorithm's runs on a log, with a 95% interval.

    With `minus`, another algorithm's runs on the same log and seeds, it is their difference.
    """
    sides = [list(runs)] if minus is None else [list(runs), list(minus)]
    cells = []
    for side in sides:
        folds = [run.folds for run in side if run.folds is not None]
        if not side or len(folds) < len(side):
            raise InputError("replay_interval takes runs on a log; for others, use mean_interval")
        cells.append(Folds(*np.array(folds).swapaxes(0, 1)))
    if not np.array_equal(cells[0].rows, cells[-1].rows):
        raise InputError("minus: should be runs on the same log, with the same seeds in order")
    return log_interval(cells, "reward_per_pull")
