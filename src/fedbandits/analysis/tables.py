"""A study's tables on disk: their columns, and how they are written and read."""

import json
import math
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from fedbandits.errors import InputError
from fedbandits.study.defaults import default_gap

MEASURES = ("regret", "reward", "exchanges", "messages", "scalars")
CELL_COLUMNS = (
    *("cell", "experiment", "algorithm", "environment", "arrival", "horizon", "clients", "dim"),
    *("arms", "noise", "noise_scale", "threshold", "explore"),
)
# `task` is the environment or data set with its own parameters; `method` is the algorithm with
# each option, other than the threshold, that is not its default.
PROBLEM = ("task", "horizon", "clients", "dim", "arms", "noise", "gap")
CONTENDER = ("method", "arrival", "tuned_threshold")
_TEXTS = ("cell", "experiment", "algorithm", "environment", "data", "task", "method", "measured")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_csv(table: pd.DataFrame, header: bool = True) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    table = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(_inert)
    return table.to_csv(index=False, header=header, float_format="%.15g", lineterminator="\n")


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def rounded(value: Any, digits: int = 7) -> Any:
    """To significant digits, which hides the last bits that processors may differ in."""
    if not isinstance(value, float) or value.is_integer():
        return value
    return float(f"{value:.{digits}g}")


def read_csv(path: Path) -> pd.DataFrame:
    try:
        return pd.read_csv(
            path,
            dtype=dict.fromkeys(_TEXTS, str),
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path} is not a table of results: {error}") from None


def with_series_columns(table: pd.DataFrame) -> pd.DataFrame:
    """A default threshold or gap moves with the problem's size, and must not split a series."""
    table = table.assign(**{name: math.nan for name in ("gap", "data") if name not in table})
    usual = [default_gap(*sizes) for sizes in zip(table["horizon"], table["dim"], strict=True)]
    return table.assign(
        tuned_threshold=table["threshold"].where(table["default_threshold"].eq(False)),
        tuned_gap=table["gap"].where((table["gap"] / usual - 1).abs() > 1e-8),
    )


def audited(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.dropna(subset="confidence_held") if "confidence_held" in runs else runs.iloc[:0]


def on_confidence_event(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[runs["confidence_held"].eq(True)] if "confidence_held" in runs else runs.iloc[:0]


def groups(table: pd.DataFrame, keys: Any) -> Iterator[pd.DataFrame]:
    """The groups in order of first appearance, keeping those whose key is empty."""
    if not list(keys):
        yield from [table] if len(table) else []
        return
    for _, group in table.groupby(list(keys), dropna=False, sort=False):
        yield group


def series(table: pd.DataFrame, *along: str) -> Iterator[pd.DataFrame]:
    """Groups of rows that differ only in the columns `along`, and in seed."""
    keys = [key for key in (*PROBLEM, *CONTENDER) if key not in along]
    return groups(table, ["tuned_gap" if key == "gap" else key for key in keys])


def by_seed(runs: pd.DataFrame, along: str | list[str], measure: str) -> pd.DataFrame:
    """A row a seed, and a column for each value of `along`, in rising order."""
    return runs.pivot_table(index="seed", columns=along, values=measure)


class Tables:
    """The tables in a folder, each read on first use."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)

    @cached_property
    def study(self) -> dict[str, Any]:
        """The study's name, experiments and data, from study.json."""
        return dict(json.loads((self.folder / "study.json").read_text(encoding="utf-8")))

    @cached_property
    def runs(self) -> pd.DataFrame:
        return with_series_columns(self.table("runs"))

    @cached_property
    def summary(self) -> pd.DataFrame:
        return with_series_columns(self.table("summary"))

    def table(self, name: str) -> pd.DataFrame:
        return read_csv(self.folder / f"{name}.csv")

    def cells(self, experiment: str) -> pd.DataFrame:
        """An experiment's rows of summary.csv."""
        return self.summary[self.summary["experiment"] == experiment]

    def runs_of(self, experiment: str) -> pd.DataFrame:
        return self.runs[self.runs["experiment"] == experiment]

    @property
    def distinct_runs(self) -> pd.DataFrame:
        """Each run once, however many experiments list it."""
        return self.runs.drop_duplicates(["cell", "seed"])

    def curves(self, experiment: str) -> pd.DataFrame:
        """An experiment's rows of curves.csv, with their cells' columns."""
        curves, keys = self.table("curves"), ["cell", "seeds"]
        cells = self.cells(experiment).drop(columns=curves.columns.drop(keys), errors="ignore")
        return cells.merge(curves, on=keys)
