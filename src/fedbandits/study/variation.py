"""A variation of a study: some of its experiments alone, or with some keys replaced."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from fedbandits.errors import InputError, unknown
from fedbandits.files import digest
from fedbandits.registry.keys import KEYS
from fedbandits.registry.parameters import owners_by_name
from fedbandits.study.plan import Plan
from fedbandits.study.sweeps import EXCLUSIVE_PAIRS

Content = dict[str, Any]  # the keys of a study file, or of one of its experiments or sweeps


def variation(
    plan: Plan, experiments: Sequence[str], values: Mapping[str, Any], name: str | None
) -> Plan:
    """The study with only these `experiments`, if any are given, and with `values` throughout.

    It never publishes. Its results go to `results/<name>/`, and by default a name is made up.
    """
    if not (experiments or values or name):
        return plan
    for experiment in experiments:
        if experiment not in plan.study.experiments:
            cause = unknown("experiment", experiment, plan.study.experiments)
            raise InputError(f"--experiment: {cause}")
    if name == plan.study.name and (experiments or values):
        raise InputError(f"--name: {name} is the whole study's, whose results these would replace")
    content = _with_only(plan.content, experiments or list(plan.study.experiments))
    content["name"] = name or _made_up_name(plan.study.name, experiments, values)
    content["publish"] = False
    narrowed = Plan(content, Path(), plan.origin)
    return _with_values(narrowed, values) if values else narrowed


def _made_up_name(study: str, experiments: Sequence[str], values: Mapping[str, Any]) -> str:
    """A name for a study varied by --experiment or --set, such as `paper-trade-off-1a2b3c4d`.

    The same choices give the same name, so the same command resumes.
    """
    words = "-".join([study, *sorted(set(experiments))])
    return f"{words[:50]}-{digest([sorted(set(experiments)), values])}"


def _with_only(study: Content, experiments: Sequence[str]) -> Content:
    """A copy of the study without its other experiments, or the figures that draw those."""
    content = copy.deepcopy(study)
    omitted = [name for name in content["experiments"] if name not in experiments]
    content["omitted"] = [*content.get("omitted", []), *omitted]
    for name in omitted:
        del content["experiments"][name]
    figures = content.get("figures", {})
    content["figures"] = {
        name: figure for name, figure in figures.items() if figure["experiment"] not in omitted
    }
    return content


def _with_values(plan: Plan, values: Mapping[str, Any]) -> Plan:
    """Plan the study again with the `values` of `--set` in every experiment.

    A key that is unknown, or applies to no cell, is refused. Each experiment whose cells change
    records the values under `changed`, and the others are left as they were.
    """
    plugins = [plugin for cell in plan.played for plugin in cell.plugins]
    # The names of the plugins' parameters. A plugin's `threshold` is set as the built-in key.
    parameters = owners_by_name(plugins).keys() - {"threshold"}
    valid = {*KEYS, *parameters, "budget"}
    for key in values.keys() - valid:
        raise InputError(f"--set: {unknown('key', key, valid)}")
    if "budget" in values.keys() - parameters and not any(each.budget for each in plan.experiments):
        raise InputError("--set: none of these experiments has a budget to replace")

    content = copy.deepcopy(plan.content)
    content["experiments"] = {
        name: _replaced(experiment, values, parameters)
        for name, experiment in content["experiments"].items()
    }
    origin = f"{plan.origin}, with --set"
    changed = Plan(content, Path(), origin)
    for key in values.keys() - {"algorithm", "environment", "data", "budget"}:
        if not any(key in cell.values or cell.sets_by(key) for cell in changed.played):
            raise InputError(f"--set: {key} applies to no cell of these experiments")

    for before, after in zip(plan.experiments, changed.experiments, strict=True):
        if {cell.id for cell in before.cells} == {cell.id for cell in after.cells}:
            content["experiments"][before.name] = plan.content["experiments"][before.name]
    return Plan(content, Path(), origin)


def _replaced(original: Content, values: Mapping[str, Any], parameters: set[str]) -> Content:
    """A copy of an experiment's keys, with the `values` of `--set` in place of its own.

    A key that excludes one of them goes too, as `rounds` does for `horizon`. `parameters` are the
    names that belong to plugins, which are set under the key `parameters`.
    """
    values = _with_budget_of(original, values) if "budget" not in parameters else values
    experiment = copy.deepcopy(original)  # YAML's aliases may share its parts with others
    rivals = {key for pair in EXCLUSIVE_PAIRS if {*pair} & values.keys() for key in pair}
    for level in _levels(experiment):
        for keys in (level, level.get("parameters", {}), level.get("tune", {})):
            for key in {*values, *rivals} & keys.keys():
                del keys[key]
    for key, value in values.items():
        keys = experiment.setdefault("parameters", {}) if key in parameters else experiment
        keys[key] = value
    experiment["changed"] = experiment.get("changed", {}) | dict(values)
    return experiment


def _with_budget_of(experiment: Content, values: Mapping[str, Any]) -> Mapping[str, Any]:
    """The `values` of `--set`, with any `budget` among them fitted to this experiment.

    A plain number gets the unit of the experiment's budget, such as `messages`. If the experiment
    has no budget, the key is dropped.
    """
    others = {key: value for key, value in values.items() if key != "budget"}
    if "budget" not in values or not experiment.get("budget"):
        return others
    (unit,) = experiment["budget"]
    limits = values["budget"]
    return others | {"budget": limits if isinstance(limits, dict) else {unit: limits}}


def _levels(experiment: Content) -> Iterator[Content]:
    """The mappings in which an experiment can set keys: its own, and that of each of its sweeps."""
    yield experiment
    yield from experiment.get("sweeps", [])
