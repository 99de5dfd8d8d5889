"""What a reader must know before trusting an experiment's ranking."""

from typing import Any

import pandas as pd

from fedbandits.registry.catalog import ALGORITHMS
from fedbandits.registry.keys import REWARDS
from fedbandits.report.experiment import Experiment
from fedbandits.results.measures import Measure
from fedbandits.results.options import options_of
from fedbandits.results.phrases import exact, listed, noun_for, number
from fedbandits.results.subjects import BLIND

# Each of these keys sets the width of the confidence intervals.
_WIDTH_KEYS = {"width", "beta", "noise_scale"}
_REGRET_OR_REWARD = {"regret": False, "reward": True, "reward_per_pull": True}  # is more better?


def warnings_of(experiment: Experiment) -> list[str]:
    """An experiment's serious cautions, for the top of the report and for the terminal."""
    found = [_over_budget(experiment), _tuned_otherwise(experiment), _at_edge(experiment)]
    return [warning for warning in found if warning]


def notes_of(experiment: Experiment) -> list[str]:
    """An experiment's lesser cautions, which the report shows only in its section."""
    found = [_arrivals_differ(experiment), _aim_of_tuning(experiment), _unclear_choices(experiment)]
    if compares_default_widths(experiment):
        found.append("It compares methods at untuned default widths. Tuning may change the order.")
    return [note for note in found if note]


def edges_of(choice: dict[Any, Any]) -> list[str]:
    """The keys whose chosen value is at an edge of its grid. `choice` is a row of tuning.csv."""
    return choice["at_edge"].split() if isinstance(choice["at_edge"], str) else []


def compares_default_widths(experiment: Experiment) -> bool:
    """Whether an experiment ranks a built-in learner whose widths were neither set nor tuned.

    The report then cautions that tuning might change the order.
    """
    if experiment.is_about_ranges:  # it ranks nothing
        return False
    ranked = [cell for result in experiment.comparisons for cell in result.ranking.rivals]
    for cell in ranked:
        algorithm = cell["algorithm"]
        has_widths = algorithm in ALGORITHMS and algorithm not in BLIND  # random play has none
        sets_width = bool(_WIDTH_KEYS & options_of(cell).keys())
        if has_widths and not sets_width and not _width_is_swept(experiment.cells, algorithm):
            return True
    return False


def _width_is_swept(cells: pd.DataFrame, algorithm: str) -> bool:
    """Whether this algorithm's cells try more than one value of the key `width`."""
    return "width" in cells and cells.loc[cells["algorithm"] == algorithm, "width"].nunique() > 1


def _over_budget(experiment: Experiment) -> str | None:
    """A warning that names the methods which could not meet their budget, if any."""
    cells = experiment.cells[experiment.cells["over_budget"]].to_dict("records")
    cost = experiment.cost
    failures = [
        f"{experiment.method_in_prose(cell)} ({number(cell[cost.mean])} {cost.noun}, for a budget "
        f"of {exact(cell['budget'])})"
        for cell in cells
    ]
    if not failures:
        return None
    return f"Unable to meet the budget, and not ranked: {'; '.join(dict.fromkeys(failures))}."


def _at_edge(experiment: Experiment) -> str | None:
    """A warning if tuning chose the least or the greatest value that it tried."""
    at_edge = [choice for choice in experiment.choices if edges_of(choice)]
    if not at_edge:
        return None
    values = {f"{key} {exact(choice[key])}" for choice in at_edge for key in edges_of(choice)}
    return (
        f"{len(at_edge)} of {len(experiment.choices)} tuned cells chose a value at the edge of its "
        f"grid ({listed(sorted(values))}). A wider grid may do better."
    )


def _aim_of_tuning(experiment: Experiment) -> str | None:
    """A note of what tuning optimised, if the study chose that with `tune_by`."""
    name = experiment.described.get("tune_by")
    if name is None or not experiment.choices:
        return None
    noun = experiment.tables.measure(name, experiment.name).noun
    is_maximised = experiment.described.get("tune_maximises", name in REWARDS)
    return f"Tuning {'maximised' if is_maximised else 'minimised'} {noun}."


def _unclear_choices(experiment: Experiment) -> str | None:
    """A note if tuning could not tell some cell's best candidate from the runner-up."""
    unclear = sum(choice.get("is_clear") is False for choice in experiment.choices)
    if not unclear:
        return None
    return (
        f"In {unclear} of {len(experiment.choices)} tuned cells, the chosen values could not be "
        "told from the runner-up's. More tune_seeds may tell them apart."
    )


def _tuned_otherwise(experiment: Experiment) -> str | None:
    """A warning if the experiment's measure is not the one that tuning optimised.

    `choices` has a row for each tuned cell, and `described` is the experiment's entry in the
    study.
    """
    measure = experiment.tables.measure_of(experiment.name)
    if measure is None or not experiment.choices:
        return None
    tuned_by = experiment.choices[0].get("tuned_by", "regret")  # older tables have no such column
    if _is_same_aim(measure, tuned_by, is_chosen="tune_by" in experiment.described):
        return None
    return (
        f"The measure is {measure.noun}, but tuning optimised {noun_for(tuned_by)}"
        f"{' the other way' if tuned_by == measure.name else ''}. "
        f"Set tune_by: {measure.name} to tune by the measure."
    )


def _is_same_aim(measure: Measure, tuned_by: str, is_chosen: bool) -> bool:
    """Whether tuning by the measure `tuned_by` serves an experiment that reports `measure`.

    It does if the study named that measure under `tune_by` (`is_chosen`), or if both seek less
    regret or more reward, which come to the same.
    """
    if is_chosen and tuned_by == measure.name:
        return True
    # The dict says whether more is usually better. The study may have reversed that.
    seeks_reward = _REGRET_OR_REWARD.get(measure.name) == measure.more_is_better
    return seeks_reward and tuned_by in _REGRET_OR_REWARD


def _arrivals_differ(experiment: Experiment) -> str | None:
    """A note if the algorithms did not all play the same orders of arrival."""
    arrivals = experiment.cells.groupby("algorithm")["arrival"].agg(frozenset)
    if arrivals.nunique() < 2:
        return None
    return "Its methods played different orders of arrival, and are ranked only within each."
