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
    """The options to state once in a figure's caption, and not in each method's name.

    Every method that takes such an option has the same value. Only minor ones qualify, such as
    `noise_scale` or a tuned key, and a channel that every algorithm uses. An option that makes
    another method, such as `lenient`, stays in its name.
    """
    methods = cells.drop_duplicates("method").to_dict("records")
    named = {key: value for row in methods for key, value in options_of(row).items()}
    has_several_algorithms = cells["algorithm"].nunique() > 1
    shared = {}
    for key, value in named.items():
        # The methods to which this option applies, whether they set it or leave its default.
        takers = [row for row in methods if key in options_of(row) or pd.notna(row[key])]
        is_common = all(options_of(row).get(key, DEFAULT) == value for row in takers)
        # Minor options: those listed, tuned ones, and a key set to a word, as in `ridge=noise`.
        is_detail = key in _DETAILS or value == TUNED or (key in KEYS and isinstance(value, str))
        is_network = key == "channel" and has_several_algorithms and len(takers) == len(methods)
        if is_common and (is_network or (is_detail and not is_variant(key, value))):
            shared[key] = value
    return shared


def for_display(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells with `method_options` and `task_options` changed to those that a name should show.

    A default is added where the same algorithm or environment also has another value, so that
    `width 1` stands beside `width 0.3`. Options that the caption gives once are dropped.
    """
    for column in LABELS:
        in_caption = shared_options(cells) if column == "method" else {}
        rows = cells.drop_duplicates(column).to_dict("records")
        options_by_label = {}
        for row in rows:
            siblings = [other for other in rows if _family(other, column) == _family(row, column)]
            with_same_label = cells[cells[column] == row[column]]
            options = _with_defaults(row, siblings, with_same_label, column)
            shown = {key: value for key, value in options.items() if key not in in_caption}
            options_by_label[row[column]] = json.dumps(shown)
        cells = cells.assign(**{f"{column}_options": cells[column].map(options_by_label)})
    return cells


def _family(row: Any, column: str) -> list[Any]:
    """What rows share if they are one algorithm, or one environment, at different values.

    That is its name, and its components, such as a rule or a channel. `column` is `method` for the
    algorithm, or `task` for the environment or data set.
    """
    options = options_of(row, column)
    return [name_of(row, column), *(options.get(key) for key in PART_KEYS)]


def _with_defaults(
    row: Any, siblings: list[Any], cells: pd.DataFrame, column: str
) -> dict[str, Any]:
    """The options to show in a row's name: those it sets, and its value of any that others set.

    `column` is `method` for the algorithm's name, or `task` for the environment's. `siblings` are
    the rows of the same algorithm or environment, and `cells` all the rows with this row's label.

    So if a sibling is `width 0.3`, this row shows `width 1`, although that is the default.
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
        elif values:  # there are several if the default moves with the problem's size
            is_plain = len(values) == 1 and not _has_many_digits(values[0])
            shown[key] = _as_set(key, values[0]) if is_plain else DEFAULT
        elif key in BLANKS:  # a blank has a meaning, such as `no privacy`
            shown[key] = None
    return shown


def _has_many_digits(value: Any) -> bool:
    """Whether a value is a number such as 1.63518, which says less than the word `default`."""
    return isinstance(value, float) and value != float(f"{value:.4g}")


def _as_set(key: str, value: Any) -> Any:
    """A table's value as the study gave it: a built-in key's text becomes a number if it is one.

    A column that has any words is read wholly as text.
    """
    return as_number(value) if key in KEYS and isinstance(value, str) else value


def method_names(cells: pd.DataFrame) -> dict[tuple[int, str], str]:
    """Each method's name for a legend, such as `FedLinUCB, width 0.3`.

    The keys are pairs: the method's place in the user's list of methods, and its label in the
    tables.
    """
    return {key: ", ".join(words) for key, words in method_words(cells).items()}


def method_words(cells: pd.DataFrame) -> dict[tuple[int, str], list[str]]:
    """Each method's name as a list of words, such as `["FedLinUCB", "width 0.3"]`.

    A user lists the methods to show, and may give each entry a label. The column `pick` is the
    place of the entry that selected a cell, and the result is keyed by `(pick, method)`. If one
    entry selects several methods, its label is followed by the options that tell them apart.
    """
    rows = for_display(cells).drop_duplicates(["pick", "method"]).to_dict("records")
    names = {}
    for row in rows:
        label = row["given_label"]
        entries_with_label = {other["pick"] for other in rows if other["given_label"] == label}
        if not label:
            words = [algorithm_name(row["algorithm"]), *option_words(options_of(row))]
        elif len(entries_with_label) > 1:
            words = [f"{label} ({method_name(row)})"]
        else:
            of_same_entry = [other for other in rows if other["pick"] == row["pick"]]
            words = [label, *option_words(_options_not_shared(row, of_same_entry))]
        names[row["pick"], row["method"]] = words
    return names


def _options_not_shared(row: Any, others: list[Any]) -> dict[str, Any]:
    """The options of a row's method that one of `others` lacks, or has at another value."""
    return {
        key: value
        for key, value in options_of(row).items()
        if any((key, value) not in options_of(other).items() for other in others)
    }


def users_parts(row: Any) -> tuple[str, ...]:
    """The names of those of a method's algorithm, rule, trigger and channel that a user wrote."""
    options = options_of(row)
    names = [row["algorithm"], *(options.get(key) for key in PART_KEYS if key != "protocol")]
    return tuple(name for name in names if name and name not in {**ALGORITHMS, **RULES})


def method_places(cells: pd.DataFrame) -> pd.Series:
    """For each row, its method's position in a legend: built-in algorithms first, values rising."""
    firsts = for_display(cells).drop_duplicates("method").to_dict("records")
    firsts.sort(key=lambda row: (_RANKS.get(row["algorithm"], len(_RANKS)), in_value_order(row)))
    return cells["method"].map({row["method"]: place for place, row in enumerate(firsts)})


def in_problem_order(cells: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The cells sorted by the columns `keys`, in the order in which a reader expects problems.

    The column `task` (the environment or data set) is not sorted as text: the main setting's
    environment comes first, and `skew=3` before `skew=100`.
    """
    firsts = for_display(cells).drop_duplicates("task").to_dict("records")
    firsts.sort(key=lambda row: (name_of(row, "task") != MAIN_TASK, in_value_order(row, "task")))
    places = {row["task"]: place for place, row in enumerate(firsts)}
    return cells.sort_values(
        keys,
        key=lambda column: column.map(places) if column.name == "task" else column,
        kind="stable",
    )
