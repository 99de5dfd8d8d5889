"""Rank methods by a measure, and say where the runs cannot tell them apart."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from fedbandits.results.grouping import by_seed, groups
from fedbandits.results.measures import Measure
from fedbandits.stats.folds import FOLDED_MEASURES, fold_interval, folds_by_cell, has_folds
from fedbandits.stats.intervals import LEVEL, Estimate, mean_interval

WINS, LOSES, UNCLEAR = "wins", "loses", "unclear"


class Ranking(NamedTuple):
    """Each rival is its best cell, and the best rivals come first."""

    leaders: list[Any]  # the best, and the rivals that it does not clearly beat
    beaten: list[Any]


class Judge:
    """Compares one experiment's cells by their paired differences."""

    def __init__(self, runs: pd.DataFrame, measure: Measure) -> None:
        self.runs, self.measure = runs, measure
        self.values = by_seed(runs, "cell", measure.name)
        self.is_replayed = measure.name in FOLDED_MEASURES and has_folds(runs)

    def best(self, cells: pd.DataFrame) -> Any:
        """A tie goes to the cell with fewer exchanges."""
        order = [not self.measure.more_is_better, True]
        return cells.sort_values([self.measure.mean, "exchanges_mean"], ascending=order).iloc[0]

    def difference(self, cell: Any, other: Any, level: float = LEVEL) -> Estimate:
        """The first cell's measure minus the second's."""
        pair = [cell["cell"], other["cell"]]
        if self.is_replayed:
            return fold_interval(folds_by_cell(self.runs, pair), self.measure.name, level)
        return mean_interval((self.values[pair[0]] - self.values[pair[1]]).dropna(), level)

    def beats(self, cells: pd.DataFrame, others: pd.DataFrame, tests: int = 1) -> bool:
        """Whether the best of `cells` is clearly better than each of `others`.

        That cell is picked on the same seeds, so Bonferroni's rule allows for the choice, and for
        so many `tests` of this kind. Without an interval, nothing is clear.
        """
        best = self.best(cells)
        level = 1 - (1 - LEVEL) / (len(cells) * tests)
        differences = (self.difference(best, other, level) for other in others.to_dict("records"))
        if self.measure.more_is_better:
            return all(each.low > 0 for each in differences)
        return all(each.high < 0 for each in differences)

    def outcome(self, cells: pd.DataFrame, others: pd.DataFrame) -> str:
        if self.beats(cells, others):
            return WINS
        return LOSES if self.beats(others, cells) else UNCLEAR

    def ranking(self, cells: pd.DataFrame, by: str = "method", tests: int = 1) -> Ranking:
        """The rivals are the values of the column `by`."""
        rivals = [(self.best(own), own) for own in groups(cells, [by])]
        rivals.sort(
            key=lambda each: each[0][self.measure.mean], reverse=self.measure.more_is_better
        )
        (first, leading), *rest = rivals
        ranking = Ranking([first], [])
        for best, own in rest:
            (ranking.beaten if self.beats(leading, own, tests) else ranking.leaders).append(best)
        return ranking


def paired_difference(runs: pd.DataFrame, cell: str, other: str, measure: str) -> Estimate:
    """One cell's measure minus another's, on any kind of problem."""
    pair = runs[runs["cell"].isin([cell, other])]
    if measure in FOLDED_MEASURES and has_folds(pair):
        return fold_interval(folds_by_cell(pair, [cell, other]), measure)
    values = by_seed(pair, "cell", measure)
    return mean_interval(values[cell] - values[other])


def tied_with(runs: pd.DataFrame, cell: str, rivals: Iterable[str], measure: str) -> list[str]:
    """The rivals whose difference from this cell may be chance."""
    differences = {rival: paired_difference(runs, cell, rival, measure) for rival in rivals}
    return [
        rival
        for rival, difference in differences.items()
        if rival != cell and difference.low <= 0 <= difference.high
    ]


def why_unranked(cells: pd.DataFrame) -> str | None:
    """Why nothing can be ranked on the log that these cells replay, if that is so."""
    reasons = {
        "biased_log": "the log contradicts its propensities, or the floor on them is too high, so "
        "its replay is biased",
        "too_few_rows": "too few of the log's rewards count to tell the algorithms apart",
    }
    for column, reason in reasons.items():
        if column in cells and cells[column].eq(True).any():
            return reason
    return None
