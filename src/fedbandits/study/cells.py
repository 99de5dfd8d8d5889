"""A cell: one algorithm on one kind of problem, with every value fixed except the seed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fedbandits.errors import InputError, unknown
from fedbandits.study.catalog import ARRIVALS, DATA_ARRIVALS, Entry
from fedbandits.study.defaults import (
    MAIN_SETTING,
    Size,
    algorithm_values,
    problem_values,
)
from fedbandits.study.keys import checked
from fedbandits.study.sources import Source, digest

_IN_NAME = {"T": "horizon", "M": "clients"}
_NEED_SIZE = ("threshold", "beta")


@dataclass(frozen=True)
class Component:
    """An algorithm or environment, and the text that finds it again in another process."""

    entry: Entry
    reference: str


@dataclass(frozen=True)
class Cell:
    id: str
    algorithm: Component
    environment: Component | None
    source: Source | None
    problem: dict[str, Any]
    # On data, whose size is not known yet, only the values that the study gave.
    options: dict[str, Any]


def make_cell(
    algorithm: Component, played: Component | Source, given: Mapping[str, Any]
) -> tuple[Cell, set[str]]:
    """The cell, and those of the given keys that apply to it."""
    entry = algorithm.entry
    if given.get("arrival", "random") not in ARRIVALS:
        raise InputError(unknown("arrival", given["arrival"], ARRIVALS))
    if isinstance(played, Source):
        problem, options = _on_data(entry, played, given)
        name, identity = played.name, played.identity
    else:
        problem, options = _on_environment(entry, played.entry, given)
        name, identity = played.entry.name, None
    values = {key: _portable(value) for key, value in {**problem, **options}.items()}
    sizes = [f"{letter}{problem[key]}" for letter, key in _IN_NAME.items() if key in problem]
    label = re.sub(r"[^A-Za-z0-9_-]", "_", "-".join([entry.name[:40], name[:40], *sizes]))
    cell = Cell(
        id=f"{label}-{digest([entry.name, name, identity, values])}",
        algorithm=algorithm,
        environment=played if isinstance(played, Component) else None,
        source=played if isinstance(played, Source) else None,
        problem=problem,
        options=options,
    )
    used = {key for key, value in given.items() if {**problem, **options}.get(key) == value}
    stand_ins = {"rounds": "clients", "rung": "gap"}
    return cell, used | {key for key, needs in stand_ins.items() if needs in problem}


def _portable(value: Any) -> Any:
    """A logarithm's last bit may differ between machines, and a cell's name must not."""
    return f"{value:.12g}" if isinstance(value, float) else value


def _on_environment(
    algorithm: Entry, environment: Entry, given: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    given = dict(given)
    if "rounds" in given:
        given["horizon"] = given["rounds"] * given.get("clients", MAIN_SETTING["clients"])
        checked({"horizon": given["horizon"]})
    if algorithm.protocol == "synchronous":
        given["arrival"] = "round_robin"
    problem = problem_values(environment, given)
    return problem, algorithm_values(algorithm, Size.of(problem), given)


def _on_data(
    algorithm: Entry, source: Source, given: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    problem = {"arrival": given.get("arrival", "recorded"), "regroup": given.get("regroup", False)}
    if problem["arrival"] not in DATA_ARRIVALS:
        raise InputError(unknown("arrival for data", problem["arrival"], DATA_ARRIVALS))
    if "horizon" in given:
        problem["horizon"] = given["horizon"]
    if source.options.movielens:
        problem["arms"] = given.get("arms", MAIN_SETTING["arms"])
    # Any size shows a missing noise_scale now, and gives the defaults that need no size.
    options = algorithm_values(algorithm, Size(1, 1, 1, 1, None), given)
    return problem, {k: v for k, v in options.items() if k in given or k not in _NEED_SIZE}
