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
    """The options that a row sets to other than their defaults, such as `{"width": 0.3}`.

    `column` is `method` for the algorithm's options, or `task` for the environment's or data set's.
    """
    return dict(_decoded(row[f"{column}_options"]))


def name_of(row: Any, column: str = "method") -> str:
    """A row's algorithm if `column` is `method`; if it is `task`, its environment or data set."""
    if column == "method":
        return str(row["algorithm"])
    return str(row["data"] if pd.notna(row["data"]) else row["environment"])


def has_look(key: str, value: Any) -> bool:
    """Whether this value of a key has a line style of its own in figures, as `guided` does.

    Such a value also names a method by itself, without its key.
    """
    return key in KEYS and isinstance(value, str) and value in KEYS[key].looks


def is_variant(key: str, value: Any) -> bool:
    """Whether the option makes another method, and is not just a value to sweep, as a width is.

    That is so of a component such as a rule, a named mode such as `guided`, and a switch that is
    on.
    """
    return key in PART_KEYS or has_look(key, value) or (key in KEYS and value is True)


def _word(key: str, value: Any, is_plugins: bool) -> str:
    """One option as a label spells it: `width=0.3`, or for a built-in named mode just `guided`.

    `is_plugins` says that the key is a plugin's parameter, which is never left out.
    """
    if not is_plugins and has_look(key, value):
        return str(value)
    if key == "regroup":
        return "regrouped"
    return f"{key}={rounded(value, 10)}".removesuffix(".0")


def label(name: str, options: Mapping[str, Any], of_plugins: Collection[str] = ()) -> str:
    """A name with its options, as the tables have it: `async_fedsuplinucb guided ridge=noise`.

    `of_plugins` are the keys that are plugins' parameters.
    """
    words = [_word(key, value, key in of_plugins) for key, value in options.items()]
    words.sort(key=lambda word: "=" in word or word == "regrouped")  # modes such as `guided` first
    return " ".join([name, *words])


def recovered_options(row: Any, column: str = "method") -> dict[str, Any]:
    """Work out the options behind a row's label, for a table that came without study.json.

    The label is in `column`, and is such as `fedlinucb width=0.3`. Each of the row's values is
    spelt as a label would spell it, and is an option if the label has that word.
    """
    if " " not in row[column]:  # a bare name
        return {}
    text = f"{row[column]} "
    found = []  # each option's position in the label, key and value
    for key, value in row.items():
        if key == column or pd.isna(value):
            continue
        # A tuned key has the chosen value in its column, but reads `key=tuned` in the label.
        for spelt in (value,) if key == "regroup" else (value, TUNED):
            for word in {_word(key, spelt, is_plugins=False), _word(key, spelt, is_plugins=True)}:
                if f" {word} " in text:
                    found.append((text.index(f" {word} "), key, spelt))
    found.sort(key=lambda option: option[0])
    return {key: value for _, key, value in found}


def with_options(table: pd.DataFrame, stored: Mapping[str, Any]) -> pd.DataFrame:
    """Add `method_options` and `task_options`: as JSON, the options behind each row's labels.

    `method` labels the algorithm, and `task` the environment or data set. `stored` has the options
    by label, from study.json. Those that it lacks are worked out from the row.
    """
    for column in LABELS:
        known = stored.get(column, {})
        texts = {}
        for row in table.drop_duplicates(column).to_dict("records"):
            text = row[column]
            options = known[text] if text in known else recovered_options(row, column)
            texts[text] = json.dumps(options)
        table = table.assign(**{f"{column}_options": table[column].map(texts)})
    return table


def relabelled(table: pd.DataFrame, column: str, changed: Mapping[str, Any]) -> pd.DataFrame:
    """The table with some labels in `column` (`method` or `task`) replaced, and their options too.

    `changed` maps an old label to a pair: the new name, and the new options.
    """
    new_labels = {old: label(name, options) for old, (name, options) in changed.items()}
    new_options = {old: json.dumps(options) for old, (_, options) in changed.items()}
    old_labels = table[column]
    options_column = f"{column}_options"
    is_kept = ~old_labels.isin(changed)
    columns = {
        column: old_labels.where(is_kept, old_labels.map(new_labels)),
        options_column: table[options_column].where(is_kept, old_labels.map(new_options)),
    }
    return table.assign(**columns)


def unnamed(table: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """The table with these keys taken out of its labels, so that a sweep of them is one line.

    Without `width`, both `fedlinucb width=0.3` and `fedlinucb width=1` become `fedlinucb`.
    """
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
    """For each cell, how many of its algorithm's options are not at their defaults."""
    return cells["method_options"].map(lambda text: len(_decoded(text)))


def in_value_order(row: Any, column: str = "method") -> tuple[Any, ...]:
    """A key that sorts rows by name, then variants such as `lenient`, then rising values.

    `column` is `method` to sort by the algorithm, or `task` by the environment or data set.
    """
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
