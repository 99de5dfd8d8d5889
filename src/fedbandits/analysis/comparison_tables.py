"""differences.csv and budgets.csv, which compare the regret of cells within a setting."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from fedbandits.analysis.comparisons import on_pareto_front, reference_of
from fedbandits.analysis.findings import alike_in, with_rivals
from fedbandits.analysis.ranking import Judge
from fedbandits.analysis.settings import Setting, settings_of
from fedbandits.results.csv_files import rounded
from fedbandits.results.measures import REGRET
from fedbandits.results.selection import selector_of
from fedbandits.results.subjects import ASYNC, FEDLINUCB
from fedbandits.results.tables import Tables

CELL_NAMES = ["cell", "method", "threshold", "default_threshold"]
# The kinds of figure whose experiments are compared.
_COMPARED = ("comparison", "search", "reward", "trade-off", "sweep", "budget")


def _compared_settings(tables: Tables) -> Iterator[tuple[dict[str, Any], Setting, Judge]]:
    """Each setting in which regret is known, with its experiment and that experiment's judge."""
    for experiment in tables.study["experiments"]:
        cells = tables.cells(experiment["name"]).dropna(subset="regret_mean")
        if cells.empty or experiment["figure"] not in _COMPARED:
            continue
        judge = Judge(tables.runs_of(experiment["name"]))
        for setting in settings_of(with_rivals(cells), alike_in(experiment)):
            if len(setting.cells):
                yield experiment, setting, judge


def _costs(tables: Tables) -> list[str]:
    return ["exchanges", "scalars", tables.bits_name]


def _cell_columns(tables: Tables) -> list[str]:
    """The summary's columns that both tables repeat."""
    return [*CELL_NAMES, *(f"{name}_mean" for name in ("regret", *_costs(tables)))]


def differences_table(tables: Tables) -> pd.DataFrame:
    """Each cell's regret minus a reference's, and whether it is on each Pareto front."""
    rows = []
    costs, repeated = _costs(tables), _cell_columns(tables)
    for experiment, (title, cells, _), judge in _compared_settings(tables):
        algorithm = FEDLINUCB if experiment["figure"] == "search" else ASYNC
        reference = reference_of(cells, algorithm)["cell"]
        fronts = zip(*(on_pareto_front(cells, cost) for cost in costs), strict=True)
        for cell, on_fronts in zip(cells[repeated].to_dict("records"), fronts, strict=True):
            difference = map(rounded, judge.difference(cell["cell"], reference, "regret"))
            rows.append(
                [experiment["name"], title, *cell.values(), reference, *difference, *on_fronts]
            )
    results = ["reference", "difference_mean", "difference_low", "difference_high"]
    results += [f"pareto_{cost}" for cost in costs]
    return pd.DataFrame(rows, columns=["experiment", "problem", *repeated, *results])


def budgets_table(tables: Tables) -> pd.DataFrame:
    """For each budget, the cell with the least mean regret within it, and the runner-up."""
    rows = []
    repeated = _cell_columns(tables)
    for experiment, (title, cells, _), judge in _compared_settings(tables):
        records = cells.to_dict("records")
        for cost in _costs(tables):
            for budget in _budgets_to_list(cells, cost):
                affordable = [cell for cell in records if cell[f"{cost}_mean"] <= budget]
                if not affordable:
                    continue
                ranking = judge.ranking(affordable, REGRET, by="rival")
                best, *others = ranking.rivals
                runner_up: list[Any] = [None, None]
                if others:
                    runner_up = [selector_of(others[0]), others[0]["regret_mean"]]
                rows.append(
                    [
                        *(experiment["name"], title, cost, budget),
                        *(best[column] for column in [*repeated, "regret_low", "regret_high"]),
                        *(*runner_up, *map(rounded, ranking.difference[1:]), ranking.is_clear),
                    ]
                )
    columns = ["experiment", "problem", "unit", "budget", *repeated, "regret_low", "regret_high"]
    columns += ["runner_up", "runner_up_mean", "difference_low", "difference_high", "is_clear"]
    return pd.DataFrame(rows, columns=columns)


def _budgets_to_list(cells: pd.DataFrame, cost: str) -> list[int]:
    """0, each power of ten, and each budget at which another cell becomes the best."""
    spent = cells[f"{cost}_mean"]
    largest_power = math.ceil(math.log10(spent.max() + 1))
    powers = {10**power for power in range(1, largest_power + 1)}
    changes = {math.ceil(mean) for mean in spent[on_pareto_front(cells, cost)]}
    return sorted({0, *powers, *changes})
