"""The keys and values of a row's method and task, which say how it departs from the defaults.

The columns `method_options` and `task_options` hold them as JSON. The labels `method` and `task`
are made from them, and serve only to group rows and to select them.
"""

import json
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

import pandas as pd

from fedbandits.registry.keys import KEYS, PARTS
from fedbandits.results.csv_files import rounded
from fedbandits.study.selecting import TUNED

LABELS = ("task", "method")
PART_KEYS = tuple(key.name for key in PARTS)
_decoded = cache(json.loads)


def options_of(row: Any, column: str = "method") -> dict[str, Any]:
    """The options in which a row's method, or with `column` its task, departs from the defaults."""
    return dict(_decoded(row[f"{column}_options"]))


def name_of(row: Any, column: str = "method") -> str:
    """The algorithm, or for the task its environment or data set."""
    if column == "method":
        return str(row["algorithm"])
    return str(row["data"] if pd.notna(row["data"]) else row["environment"])


def has_look(key: str, value: Any) -> bool:
    """Whether the value names a method by itself, as `guided` does."""
    return key in KEYS and isinstance(value, str) and value in KEYS[key].looks


def is_variant(key: str, value: Any) -> bool:
    """Whether the option makes another method, and not another value of the same one."""
    return key in PART_KEYS or has_look(key, value) or (key in KEYS and value is True)


def _word(key: str, value: Any, is_plugins: bool) -> str:
    """One option as a label spells it: `guided` or `width=0.3`. A plugin's always has its key."""
    if not is_plugins and has_look(key, value):
        return str(value)
    return "regrouped" if key == "regroup" else f"{key}={rounded(value, 10)}".removesuffix(".0")


def label(name: str, options: Mapping[str, Any], of_plugins: Collection[str] = ()) -> str:
    """Such as `async_fedsuplinucb guided ridge=noise`. `of_plugins` are plugins' parameters."""
    words = [_word(key, value, key in of_plugins) for key, value in options.items()]
    return " ".join([name, *sorted(words, key=lambda word: "=" in word or word == "regrouped")])


def recovered_options(row: Any, column: str = "method") -> dict[str, Any]:
    """The options of a row's method or task, for a table that came without study.json.

    They are the columns whose values the row's label spells, in the label's order.
    """
    text, found = f"{row[column]} ", []
    for key, value in row.items() if " " in row[column] else ():
        if key == column or pd.isna(value):
            continue
        for each in (value, TUNED):
            for word in {_word(key, each, is_plugins=False), _word(key, each, is_plugins=True)}:
                if f" {word} " in text and (each is value or key != "regroup"):
                    found.append((text.index(f" {word} "), key, each))
    return {key: value for _, key, value in sorted(found, key=lambda each: each[0])}


def with_options(table: pd.DataFrame, stored: Mapping[str, Any]) -> pd.DataFrame:
    """The table with the columns `task_options` and `method_options`.

    `stored` has each task's and method's options by its label, as study.json does.
    """
    for column in LABELS:
        known, texts = stored.get(column, {}), {}
        for row in table.drop_duplicates(column).to_dict("records"):
            text = row[column]
            options = known[text] if text in known else recovered_options(row, column)
            texts[text] = json.dumps(options)
        table = table.assign(**{f"{column}_options": table[column].map(texts)})
    return table


def relabelled(table: pd.DataFrame, column: str, changed: Mapping[str, Any]) -> pd.DataFrame:
    """The table with some tasks or methods (as `column` says) renamed.

    `changed` maps an old label to the new name and options.
    """
    labels = {old: label(*new) for old, new in changed.items()}
    texts = {old: json.dumps(options) for old, (_, options) in changed.items()}
    old, options = table[column], f"{column}_options"
    is_kept = ~old.isin(changed)
    return table.assign(
        **{
            column: old.where(is_kept, old.map(labels)),
            options: table[options].where(is_kept, old.map(texts)),
        }
    )


def unnamed(table: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """The table with labels that do not name these keys, so that a sweep of them is one series."""
    for column in LABELS:
        changed = {}
        for row in table.drop_duplicates(column).to_dict("records"):
            options = options_of(row, column)
            if options.keys() & keys:
                kept = {key: value for key, value in options.items() if key not in keys}
                changed[row[column]] = name_of(row, column), kept
        table = relabelled(table, column, changed)
    return table


def option_counts(cells: pd.DataFrame) -> pd.Series:
    """How many options each row's method names."""
    return cells["method_options"].map(lambda text: len(_decoded(text)))


def in_value_order(row: Any, column: str = "method") -> tuple[Any, ...]:
    """A key for sorting: the plain method, then its variants, each with its values rising."""
    options = options_of(row, column)
    variants = [(key, str(value)) for key, value in options.items() if is_variant(key, value)]
    values = [
        (key, *_sortable(value)) for key, value in options.items() if not is_variant(key, value)
    ]
    return name_of(row, column), len(variants), variants, values


def _sortable(value: Any) -> tuple[int, float, str]:
    """A key that sorts numbers first, then texts, then a blank."""
    if isinstance(value, int | float):
        return 0, value, ""
    return (2, 0, "") if value is None else (1, 0, value)
