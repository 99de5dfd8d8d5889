"""The report's tables on which algorithm does best, and at what cost."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fedbandits.analysis.comparison_tables import NEARLY_ALL, learners_on_data
from fedbandits.interfaces import SCALAR_BITS
from fedbandits.report.markdown import Markdown, table
from fedbandits.results.grouping import PROBLEM, groups
from fedbandits.results.naming import for_display
from fedbandits.results.phrases import (
    contender,
    describe,
    in_prose,
    number,
    varying,
    with_interval,
)
from fedbandits.results.series import along_rate
from fedbandits.results.tables import Tables
from fedbandits.study.selecting import tuned_keys

MOST_PROBLEMS = 12


class Folded(NamedTuple):
    """Tables that the report folds away, one for each problem."""

    title: str
    explanation: str
    tables: list[tuple[str, Markdown]]
    file: str  # which has them all


class Names:
    """An experiment's cells in words, by their ids."""

    def __init__(self, tables: Tables, experiment: str) -> None:
        cells = for_display(along_rate(tables.cells(experiment)))
        self.cells = cells.set_index("cell", drop=False)

    def __getitem__(self, cell: str) -> str:
        return contender(self.cells.loc[cell])

    def method(self, cell: str) -> str:
        return in_prose(self.cells.loc[cell])


def _problems(tables: Tables, name: str, experiment: str) -> Iterator[tuple[str, pd.DataFrame]]:
    rows = tables.table(name)
    for problem in groups(rows[rows["experiment"] == experiment], ["problem"]):
        yield problem["problem"].iloc[0], problem


def folded_tables(tables: Tables, experiment: dict[str, Any]) -> list[Folded]:
    name, names = experiment["name"], Names(tables, experiment["name"])
    found = [_tuning(tables, name, names), _savings(tables, name, names)]
    if experiment["figure"] == "comparison":
        found += [_differences(tables, name, names), _budgets(tables, name, names)]
    return [each for each in found if each.tables]


def _budgets(tables: Tables, experiment: str, names: Names) -> Folded:
    found = []
    for title, problem in _problems(tables, "budgets", experiment):
        choices = problem.drop_duplicates(["unit", "cell"])
        if np.allclose(problem[f"{tables.bits_name}_mean"], SCALAR_BITS * problem["scalars_mean"]):
            choices = choices[choices["unit"] != tables.bits_name]
        rows = [
            [
                f"{number(row['budget'])} {row['unit']}",
                names[row["cell"]],
                number(row["regret_mean"]),
            ]
            for _, row in choices.iterrows()
        ]
        found.append((title, table(["Budget", "Best choice", "Regret"], rows)))
    explanation = (
        "The least mean regret within each budget, from the power of ten at which the choice "
        "changes. The choice is made on the seeds that are reported, which flatters it a little."
    )
    return Folded("The best choice for a budget", explanation, found, "budgets.csv")


def _differences(tables: Tables, experiment: str, names: Names) -> Folded:
    found = []
    for title, problem in _problems(tables, "differences", experiment):
        methods = problem["cell"].map(names.cells["method"])
        ranked = problem.assign(method=methods).sort_values(["regret_mean", "cell"])
        best = ranked.drop_duplicates("method")
        rows = [
            [
                names[row["cell"]],
                number(row["regret_mean"]),
                with_interval(*row[["difference_mean", "difference_low", "difference_high"]]),
                number(row["exchanges_mean"]),
            ]
            for _, row in best.iterrows()
        ]
        header = [
            "Algorithm",
            "Regret",
            f"Minus {names[problem['reference'].iloc[0]]}",
            "Exchanges",
        ]
        found.append((title, table(header, rows)))
    explanation = (
        "Where thresholds are swept, each algorithm is shown at the one with its least regret on "
        "the seeds that are reported, which flatters it a little. `tune` chooses on other seeds."
    )
    return Folded("Paired differences", explanation, found, "differences.csv")


def percent(row: Any) -> str:
    shown = f"{row['share']:.1%}"
    if not row["share_high"] - row["share_low"] > 1e-6:
        return shown
    return f"{shown} ({row['share_low']:.1%} to {row['share_high']:.1%})"


def _savings(tables: Tables, experiment: str, names: Names) -> Folded:
    learners = learners_on_data(tables, experiment)
    has_choices = any(cells["method"].duplicated().any() for cells in learners.values())
    header = ["Algorithm", "Exchanges", "Reward"]
    title, explanation = "The exchanges and reward of each algorithm", ""
    if has_choices:
        header.append(f"Share of its own best gain (aim: {NEARLY_ALL:.0%})")
        title = "The fewest exchanges for each algorithm"
        explanation = (
            "Each threshold is picked on the runs that are reported, which flatters it a little."
        )
    found = []
    for problem, savings in _problems(tables, "savings", experiment):
        chosen = [_cheapest(own, savings) for own in groups(learners[problem], ["method"])]
        chosen.sort(key=lambda each: each[0]["reward_mean"], reverse=True)
        rows = [
            [names[cell["cell"]], number(cell["exchanges_mean"]), _reward(cell, names), share]
            for cell, share in chosen
        ]
        found.append((problem, table(header, [row[: len(header)] for row in rows])))
    return Folded(title, explanation, found, "savings.csv")


def _cheapest(cells: pd.DataFrame, savings: pd.DataFrame) -> tuple[Any, str]:
    """One method's cheapest cell that keeps nearly all of its gain, and that share in words."""
    own = savings[savings["scope"].eq("method") & savings["cell"].isin(cells["cell"])]
    if own.empty:
        return cells.sort_values("reward_mean").iloc[-1], "no gain over random play"
    return own.iloc[0], percent(own.iloc[0]) if len(cells) > 1 else "nothing to choose"


def _reward(row: Any, names: Names) -> str:
    reward, chance = row["reward_mean"], row["random_reward_mean"]
    if pd.notna(each := names.cells.loc[row["cell"]].get("reward_per_pull_mean")):
        return f"{number(each)} a pull (random: {number(chance / row['horizon'])})"
    if 1.1 * chance <= reward < 100 * chance:
        return f"{number(reward)} ({number(reward / chance)} times random)"
    return f"{number(reward)} (random: {number(chance)})"


def tuned_choices(tables: Tables, experiment: str) -> list[dict[str, Any]]:
    """For each tuned cell: who it is, its values, and those at an edge of their grids."""
    tuning, names = tables.table("tuning"), Names(tables, experiment)
    chosen = tuning[tuning["chosen"].eq(True) & tuning["cell"].isin(names.cells.index)]
    problem = varying(names.cells, [*PROBLEM, "arrival"])
    choices = []
    for row in chosen.drop_duplicates("cell").to_dict("records"):
        cell = names.cells.loc[row["cell"]]
        values = {k: v if isinstance(v := cell[k], str) else f"{v:.6g}" for k in tuned_keys(cell)}
        edges = row["at_edge"].split() if isinstance(row["at_edge"], str) else []
        where = describe(cell, problem)
        choices.append(
            {"who": names[row["cell"]], "where": where, "values": values, "edges": edges}
        )
    return choices


def _tuning(tables: Tables, experiment: str, names: Names) -> Folded:
    rows = [
        [
            ", ".join(filter(None, [each["who"], each["where"]])),
            ", ".join(f"{key} = {value}" for key, value in each["values"].items()),
            f"at the edge of its grid: {', '.join(each['edges'])}" if each["edges"] else "",
        ]
        for each in tuned_choices(tables, experiment)
    ]
    explanation = "Chosen on seeds that no reported run uses and, on data, on an early part of it."
    found = [("", table(["Cell", "Chosen", "Warning"], rows))] if rows else []
    return Folded("The values that tuning chose", explanation, found, "tuning.csv")
