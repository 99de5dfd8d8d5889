"""Intervals on data, which include the chance of the rows themselves.

Every seed plays the same rows, so the spread over seeds leaves that chance out. The rows are split
into folds, the same for every cell and seed, and each run keeps its sums in each fold. Leaving out
one fold at a time then shows how far a result rests on the luck of these rows.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fedbandits.deferred import Floats
from fedbandits.errors import InputError
from fedbandits.simulation.run import Run
from fedbandits.stats.intervals import LEVEL, Estimate, jackknife

# A log has `rows`, `logged_reward`, `pulls` and `reward`. Other data has `pulls`, `reward`,
# `regret` and `random_reward`. Each is an array of shape (runs, folds).
FoldSums = Mapping[str, Floats]
_SUMS = ("rows", "logged_reward", "pulls", "reward", "regret", "random_reward")
FOLD_COLUMNS = tuple(f"fold_{name}" for name in _SUMS)
# The gain is the reward per pull, minus random play's.
FOLDED_MEASURES = ("pulls", "reward", "regret", "reward_per_pull", "gain")


def folds_of(runs: Iterable[Mapping[Any, Any]]) -> FoldSums:
    """Parse the sums by fold from one cell's rows of runs.csv, which hold them as text."""
    runs = list(runs)
    return {
        name: np.array([run[column].split() for run in runs], np.float64)
        for name, column in zip(_SUMS, FOLD_COLUMNS, strict=True)
        if isinstance(runs[0].get(column), str)
    }


def has_folds(runs: pd.DataFrame) -> bool:
    """Whether all of these runs have sums by fold. Generated problems and older runs have none."""
    return "fold_pulls" in runs and bool(runs["fold_pulls"].notna().all())


def is_log(folds: FoldSums) -> bool:
    """Whether these are the sums of a log, in which only some rows count as pulls."""
    return "logged_reward" in folds


def measured(folds: FoldSums, measure: str) -> Floats:
    """Each run's measure on the whole data set, from its sums in each fold of the rows."""
    return _measure({name: sums.sum(axis=-1) for name, sums in folds.items()}, measure)


def without_each_fold(folds: FoldSums, measure: str) -> Floats:
    """The measure's mean over the runs, with each fold left out in turn.

    `folds` has sums such as `pulls` and `reward`, each of shape (runs, folds). The spread of the
    results shows how much the measure rests on the luck of the rows.
    """
    totals = {name: sums.sum(axis=-1, keepdims=True) for name, sums in folds.items()}
    rest = {name: totals[name] - sums for name, sums in folds.items()}
    # Scale the sums up to the whole. How many pulls a log gives is itself a matter of chance.
    count = folds["pulls"].shape[-1]
    by_share_of_pulls = totals["pulls"] / np.maximum(rest["pulls"], 1)
    scale = count / (count - 1) if is_log(folds) else by_share_of_pulls
    scaled = {name: sums * scale for name, sums in rest.items()}
    return np.asarray(_measure(scaled, measure).mean(axis=0))


def _measure(sums: FoldSums, measure: str) -> Floats:
    """A measure such as `reward_per_pull`, from totals over some of a data set's rows.

    Here `gain` means the reward per pull above random play's. A log has no regret, so that is
    NaN.
    """
    per_pull = sums["reward"] / np.maximum(sums["pulls"], 1)
    if is_log(sums):
        at_random = sums["logged_reward"] / np.maximum(sums["rows"], 1)
    else:
        at_random = sums["random_reward"] / np.maximum(sums["pulls"], 1)
    derived = {
        "regret": per_pull * np.nan,
        "reward_per_pull": per_pull,
        "gain": per_pull - at_random,
    }
    # A measure that is itself among the sums, as regret is except on a log, is read from them.
    return np.asarray({**derived, **sums}[measure])


def samples(cells: Sequence[FoldSums], measure: str) -> tuple[Floats, Floats]:
    """The two arrays that `jackknife` needs for a measure, each with a column for each cell.

    The first has the measure in each seed, and the second its mean with each fold left out.
    """
    seeds = np.column_stack([measured(folds, measure) for folds in cells])
    return seeds, np.column_stack([without_each_fold(folds, measure) for folds in cells])


def folds_by_cell(runs: pd.DataFrame, cells: Iterable[str]) -> list[FoldSums]:
    """For each of these cells, its runs' sums in each fold of the data, in order of seed.

    `runs` are one experiment's rows of runs.csv.
    """
    ordered = runs.sort_values("seed").filter(["cell", *FOLD_COLUMNS])
    return [folds_of(ordered[ordered["cell"] == cell].to_dict("records")) for cell in cells]


def fold_interval(cells: Sequence[FoldSums], measure: str, level: float = LEVEL) -> Estimate:
    """The interval for one cell's mean or, given two cells, for the first's minus the second's.

    Each cell is its runs' sums in each fold, so the interval covers the luck of seeds and of
    rows.
    """
    seeds, without_fold = samples(cells, measure)
    signs = np.array([1, -1])[: len(cells)]
    return jackknife(seeds, lambda means: means @ signs, level, without_fold)


def replay_interval(runs: Sequence[Run], minus: Sequence[Run] | None = None) -> Estimate:
    """The reward per pull of an algorithm on a log, with a 95% interval.

    The interval covers the chance of the log's own rows, as well as that of the seeds.

    Parameters
    ----------
    runs : sequence of Run
        One algorithm's runs on one log, with a seed each.
    minus : sequence of Run, optional
        Another algorithm's runs on the same log, with the same seeds in the same order. The
        result is then the difference between the two.

    Returns
    -------
    Estimate
        A named tuple of `value`, `low` and `high`.

    Examples
    --------
    >>> import fedbandits as fb
    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> arm = rng.integers(2, size=2000)
    >>> log = pd.DataFrame({"x": rng.random(2000), "arm": arm, "reward": arm})
    >>> problems = [fb.Problem.from_log(log, seed=seed) for seed in range(3)]
    >>> estimate = fb.replay_interval([fb.simulate(each, "random") for each in problems])
    >>> estimate.low < 0.5 < estimate.high
    True
    """
    sides = [list(runs)] if minus is None else [list(runs), list(minus)]
    cells = []
    for side in sides:
        folds = [run.folds._asdict() for run in side if run.folds is not None]
        if not side or len(folds) < len(side):
            raise InputError("replay_interval takes runs on a log; for others, use mean_interval")
        cells.append({name: np.array([sums[name] for sums in folds]) for name in folds[0]})
    if not np.array_equal(cells[0]["rows"], cells[-1]["rows"]):
        raise InputError("minus: should be runs on the same log, with the same seeds in order")
    return fold_interval(cells, "reward_per_pull")
