"""Refuse a study's figure for a paper that could not be drawn, before any job starts."""

from collections.abc import Iterable

from fedbandits.errors import InputError, unknown
from fedbandits.figures.layout import layout
from fedbandits.figures.paper import Appearance
from fedbandits.results.dry_run import planned_summary
from fedbandits.results.tables import measures_in
from fedbandits.study.expand import ExpandedExperiment
from fedbandits.study.plan import Plan
from fedbandits.study.schema import PaperFigure


def check_figures(plan: Plan) -> None:
    """Raise `InputError`, with the study file's key, for the first figure that cannot be drawn."""
    by_name = {each.name: each for each in plan.experiments}
    for name, figure in plan.study.figures.items():
        try:
            if figure.experiment not in by_name:
                raise InputError(f"experiment: {unknown('experiment', figure.experiment, by_name)}")
            _check(figure, by_name[figure.experiment], plan.metrics)
        except InputError as error:
            raise InputError(f"{plan.origin}: figures.{name}.{error}") from None


def _check(figure: PaperFigure, experiment: ExpandedExperiment, metrics: Iterable[str]) -> None:
    """Raise `InputError`, before any run, if the figure could not be drawn from this experiment.

    It lays the figure out on the planned cells with the code that will draw it, so the two agree.
    """
    cells = planned_summary(experiment, metrics)
    y = figure.y or (experiment.measure or {}).get("name")
    plan = layout(
        cells, measures_in(cells), figure.x, y, figure.methods, figure.where, figure.colours
    )
    Appearance(*(getattr(figure, name) for name in Appearance._fields)).check(plan)
