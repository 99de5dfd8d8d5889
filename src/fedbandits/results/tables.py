"""A study's tables in a folder."""

import json
import math
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from fedbandits.compat import RENAMED_COLUMNS
from fedbandits.declarations.key import Size
from fedbandits.errors import InputError, unknown
from fedbandits.interfaces import SCALAR_BITS
from fedbandits.registry import catalog
from fedbandits.registry.keys import LEGACY
from fedbandits.results.csv_files import read_csv
from fedbandits.results.measures import Measure
from fedbandits.results.options import with_options

ENDS = ("", "_mean", "_low", "_high")


def with_bits(table: pd.DataFrame) -> pd.DataFrame:
    """The table with the count of bits sent under the name `bits_sent`, however it was stored.

    It is also under `bits`, unless a plugin's parameter has that name. A table from before bits
    were counted reads as having 64 bits a scalar.
    """
    if "bits_sent" in table or "bits_sent_mean" in table:
        return table
    suffixes = [suffix for suffix in ENDS if f"scalars{suffix}" in table]  # such as `_mean`
    # The count follows the scalars. A parameter of the same name would come before them.
    columns = list(table)
    start = columns.index(f"scalars{suffixes[-1]}") + 1 if suffixes else 0
    is_stored = any(f"bits{suffix}" in columns[start:] for suffix in suffixes)
    is_parameter = "bits" in table and not is_stored
    added = {}
    for name in ["bits_sent"] if is_parameter else ["bits_sent", "bits"]:
        for suffix in suffixes:
            bits = table[f"bits{suffix}"] if is_stored else SCALAR_BITS * table[f"scalars{suffix}"]
            if name + suffix not in table:
                added[name + suffix] = bits
    return table.assign(**added)


def measures_in(summary: pd.DataFrame) -> list[str]:
    """The names of a summary's measures and metrics, such as `regret`.

    Results come after the column `seeds`, and each has a column that ends in `_low`.
    """
    results = [str(name) for name in summary.columns[list(summary).index("seeds") :]]
    return [name.removesuffix("_low") for name in results if name.endswith("_low")]


def with_series_columns(
    table: pd.DataFrame, options: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """Add the columns by which figures and rankings group a table's rows.

    `fixed_threshold` and `fixed_gap` hold the values that the study fixed. They are blank where
    tuning chose one, and at a default, which moves with the problem's size. A column that the table
    lacks gets the value that held before its key existed. `options` has the options behind each
    label, from study.json.
    """
    absent: dict[str, Any] = {"gap": math.nan, "data": math.nan, "tuned_keys": ""} | LEGACY
    absent |= {"budget": math.nan, "budget_unit": math.nan, "over_budget": False}
    table = with_bits(table).assign(
        **{name: value for name, value in absent.items() if name not in table}
    )
    table = with_options(table, options or {})
    sizes = Size._fields[:5]  # the horizon, clients, dimension, arms and noise
    problems = table[["environment", *sizes]].itertuples(index=False, name=None)
    default_gaps = [_default_gap(*problem) for problem in problems]
    is_gap_fixed = (table["gap"] / default_gaps - 1).abs() > 1e-8  # beyond the tables' rounding
    is_tuned = table["tuned_keys"].astype(str).str.contains(r"\bthreshold\b")
    table = table.assign(
        over_budget=table["over_budget"].eq(True),
        fixed_threshold=table["threshold"].where(table["default_threshold"].eq(False) & ~is_tuned),
        fixed_gap=table["gap"].where(is_gap_fixed),
    )
    return table.assign(**{old: table[new] for old, new in RENAMED_COLUMNS.items()})


def _default_gap(environment: str, *sizes: Any) -> float:
    """The default gap between the arms' mean rewards in a built-in environment, or NaN if none.

    `sizes` are the horizon, clients, dimension, arms and noise, on which it may depend.
    """
    for key in getattr(catalog.ENVIRONMENTS.get(environment), "keys", ()):
        if key.name == "gap":
            return float(key.default_at(Size(*sizes), {}))
    return math.nan


class Tables:
    """The tables of a finished study, each read on first use.

    Parameters
    ----------
    folder : str or Path
        A study's results, such as `results/mine`; or its `tables`, or a published copy.

    Attributes
    ----------
    study : dict
        The study's name, experiments and data, from study.json.
    summary : DataFrame
        A row for each cell of each experiment, with each measure's mean and 95% interval.
    runs : DataFrame
        A row for each seed of each of those cells.
    findings : DataFrame
        A row for each setting, with its best method, the runner-up, and whether the lead is clear.
    distinct_runs : DataFrame
        Each run once, however many experiments list it.
    measures : list of str
        The names of the measures, and of the study's metrics.

    Examples
    --------
    >>> import fedbandits as fb
    >>> tables = fb.Tables("paper_results")
    >>> tables.measures[:3]
    ['regret', 'reward', 'exchanges']
    """

    def __init__(self, folder: str | Path) -> None:
        inner = Path(folder, "tables")
        self.folder = inner if inner.is_dir() else Path(folder)
        self._read: dict[str, pd.DataFrame] = {}

    @cached_property
    def study(self) -> dict[str, Any]:
        """The study's name, experiments and data, from study.json."""
        path = self.folder / "study.json"
        try:
            return dict(json.loads(path.read_text(encoding="utf-8")))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None

    @property
    def _options(self) -> dict[str, Any]:
        """The options behind each label, such as `fedlinucb width=0.3`, from any study.json."""
        return self.study.get("options", {}) if (self.folder / "study.json").exists() else {}

    def measure_of(self, experiment: str) -> Measure | None:
        """Get the measure that the study says an experiment is about.

        Parameters
        ----------
        experiment : str
            The experiment's name.

        Returns
        -------
        Measure or None
            Its `name`, `label` and direction; None if the study names none.

        Examples
        --------
        >>> import fedbandits as fb
        >>> fb.Tables("paper_results/field").measure_of("exposure").name
        'given_away'
        """
        self.cells(experiment)  # refuses a wrong name
        (described,) = (each for each in self.study["experiments"] if each["name"] == experiment)
        return Measure(**described["measure"]) if "measure" in described else None

    def measure(self, name: str, experiment: str) -> Measure:
        """Get a measure, with the label and direction that the study gives it.

        Parameters
        ----------
        name : str
            A measure or a metric.
        experiment : str
            The experiment whose words come first. Failing those, any other's are used.

        Returns
        -------
        Measure
            Its `name`, `label` and direction.

        Examples
        --------
        >>> import fedbandits as fb
        >>> tables = fb.Tables("paper_results")
        >>> tables.measure("reward", "he-et-al").more_is_better
        True
        """
        others = [self.measure_of(each["name"]) for each in self.study["experiments"]]
        # This experiment's own description of the measure wins over another's.
        named = [self.measure_of(experiment), *others]
        return next((each for each in named if each and each.name == name), Measure(name))

    @cached_property
    def runs(self) -> pd.DataFrame:
        """runs.csv, a row for each seed of each cell, with the columns that figures group by."""
        return with_series_columns(self.table("runs"), self._options)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """summary.csv, a row for each cell, with the columns that figures group by."""
        return with_series_columns(self.table("summary"), self._options)

    @cached_property
    def findings(self) -> pd.DataFrame:
        """findings.csv: the best method in each setting, and whether its lead is beyond chance."""
        if not (self.folder / "findings.csv").exists():
            raise InputError(
                f"{self.folder} has no findings.csv, which earlier releases did not write; "
                "run the study again to add it"
            )
        return self.table("findings")

    def table(self, name: str) -> pd.DataFrame:
        """Read one of the CSV files.

        Parameters
        ----------
        name : str
            Its name without `.csv`, such as `claims` or `findings`.

        Returns
        -------
        DataFrame
            A copy, which may be changed.

        Examples
        --------
        >>> import fedbandits as fb
        >>> tables = fb.Tables("paper_results")
        >>> "verdict" in tables.table("claims")
        True
        """
        if name not in self._read:
            self._read[name] = read_csv(self.folder / f"{name}.csv")
        return self._read[name].copy()

    def cells(self, experiment: str) -> pd.DataFrame:
        """Get an experiment's rows of summary.csv.

        Parameters
        ----------
        experiment : str
            The experiment's name.

        Returns
        -------
        DataFrame
            A row for each cell.

        Examples
        --------
        >>> import fedbandits as fb
        >>> tables = fb.Tables("paper_results")
        >>> sorted(tables.cells("he-et-al")["algorithm"])
        ['async_linucb', 'fedlinucb', 'linucb']
        """
        if experiment not in (names := self.summary["experiment"].unique()):
            raise InputError(f"{self.folder}: {unknown('experiment', experiment, names)}")
        return self.summary[self.summary["experiment"] == experiment]

    def runs_of(self, experiment: str) -> pd.DataFrame:
        """Get an experiment's rows of runs.csv.

        Parameters
        ----------
        experiment : str
            The experiment's name.

        Returns
        -------
        DataFrame
            A row for each seed of each cell.

        Examples
        --------
        >>> import fedbandits as fb
        >>> tables = fb.Tables("paper_results")
        >>> tables.runs_of("he-et-al")["cell"].nunique()
        3
        """
        self.cells(experiment)  # refuses a wrong name
        return self.runs[self.runs["experiment"] == experiment]

    @cached_property
    def measures(self) -> list[str]:
        """The names of the summary's measures and metrics, such as `regret`."""
        return measures_in(self.summary)

    @cached_property
    def bits_name(self) -> str:
        """The column of bits sent: `bits`, or `bits_sent` if a plugin's parameter has that name."""
        # In the summary a measure's columns have endings, so a bare `bits` is a parameter.
        return "bits" if "bits" in self.measures and "bits" not in self.summary else "bits_sent"

    @property
    def distinct_runs(self) -> pd.DataFrame:
        """Each run once, however many experiments list it."""
        return self.runs.drop_duplicates(["cell", "seed"])

    def curves(self, experiment: str) -> pd.DataFrame:
        """Get an experiment's mean curves over time.

        Parameters
        ----------
        experiment : str
            The experiment's name.

        Returns
        -------
        DataFrame
            A row for each cell at each checkpoint `pull`, with the cell's columns.

        Examples
        --------
        >>> import fedbandits as fb
        >>> tables = fb.Tables("paper_results")
        >>> {"pull", "regret_mean", "method"} <= set(tables.curves("he-et-al"))
        True
        """
        curves, keys = with_bits(self.table("curves")), ["cell", "seeds"]
        # The curves' columns replace the summary's of the same name, which are final values.
        cells = self.cells(experiment).drop(columns=curves.columns.drop(keys), errors="ignore")
        return cells.merge(curves, on=keys)
