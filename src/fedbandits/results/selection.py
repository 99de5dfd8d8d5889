"""The cells that a user picks for a figure or a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from fedbandits.errors import InputError, unknown
from fedbandits.results.grouping import PROBLEM
from fedbandits.results.options import is_variant, options_of
from fedbandits.results.phrases import DEFAULT
from fedbandits.study.selecting import has_value, selects

Methods = str | Sequence[str] | Mapping[str, str]


def as_list(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _variants(row: Any) -> dict[str, Any]:
    """The options of a row that make its method a different one, such as `explore: lenient`.

    Plain numbers to sweep, such as a width, are not among them.
    """
    return {key: value for key, value in options_of(row).items() if is_variant(key, value)}


def _is_at_default(row: Any, key: str, text: str) -> bool:
    """Whether a user's `key=text` says `key=default`, and the row leaves that option unset.

    The problem's sizes, the arrival and the algorithm cannot be selected in this way.
    """
    if text != DEFAULT or key not in row or key in (*PROBLEM, "arrival", "algorithm"):
        return False
    if key == "threshold":
        return bool(row["default_threshold"])
    return key not in options_of(row) | options_of(row, "task")


def _selects(selector: str, row: Any) -> bool:
    """Whether a selector, such as `fedlinucb width=0.3`, is true of this row."""
    words = []  # those left to check, once each `key=default` that holds is dropped
    for word in selector.split():
        key, _, text = word.partition("=")
        if not _is_at_default(row, key, text):
            words.append(word)
    return selector in (row["method"], selector_of(row)) or selects(" ".join(words), row)


def selector_of(cell: Any) -> str:
    """The text by which a user would name this cell's method: `fedlinucb threshold=0.1`.

    The threshold is included only if the study fixed one.
    """
    if pd.isna(cell["fixed_threshold"]):
        return str(cell["method"])
    return f"{cell['method']} threshold={cell['fixed_threshold']:.10g}"


def matching(cells: pd.DataFrame, selector: str, flag: str = "methods") -> pd.DataFrame:
    """The cells that a selector such as `fedlinucb width=0.3` matches.

    Variants that it does not name, such as `lenient`, are left out if the plain method is there. If
    none matches, the error names the argument `flag`.
    """
    rows = cells.to_dict("records")
    found = cells[[_selects(selector, row) for row in rows]]
    if found.empty:
        advice = "Each may be followed by its options, as in `fedlinucb width=0.3`."
        raise InputError(
            f"{flag}: {unknown('method', selector, cells['method'].unique())} {advice}"
        )
    variants = [_variants(row) for row in found.to_dict("records")]
    plainest = min(variants, key=len)
    # If every match has the plainest one's variants, drop those that add more. Otherwise no match
    # is the plain method, and all are kept.
    if all(plainest.items() <= each.items() for each in variants):
        return found[[each == plainest for each in variants]]
    return found


def restricted(cells: pd.DataFrame, where: Mapping[str, Any]) -> pd.DataFrame:
    """The cells that have the value, or one of the list, that `where` gives for each key.

    A cell that does not take a key is kept.
    """
    keys = cells.columns[: list(cells).index("seeds")]  # the columns after these are results
    for key, given in where.items():
        if key not in cells:
            raise InputError(f"where: {unknown('key', key, keys)}")
        is_kept = cells[key].isna()
        for value in given if isinstance(given, list | tuple) else [given]:
            is_kept |= _has_value(cells, key, value)
        cells = cells[is_kept]
    return cells


def _has_value(cells: pd.DataFrame, key: str, value: Any) -> pd.Series:
    """For each cell, whether it has this value of the key. Raises `InputError` if none does."""
    rows, text = cells.to_dict("records"), str(value)
    has_it = [has_value(row, key, text) or _is_at_default(row, key, text) for row in rows]
    if not any(has_it):
        values = cells[key].dropna()
        valid = {f"{each:.10g}" if isinstance(each, float) else str(each) for each in values}
        raise InputError(f"where: {unknown(key, value, valid)}")
    return pd.Series(has_it, cells.index)


def picked(cells: pd.DataFrame, methods: Methods) -> pd.DataFrame:
    """The cells of the methods that a user lists, in that order, with two more columns.

    `methods` are selectors such as `fedlinucb width=0.3`, or a dict from each to a label. `pick` is
    the place in that list of the selector that took the cell, and `given_label` is its label. A
    cell that several selectors match goes to the one that matches the fewest.
    """
    labels = methods if isinstance(methods, Mapping) else dict.fromkeys(as_list(methods), "")
    if not labels:
        return cells.assign(pick=0, given_label="")
    for selector, label in labels.items():
        if not isinstance(selector, str) or not isinstance(label, str):
            raise InputError(f"methods: {selector!r} and its label {label!r} should be texts")
    parts = [
        matching(cells, selector).assign(pick=place, given_label=label)
        for place, (selector, label) in enumerate(labels.items())
    ]
    chosen = pd.concat(sorted(parts, key=len)).drop_duplicates("cell")
    for place, selector in enumerate(labels):
        if place not in set(chosen["pick"]):
            raise InputError(f"methods: the other methods listed take every cell of {selector!r}")
    return chosen.sort_values("pick", kind="stable")
