"""Expand each of a study's experiments into its cells, with its measure and kind of figure."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fedbandits.errors import InputError
from fedbandits.registry.keys import LEGACY, REWARDS
from fedbandits.study import fairness
from fedbandits.study.cell_maker import CellMaker, TuningTerms
from fedbandits.study.cells import Cell
from fedbandits.study.schema import Experiment, Study
from fedbandits.study.sweeps import Axis, Cross, crosses, refuse_if_huge
from fedbandits.study.tuning import (
    TunedCell,
    typical,
)

_FIGURES_OF_ANY_MEASURE = ("sweep", "trade-off", "budget", "none")


@dataclass(frozen=True)
class ExpandedExperiment:
    """An experiment with its cells listed."""

    name: str
    description: str
    figure: str
    seeds: int
    cells: list[Cell | TunedCell]
    measure: dict[str, Any] | None = None  # its name, label and direction, if the study gives one
    tune_by: str | None = None
    tune_maximises: bool | None = None  # if the study says so, whether more of `tune_by` is better
    budget: dict[str, list[int]] | None = None  # its one unit, with the limits
    changed: dict[str, Any] | None = None  # the values that `--set` replaced


def expand(study: Study, folder: Path) -> list[ExpandedExperiment]:
    """Every experiment of the study. `folder` is where the study's relative paths start."""
    crossed = {name: list(crosses(study, name)) for name in study.experiments}
    seeds = {name: each.seeds or study.seeds for name, each in study.experiments.items()}
    refuse_if_huge(crossed, study)
    if "bounds" in study.experiments or len({name.lower() for name in crossed}) < len(crossed):
        raise InputError(
            "experiments: names become file names, so they must differ in more than case, "
            "and `bounds` is taken by the figure of all runs against their bounds"
        )
    maker = CellMaker(study, folder)
    expanded = [_expanded(name, crossed[name], seeds[name], maker) for name in study.experiments]
    maker.refuse_unused()
    return expanded


def _expanded(name: str, crossed: list[Cross], seeds: int, maker: CellMaker) -> ExpandedExperiment:
    """Expand the experiment `name` into its cells, and settle its measure and kind of figure.

    `crossed` are its sweeps, each with the keys that it inherits.
    """
    experiment = maker.study.experiments[name]
    place = f"experiments.{name}"
    is_tuned = any(axis.is_tuned for cross in crossed for axis in cross.axes.values())
    budgets = fairness.budgets_of(experiment, place, crossed)
    criterion = fairness.criterion_of(experiment, place, is_tuned)
    # If anything is tuned, a data set is split: early rows for tuning, and the rest for results.
    terms = TuningTerms(is_split=is_tuned, criterion=criterion, budgets=budgets)
    # Two sweeps may give the same cell, which is kept once.
    cells = list({cell.id: cell for each in crossed for cell in maker.cells(each, terms)}.values())
    measure = _measure_of(experiment, place)
    if budgets:
        fairness.refuse_idle_budget(cells, place)
        figure = "budget"
    elif experiment.figure == "budget":
        raise InputError(f"{place}.figure: budget needs the key `budget`")
    else:
        figure = "sweep" if measure else _suitable_figure(cells, crossed)
    return ExpandedExperiment(
        name=name,
        description=experiment.description,
        figure=experiment.figure or figure,
        seeds=seeds,
        cells=cells,
        measure=measure,
        tune_by=experiment.tune_by,
        tune_maximises=criterion.maximise,
        changed=experiment.changed or None,
        budget={budgets[0].unit: sorted({each.limit for each in budgets})} if budgets else None,
    )


def _measure_of(experiment: Experiment, place: str) -> dict[str, Any] | None:
    """The name, label and direction of the experiment's `measure`, or None if it has none.

    Keys that do not go with that choice are refused. `place` is the experiment's key in the study
    file, for the error.
    """
    if experiment.measure is None:
        of_measure = {"measure_label"} if experiment.tune_by else {"measure_label", "maximise"}
        for key in sorted(of_measure & experiment.model_fields_set):
            raise InputError(f"{place}.{key}: it describes `measure`, which is not given")
        return None
    if experiment.figure not in (None, *_FIGURES_OF_ANY_MEASURE):
        raise InputError(
            f"{place}.measure: the figure {experiment.figure} has measures of its own; choose "
            f"one of {', '.join(_FIGURES_OF_ANY_MEASURE)}"
        )
    # A reward is maximised, unless the study says that it wants the least.
    is_turned = experiment.maximise is False and experiment.measure in REWARDS
    return {
        "name": experiment.measure,
        "label": experiment.measure_label,
        "maximise": bool(experiment.maximise),
    } | ({"minimise": True} if is_turned else {})


def _suitable_figure(cells: list[Cell | TunedCell], crossed: list[Cross]) -> str:
    """The kind of figure for an experiment that names none, by what it sweeps."""
    axes = [
        axis
        for cross in crossed
        for axis in cross.axes.values()
        if len(axis.values) > 1 and not axis.is_tuned
    ]
    swept = {axis.name for axis in axes}
    if any(typical(cell).source for cell in cells):  # some cell plays a data set
        return "reward"
    if swept & {"threshold", "batches"}:
        return "comparison"
    if "horizon" in swept:  # `rung` is another way to set the gap between the arms
        return "worst-case" if swept & {"rung", "gap"} else "growth"
    if "clients" in swept:
        return "clients"
    return "sweep" if any(map(_is_numeric_option, axes)) else "over-time"


def _is_numeric_option(axis: Axis) -> bool:
    """Whether a swept key has numeric values, and so can be the x axis of a general `sweep` figure.

    Only a plugin's parameter or a key added since the first release, such as `width`, counts.
    """
    # `LEGACY` lists the keys that were added after the first release.
    is_option = axis.is_parameter or axis.name in LEGACY
    return is_option and all(type(value) in (int, float, type(None)) for value in axis.values)
