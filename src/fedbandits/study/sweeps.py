"""The sweeps of a study, with its defaults and each experiment's keys laid under them."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel

from fedbandits.errors import InputError
from fedbandits.registry import released
from fedbandits.registry.keys import KEYS
from fedbandits.study.schema import Experiment, Study

MAX_CELLS = 100_000
MAX_RUNS = 2_000_000
# Keys of which only one may be given, such as `horizon` and `rounds`.
EXCLUSIVE_PAIRS = [(key.sets[0], name) for name, key in KEYS.items() if key.sets]
EXCLUSIVE_PAIRS.append(("environment", "data"))


class Axis(NamedTuple):
    """One key or parameter, with the values that a sweep gives it."""

    place: str  # in the study file
    name: str
    values: list[Any]
    is_parameter: bool  # set under `parameters`, and so for plugins alone
    is_tuned: bool = False


class Cross(NamedTuple):
    """One sweep: axes whose values are crossed with each other."""

    place: str
    axes: dict[str, Axis]


def crosses(study: Study, name: str) -> Iterator[Cross]:
    """The sweeps of the experiment `name`, each with the keys that it inherits."""
    experiment: Experiment = study.experiments[name]
    place = f"experiments.{name}"
    shared = _overlaid(_overlaid({}, "defaults", study.defaults), place, experiment)
    if not experiment.sweeps:
        yield Cross(place, shared)
    for number, sweep in enumerate(experiment.sweeps):
        inner = f"{place}.sweeps[{number}]"
        yield Cross(inner, _overlaid(shared, inner, sweep))


def _overlaid(axes: dict[str, Axis], place: str, sweep: BaseModel) -> dict[str, Axis]:
    """The keys of an outer level of the study file, overridden by those that `sweep` sets or tunes.

    The levels are the defaults, an experiment, and one of its sweeps. An axis is a key with its
    list of values, and `place` is where `sweep` stands in the file.
    """
    keys = dict(sweep)
    given = {key: Axis(f"{place}.{key}", key, keys[key], False) for key in KEYS if keys[key]}
    for key, values in keys["parameters"].items():
        if key in released.KEYS:
            raise InputError(f"{place}.parameters: {key} is a key of its own, beside parameters")
        given[f"parameters.{key}"] = Axis(f"{place}.parameters.{key}", key, values, True)
    tuned = keys["tune"]
    for name in tuned.keys() & {axis.name for axis in given.values()}:
        raise InputError(f"{place}.tune: {name} is both set and tuned; leave one out")
    for name in tuned.keys() & {"algorithm", "environment", "data"}:
        raise InputError(f"{place}.tune: {name} cannot be tuned; sweep it, and compare")
    # Tuning a name here overrides a value set further out, and setting it overrides tuning.
    set_here = {axis.name for axis in given.values()}
    axes = {
        key: axis
        for key, axis in axes.items()
        if axis.name not in (set_here if axis.is_tuned else tuned)
    }
    for name, values in tuned.items():
        given[name] = Axis(f"{place}.tune.{name}", name, values, is_parameter=False, is_tuned=True)
    # Of two keys that say the same thing, such as `horizon` and `rounds`, either overrides both.
    for pair in EXCLUSIVE_PAIRS:
        if all(key in given for key in pair):
            raise InputError(f"{place}: give {pair[0]} or {pair[1]}, not both")
        if any(key in given for key in pair):
            axes = {key: axis for key, axis in axes.items() if key not in pair}
    return axes | given


def refuse_if_huge(crossed: dict[str, list[Cross]], study: Study) -> None:
    """Refuse a study of too many cells or runs, before any cell is made.

    `crossed` has each experiment's sweeps. The runs that tuning needs are counted too.
    """
    cells = runs = 0
    for name, listed in crossed.items():
        experiment = study.experiments[name]
        budgets = sum(map(len, (experiment.budget or {}).values())) or 1
        for _, axes in listed:
            count = math.prod(len(axis.values) for axis in axes.values())
            # Only one candidate of each tuned cell is reported, but all of them are tried.
            reported = math.prod(len(axis.values) for axis in axes.values() if not axis.is_tuned)
            # Tuning plays trials if there are several candidates, or a budget to search for.
            trials = count * study.tune_seeds if count > reported or experiment.budget else 0
            cells += count * budgets
            runs += (reported * (experiment.seeds or study.seeds) + trials) * budgets
    for what, count, limit in (
        ("cells", cells, MAX_CELLS),
        ("runs", runs, MAX_RUNS),
    ):
        if count > limit:
            raise InputError(
                f"experiments: the sweeps cross to {count:,} {what}, and the limit is {limit:,}; "
                "split the study"
            )
