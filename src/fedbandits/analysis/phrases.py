"""Numbers and settings in words, for claims, figures and reports alike."""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from fedbandits.analysis.grouping import PROBLEM
from fedbandits.analysis.labels import named_in

PHRASES = {
    "task": "{}",
    "horizon": "T = {}",
    "clients": "M = {}",
    "dim": "d = {}",
    "arms": "K = {}",
    "noise": "noise {}",
    "gap": "gap {}",
    "arrival": "{} arrival",
    "ridge": "ridge {}",
    "method": "{}",
    "tuned_gap": "gap {}",
    "tuned_threshold": "threshold {}",
}


def number(value: float, digits: int = 3) -> str:
    """Whole above 100, with separators; else to `digits` significant digits."""
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "infinite"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.{digits}g}"


def with_interval(value: float, low: float, high: float) -> str:
    if math.isnan(low) or math.isnan(high):
        return f"{number(value)} (no interval)"
    # Enough digits to tell the ends apart.
    digits = next((n for n in (3, 4, 5) if number(low, n) != number(high, n)), 3)
    return f"{number(value, digits)} ({number(low, digits)} to {number(high, digits)})"


def varying(table: pd.DataFrame, keys: Iterable[str]) -> list[str]:
    return [key for key in keys if table[key].nunique(dropna=False) > 1]


def describe(row: Any, keys: Iterable[str]) -> str:
    """Such as `sphere, T = 40,000, M = 20`."""
    return ", ".join(
        PHRASES[key].format(row[key] if isinstance(row[key], str) else number(row[key]))
        for key in keys
        if pd.notna(row[key])
    )


def shared_setting(table: pd.DataFrame) -> str:
    """What all the rows' problems have in common."""
    differing = varying(table, PROBLEM)
    return describe(table.iloc[0], [key for key in PROBLEM if key not in differing])


def shared_noise_scale(table: pd.DataFrame) -> str:
    """On data every method names its noise scale; if all name the same, once is enough."""
    methods = table.drop_duplicates("method").to_dict("records")
    scales = list({named_in(row).get("noise_scale") for row in methods} - {None})
    return str(scales[0]) if len(scales) == 1 and table["data"].notna().all() else ""


def contender(row: Any) -> str:
    """A cell's method and threshold."""
    if pd.isna(row["threshold"]):
        return str(row["method"])
    return f"{row['method']} at threshold {number(row['threshold'])}"
