"""Worst-case regret: the largest mean regret over a ladder of gaps, and how it grows.

One gap tuned to the horizon would give every policy, even random play, the rate sqrt(T).
"""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd

from fedbandits.analysis.claims.registry import Estimates, Finding, judged, verdict
from fedbandits.deferred import Floats
from fedbandits.results.grouping import by_seed, groups, series
from fedbandits.results.phrases import describe, number
from fedbandits.stats.intervals import Estimate, exponent, jackknife, ratio, ratio_interval

SYMBOLS = {"horizon": "T", "dim": "d", "clients": "M", "noise": "the summed variance"}


def ladder_sweeps(runs: pd.DataFrame, along: str) -> list[pd.DataFrame]:
    """The series of runs from which the growth of worst-case regret along a column can be measured.

    Each has several values of `along`, and at each a ladder: problems that differ only in the gap
    between the arms' mean rewards. The worst case is the largest regret on a ladder.
    """
    sweeps = []
    for sweep in series(runs[runs["gap"].notna()], along, "gap"):
        gap_counts = sweep.groupby(along)["gap"].nunique()
        if len(gap_counts) > 1 and gap_counts.min() > 1:
            sweeps.append(sweep)
    return sweeps


def worst_case_rate(
    runs: pd.DataFrame, along: str, most: float, least: float = -np.inf, power: int = 1
) -> Finding | None:
    """Judge whether worst-case regret grows with an exponent between `least` and `most`.

    The worst case is the largest mean regret over problems that differ only in the gap between
    their arms. The exponent is its log-log slope against the column `along` raised to `power`.
    """
    parts: Estimates = []
    for sweep in ladder_sweeps(runs, along):
        regrets = by_seed(sweep, [along, "gap"], "regret")
        sizes = regrets.columns.get_level_values(along).to_numpy() ** power
        parts.append((sweep, jackknife(regrets, partial(_exponent_of_largest, sizes))))
    words = f"worst-case regret grows as {SYMBOLS[along]} to the power"
    if (finding := judged(words, parts, least, most)) is None:
        return None

    # One exponent can hide a slope that changes, so give each step's too.
    steps = [worst_case_steps(sweep, along, power) for sweep, _ in parts]
    slopes = [", ".join(f"{slope:.2f}" for slope in table["slope"][1:]) for table in steps]
    ladders = [ladder for sweep, _ in parts for ladder in groups(sweep, [along])]
    details = [f"from each size to the next, the slopes are {' and '.join(slopes)}"]
    details += ladder_notes(ladders)
    failing = [
        table
        for table, (_, estimate) in zip(steps, parts, strict=True)
        if verdict(estimate, least, most) == "fails"
    ]
    remark = _steps_outside(failing[0], along, least, most) if failing else ""
    return finding._replace(details="; ".join(details), remark=remark)


def ladder_notes(ladders: Iterable[pd.DataFrame]) -> list[str]:
    """Remarks on whether enough gaps between the arms were tried to find the worst-case regret.

    Each ladder is the runs of one method on problems that differ only in that gap. It may be too
    short if its narrowest gap is the worst, and too coarse if its two worst gaps differ much.
    """
    too_short = 0
    drops = []
    for ladder in ladders:
        means = ladder.groupby("gap")["regret"].mean().to_numpy()  # from the narrowest gap
        too_short += int(means.argmax() == 0)
        if 0 < means.argmax() < len(means) - 1:
            second, largest = np.sort(means)[-2:]
            drops.append(1 - second / largest)
    notes = []
    if drops:
        percent = number(100 * max(drops), 2)
        notes.append(f"without its worst gap, a ladder's worst case moves by at most {percent}%")
    if too_short:
        notes.append(f"in {too_short} of the ladders the worst gap is the narrowest")
    return notes


def worst_case(ladder: pd.DataFrame) -> float:
    """The largest mean regret of one method, over problems that differ only in their gap."""
    return float(ladder.groupby("gap")["regret"].mean().max())


def worst_case_ratio(runs: pd.DataFrame) -> Estimate:
    """One method's worst-case regret over its rival's, whose runs the column `is_rival` marks."""
    regrets = by_seed(runs, ["is_rival", "gap"], "regret")
    is_rival = regrets.columns.get_level_values("is_rival").to_numpy()
    return ratio_interval(regrets, lambda means: ratio(largest_at_each(is_rival, means)))


def worst_case_steps(runs: pd.DataFrame, along: str, power: int = 1) -> pd.DataFrame:
    """For each value of `along`, the gap between arms with the most mean regret, and that regret.

    `slope` is the log-log slope of that regret from the row before, against `along` raised to
    `power`.
    """
    means = runs.groupby([along, "gap"], as_index=False)[["regret"]].mean()
    worst = means.loc[means.groupby(along)["regret"].idxmax()].reset_index(drop=True)
    with np.errstate(all="ignore"):
        slopes = np.diff(np.log(worst["regret"])) / np.diff(np.log(worst[along])) / power
    return worst.assign(slope=[np.nan, *slopes])


def largest_at_each(values: Floats, means: Floats) -> Floats:
    """The largest of the `means` that share each distinct one of the `values`, in rising order.

    The last axis of `means` has one entry for each of the `values`.

    So if `values` are the horizons of several problems, this is the worst case at each horizon.
    """
    largest = [means[..., values == value].max(axis=-1) for value in np.unique(values)]
    return np.stack(largest, axis=-1)


def _exponent_of_largest(sizes: Floats, means: Floats) -> Floats:
    """The exponent with which the worst case grows: the log-log slope of the largest mean by size.

    `sizes` has the size, such as the horizon, of each entry in the last axis of `means`.
    """
    return np.asarray(exponent(np.unique(sizes), largest_at_each(sizes, means)))


def _steps_outside(steps: pd.DataFrame, along: str, least: float, most: float) -> str:
    """A remark that names where in a sweep the growth of regret breaks a claim's limits.

    `steps` has a row for each value of `along`, with the log-log `slope` from the row before. The
    remark is empty if none of the slopes, or all, are outside `least` to `most`.
    """
    steps = steps.assign(start=steps[along].shift()).iloc[1:]
    outside = steps[~steps["slope"].between(least, most)]
    named = [
        f"from {describe({along: step['start']}, [along])} to {number(step[along])} "
        f"(slope {step['slope']:.2f})"
        for _, step in outside.iterrows()
    ]
    return f"only on the step {' and '.join(named)}" if 0 < len(outside) < len(steps) else ""
