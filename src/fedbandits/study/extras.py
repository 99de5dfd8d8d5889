"""Check a study's own metrics, claims, measures and compiled rules, before any job starts."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from fedbandits import plugins
from fedbandits.errors import InputError, unknown
from fedbandits.plugins.functions import find_function
from fedbandits.registry import released
from fedbandits.registry.keys import KEYS, LOG_MEASURES, MEASURES
from fedbandits.study.cells import Cell
from fedbandits.study.cost import expected_size
from fedbandits.study.expand import ExpandedExperiment
from fedbandits.study.schema import Study
from fedbandits.study.sources import located_plugin
from fedbandits.study.tuning import typical

CLAIMS = "__claims__"  # `fb.claim` lists a module's claims under this name


def metrics_of(study: Study, folder: Path, parameters: Iterable[str]) -> dict[str, str]:
    """Check the study's metrics, and return each one's `file.py:function` by its column's name.

    A name is refused if the tables have such a column already, as they do for the plugins'
    `parameters`.
    """
    metrics: dict[str, str] = {}
    taken = {*KEYS, *MEASURES, *LOG_MEASURES, *parameters, "seed", "bits_sent", "largest_weight"}
    for given in study.metrics:
        reference = located_plugin(given, folder)
        name = given.rpartition(":")[2]
        try:
            _require_one_argument(find_function(reference), given, "run")
        except InputError as error:
            raise InputError(f"metrics: {error}") from error.__cause__
        if name in taken or name in metrics or released.COLUMNS.fullmatch(name):
            raise InputError(f"metrics: {name} is already a column of the tables; rename it")
        metrics[name] = reference
    return metrics


def claim_sources(study: Study, folder: Path, others: Iterable[str]) -> list[str]:
    """The files that define claims: those under `claims`, and any of the plugins in `others`."""
    named = [located_plugin(given, folder) for given in study.claims]
    found: dict[str, str] = {}
    controls: dict[str, str] = {}  # those that are not built in, by the claim that names them
    for source in dict.fromkeys([*named, *others]):
        try:
            claims = getattr(plugins.load_module(source), CLAIMS, [])
        except InputError as error:
            raise InputError(f"claims: {error}") from error.__cause__
        if not claims and source in named:
            raise InputError(f"claims: {source} has no function marked @fb.claim")
        for claim in claims:
            if claim.id in found or claim.is_taken:  # by a user's claim, or by a built-in one
                raise InputError(f"claims: {source}: another claim is named {claim.id}")
            if claim.experiment not in (None, *study.experiments, *study.omitted):
                message = unknown("experiment", claim.experiment, study.experiments)
                raise InputError(f"claims: {source}: {claim.id}: {message}")
            _require_one_argument(claim.measure, f"claims: {source}: {claim.id}", "runs")
            found[claim.id] = source
            if claim.control and not replace(claim, id=claim.control).is_taken:
                controls[f"{source}: {claim.id}"] = claim.control
    for place, control in controls.items():
        if control not in found:
            raise InputError(f"claims: {place}: control: {unknown('claim', control, found)}")
    return list(dict.fromkeys(found.values()))


def check_measures(experiments: list[ExpandedExperiment], metrics: Iterable[str]) -> None:
    """Refuse a `measure` or a `tune_by` that the experiment's runs will not have."""
    for experiment in experiments:
        sources = [typical(cell).source for cell in experiment.cells]
        are_logs = [bool(source and source.options.logged) for source in sources]
        valid = {*MEASURES, "bits_sent", *metrics, *(LOG_MEASURES if any(are_logs) else ())}
        if all(are_logs):
            valid.remove("regret")
        named = {"measure": (experiment.measure or {}).get("name"), "tune_by": experiment.tune_by}
        for key, name in named.items():
            if name is not None and name not in valid:
                cause = unknown("measure", name, valid)
                raise InputError(f"experiments.{experiment.name}.{key}: {cause}")
        is_mixed = any(are_logs) and not all(are_logs)
        if is_mixed and experiment.tune_by in ("regret", *LOG_MEASURES):
            raise InputError(
                f"experiments.{experiment.name}.tune_by: only some of its problems have "
                f"{experiment.tune_by}; give the logs an experiment of their own"
            )


def check_compiled_rules(cells: Iterable[Cell]) -> None:
    """Refuse a rule marked `@fb.compiled` that numba cannot compile, with the user's line."""
    for cell in cells:
        if cell.spec.has_compiled_rule:
            from fedbandits.simulation.builder import require_compilable  # it loads numba

            require_compilable(cell.spec, expected_size(cell), cell.resolved)


def _require_one_argument(function: Callable[..., Any], name: str, argument: str) -> None:
    """Refuse a user's function that cannot be called with one argument, named as `argument`."""
    try:
        inspect.signature(function).bind(argument)
    except TypeError:
        raise InputError(f"{name} must take one argument, as in `def f({argument})`") from None
    except ValueError:  # a function in C may have no signature
        pass
