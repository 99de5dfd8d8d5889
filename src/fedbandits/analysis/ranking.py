"""Rank the methods of a setting by a measure, and say whether the best is beyond chance."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fedbandits.deferred import Floats
from fedbandits.registry.keys import REWARDS
from fedbandits.results.measures import COSTS, Measure
from fedbandits.results.subjects import BLIND
from fedbandits.stats.folds import FOLD_COLUMNS, FOLDED_MEASURES, FoldSums, folds_of, samples
from fedbandits.stats.intervals import LEVEL, Estimate, jackknife

Cell = dict[Any, Any]  # a row of the summary

UNKNOWN = Estimate(np.nan, np.nan, np.nan)
WITHIN_CHANCE = "the difference may be chance"


class Ranking(NamedTuple):
    """The rivals of one setting, best first."""

    rivals: list[Cell]  # each one's best cell
    difference: Estimate  # the best minus the runner-up, widened for the choice of a cell
    doubt: str | None  # why the first is not clearly best; None if it is

    @property
    def is_clear(self) -> bool:
        """Whether the best method's lead over all the others is beyond chance."""
        return self.doubt is None


class _Sample(NamedTuple):
    """One cell's values of a measure."""

    by_seed: Floats
    without_fold: Floats | None  # on data, the mean with each fold of the rows left out


class Judge:
    """Compares one experiment's cells by their differences on the same seeds and rows."""

    def __init__(self, runs: pd.DataFrame) -> None:
        """Index an experiment's runs by cell, in order of seed, for paired differences."""
        self._runs = runs.sort_values("seed", kind="stable")
        self._rows = self._runs.groupby("cell").indices
        self._samples: dict[tuple[str, str], _Sample] = {}

    def _sample(self, cell: str, measure: str) -> _Sample:
        """A cell's values of a measure: by seed and, on data, with each fold of rows left out."""
        if (cell, measure) not in self._samples:
            rows = self._rows[cell]
            folds: FoldSums = {}
            if measure in FOLDED_MEASURES and "fold_pulls" in self._runs:
                folds = folds_of(self._runs.filter(FOLD_COLUMNS).iloc[rows].to_dict("records"))
            if folds:
                by_seed, without_fold = samples([folds], measure)
                sample = _Sample(by_seed[:, 0], without_fold[:, 0])
            else:
                sample = _Sample(self._runs[measure].to_numpy(float)[rows], None)
            self._samples[cell, measure] = sample
        return self._samples[cell, measure]

    def has_folds(self, cell: str, measure: str) -> bool:
        """Whether intervals of this cell's measure include the chance of the data's rows."""
        return self._sample(cell, measure).without_fold is not None

    def difference(self, cell: str, other: str, measure: str, level: float = LEVEL) -> Estimate:
        """The first cell's measure minus the second's, paired by seed and by fold."""
        first, second = self._sample(cell, measure), self._sample(other, measure)
        without_fold = None
        if first.without_fold is not None and second.without_fold is not None:
            without_fold = first.without_fold - second.without_fold
        return _interval(_Sample(first.by_seed - second.by_seed, without_fold), level)

    def beats_random_play(self, cell: str, among: int) -> bool:
        """Whether a cell that played data clearly earns more than random play.

        The test allows for its having been picked as the best `among` so many cells.

        Here `gain` is the reward above random play's.
        """
        return _interval(self._sample(cell, "gain"), _level_among(among)).low > 0

    def ranking(self, cells: list[Cell], measure: Measure, by: str = "method") -> Ranking:
        """Rank the methods by a measure, each at its best cell, and test whether the first is best.

        Cells with the same value in the column `by` are one method (a rival). Fewer exchanges break
        a tie. The first is clearly best only if it beats every cell of every other method. As all
        those tests must agree, picking the best method needs no correction; picking its best cell,
        as among thresholds, gets Bonferroni's.
        """
        sign = -1 if measure.more_is_better else 1
        ordered = sorted(
            (cell for cell in cells if pd.notna(cell[measure.mean])),
            key=lambda cell: (sign * cell[measure.mean], cell["exchanges_mean"], cell["cell"]),
        )
        rivals: dict[Any, Cell] = {}
        for cell in ordered:
            rivals.setdefault(cell[by], cell)
        if len(rivals) < 2:
            return Ranking(list(rivals.values()), UNKNOWN, "there is no other method")

        best = ordered[0]
        others = [cell for cell in ordered if cell[by] != best[by]]
        level = _level_among(len(ordered) - len(others))  # the best method's number of cells

        def lead_over(other: Cell) -> Estimate:
            return self.difference(best["cell"], other["cell"], measure.name, level)

        doubt = why_unranked(ordered) or self._why_no_test(best, measure, len(ordered))
        if doubt is None:
            leads = map(lead_over, others)
            # Each lead's whole interval has to lie on the better side of 0.
            if not all(lead.low > 0 if measure.more_is_better else lead.high < 0 for lead in leads):
                doubt = WITHIN_CHANCE
        return Ranking(list(rivals.values()), lead_over(others[0]), doubt)

    def _why_no_test(self, best: Cell, measure: Measure, among: int) -> str | None:
        """Why the leading cell cannot be called best, however large its lead; or None if it can.

        `among` is the number of cells ranked, itself included.
        """
        if not self.has_folds(best["cell"], measure.name):
            if pd.notna(best["data"]) and measure.name not in COSTS:
                return "these results have no interval for the chance of the data's rows"
            return "one seed gives no interval" if best["seeds"] < 2 else None
        # True if the aim is more reward or less regret, and false if the study reversed it.
        wants_reward = measure.more_is_better == (measure.name in REWARDS)
        is_learner = best["algorithm"] not in BLIND  # those ignore the rewards, as random play does
        if wants_reward and is_learner and not self.beats_random_play(best["cell"], among):
            return "no method clearly earns more than random play"
        return None


def _level_among(choices: int) -> float:
    """The level of an interval that allows for so many choices, by Bonferroni's rule."""
    return 1 - (1 - LEVEL) / choices


def _interval(sample: _Sample, level: float) -> Estimate:
    """The confidence interval of a sample's mean, over the seeds and any folds of a data set."""
    without_fold = None if sample.without_fold is None else sample.without_fold[:, None]
    return jackknife(sample.by_seed[:, None], lambda means: means[..., 0], level, without_fold)


def why_unranked(cells: list[Cell]) -> str | None:
    """Why nothing can be ranked on the log that these cells replay, or None if it can."""
    reasons = {
        "biased_log": "the log is sorted, contradicts its propensities, or has too high a floor on "
        "them, so its replay is biased",
        "too_few_rows": "too few of the log's rewards count to tell the algorithms apart",
    }
    for column, reason in reasons.items():
        if any(cell.get(column) is True for cell in cells):
            return reason
    return None
