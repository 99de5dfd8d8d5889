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
    """Each cell's environment or data set (under `task`), and its algorithm (under `method`).

    Each keeps only the values that depart from the defaults, which are those that a label shows.
    """
    tasks = [_task_of(header) for header in headers]
    methods = [
        _Configured(header.algorithm, _method_options(header), header.defaults)
        for header in headers
    ]
    return {"task": _without_defaults(tasks), "method": _without_defaults(methods)}


def series_columns(headers: Sequence["Header"]) -> list[dict[str, Any]]:
    """The labels by which tables and figures group one experiment's cells: a dict for each cell.

    `task` names the environment or data set, and `method` the algorithm, each with the options
    that are not defaults: `fedlinucb width=0.3`. The threshold is left out, so that a sweep of it
    is one method, and `default_threshold` says whether it was left at its default.
    """
    configured = _tasks_and_methods(headers)
    rows = []
    for header, task, method in zip(headers, configured["task"], configured["method"], strict=True):
        plugin_parameters = header.own
        rows.append(
            {
                "task": label(task.name, task.values, plugin_parameters),
                "method": label(method.name, _but_threshold(method.values), plugin_parameters),
                "default_threshold": "threshold" not in method.values,
            }
        )
    return rows


def options_by_label(experiments: Iterable[Sequence["Header"]]) -> dict[str, dict[str, Any]]:
    """The options that each label stands for, which study.json keeps so that none is parsed.

    For example, `found["method"]["fedlinucb width=0.3"]` is `{"width": 0.3}`. `found["task"]` has
    the same for the labels of environments and data sets.
    """
    found: dict[str, dict[str, Any]] = {"task": {}, "method": {}}
    for headers in experiments:
        for column, choices in _tasks_and_methods(headers).items():
            for header, (name, values, _) in zip(headers, choices, strict=True):
                options = _but_threshold(values) if column == "method" else values
                shortened = {key: rounded(value, 10) for key, value in options.items()}
                plugin_parameters = header.own
                found[column][label(name, options, plugin_parameters)] = shortened
    return found


def _method_options(header: "Header") -> dict[str, Any]:
    """The options and any budget that make up a cell's method, from its stored header.

    A tuned key has the value `tuned`, so that cells which chose different values are still one
    method. Conditions are left out, as they belong to the problem.
    """
    left_out = {*header.tuned, *header.conditions}
    fixed = {key: value for key, value in header.options.items() if key not in left_out}
    budget = {"budget": header.budget["limit"]} if header.budget else {}
    return fixed | dict.fromkeys(sorted(header.tuned), TUNED) | budget


def _but_threshold(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options without the threshold, unless it was tuned.

    A method's label omits a fixed threshold, so that a sweep of thresholds is one method.
    """
    return {key: value for key, value in options.items() if key != "threshold" or value == TUNED}


def _task_of(header: "Header") -> _Configured:
    """The cell's environment or data set, with its parameters and conditions, and their defaults.

    Sizes and the order of arrival are left out, as they have columns of their own.
    """
    problem = header.problem
    defaults = {"regroup": False}  # by default, a data set's rows are not regrouped into rounds
    if problem.get("environment") in catalog.ENVIRONMENTS:
        keys = catalog.built_in_ref("environment", problem["environment"]).keys
        defaults = defaults_beside(keys, header.size, problem)
    values = {
        key: value for key, value in problem.items() if key not in {*_OUTSIDE_TASK, *header.tuned}
    }
    values |= {key: header.options[key] for key in header.conditions}
    return _Configured(problem.get("data") or problem["environment"], values, defaults)


def _without_defaults(cells: Sequence[_Configured]) -> list[_Configured]:
    """The cells with only the values that the study set, and not those left at their defaults.

    A value that equals the default still counts as set if other cells set that same value, and
    the default has no other value in the experiment. So a sweep of the clients at threshold 1
    keeps its cell with one client, where 1 happens to be the default.
    """
    at_default: dict[tuple[str, str], set[Any]] = defaultdict(set)
    set_to: dict[tuple[str, str], set[Any]] = defaultdict(set)
    for name, values, defaults in cells:
        for key, value in values.items():
            seen = at_default if value == defaults.get(key) else set_to
            seen[name, key].add(value)

    def was_set(cell: _Configured, key: str) -> bool:
        """Whether the study seems to have set this key, so that the cell's label should show it.

        A value equal to the default counts only if other cells set that same value, and no other
        default value occurs.
        """
        value = cell.values[key]
        if value != cell.defaults.get(key):
            return True
        return value in set_to[cell.name, key] and len(at_default[cell.name, key]) == 1

    return [
        cell._replace(values={key: cell.values[key] for key in cell.values if was_set(cell, key)})
        for cell in cells
    ]
