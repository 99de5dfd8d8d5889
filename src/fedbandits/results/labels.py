"""Find how each cell departs from the defaults, which gives its `task` and its `method`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from fedbandits.registry import catalog
from fedbandits.registry.keys import MAIN_SETTING
from fedbandits.registry.resolving import defaults_beside
from fedbandits.results.csv_files import rounded
from fedbandits.results.options import label
from fedbandits.study.selecting import TUNED

if TYPE_CHECKING:
    from fedbandits.simulation.store import Header

_OUTSIDE_TASK = {"environment", "data", "arrival", "gap", "from_share", *MAIN_SETTING}


class _Configured(NamedTuple):
    """A cell's algorithm, or its problem, with its values and what they would be by default."""

    name: str
    values: Mapping[str, Any]
    defaults: Mapping[str, Any]


def _tasks_and_methods(headers: Sequence["Header"]) -> dict[str, list[_Configured]]:
    """Each cell's task and method, with only the values that depart from the defaults."""
    tasks = [_task_of(header) for header in headers]
    methods = [
        _Configured(each.algorithm, _method_options(each), each.defaults) for each in headers
    ]
    return {
        column: [
            choice._replace(values=values)
            for choice, values in zip(choices, _departures(choices), strict=True)
        ]
        for column, choices in (("task", tasks), ("method", methods))
    }


def series_columns(headers: Sequence["Header"]) -> list[dict[str, Any]]:
    """`task`, `method` and `default_threshold` for each of one experiment's cells."""
    chosen = _tasks_and_methods(headers)
    return [
        {
            "task": label(task.name, task.values, header.own),
            "method": label(method.name, _but_threshold(method.values), header.own),
            "default_threshold": "threshold" not in method.values,
        }
        for header, task, method in zip(headers, chosen["task"], chosen["method"], strict=True)
    ]


def options_by_label(experiments: Iterable[Sequence["Header"]]) -> dict[str, dict[str, Any]]:
    """For study.json: the options of each task and method of these experiments' cells."""
    found: dict[str, dict[str, Any]] = {"task": {}, "method": {}}
    for headers in experiments:
        for column, choices in _tasks_and_methods(headers).items():
            for header, (name, values, _) in zip(headers, choices, strict=True):
                options = _but_threshold(values) if column == "method" else values
                shortened = {key: rounded(value, 10) for key, value in options.items()}
                found[column][label(name, options, header.own)] = shortened
    return found


def _method_options(header: "Header") -> dict[str, Any]:
    """The options and any budget. A tuned value reads `tuned`, as it differs within one series."""
    left_out = {*header.tuned, *header.conditions}
    fixed = {key: value for key, value in header.options.items() if key not in left_out}
    budget = {"budget": header.budget["limit"]} if header.budget else {}
    return fixed | dict.fromkeys(sorted(header.tuned), TUNED) | budget


def _but_threshold(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options without a fixed threshold, which is a point on a method's curve."""
    return {key: value for key, value in options.items() if key != "threshold" or value == TUNED}


def _task_of(header: "Header") -> _Configured:
    """The cell's environment or data set, with the values that are not sizes or the arrival."""
    problem, defaults = header.problem, {"regroup": False}
    if problem.get("environment") in catalog.ENVIRONMENTS:
        keys = catalog.built_in_ref("environment", problem["environment"]).keys
        defaults = defaults_beside(keys, header.size, problem)
    values = {
        key: value for key, value in problem.items() if key not in {*_OUTSIDE_TASK, *header.tuned}
    }
    values |= {key: header.options[key] for key in header.conditions}
    return _Configured(problem.get("data") or problem["environment"], values, defaults)


def _departures(choices: Sequence[_Configured]) -> list[dict[str, Any]]:
    """For each cell, the values that the study set, as opposed to those left at their defaults.

    A value that equals the default still counts as set if other cells set that same value, and
    the default has no other value in the experiment. So C = 1 at M = 1, where it is the default,
    stays in the series of C = 1.
    """
    at_default: dict[tuple[str, str], set[Any]] = defaultdict(set)
    set_to: dict[tuple[str, str], set[Any]] = defaultdict(set)
    for name, values, defaults in choices:
        for key, value in values.items():
            seen = at_default if value == defaults.get(key) else set_to
            seen[name, key].add(value)
    return [
        {
            key: value
            for key, value in values.items()
            if value != defaults.get(key)
            or (value in set_to[name, key] and len(at_default[name, key]) == 1)
        }
        for name, values, defaults in choices
    ]
