"""The labels `task` and `method`, which say how a cell departs from the defaults.

Only this file knows how they are spelt.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from fedbandits.analysis.csv_files import rounded
from fedbandits.study import catalog
from fedbandits.study.resolving import defaults_beside
from fedbandits.study.selecting import TUNED
from fedbandits.study.vocabulary import KEYS, MAIN_SETTING

if TYPE_CHECKING:
    from fedbandits.simulation.store import Header

_OUTSIDE_TASK = {"environment", "data", "arrival", "gap", "from_share", *MAIN_SETTING}


class _Choice(NamedTuple):
    name: str
    values: Mapping[str, Any]
    defaults: Mapping[str, Any]


def series_columns(headers: Sequence["Header"]) -> list[dict[str, Any]]:
    """`task`, `method` and `default_threshold` for each of one experiment's cells."""
    tasks = [_task_of(header) for header in headers]
    methods = [_Choice(each.algorithm, _unless_tuned(each), each.defaults) for each in headers]
    return [
        {
            "task": label(task.name, of_task, header.own),
            "method": label(header.algorithm, _but_threshold(of_method), header.own),
            "default_threshold": "threshold" not in of_method,
        }
        for header, task, of_task, of_method in zip(
            headers, tasks, _departures(tasks), _departures(methods), strict=True
        )
    ]


def _unless_tuned(header: "Header") -> dict[str, Any]:
    """A tuned value moves with the problem, and must not split a series."""
    fixed = {key: value for key, value in header.options.items() if key not in header.tuned}
    return fixed | dict.fromkeys(sorted(header.tuned), TUNED)


def _but_threshold(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key != "threshold" or value == TUNED}


def _task_of(header: "Header") -> _Choice:
    problem, defaults = header.problem, {"regroup": False}
    if problem.get("environment") in catalog.ENVIRONMENTS:
        keys = catalog.built_in_part("environment", problem["environment"]).keys
        defaults = defaults_beside(keys, header.size, problem)
    values = {
        key: value for key, value in problem.items() if key not in {*_OUTSIDE_TASK, *header.tuned}
    }
    return _Choice(problem.get("data") or problem["environment"], values, defaults)


def _departures(choices: Sequence[_Choice]) -> list[dict[str, Any]]:
    """Each cell's values that were chosen, and not left to default.

    A default moves with the problem, so it can meet a fixed value: C = 1 is the default at M = 1.
    If that is the only default in the experiment, the cell belongs with the fixed value's series.
    """
    seen: dict[tuple[str, str, bool], set[Any]] = defaultdict(set)
    for name, values, defaults in choices:
        for key, value in values.items():
            seen[name, key, value == defaults.get(key)].add(value)
    return [
        {
            key: value
            for key, value in values.items()
            if value != defaults.get(key)
            or (value in seen[name, key, False] and len(seen[name, key, True]) == 1)
        }
        for name, values, defaults in choices
    ]


def label(name: str, values: Mapping[str, Any], own: Collection[str] = ()) -> str:
    """Such as `async_fedsuplinucb guided ridge=noise`. `own` are plugins' parameters."""
    words = [_word(key, value, key in own) for key, value in values.items()]
    return " ".join([name, *sorted(words, key=lambda word: "=" in word or word == "regrouped")])


def _word(key: str, value: Any, is_own: bool) -> str:
    if not is_own and key in KEYS and value in KEYS[key].looks:
        return str(value)
    return "regrouped" if key == "regroup" else f"{key}={rounded(value, 10)}".removesuffix(".0")


def named_in(row: Any, column: str = "method") -> dict[str, str]:
    """The keys that a row's label names, in its order, each with its word."""
    text, found = f"{row[column]} ", []
    for key, value in row.items() if " " in row[column] else ():
        for word in {_word(key, value, False), _word(key, value, True), f"{key}={TUNED}"}:
            if key != column and pd.notna(value) and f" {word} " in text:
                found.append((text.index(f" {word} "), key, word))
    return {key: word for _, key, word in sorted(found)}


def option_counts(cells: pd.DataFrame) -> pd.Series:
    """How many options each row's method names."""
    firsts = cells.drop_duplicates("method").to_dict("records")
    return cells["method"].map({row["method"]: len(named_in(row)) for row in firsts})


def unnamed(table: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """The table with labels that do not name these keys, so that a sweep of them is one series."""
    for column in ("task", "method"):
        firsts = table.drop_duplicates(column)
        shorter = {}
        for row in firsts[[column, *(set(keys) & set(table) - {column})]].to_dict("records"):
            text = f"{row[column]} "
            for word in named_in(row, column).values():
                text = text.replace(f" {word} ", " ")
            shorter[row[column]] = text[:-1]
        table = table.assign(**{column: table[column].map(shorter)})
    return table
