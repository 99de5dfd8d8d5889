"""Did two runs of a study give the same results?"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fedbandits.analysis.csv_files import read_csv
from fedbandits.analysis.labels import named_in
from fedbandits.analysis.tables import MEASURES
from fedbandits.errors import InputError
from fedbandits.study.vocabulary import LEGACY, PARTS

IDENTICAL, WITHIN, DIFFERENT = "identical", "equal within the seeds' intervals", "different"
EXIT_STATUS = {IDENTICAL: 0, WITHIN: 3, DIFFERENT: 1}
_RESULTS = [f"{name}_{end}" for name in MEASURES for end in ("mean", "low", "high")]
_PARTS = {key.name for key in PARTS}
_NOT_PARAMETERS = {"cell", "experiment", "seeds", "task", "method", "default_threshold"}
_NOT_PARAMETERS |= {*_RESULTS, "random_regret_mean", "random_reward_mean"}


@dataclass(frozen=True)
class Comparison:
    cells: list[tuple[str, str, str]]  # cell, outcome, and what differs

    @property
    def outcome(self) -> str:
        found = {outcome for _, outcome, _ in self.cells}
        return next(each for each in (DIFFERENT, WITHIN, IDENTICAL) if each in found)

    def describe(self, most: int = 20) -> str:
        outcomes = [outcome for _, outcome, _ in self.cells]
        counts = ", ".join(f"{outcomes.count(each)} {each}" for each in EXIT_STATUS)
        unequal = sorted((c for c in self.cells if c[1] != IDENTICAL), key=lambda c: c[1])
        lines = [f"  {cell}: {outcome}: {detail}" for cell, outcome, detail in unequal[:most]]
        if len(unequal) > most:
            lines.append(f"  and {len(unequal) - most} more")
        return "\n".join([f"{self.outcome} (of {len(outcomes)} cells, {counts})", *lines])


def summary_in(folder: Path) -> pd.DataFrame:
    """`folder` is a study's results, its tables, or a published copy."""
    candidates = (folder, folder / "summary.csv", folder / "tables" / "summary.csv")
    path = next((each for each in candidates if each.is_file()), None)
    if path is None:
        raise InputError(f"{folder} has no summary.csv, nor tables/summary.csv")
    summary = read_csv(path)
    for name in ("cell", "experiment", "seeds", *_RESULTS):
        if name not in summary:
            raise InputError(f"{path} has no column {name}")
    if summary.empty:
        raise InputError(f"{path} has no rows")
    for name in ("seeds", *_RESULTS):
        is_optional = name.endswith(("_low", "_high"))
        given = summary[name].notna() if is_optional else True
        bad = np.flatnonzero(given & pd.to_numeric(summary[name], errors="coerce").isna())
        if bad.size:
            raise InputError(f"{path}, line {bad[0] + 2}: {name} is not a number")
    return summary


def compare(
    first: Path, second: Path, names: tuple[str, str] | None = None, common: bool = False
) -> Comparison:
    """Cells are matched by their parameters, as one data set can come under two names."""
    left, right = _by_parameters(first), _by_parameters(second)
    if common and not left.keys() & right.keys():
        raise InputError(f"{first} and {second} have no cell in common")
    cells = []
    for key, row in (right | left).items():
        if common and not (key in left and key in right):
            continue
        if key not in left or key not in right:
            cells.append(
                (row["cell"], DIFFERENT, f"only in {(names or (first, second))[key in right]}")
            )
        else:
            cells.append((row["cell"], *_compare_rows(left[key], right[key])))
    return Comparison(cells)


def _by_parameters(folder: Path) -> dict[frozenset[Any], dict[Any, Any]]:
    summary = summary_in(folder)
    names = ["experiment", *(name for name in summary if name not in _NOT_PARAMETERS)]
    rows = {}
    for row in summary.to_dict("records"):
        key = frozenset(_telling(row, names))
        if key in rows:
            raise InputError(f"{folder}: summary.csv has two rows with the values of {row['cell']}")
        rows[key] = row
    return rows


def _telling(row: dict[Any, Any], names: list[Any]) -> Iterator[tuple[str, Any]]:
    """A key at its legacy value is the same as one that a table does not have yet."""
    replaced = named_in(row) if "method" in row else row
    for name in names:
        value = row[name]
        with suppress(ValueError):  # a column with one text in it is read as all text
            value = float(value)
        is_usual_part = name in _PARTS and name not in replaced
        if pd.notna(row[name]) and not is_usual_part and value != LEGACY.get(name):
            yield name, value


def _compare_rows(left: dict[Any, Any], right: dict[Any, Any]) -> tuple[str, str]:
    numbers = [[row[name] for name in ("seeds", *_RESULTS)] for row in (left, right)]
    if np.array_equal(numbers[0], numbers[1], equal_nan=True):
        return IDENTICAL, ""

    def against(name: str) -> str:
        return f"{name} {left[f'{name}_mean']:.7g} against {right[f'{name}_mean']:.7g}"

    for name in MEASURES:
        (low, high), (other_low, other_high) = _interval(left, name), _interval(right, name)
        if max(low, other_low) > min(high, other_high):
            return DIFFERENT, against(name)
    if left["seeds"] != right["seeds"]:
        return WITHIN, f"{left['seeds']} seeds against {right['seeds']}"
    moved = [name for name in MEASURES if left[f"{name}_mean"] != right[f"{name}_mean"]]
    return WITHIN, against(moved[0]) if moved else "the intervals differ"


def _interval(row: dict[Any, Any], name: str) -> tuple[float, float]:
    """Centred on the mean, and no narrower than the tables' rounding."""
    mean = row[f"{name}_mean"]
    half = np.fmax((row[f"{name}_high"] - row[f"{name}_low"]) / 2, 1e-6 * abs(mean))
    return mean - half, mean + half
