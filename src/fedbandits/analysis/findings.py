"""findings.csv: the best method and the runner-up in each setting, and whether that is clear."""

from collections.abc import Container
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fedbandits.analysis.ranking import Cell, Judge, Ranking
from fedbandits.analysis.settings import settings_of
from fedbandits.results.csv_files import rounded
from fedbandits.results.measures import Measure
from fedbandits.results.selection import selector_of
from fedbandits.results.series import along_rate
from fedbandits.results.subjects import ALONE, BLIND, CENTRAL
from fedbandits.results.tables import Tables

_PLACES = ("best", "runner_up")
_COSTS = {"exchanges": "exchanges", "messages": "messages", "scalars": "scalars"}
_COSTS |= {"bits": "bits_sent"}
COLUMNS = [
    *("experiment", "setting", "best", "best_mean", "runner_up", "runner_up_mean"),
    *("difference_low", "difference_high", "is_clear"),
    *(f"{place}_{unit}" for unit in _COSTS for place in _PLACES),
    "alone_mean",
]


class SettingResult(NamedTuple):
    """How the methods did in one setting."""

    title: str
    cells: list[Cell]  # the setting's, with any that are over the budget
    measure: Measure
    ranking: Ranking
    yardsticks: list[Cell]  # central learners, which are shown and not ranked

    @property
    def compares_methods(self) -> bool:
        return len(self.ranking.rivals) > 1

    @property
    def alone_mean(self) -> float:
        """The best mean of LinUCB clients that learn alone, or NaN if they did not play."""
        alone = (cell for cell in self.ranking.rivals if cell["algorithm"] == ALONE)
        return next((float(cell[self.measure.mean]) for cell in alone), np.nan)


def results_of(tables: Tables, experiment: dict[str, Any]) -> list[SettingResult]:
    """A result for each setting of an experiment, which is given as study.json describes it."""
    name = experiment["name"]
    cells, judge = with_rivals(tables.cells(name)), Judge(tables.runs_of(name))
    chosen_measure = tables.measure_of(name)
    by_id = {cell["cell"]: cell for cell in cells.to_dict("records")}
    results = []
    for setting in settings_of(cells, alike_in(experiment)):
        rows = [by_id[cell] for cell in (*setting.cells["cell"], *setting.over_budget["cell"])]
        measure = chosen_measure or _default_measure(rows)
        ranked, yardsticks = _split_off_yardsticks([row for row in rows if not row["over_budget"]])
        ranking = judge.ranking(ranked, measure, by="rival")
        results.append(SettingResult(setting.title, rows, measure, ranking, yardsticks))
    return results


def alike_in(experiment: dict[str, Any]) -> list[str]:
    """What else the cells of a setting must share. A search compares at the same ridge."""
    return ["ridge"] if experiment["figure"] == "search" else []


def with_rivals(cells: pd.DataFrame) -> pd.DataFrame:
    """With the column `rival`: the method, whatever its threshold or number of batches."""
    return cells.assign(rival=along_rate(cells)["method"])


def _default_measure(cells: list[Cell]) -> Measure:
    """Regret on a generated problem, reward on data, and reward a pull on a log."""
    if all(pd.isna(cell["data"]) for cell in cells):
        return Measure("regret")
    return Measure("reward_per_pull" if pd.isna(cells[0]["regret_mean"]) else "reward")


def _split_off_yardsticks(cells: list[Cell]) -> tuple[list[Cell], list[Cell]]:
    """The cells to rank, and the central learners, which are ranked only if few others learn."""
    central = [cell for cell in cells if cell["algorithm"] in CENTRAL]
    central = [cell for cell in central if cell["algorithm"] not in BLIND]
    others = [cell for cell in cells if not any(cell is yardstick for yardstick in central)]
    learners = {cell["rival"] for cell in others if cell["algorithm"] not in BLIND}
    return (others, central) if len(learners) > 1 else (cells, [])


def findings_table(tables: Tables, only: Container[str] | None = None) -> pd.DataFrame:
    """A row for each setting in which several methods played. `only` names some experiments."""
    rows = [
        [experiment["name"], *_row(result)]
        for experiment in tables.study["experiments"]
        if only is None or experiment["name"] in only
        for result in results_of(tables, experiment)
        if result.compares_methods
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _row(result: SettingResult) -> list[Any]:
    """The values of `COLUMNS`, after the experiment."""
    ranking, mean = result.ranking, result.measure.mean
    best, runner_up = ranking.rivals[:2]
    return [
        result.title,
        *(selector_of(best), best[mean], selector_of(runner_up), runner_up[mean]),
        *(rounded(ranking.difference.low), rounded(ranking.difference.high), ranking.is_clear),
        *(cell[f"{cost}_mean"] for cost in _COSTS.values() for cell in (best, runner_up)),
        result.alone_mean,
    ]
