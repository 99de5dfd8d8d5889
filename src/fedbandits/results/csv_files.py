"""How the tables are rounded, written and read."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from fedbandits.errors import InputError

_TEXTS = ["cell", "experiment", "algorithm", "environment", "data", "task", "method"]
_TEXTS += ["measured", "remark", "details", "tuned_keys", "at_edge", "budget_unit", "tuned_by"]
_FORMULA = re.compile(r"'*[-=+@\t\r]")


def as_csv(table: pd.DataFrame, header: bool = True) -> str:
    """The table as CSV. Text that a spreadsheet would run gets a leading apostrophe."""
    table = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(_inert)
    return table.to_csv(index=False, header=header, float_format="%.15g", lineterminator="\n")


def _inert(value: Any) -> Any:
    """The value, after an apostrophe if a spreadsheet would take it for a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _as_written(value: Any) -> Any:
    """A CSV field without the apostrophe that was added to keep a spreadsheet from running it."""
    return value.removeprefix("'") if isinstance(value, str) and _FORMULA.match(value) else value


def rounded(value: Any, digits: int = 7) -> Any:
    """A float to so many significant digits, which hides differences between processors.

    Whole numbers and other values are returned as they are.
    """
    if not isinstance(value, float) or value.is_integer():
        return value
    return float(f"{value:.{digits}g}")


def read_csv(path: Path) -> pd.DataFrame:
    """Read a table that `as_csv` wrote. Only an empty field is missing, so `NA` stays text."""
    try:
        table = pd.read_csv(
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
    for name in table.select_dtypes(exclude=["number", "bool"]):
        if any(str(each).startswith("'") for each in table[name].unique()):
            table[name] = table[name].map(_as_written)
    return table
