"""The report's tables and sentences on which algorithm does best, and at what cost."""

from typing import Any

import pandas as pd

from fedbandits.analysis.grouping import groups
from fedbandits.analysis.phrases import contender, number, with_interval
from fedbandits.analysis.standings import NEARLY_ALL
from fedbandits.analysis.tables import Tables
from fedbandits.report.markdown import Markdown, table

_MOST_PROBLEMS = 12


def _rows_of(tables: Tables, name: str, experiment: str) -> pd.DataFrame:
    rows = tables.table(name)
    return rows[rows["experiment"] == experiment]


def budget_tables(tables: Tables, experiment: str) -> list[tuple[str, Markdown]]:
    """For each problem, the budgets at which the best choice changes."""
    found = []
    for problem in groups(_rows_of(tables, "budgets", experiment), ["problem"]):
        rows = [
            [f"{number(row['budget'])} {row['unit']}", contender(row), number(row["regret_mean"])]
            for _, row in problem.drop_duplicates(["unit", "cell"]).iterrows()
        ]
        found.append((problem["problem"].iloc[0], table(["Budget", "Best choice", "Regret"], rows)))
    return found[:_MOST_PROBLEMS]


def difference_tables(tables: Tables, experiment: str) -> list[tuple[str, str, Markdown]]:
    """For each problem: the reference, and each method's best cell against it."""
    found = []
    for problem in groups(_rows_of(tables, "differences", experiment), ["problem"]):
        reference = problem[problem["cell"] == problem["reference"]].iloc[0]
        best = problem.sort_values(["regret_mean", "cell"]).drop_duplicates("method")
        rows = [
            [
                contender(row),
                number(row["regret_mean"]),
                with_interval(*row[["difference_mean", "difference_low", "difference_high"]]),
                number(row["exchanges_mean"]),
            ]
            for _, row in best.iterrows()
        ]
        header = ["Algorithm", "Regret", "Paired difference", "Exchanges"]
        found.append((reference["problem"], contender(reference), table(header, rows)))
    return found[:_MOST_PROBLEMS]


def _share(row: Any) -> str:
    percent = f"{row['share']:.1%}"
    if not row["share_low"] < row["share_high"]:
        return percent
    return f"{percent} ({row['share_low']:.1%} to {row['share_high']:.1%})"


def savings_answers(tables: Tables) -> list[str]:
    """For each problem on data: how little communication keeps nearly all of the reward."""
    savings = tables.table("savings")
    answers = []
    for _, row in savings[savings["scope"] == "all"].iterrows():
        best = contender({"method": row["best_method"], "threshold": row["best_threshold"]})
        where = f"In {row['experiment']} ({row['problem']})"
        spent = f"{number(row['exchanges_mean'])} exchanges for {number(row['horizon'])} events"
        if row["exchanges_mean"] == 0:
            answers.append(
                f"{where}, do not federate: {contender(row)} never communicates, and keeps "
                f"{_share(row)} of the best gain over random play."
            )
        elif contender(row) == best:
            answers.append(
                f"{where}, {best} earns the most, with {spent}. Nothing that was tried keeps "
                f"{NEARLY_ALL:.0%} of its gain over random play with fewer."
            )
        else:
            answers.append(
                f"{where}, {spent} are enough: {contender(row)} keeps {_share(row)} of the best "
                f"gain over random play, which {best} reaches with "
                f"{number(row['best_exchanges'])} exchanges."
            )
    return answers


def savings_tables(tables: Tables, experiment: str) -> list[tuple[str, Markdown]]:
    savings = _rows_of(tables, "savings", experiment)
    header = ["Algorithm", "Exchanges", "Reward", f"Share of its best gain (aim: {NEARLY_ALL:.0%})"]
    found = []
    for problem in groups(savings[savings["scope"] == "method"], ["problem"]):
        rows = [
            [contender(row), number(row["exchanges_mean"]), _reward(row), _share(row)]
            for _, row in problem.sort_values("reward_mean", ascending=False).iterrows()
        ]
        found.append((problem["problem"].iloc[0], table(header, rows)))
    return found[:_MOST_PROBLEMS]


def _reward(row: Any) -> str:
    reward, chance = row["reward_mean"], row["random_reward_mean"]
    if chance > 0.01 * abs(reward):
        return f"{number(reward)} ({number(reward / chance)} times random)"
    return f"{number(reward)} (random: {number(chance)})"
