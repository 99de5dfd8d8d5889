"""The report's tables and sentences on claims, bounds and settings."""

from collections import Counter
from typing import Any

import pandas as pd

from fedbandits.analysis.grouping import groups
from fedbandits.analysis.phrases import number
from fedbandits.analysis.tables import Tables
from fedbandits.report.markdown import Markdown, escaped, table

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
        [
            Markdown(f"[{row.claim}](#{row.claim})"),
            Markdown(f"**{row.verdict}** {escaped(row.remark)}".strip()),
            row.statement,
        ]
        for row in claims.itertuples()
    ]
    return table(["Claim", "Verdict", "Statement"], rows)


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
