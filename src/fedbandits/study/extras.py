"""Check a study's own metrics, claims and figures, before any job starts."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fedbandits import plugins
from fedbandits.errors import InputError, unknown
from fedbandits.plugins.functions import find_function
from fedbandits.study import released
from fedbandits.study.expand import ExpandedExperiment
from fedbandits.study.model import PaperFigure, Study
from fedbandits.study.selecting import selects
from fedbandits.study.sources import located_plugin
from fedbandits.study.tuning import TunedCell, variants
from fedbandits.study.vocabulary import KEYS, LOG_MEASURES, MAIN_SETTING, MEASURES

CLAIMS = "__claims__"  # `fb.claim` lists a module's claims under this name


def metrics_of(study: Study, folder: Path, parameters: Iterable[str]) -> dict[str, str]:
    """Each one's column, and its reference."""
    metrics: dict[str, str] = {}
    taken = {*KEYS, *MEASURES, *LOG_MEASURES, *parameters, "seed", "bits_sent", "largest_weight"}
    for given in study.metrics:
        reference, name = located_plugin(given, folder), given.rpartition(":")[2]
        try:
            find_function(reference)
        except InputError as error:
            raise InputError(f"metrics: {error}") from error.__cause__
        if name in taken or name in metrics or released.COLUMNS.fullmatch(name):
            raise InputError(f"metrics: {name} is already a column of the tables; rename it")
        metrics[name] = reference
    return metrics


def claim_sources(study: Study, folder: Path, others: Iterable[str]) -> list[str]:
    """The files that the study names, and those of its `others` that define claims too."""
    named = [located_plugin(given, folder) for given in study.claims]
    found: dict[str, str] = {}
    for source in dict.fromkeys([*named, *others]):
        try:
            claims = getattr(plugins.load_module(source), CLAIMS, [])
        except InputError as error:
            raise InputError(f"claims: {error}") from error.__cause__
        if not claims and source in named:
            raise InputError(f"claims: {source} has no function marked @fb.claim")
        for claim in claims:
            if claim.id in found or claim.is_taken:
                raise InputError(f"claims: {source}: another claim is named {claim.id}")
            if claim.experiment not in (None, *study.experiments):
                message = unknown("experiment", claim.experiment, study.experiments)
                raise InputError(f"claims: {source}: {claim.id}: {message}")
            found[claim.id] = source
    return list(dict.fromkeys(found.values()))


def check_figures(
    study: Study, experiments: list[ExpandedExperiment], metrics: Iterable[str]
) -> None:
    by_name = {each.name: each for each in experiments}
    for name, figure in study.figures.items():
        try:
            if figure.experiment not in by_name:
                raise InputError(f"experiment: {unknown('experiment', figure.experiment, by_name)}")
            _check_figure(figure, by_name[figure.experiment], {*MEASURES, "bits_sent", *metrics})
        except InputError as error:
            raise InputError(f"figures.{name}.{error}") from None


def _check_figure(figure: PaperFigure, experiment: ExpandedExperiment, measures: set[str]) -> None:
    rows: list[dict[str, Any]] = []
    for listed in experiment.cells:
        tuned = " ".join(listed.candidates[0].values) if isinstance(listed, TunedCell) else ""
        for cell in variants(listed):
            played = {"environment": cell.scenario.environment.name} if cell.scenario else {}
            played |= {"data": cell.source.name} if cell.source else {}
            rows.append(
                {"algorithm": cell.recipe.name, **played, **cell.values, "tuned_keys": tuned}
            )
            measures |= set(LOG_MEASURES if cell.source and cell.source.options.logged else ())
    keys = {key for row in rows for key in row} | {*MAIN_SETTING, "threshold"}
    for axis, axes in (("x", {*keys, *measures, "pull", None}), ("y", {*measures, None})):
        if (given := getattr(figure, axis)) not in axes:
            raise InputError(f"{axis}: {unknown('axis', given, filter(None, axes))}")
    for key, value in figure.where.items():
        if key not in keys:
            raise InputError(f"where: {unknown('key', key, keys)}")
        if not any(selects(f"{row['algorithm']} {key}={value}", row) for row in rows):
            valid = {str(row[key]) for row in rows if key in row}
            raise InputError(f"where: {unknown(key, value, valid)}")
    for selector in figure.methods:
        if not any(selects(selector, row) for row in rows):
            valid = {row["algorithm"] for row in rows}
            advice = "Each may be followed by its options, as in `fedlinucb width=0.3`."
            raise InputError(f"methods: {unknown('method', selector, valid)} {advice}")
