"""A study's tables in a folder."""

import json
import math
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from fedbandits.analysis.csv_files import read_csv
from fedbandits.analysis.grouping import groups
from fedbandits.declarations.key import Size
from fedbandits.study import catalog
from fedbandits.study.vocabulary import LEGACY

__all__ = ["MEASURES", "Tables", "groups", "with_series_columns"]

MEASURES = ("regret", "reward", "exchanges", "messages", "scalars")


def with_series_columns(table: pd.DataFrame) -> pd.DataFrame:
    """A default threshold or gap moves with the problem's size, and must not split a series.

    A key that is newer than the table, or that no cell changed, reads as its legacy value.
    """
    absent = {"gap": math.nan, "data": math.nan} | LEGACY
    table = table.assign(**{name: value for name, value in absent.items() if name not in table})
    problems = table[["environment", *Size._fields[:5]]].itertuples(index=False, name=None)
    usual = [_default_gap(*problem) for problem in problems]
    return table.assign(
        tuned_threshold=table["threshold"].where(table["default_threshold"].eq(False)),
        tuned_gap=table["gap"].where((table["gap"] / usual - 1).abs() > 1e-8),
    )


def _default_gap(environment: str, *sizes: Any) -> float:
    for key in getattr(catalog.ENVIRONMENTS.get(environment), "keys", ()):
        if key.name == "gap":
            return float(key.default_at(Size(*sizes), {}))
    return math.nan


class Tables:
    """The tables in a folder, each read on first use."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self._read: dict[str, pd.DataFrame] = {}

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
        if name not in self._read:
            self._read[name] = read_csv(self.folder / f"{name}.csv")
        return self._read[name].copy()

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
