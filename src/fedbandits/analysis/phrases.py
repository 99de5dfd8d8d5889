"""Numbers and settings in words, for claims, figures and reports alike."""

import math
from collections.abc import Collection, Iterable
from typing import Any

import pandas as pd

from fedbandits.analysis.grouping import PROBLEM
from fedbandits.analysis.labels import named_in
from fedbandits.study.catalog import ALGORITHMS, RULES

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
    "loss": "loss {}",
    "delay": "delay {}",
    "method": "{}",
    "threshold": "threshold {}",
    "tuned_gap": "gap {}",
    "tuned_threshold": "threshold {}",
}
WORDS = {
    "pull": "Pulls so far",
    "horizon": "Horizon T (pulls)",
    "clients": "Clients M",
    "dim": "Dimension d",
    "gap": "Gap between the arms",
    "noise": "Noise level",
    "flipped": "Pulls with flipped rewards",
    "regret": "Regret",
    "messages": "Messages",
    "exchanges": "Exchanges with the server",
    "scalars": "Scalars sent",
    "bits_sent": "Bits sent",
    "loss": "Chance that an exchange is lost",
    "delay": "Delay (pulls)",
    "skew": "Dirichlet parameter (lower is more skewed)",
}


def number(value: float, digits: int = 3) -> str:
    """Whole above 100, with separators; else to `digits` significant digits."""
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "infinite"
    return (
        f"{value:,.0f}"
        if abs(value) >= 99.95
        else f"{value:.{max(digits, 3 * (abs(value) >= 99.5))}g}"
    )


def has_interval(value: float, low: float, high: float) -> bool:
    """It has none if there is one seed, or if no seed changes it."""
    return high - low > 1e-9 * abs(value)


def in_digits(value: float, low: float, high: float) -> list[str]:
    """The value, and the ends of any interval, with enough digits to tell those apart."""
    if not has_interval(value, low, high):
        return [number(value)]
    digits = next((n for n in (3, 4, 5) if number(low, n) != number(high, n)), 3)
    return [number(each, digits) for each in (value, low, high)]


def with_interval(value: float, low: float, high: float) -> str:
    shown, *ends = in_digits(value, low, high)
    return f"{shown} ({ends[0]} to {ends[1]})" if ends else shown


def words_for(name: str) -> str:
    """A column, as an axis or a header."""
    return WORDS.get(name) or name.replace("_", " ").capitalize()


def varying(table: pd.DataFrame, keys: Iterable[str]) -> list[str]:
    return [key for key in keys if table[key].nunique(dropna=False) > 1]


def describe(row: Any, keys: Iterable[str]) -> str:
    """Such as `sphere, T = 40,000, M = 20`."""
    return ", ".join(PHRASES[key].format(_value(row, key)) for key in keys if pd.notna(row[key]))


def _value(row: Any, key: str) -> str:
    if key == "method":
        return method_name(row).replace(", ", " ")
    return row[key] if isinstance(row[key], str) else number(row[key])


def shared_setting(table: pd.DataFrame) -> str:
    """What all the rows' problems have in common."""
    differing = varying(table, PROBLEM)
    return describe(table.iloc[0], [key for key in PROBLEM if key not in differing])


def shared_options(table: pd.DataFrame) -> list[str]:
    """Words that need saying only once: on data, every method names the same noise scale."""
    methods = table.drop_duplicates("method").to_dict("records")
    named = [named_in(row) for row in methods]
    scales = {each["noise_scale"] for each in named if "noise_scale" in each}
    takers = [
        each for each, row in zip(named, methods, strict=True) if pd.notna(row["noise_scale"])
    ]
    return (
        list(scales) if len(scales) == 1 and all("noise_scale" in each for each in takers) else []
    )


def algorithm_name(algorithm: str) -> str:
    declared = ALGORITHMS.get(algorithm) or RULES.get(algorithm)
    return getattr(declared, "label", "") or algorithm


def method_name(cell: Any, unsaid: Collection[str] = ()) -> str:
    options = " ".join(word for word in named_in(cell).values() if word not in unsaid)
    return ", ".join(filter(None, [algorithm_name(cell["algorithm"]), options]))


def contender(cell: Any, unsaid: Collection[str] = ()) -> str:
    """A cell's method and threshold."""
    threshold = "" if pd.isna(cell["threshold"]) else f" at threshold {number(cell['threshold'])}"
    return method_name(cell, unsaid) + threshold
