"""Pick cells by words such as `fedlinucb width=0.3`, or `async_fedsuplinucb lenient`."""

import math
from collections.abc import Mapping
from typing import Any

from fedbandits.registry.keys import KEYS

TUNED = "tuned"


def selects(selector: str, cell: Mapping[Any, Any]) -> bool:
    """Whether a text such as `fedlinucb width=0.3` describes this cell, given as a row of a table.

    Its first word must be the cell's algorithm, and every further word must fit the cell.
    """
    algorithm, *words = selector.split() or [""]
    return algorithm == cell["algorithm"] and all(_is_true_of(cell, word) for word in words)


def _is_true_of(cell: Mapping[Any, Any], word: str) -> bool:
    """Whether the cell fits one word: `key=value`, a variant such as `lenient`, or a true flag."""
    key, _, text = word.rpartition("=")
    if key:
        return has_value(cell, key, text)
    # A key's `looks` are its values that name a method by themselves, as `lenient` does.
    has_look = any(text in each.looks and cell.get(name) == text for name, each in KEYS.items())
    return has_look or cell.get(text) is True


def has_value(cell: Mapping[Any, Any], key: str, text: str) -> bool:
    """Whether the key has the value that `text` spells. The text `tuned` fits a tuned key."""
    if text == TUNED and key in tuned_keys(cell):
        return True
    try:
        return math.isclose(float(text), float(cell.get(key, math.nan)), rel_tol=1e-9)
    except (TypeError, ValueError):
        return text.casefold() == str(cell.get(key)).casefold()


def tuned_keys(cell: Mapping[Any, Any]) -> list[str]:
    """The keys whose values tuning chose for this row."""
    keys = cell.get("tuned_keys")
    return keys.split() if isinstance(keys, str) else []
