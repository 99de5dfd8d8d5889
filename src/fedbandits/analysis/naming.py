"""Name an experiment's cells by how they depart from the defaults, so that sweeps form series."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from fedbandits.analysis.tables import rounded
from fedbandits.simulation.store import Header
from fedbandits.study.catalog import ENVIRONMENTS
from fedbandits.study.defaults import Size, problem_values

_OUTSIDE_TASK = {"environment", "data", "arrival", "gap", *Size._fields}
_NAMED_BY_VALUE = ("explore", "sync_layers")

# A name, the values used, and their defaults.
Choice = tuple[str, Mapping[str, Any], Mapping[str, Any]]


def series_columns(headers: Sequence[Header]) -> list[dict[str, Any]]:
    """`task`, `method` and `default_threshold` for each of one experiment's cells."""
    tasks = [_task_of(header.problem) for header in headers]
    methods = [(header.algorithm, header.options, header.defaults) for header in headers]
    return [
        {
            "task": _label(task[0], of_task),
            "method": _label(method[0], {k: v for k, v in of_method.items() if k != "threshold"}),
            "default_threshold": "threshold" not in of_method,
        }
        for task, method, of_task, of_method in zip(
            tasks, methods, _departures(tasks), _departures(methods), strict=True
        )
    ]


def _task_of(problem: Mapping[str, Any]) -> Choice:
    name = problem.get("data") or problem["environment"]
    defaults = {"regroup": False}
    if problem.get("environment") in ENVIRONMENTS:
        defaults = problem_values(ENVIRONMENTS[name], Size.of(problem)._asdict())
    return (
        name,
        {key: value for key, value in problem.items() if key not in _OUTSIDE_TASK},
        defaults,
    )


def _departures(choices: Sequence[Choice]) -> list[dict[str, Any]]:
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


def _label(name: str, values: Mapping[str, Any]) -> str:
    named = [value for key, value in values.items() if key in _NAMED_BY_VALUE]
    others = [
        "regrouped" if key == "regroup" else f"{key}={rounded(value, 10)}".removesuffix(".0")
        for key, value in values.items()
        if key not in _NAMED_BY_VALUE
    ]
    return " ".join([name, *named, *others])
