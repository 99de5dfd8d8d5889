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
# Each unit of communication, with its measure in the summary.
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
        """Whether at least two methods were ranked in this setting."""
        return len(self.ranking.rivals) > 1

    @property
    def alone_mean(self) -> float:
        """The best mean result in this setting of learning alone, or NaN if that was not run."""
        alone = (cell for cell in self.ranking.rivals if cell["algorithm"] == ALONE)
        return next((float(cell[self.measure.mean]) for cell in alone), np.nan)


def results_of(tables: Tables, experiment: dict[str, Any]) -> list[SettingResult]:
    """Rank the methods in each setting of an experiment, given its entry in study.json."""
    name = experiment["name"]
    cells = with_rivals(tables.cells(name))
    judge = Judge(tables.runs_of(name))
    chosen_measure = tables.measure_of(name)
    by_id = {cell["cell"]: cell for cell in cells.to_dict("records")}
    results = []
    for setting in settings_of(cells, alike_in(experiment)):
        rows = [by_id[cell] for cell in (*setting.cells["cell"], *setting.over_budget["cell"])]
        measure = chosen_measure or _default_measure(rows)
        ranked, yardsticks = _split_off_yardsticks([row for row in rows if not row["over_budget"]])
        # A method competes once (as a `rival`), at its best threshold or number of batches.
        ranking = judge.ranking(ranked, measure, by="rival")
        results.append(SettingResult(setting.title, rows, measure, ranking, yardsticks))
    return results


def alike_in(experiment: dict[str, Any]) -> list[str]:
    """The further columns in which this experiment's cells must agree to be compared.

    An experiment whose figure is a `search` over many settings compares only at the same ridge.
    """
    return ["ridge"] if experiment["figure"] == "search" else []


def with_rivals(cells: pd.DataFrame) -> pd.DataFrame:
    """Add the column `rival`: each cell's method, without its threshold or number of batches.

    A ranking groups by it, so that a method competes once, however many of those it tried.
    """
    return cells.assign(rival=along_rate(cells)["method"])


def _default_measure(cells: list[Cell]) -> Measure:
    """Regret on a generated problem, reward on data, and reward a pull on a log."""
    if all(pd.isna(cell["data"]) for cell in cells):
        return Measure("regret")
    return Measure("reward_per_pull" if pd.isna(cells[0]["regret_mean"]) else "reward")


def _split_off_yardsticks(cells: list[Cell]) -> tuple[list[Cell], list[Cell]]:
    """Split a setting's cells into those to rank, and central learners to show for scale.

    A central learner sees every client's data at once, so it is no fair competitor. It is ranked
    only if fewer than two other methods learn, as there would be nothing to compare.
    """

    def learns(cell: Cell) -> bool:
        return cell["algorithm"] not in BLIND  # those ignore the rewards, as random play does

    def is_central(cell: Cell) -> bool:
        return cell["algorithm"] in CENTRAL and learns(cell)

    central = [cell for cell in cells if is_central(cell)]
    others = [cell for cell in cells if not is_central(cell)]
    learning_methods = {cell["rival"] for cell in others if learns(cell)}
    return (others, central) if len(learning_methods) > 1 else (cells, [])


def findings_table(tables: Tables, only: Container[str] | None = None) -> pd.DataFrame:
    """A row for each setting in which several methods played. `only` names some experiments."""
    rows = [
        _row(experiment["name"], result)
        for experiment in tables.study["experiments"]
        if only is None or experiment["name"] in only
        for result in results_of(tables, experiment)
        if result.compares_methods
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _row(experiment: str, result: SettingResult) -> dict[str, Any]:
    """One setting's row of findings.csv: its two best methods, and what each achieved and sent."""
    ranking = result.ranking
    best, runner_up = ranking.rivals[:2]
    row = {
        "experiment": experiment,
        "setting": result.title,
        "best": selector_of(best),
        "best_mean": best[result.measure.mean],
        "runner_up": selector_of(runner_up),
        "runner_up_mean": runner_up[result.measure.mean],
        "difference_low": rounded(ranking.difference.low),
        "difference_high": rounded(ranking.difference.high),
        "is_clear": ranking.is_clear,  # whether the lead is beyond chance
        "alone_mean": result.alone_mean,  # of clients that never communicate
    }
    for unit, measure in _COSTS.items():
        row[f"best_{unit}"] = best[f"{measure}_mean"]
        row[f"runner_up_{unit}"] = runner_up[f"{measure}_mean"]
    return row
