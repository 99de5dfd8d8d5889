"""Did two runs of a study give the same results?"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fedbandits.errors import InputError
from fedbandits.registry.keys import LEGACY, LOG_MEASURES, MEASURES, PARTS
from fedbandits.results.csv_files import read_csv
from fedbandits.results.options import recovered_options
from fedbandits.results.tables import measures_in
from fedbandits.stats.intervals import LEVEL, quantile

IDENTICAL, WITHIN, DIFFERENT = "identical", "equal within the seeds' intervals", "different"
UNKNOWN = "cannot tell"
EXIT_STATUS = {IDENTICAL: 0, WITHIN: 3, DIFFERENT: 1, UNKNOWN: 4}
_WORST_FIRST = (DIFFERENT, UNKNOWN, WITHIN, IDENTICAL)
_ROUNDING = 2e-6  # the tables keep seven digits
_ENDS = ("mean", "low", "high")
_ALWAYS_PRESENT = [f"{name}_{end}" for name in MEASURES[:5] for end in _ENDS]
_COMPONENT_KEYS = {key.name for key in PARTS}
_NOT_PARAMETERS = {"cell", "seeds", "task", "method", "default_threshold"}
_NOT_PARAMETERS |= {
    "random_regret_mean",
    "random_reward_mean",
    "biased_log",
    "folds_of_rows",
    "over_budget",
}
Row = dict[Any, Any]


@dataclass(frozen=True)
class Comparison:
    """How two studies' results compare, cell by cell."""

    cells: list[tuple[str, str, str]]  # cell, outcome, and what differs

    @property
    def outcome(self) -> str:
        """How the two studies compare, such as `identical`: the worst of the cells' outcomes."""
        found = {outcome for _, outcome, _ in self.cells}
        return next(each for each in _WORST_FIRST if each in found)

    def describe(self, most: int = 20) -> str:
        """The comparison as text: the overall outcome, and a line for each cell that differs.

        The worst come first, and at most `most` are listed.
        """
        outcomes = [outcome for _, outcome, _ in self.cells]
        # Every possible outcome is counted, even at 0, but `cannot tell` only if it occurs.
        listed = [each for each in EXIT_STATUS if each != UNKNOWN or each in outcomes]
        counts = ", ".join(f"{outcomes.count(each)} {each}" for each in listed)
        # Each of the cells is (its id, its outcome, words on what differs).
        unequal = [cell for cell in self.cells if cell[1] != IDENTICAL]
        unequal.sort(key=lambda cell: _WORST_FIRST.index(cell[1]))
        lines = [f"  {cell}: {outcome}: {detail}" for cell, outcome, detail in unequal[:most]]
        if len(unequal) > most:
            lines.append(f"  and {len(unequal) - most} more")
        return "\n".join([f"{self.outcome} (of {len(outcomes)} cells, {counts})", *lines])


def summary_in(folder: Path) -> pd.DataFrame:
    """Read and check the summary of a study's results, its tables, or a published copy."""
    candidates = (folder, folder / "summary.csv", folder / "tables" / "summary.csv")
    path = next((each for each in candidates if each.is_file()), None)
    if path is None:
        raise InputError(f"{folder} has no summary.csv, nor tables/summary.csv")
    summary = read_csv(path)
    for name in ("cell", "experiment", "seeds", *_ALWAYS_PRESENT):
        if name not in summary:
            raise InputError(f"{path} has no column {name}")
    if summary.empty:
        raise InputError(f"{path} has no rows")
    for name in ("seeds", *(f"{each}_{end}" for each in measures_in(summary) for end in _ENDS)):
        if name not in summary:
            raise InputError(f"{path} has no column {name}")
        numbers = pd.to_numeric(summary[name], errors="coerce")
        is_bad = ~np.isfinite(numbers) & (summary[name].notna() | _is_required(summary, name))
        if is_bad.any():
            raise InputError(f"{path}, line {is_bad.argmax() + 2}: {name} is not a number")
    is_bad = (summary["seeds"] < 1) | (summary["seeds"] % 1 != 0)
    if is_bad.any():
        raise InputError(f"{path}, line {is_bad.argmax() + 2}: seeds is not a count of seeds")
    return summary


def _is_required(summary: pd.DataFrame, name: str) -> Any:
    """Whether this column must have a number: one truth value, or one for each row.

    One seed has no interval, a metric may be undefined, and a log has no regret.
    """
    # Only a log's rows have a reward per pull, so the rows without one need a regret.
    if name == "regret_mean" and "reward_per_pull_mean" in summary:
        return summary["reward_per_pull_mean"].isna()
    return name == "seeds" or (name in _ALWAYS_PRESENT and name.endswith("_mean"))


def compare(
    first: Path, second: Path, names: tuple[str, str] | None = None, common: bool = False
) -> Comparison:
    """Compare two folders' summaries. Cells are matched by their parameters, and not their ids.

    `names` are what to call the two in messages. With `common`, cells and metrics that only one
    has are left out.
    """
    left, left_measures = _by_parameters(first)
    right, right_measures = _by_parameters(second)
    shared = left.keys() & right.keys()
    measures = [name for name in left_measures if name in right_measures]
    if common and not shared:
        raise InputError(f"{first} and {second} have no cell in common")
    # Among so many comparisons, some would be apart by chance: Bonferroni's rule allows for that.
    level = 1 - (1 - LEVEL) / max(len(shared) * len(measures), 1)
    one_sided = set() if common else {*left_measures} ^ {*right_measures}
    # An older table may lack a built-in measure. Only a user's metric on one side is a doubt.
    one_sided -= {*MEASURES, *LOG_MEASURES, "bits_sent"}
    cells = []
    for key, row in (right | left).items():
        if key in shared:
            outcome, detail = _compare_rows(left[key], right[key], measures, level)
            if one_sided and outcome in (IDENTICAL, WITHIN):
                outcome, detail = UNKNOWN, f"only one side has the metric {min(one_sided)}"
            cells.append((row["cell"], outcome, detail))
        elif not common:
            first_name, second_name = names or (first, second)
            owner = second_name if key in right else first_name
            cells.append((row["cell"], DIFFERENT, f"only in {owner}"))
    return Comparison(cells)


def cells_lost(old: Path, new: Path) -> int:
    """How many cells of `old` are not in `new`, or have fewer seeds there.

    Both are folders of results. Publishing asks this before it replaces `old`.
    """
    before, after = _by_parameters(old)[0], _by_parameters(new)[0]
    return sum(
        key not in after or after[key]["seeds"] < row["seeds"] for key, row in before.items()
    )


def _by_parameters(folder: Path) -> tuple[dict[frozenset[Any], Row], list[str]]:
    """Read a folder's summary, and return its rows and the names of its measures.

    Each row is keyed by the set of its cell's keys and values, which matches cells between two
    studies even if their ids differ.
    """
    summary = summary_in(folder)
    measures = measures_in(summary)
    results = {f"{name}_{end}" for name in measures for end in _ENDS}
    names = [name for name in summary if name not in _NOT_PARAMETERS | results]
    rows = {}
    for row in summary.to_dict("records"):
        key = frozenset(_identifying(row, names))
        if key in rows:
            raise InputError(f"{folder}: summary.csv has two rows with the values of {row['cell']}")
        rows[key] = row
    return rows, measures


def _identifying(row: Row, names: list[Any]) -> Iterator[tuple[str, Any]]:
    """The keys and values, among the columns `names`, by which to match a row in another table.

    Tables from different releases must match, so whatever an older one would lack is left out:
    blanks, a newer key at the value that held before it existed, and an algorithm's usual rule or
    protocol.
    """
    set_by_study = recovered_options(row) if "method" in row else row
    for name in names:
        value = _number_if_possible(row[name])
        is_usual_component = name in _COMPONENT_KEYS and name not in set_by_study
        is_as_before = value == LEGACY.get(name)
        if pd.notna(row[name]) and not is_usual_component and not is_as_before:
            yield name, value


def _number_if_possible(value: Any) -> Any:
    """The value as a float if it spells one, since a column with any text is read as all text."""
    with suppress(ValueError):
        if not math.isnan(float(value)):  # the text `nan` stays text, as NaN equals nothing
            return float(value)
    return value


def _compare_rows(left: Row, right: Row, measures: list[str], level: float) -> tuple[str, str]:
    """Compare one cell's results in two summaries. Return the outcome, and words on what differs.

    The outcome is `IDENTICAL`, `WITHIN` the seeds' chance, `DIFFERENT`, or `UNKNOWN` if the seeds
    cannot tell. Tests are at the confidence `level`.
    """
    # Intervals on data are wider with folds, which the tables of older releases lack.
    is_alike = pd.isna(left.get("folds_of_rows")) == pd.isna(right.get("folds_of_rows"))
    ends = _ENDS if is_alike else ("mean",)
    columns = ["seeds", *(f"{name}_{end}" for name in measures for end in ends)]
    if np.array_equal([left[c] for c in columns], [right[c] for c in columns], equal_nan=True):
        return IDENTICAL, ""

    def against(name: str) -> str:
        """A measure's two means in words, such as `regret 12.5 against 13.1`."""
        return f"{name} {left[f'{name}_mean']:.7g} against {right[f'{name}_mean']:.7g}"

    gaps = {name: abs(left[f"{name}_mean"] - right[f"{name}_mean"]) for name in measures}
    tie_share = _share_for_ties(left, right, measures, level)
    doubts = []
    for name in measures:
        means = left[f"{name}_mean"], right[f"{name}_mean"]
        if np.isnan(means).all():
            continue
        if np.isnan(means).any():
            doubts.append(f"{name} is blank on one side")
        elif not all(_has_interval(row, name) for row in (left, right)):
            if gaps[name] > max(_half_widths(left, right, name).sum(), _ROUNDING * abs(means[0])):
                doubts.append(f"{against(name)}, and a side has no interval; run 2 seeds or more")
        elif gaps[name] > _room_for_chance(left, right, name, level, tie_share):
            return DIFFERENT, against(name)
        elif _is_beyond_the_test(left, right, name, level):
            doubts.append(f"{against(name)}, and the seeds are too few to say more")
    if doubts:
        return UNKNOWN, doubts[0]
    if left["seeds"] != right["seeds"]:
        return WITHIN, f"{left['seeds']} seeds against {right['seeds']}"
    moved = [name for name in measures if gaps[name] > 0]
    return WITHIN, against(moved[0]) if moved else "the intervals differ"


def _is_beyond_the_test(left: Row, right: Row, name: str, level: float) -> bool:
    """Whether two rows seem to differ in a measure, but have too few seeds for a test to show it.

    That is so if their intervals are apart, yet chance could explain a gap larger than either mean.
    """
    means = left[f"{name}_mean"], right[f"{name}_mean"]
    are_apart = abs(means[0] - means[1]) > _half_widths(left, right, name).sum()
    return bool(are_apart and _room_for_chance(left, right, name, level, 0) > max(map(abs, means)))


def _has_interval(row: Row, name: str) -> bool:
    return row["seeds"] > 1 and not math.isnan(row[f"{name}_high"] - row[f"{name}_low"])


def _room_for_chance(left: Row, right: Row, name: str, level: float, tie_share: float) -> float:
    """The largest difference in a measure's means that chance explains, by Welch's test.

    It is never less than the two 95% intervals, or the tables' rounding. If neither side has any
    spread, it is `tie_share` of the mean.
    """
    size = abs(left[f"{name}_mean"])
    seeds = np.array([left["seeds"], right["seeds"]], float)
    halves = _half_widths(left, right, name)
    seeds, halves = seeds[halves > 0], halves[halves > 0]
    if not len(halves):
        return float(max(tie_share, _ROUNDING) * size)
    variances = (halves / quantile(seeds)) ** 2  # of each mean, recovered from its interval
    freedom = variances.sum() ** 2 / (variances**2 / (seeds - 1)).sum()
    # `quantile` takes a number of seeds, which is one more than the degrees of freedom.
    welch = quantile(freedom + 1, level) * np.sqrt(variances.sum())
    return float(max(halves.sum(), welch, _ROUNDING * size))


def _share_for_ties(left: Row, right: Row, measures: list[str], level: float) -> float:
    """How far two means may differ, as a share of their size, if neither has any spread over seeds.

    With few seeds, a count can be the same in all of them by chance. It may then move as much as
    the cell's least certain measure. With enough seeds to rule that chance out, the share is 0.
    """
    # By the permutation test: of all ways to split the seeds, 2 keep the two values apart.
    splits = math.comb(int(left["seeds"] + right["seeds"]), int(left["seeds"]))
    if 2 / splits < 1 - level:
        return 0.0
    sizes = {name: abs(left[f"{name}_mean"]) for name in measures}
    shares = [
        _half_widths(left, right, name).sum() / size for name, size in sizes.items() if size > 0
    ]
    return float(max(shares, default=0))


def _half_widths(left: Row, right: Row, name: str) -> Any:
    """Half the width of a measure's interval on each side, or 0 where there is none."""
    return np.nan_to_num([(row[f"{name}_high"] - row[f"{name}_low"]) / 2 for row in (left, right)])
