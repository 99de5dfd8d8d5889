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
    """Each setting whose cells are compared by regret, after its experiment's entry in study.json.

    The third item computes paired differences from that experiment's runs.
    """
    for experiment in tables.study["experiments"]:
        cells = tables.cells(experiment["name"]).dropna(subset="regret_mean")
        if cells.empty or experiment["figure"] not in _COMPARED:
            continue
        judge = Judge(tables.runs_of(experiment["name"]))
        for setting in settings_of(with_rivals(cells), alike_in(experiment)):
            if len(setting.cells):
                yield experiment, setting, judge


def _costs(tables: Tables) -> list[str]:
    """The measures of communication that regret is weighed against."""
    return ["exchanges", "scalars", tables.bits_name]


def _cell_columns(tables: Tables) -> list[str]:
    """The columns that differences.csv and budgets.csv copy from the summary."""
    return [*CELL_NAMES, *(f"{name}_mean" for name in ("regret", *_costs(tables)))]


def differences_table(tables: Tables) -> pd.DataFrame:
    """Build differences.csv: each cell's regret minus that of a reference cell in its setting.

    It also says, for each measure of communication, whether the cell is on the Pareto front.
    """
    rows = []
    costs, copied = _costs(tables), _cell_columns(tables)
    for experiment, (title, cells, _), judge in _compared_settings(tables):
        # A search asks where FedLinUCB is beaten. Others compare with asynchronous FedSupLinUCB.
        algorithm = FEDLINUCB if experiment["figure"] == "search" else ASYNC
        reference = reference_of(cells, algorithm)["cell"]
        fronts = {f"pareto_{cost}": on_pareto_front(cells, cost) for cost in costs}
        for cell in cells[copied].assign(**fronts).to_dict("records"):
            difference = judge.difference(cell["cell"], reference, "regret")
            row = {
                "experiment": experiment["name"],
                "problem": title,
                "reference": reference,
                "difference_mean": rounded(difference.value),
                "difference_low": rounded(difference.low),
                "difference_high": rounded(difference.high),
            }
            rows.append(cell | row)
    results = ["reference", "difference_mean", "difference_low", "difference_high"]
    results += [f"pareto_{cost}" for cost in costs]
    return pd.DataFrame(rows, columns=["experiment", "problem", *copied, *results])


def budgets_table(tables: Tables) -> pd.DataFrame:
    """Build budgets.csv: the cell with the least regret within each budget, and the runner-up."""
    rows = []
    copied = [*_cell_columns(tables), "regret_low", "regret_high"]
    for experiment, (title, cells, _), judge in _compared_settings(tables):
        records = cells.to_dict("records")
        for cost in _costs(tables):
            for budget in _budgets_to_list(cells, cost):
                affordable = [cell for cell in records if cell[f"{cost}_mean"] <= budget]
                if not affordable:
                    continue
                # A method competes once (as a `rival`), at its best affordable threshold.
                ranking = judge.ranking(affordable, REGRET, by="rival")
                best, *others = ranking.rivals
                rows.append(
                    {
                        "experiment": experiment["name"],
                        "problem": title,
                        "unit": cost,
                        "budget": budget,
                        **{column: best[column] for column in copied},
                        "runner_up": selector_of(others[0]) if others else None,
                        "runner_up_mean": others[0]["regret_mean"] if others else None,
                        "difference_low": rounded(ranking.difference.low),
                        "difference_high": rounded(ranking.difference.high),
                        "is_clear": ranking.is_clear,
                    }
                )
    columns = ["experiment", "problem", "unit", "budget", *copied]
    columns += ["runner_up", "runner_up_mean", "difference_low", "difference_high", "is_clear"]
    return pd.DataFrame(rows, columns=columns)


def _budgets_to_list(cells: pd.DataFrame, cost: str) -> list[int]:
    """The budgets that budgets.csv has rows for, in the unit `cost`, such as `exchanges`.

    They are 0, each power of ten up to what the cells spend, and each budget at which another cell
    becomes the best.
    """
    spent = cells[f"{cost}_mean"]
    largest_power = math.ceil(math.log10(spent.max() + 1))
    powers = {10**power for power in range(1, largest_power + 1)}
    changes = {math.ceil(mean) for mean in spent[on_pareto_front(cells, cost)]}
    return sorted({0, *powers, *changes})
