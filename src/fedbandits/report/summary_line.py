"""The one short line on what an experiment found."""

from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from fedbandits.analysis.findings import SettingResult
from fedbandits.analysis.ranking import WITHIN_CHANCE, Cell
from fedbandits.analysis.settings import has_budget, within_budget
from fedbandits.report.experiment import Experiment
from fedbandits.results.grouping import audited
from fedbandits.results.measures import Measure
from fedbandits.results.phrases import capitalised, number
from fedbandits.results.subjects import ALONE

_MOST_SETTINGS = 6  # that are named; more are counted
_MOST_METHODS = 3  # whose ranges are given apart


def summary_line(experiment: Experiment) -> str:
    """Which method is best, and where. If that is not the question, how far the results range."""
    runs = audited(experiment.tables.runs_of(experiment.name))
    if experiment.figure == "coverage" and len(runs):
        held = runs["confidence_held"].eq(True).groupby(runs["cell"]).mean()
        return f"Every confidence interval held in {_span(100 * held)}% of a cell's runs."
    if experiment.is_about_ranges:
        return _ranges(experiment)
    comparisons = experiment.comparisons
    if len(comparisons) == 1:
        line = _in_one_setting(experiment, comparisons[0])
    else:
        line = _across_settings(experiment, comparisons)
    if any(result.yardsticks for result in comparisons):
        line += " Central learning is not ranked."
    return line


def _best_of(measure: Measure) -> str:
    """Such as `least regret`."""
    noun = measure.noun.removeprefix("the ")
    if measure.name in ("regret", "reward", "reward_per_pull"):
        return f"{'most' if measure.more_is_better else 'least'} {noun}"
    return f"{'highest' if measure.more_is_better else 'lowest'} {noun}"


def _in_one_setting(experiment: Experiment, result: SettingResult) -> str:
    """The best and the runner-up, with their means and communication."""
    measure, cost, ranking = result.measure, experiment.cost, result.ranking
    name = experiment.contender if has_budget(experiment.cells) else experiment.method_in_prose

    def with_results(cell: Cell) -> str:
        spent = f", with {number(cell[cost.mean])} {cost.noun}" if cell[cost.mean] else ""
        return f"{name(cell)} ({number(cell[measure.mean])}{spent})"

    best, runner_up = ranking.rivals[:2]
    where = f" with {result.setting.title}" if len(experiment.results) > 1 else ""
    line = f"{capitalised(_best_of(measure))}{where}: {with_results(best)}, "
    if ranking.is_clear:
        line += f"clearly ahead of {with_results(runner_up)}."
    else:
        reason = "" if ranking.doubt == WITHIN_CHANCE else f", as {ranking.doubt}"
        line += f"then {with_results(runner_up)}. No method is clearly best{reason}."
    if pd.notna(result.alone_mean) and ALONE not in (best["algorithm"], runner_up["algorithm"]):
        line += f" Learning alone has {number(result.alone_mean)}."
    return line


def _across_settings(experiment: Experiment, results: list[SettingResult]) -> str:
    """Each method that is clearly best somewhere, with those settings or their number."""
    titles = _without_shared_words([result.setting.title for result in results])
    names_settings = len(results) <= _MOST_SETTINGS and not any(", " in title for title in titles)
    wins: dict[str, list[str]] = defaultdict(list)
    unclear = []
    for result, title in zip(results, titles, strict=True):
        if result.ranking.is_clear:
            wins[experiment.method_in_prose(result.ranking.rivals[0])].append(title)
        else:
            unclear.append(title)
    measures = " or ".join(dict.fromkeys(_best_of(result.measure) for result in results))
    if not wins:
        doubts = {result.ranking.doubt for result in results}
        reason = "" if len(doubts) > 1 or WITHIN_CHANCE in doubts else f", as {doubts.pop()}"
        return f"No method clearly has the {measures} in any of {len(results)} settings{reason}."
    outcomes = [*wins.items(), *([("no clear best", unclear)] if unclear else [])]
    if names_settings:
        named = [f"{who} ({_listed_values(where)})" for who, where in outcomes]
        return f"{capitalised(measures)}: {'; '.join(named)}."
    counted = [f"{who} in {len(where)}" for who, where in outcomes]
    return f"{capitalised(measures)}, of {len(results)} settings: {'; '.join(counted)}."


def _without_shared_words(titles: list[str]) -> list[str]:
    """The titles without the phrases, between commas, that all of them have."""
    phrases = [title.split(", ") for title in titles]
    shared = set(phrases[0]).intersection(*phrases)
    return [
        ", ".join(phrase for phrase in title if phrase not in shared) or title[0]
        for title in phrases
    ]


def _listed_values(titles: list[str]) -> str:
    """Such as `loss 0, 0.3` for `loss 0` and `loss 0.3`."""
    key = titles[0].rpartition(" ")[0] + " "
    if all(title.rpartition(" ")[0] + " " == key for title in titles):
        return ", ".join([titles[0], *(title.removeprefix(key) for title in titles[1:])])
    return ", ".join(titles)


def _ranges(experiment: Experiment) -> str:
    """The range of the measure and of the communication, for each method if there are few."""
    cells = within_budget(experiment.cells)
    if cells.empty:
        return "No method could meet the budget."
    measure, cost = experiment.results[0].measure, experiment.cost
    names = [experiment.method_in_prose(cell) for cell in cells.to_dict("records")]
    if len(set(names)) > _MOST_METHODS:
        names = [f"{len(set(names))} methods"] * len(names)
    ranges = [
        f"{_span(rows[measure.mean])} for {name}, with {_span(rows[cost.mean])} {cost.noun}"
        for name, rows in cells.groupby(pd.Series(names, cells.index), sort=False)
    ]
    return f"{measure.heading}: {'; '.join(ranges)}."


def _span(values: Iterable[float]) -> str:
    """Such as `3 to 40`, or `3` if the least and the most read the same."""
    known = sorted(value for value in values if pd.notna(value))
    if not known:
        return "unknown"
    return " to ".join(dict.fromkeys([number(known[0]), number(known[-1])]))
