"""Name each method and task of an experiment so that a reader can tell it from the others."""

import json
from typing import Any

import pandas as pd

from fedbandits.declarations.key import as_number
from fedbandits.registry.catalog import ALGORITHMS, RULES
from fedbandits.registry.keys import KEYS
from fedbandits.results.options import (
    LABELS,
    PART_KEYS,
    in_value_order,
    is_variant,
    name_of,
    options_of,
)
from fedbandits.results.phrases import BLANKS, DEFAULT, algorithm_name, method_name, option_words
from fedbandits.results.subjects import MAIN_TASK
from fedbandits.study.selecting import TUNED

_RANKS = {name: place for place, name in enumerate(ALGORITHMS)}
_DETAILS = ("noise_scale", "batches", "privacy_delta")


def shared_options(cells: pd.DataFrame) -> dict[str, Any]:
    """The options that a caption can give once, as every method that takes them agrees.

    Only details qualify, such as `noise_scale` or a tuned key, and a channel that all rivals use.
    """
    methods = cells.drop_duplicates("method").to_dict("records")
    named = {key: value for row in methods for key, value in options_of(row).items()}
    has_rivals = cells["algorithm"].nunique() > 1
    shared = {}
    for key, value in named.items():
        takers = [row for row in methods if key in options_of(row) or pd.notna(row[key])]
        is_common = all(options_of(row).get(key, DEFAULT) == value for row in takers)
        is_detail = key in _DETAILS or value == TUNED or (key in KEYS and isinstance(value, str))
        is_network = key == "channel" and has_rivals and len(takers) == len(methods)
        if is_common and (is_network or (is_detail and not is_variant(key, value))):
            shared[key] = value
    return shared


def for_display(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells with the options that their names show. Their labels stay as they are.

    A default is shown where the same algorithm has another value, and `shared_options` are not.
    """
    for column in LABELS:
        unsaid = shared_options(cells) if column == "method" else {}
        firsts = cells.drop_duplicates(column).to_dict("records")
        texts = {}
        for row in firsts:
            siblings = [each for each in firsts if _family(each, column) == _family(row, column)]
            options = _with_defaults(row, siblings, cells[cells[column] == row[column]], column)
            texts[row[column]] = json.dumps({k: v for k, v in options.items() if k not in unsaid})
        cells = cells.assign(**{f"{column}_options": cells[column].map(texts)})
    return cells


def _family(row: Any, column: str) -> list[Any]:
    """The name of a row's method or task (as `column` says), with any rule, channel and so on."""
    return [name_of(row, column), *map(options_of(row, column).get, PART_KEYS)]


def _with_defaults(
    row: Any, siblings: list[Any], cells: pd.DataFrame, column: str
) -> dict[str, Any]:
    """The options to show for a row's method or task (as `column` says).

    They are its own, and its value of each key that one of its `siblings` sets. `cells` are all
    the rows with its label.
    """
    options = options_of(row, column)
    shown = {key: value for key, value in options.items() if is_variant(key, value)}
    keys = {
        key
        for sibling in siblings
        for key, value in options_of(sibling, column).items()
        if value is not None and not is_variant(key, value)
    }
    for key in sorted({*keys, *options} - shown.keys()):
        values = cells[key].dropna().drop_duplicates().tolist()
        if key in options:
            shown[key] = options[key]
        elif values:
            shown[key] = _as_set(key, values[0]) if len(values) == 1 else DEFAULT
        elif key in BLANKS:
            shown[key] = None
    return shown


def _as_set(key: str, value: Any) -> Any:
    """The value as the study gave it. Numbers in a column that also has words are read as text."""
    return as_number(value) if key in KEYS and isinstance(value, str) else value


def method_names(cells: pd.DataFrame) -> dict[tuple[int, str], str]:
    """As `method_words`, with each method's words joined by commas."""
    return {key: ", ".join(words) for key, words in method_words(cells).items()}


def method_words(cells: pd.DataFrame) -> dict[tuple[int, str], list[str]]:
    """The words of each method's name, by its `pick` and `method`.

    A label that the user gave is followed by the options that tell its methods apart.
    """
    rows = for_display(cells).drop_duplicates(["pick", "method"]).to_dict("records")
    names = {}
    for row in rows:
        others = [options_of(each) for each in rows if each["pick"] == row["pick"]]
        differing = {
            key: value
            for key, value in options_of(row).items()
            if any((key, value) not in each.items() for each in others)
        }
        label = row["given_label"]
        if not label:
            words = [algorithm_name(row["algorithm"]), *option_words(options_of(row))]
        elif len({each["pick"] for each in rows if each["given_label"] == label}) > 1:
            words = [f"{label} ({method_name(row)})"]
        else:
            words = [label, *option_words(differing)]
        names[row["pick"], row["method"]] = words
    return names


def users_parts(row: Any) -> tuple[str, ...]:
    """The user's classes in a method: its algorithm, rule, trigger and channel."""
    options = options_of(row)
    names = [row["algorithm"], *(options.get(key) for key in PART_KEYS if key != "protocol")]
    return tuple(name for name in names if name and name not in {**ALGORITHMS, **RULES})


def method_places(cells: pd.DataFrame) -> pd.Series:
    """For each row, its method's rank in a legend: built-in algorithms first, values rising."""
    firsts = for_display(cells).drop_duplicates("method").to_dict("records")
    firsts.sort(key=lambda row: (_RANKS.get(row["algorithm"], len(_RANKS)), in_value_order(row)))
    return cells["method"].map({row["method"]: place for place, row in enumerate(firsts)})


def in_problem_order(cells: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The cells sorted by these columns. The main task is first, and skew 3 before skew 100."""
    firsts = for_display(cells).drop_duplicates("task").to_dict("records")
    firsts.sort(key=lambda row: (name_of(row, "task") != MAIN_TASK, in_value_order(row, "task")))
    places = {row["task"]: place for place, row in enumerate(firsts)}
    return cells.sort_values(
        keys,
        key=lambda column: column.map(places) if column.name == "task" else column,
        kind="stable",
    )
