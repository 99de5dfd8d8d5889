"""The report's tables and result sentences, built from the study's tables."""

from collections import Counter
from typing import Any

import pandas as pd

from fedbandits.analysis.comparison import NEARLY_ALL
from fedbandits.analysis.labels import contender, number, with_interval
from fedbandits.analysis.tables import Tables, groups
from fedbandits.report.markdown import Markdown, table

_MOST_PROBLEMS = 12
_VERBS = {
    "holds": ("holds", "hold"),
    "vacuous": ("is vacuous", "are vacuous"),
    "inconclusive": ("is inconclusive", "are inconclusive"),
    "fails": ("fails", "fail"),
}


def tally(claims: list[dict[str, Any]]) -> str:
    counts = Counter(claim["verdict"] for claim in claims)
    parts = [
        f"{counts[verdict]} {forms[counts[verdict] > 1]}"
        for verdict, forms in _VERBS.items()
        if counts[verdict]
    ]
    return f"Of the claims that this study tests, {', '.join(parts)}." if parts else ""


def vacuous_bounds(tables: Tables) -> list[tuple[str, str]]:
    """For each setting, the bounds that none of its horizons makes informative."""
    horizons = tables.table("horizons")
    return [
        (rows["setting"].iloc[0], "; ".join(rows["algorithm"] + "'s on " + rows["bound"]))
        for rows in groups(horizons[horizons["measured_from"].isna()], ["setting"])
    ]


def verdict_table(claims: pd.DataFrame) -> Markdown:
    rows = [
        [Markdown(f"[{row.claim}](#{row.claim})"), Markdown(f"**{row.verdict}**"), row.statement]
        for row in claims.itertuples()
    ]
    return table(["Claim", "Verdict", "Statement"], rows)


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
        if contender(row) == best:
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


def horizon_table(tables: Tables) -> Markdown | None:
    rows = [
        [
            f"{row['algorithm']}, {row['bound']}",
            row["setting"],
            number(row["measured_from"])
            if pd.notna(row["measured_from"])
            else f"none up to {number(row['longest_run'])}",
            number(row["guaranteed_from"]) if pd.notna(row["guaranteed_from"]) else "never",
        ]
        for _, row in tables.table("horizons").iterrows()
    ]
    return (
        table(["Bound", "Setting", "In the runs, from T", "In any run, from T"], rows)
        if rows
        else None
    )


def settings_table(tables: Tables) -> Markdown:
    rows = []
    for experiment in tables.study["experiments"]:
        cells = tables.cells(experiment["name"])
        sizes = [
            _values(cells[key]) for key in ("task", "horizon", "clients", "dim", "arms", "noise")
        ]
        rows.append([experiment["name"], *sizes, experiment["cells"], experiment["seeds"]])
    return table(["Experiment", "Problem", "T", "M", "d", "K", "Noise", "Cells", "Seeds"], rows)


def _values(column: pd.Series) -> str:
    values = [v if isinstance(v, str) else number(v) for v in sorted(column.dropna().unique())]
    if len(values) > 2 and pd.api.types.is_numeric_dtype(column):
        return f"{values[0]} to {values[-1]}"
    return "; ".join(values) or "unknown"
