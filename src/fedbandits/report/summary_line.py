"""The one short line on what an experiment found."""

import re
from collections import defaultdict

import pandas as pd

from fedbandits.analysis.findings import SettingResult
from fedbandits.analysis.ranking import WITHIN_CHANCE, Cell
from fedbandits.analysis.settings import has_budget
from fedbandits.report.experiment import Experiment, Range
from fedbandits.results.grouping import audited
from fedbandits.results.measures import Measure
from fedbandits.results.phrases import capitalised, exact, listed, number, span
from fedbandits.results.subjects import ALONE

_MOST_SETTINGS = 6  # that are named; more are counted
_NUMBER = re.compile(r"(\b\d[\d,.]*(?:e[-+]\d+)?)")
_MOST_METHODS = 3  # whose ranges are given apart


def summary_line(experiment: Experiment) -> str:
    """Which method is best, and where. If that is not the question, how far the results range."""
    runs = audited(experiment.tables.runs_of(experiment.name))
    if experiment.figure == "coverage" and len(runs):
        held = runs["confidence_held"].eq(True).groupby(runs["cell"]).mean()
        return f"Every confidence interval held in {span(100 * held)}% of a cell's runs."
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
    """What the winner by this measure has, in words: `least regret` or `highest accuracy`."""
    noun = measure.noun.removeprefix("the ")
    if measure.name in ("regret", "reward", "reward_per_pull"):
        return f"{'most' if measure.more_is_better else 'least'} {noun}"
    return f"{'highest' if measure.more_is_better else 'lowest'} {noun}"


def _opening(experiment: Experiment, best_of: str) -> str:
    """Start a sentence with words such as `least regret`, after the budget if there is just one."""
    budgets = experiment.cells.dropna(subset="budget_unit")
    if budgets["budget"].nunique() != 1:
        return capitalised(best_of)
    first = budgets.iloc[0]
    return f"Within {exact(first['budget'])} {first['budget_unit']}, {best_of}"


def _in_one_setting(experiment: Experiment, result: SettingResult) -> str:
    """A sentence on the best method and the runner-up, with their means and communication."""
    measure, cost, ranking = result.measure, experiment.cost, result.ranking
    name = experiment.contender if has_budget(experiment.cells) else experiment.method_in_prose

    def with_results(cell: Cell) -> str:
        """A method's name, with its mean and any communication in brackets, for a sentence."""
        spent = f", with {number(cell[cost.mean])} {cost.noun}" if cell[cost.mean] else ""
        return f"{name(cell)} ({number(cell[measure.mean])}{spent})"

    best, runner_up = ranking.rivals[:2]
    where = f" for {result.title}" if len(experiment.results) > 1 else ""
    line = f"{_opening(experiment, _best_of(measure))}{where}: {with_results(best)}, "
    if ranking.is_clear:
        line += f"clearly ahead of {with_results(runner_up)}."
    else:
        reason = "" if ranking.doubt == WITHIN_CHANCE else f", as {ranking.doubt}"
        line += f"then {with_results(runner_up)}. No method is clearly best{reason}."
    if pd.notna(result.alone_mean) and ALONE not in (best["algorithm"], runner_up["algorithm"]):
        line += f" Learning alone has {number(result.alone_mean)}."
    return line


def _across_settings(experiment: Experiment, results: list[SettingResult]) -> str:
    """A sentence that names each method that is clearly best somewhere, and says where.

    If no setting has a clear best, it names those with the best means, and says so.
    """
    titles = _without_shared_words([result.title for result in results])
    # Settings are listed by name only if they are few, and no title has a comma to confuse a list.
    names_settings = len(results) <= _MOST_SETTINGS and not any(", " in title for title in titles)
    unclear = [place for place, result in enumerate(results) if not result.ranking.is_clear]
    is_never_clear = len(unclear) == len(results)
    wins: dict[str, list[int]] = defaultdict(list)  # by method, the places of its settings
    for place, result in enumerate(results):
        if result.ranking.is_clear or is_never_clear:
            wins[experiment.method_in_prose(result.ranking.rivals[0])].append(place)

    def where(places: list[int]) -> str:
        """Words for the settings at these indices in `results`: all, their names, or a count."""
        if len(places) == len(results):
            return "in both settings" if len(places) == 2 else f"in all {len(places)} settings"
        if names_settings:
            return f"for {_listed_settings(titles, places)}"
        return f"in {len(places)} of {len(results)} settings"

    outcomes = []
    for method, places in wins.items():
        spent = span(results[place].ranking.rivals[0][experiment.cost.mean] for place in places)
        communication = "" if spent == "0" else f" ({spent} {experiment.cost.noun})"
        outcomes.append(f"{method} {where(places)}{communication}")
    measures = " or ".join(dict.fromkeys(_best_of(result.measure) for result in results))
    if is_never_clear:
        doubts = {result.ranking.doubt for result in results}
        # Give a reason only if all the settings have the same one, and it is more than chance.
        reason = "" if len(doubts) > 1 or WITHIN_CHANCE in doubts else f", as {doubts.pop()}"
        means = f"{_opening(experiment, measures)} on average: {'; '.join(outcomes)}."
        return f"No method is clearly best in any setting{reason}. {means}"
    outcomes += [f"no clear best {where(unclear)}"] if unclear else []
    return f"{_opening(experiment, measures)}: {'; '.join(outcomes)}."


def _without_shared_words(titles: list[str]) -> list[str]:
    """The titles without the phrases, between commas, that all of them have."""
    phrases = [title.split(", ") for title in titles]
    shared = set(phrases[0]).intersection(*phrases)
    return [
        ", ".join(phrase for phrase in title if phrase not in shared) or title[0]
        for title in phrases
    ]


def _listed_settings(titles: list[str], places: list[int]) -> str:
    """Name the settings whose indices in `titles` are `places`, for a sentence.

    Titles that differ only in one number are merged, as in `loss 0 to 0.6`.
    """
    chosen = [titles[place] for place in places]
    pieces = [_NUMBER.split(title) for title in chosen]  # the words before, the number, and after
    if any(len(title) != 3 for title in pieces):  # some title has no number, or several
        return listed(chosen)
    wordings = {(before, after) for before, _, after in pieces}
    if len(wordings) > 1:
        return listed(chosen)
    before, after = wordings.pop()
    values = [value for _, value, _ in pieces]
    are_consecutive = len(places) > 2 and places[-1] - places[0] == len(places) - 1
    return before + (f"{values[0]} to {values[-1]}" if are_consecutive else listed(values)) + after


def _ranges(experiment: Experiment) -> str:
    """A sentence on how far an experiment's measure and communication range over its cells.

    It gives each method's ranges if there are few methods, and otherwise one for them all.
    """
    ranges = experiment.ranges
    if not ranges:
        return "No method could meet the budget."
    if len(ranges) > _MOST_METHODS:
        results = [mean for each in ranges for mean in each.results]
        costs = [mean for each in ranges for mean in each.costs]
        ranges = [Range(f"{len(ranges)} methods", results, costs)]
    phrases = [
        f"{span(results)} for {method}, with {span(costs)} {experiment.cost.noun}"
        for method, results, costs in ranges
    ]
    return f"{experiment.range_heading}: {'; '.join(phrases)}."
