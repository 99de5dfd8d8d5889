"""The report's tables on claims, bounds and settings."""

from typing import Any

import pandas as pd

from fedbandits.analysis.claims import controls
from fedbandits.report.markdown import Markdown, escaped, table
from fedbandits.report.sentences import sentence
from fedbandits.results.grouping import groups
from fedbandits.results.phrases import algorithm_name, number
from fedbandits.results.tables import Tables

AS_EXPECTED, UNEXPECTED = "fails, as it should", "should have failed"


def badge(claim: Any) -> Markdown:
    """The verdict, with whatever must be read beside it."""
    word = claim["verdict"]
    if claim["group"] == controls.GROUP:
        word = AS_EXPECTED if word == "fails" else UNEXPECTED
    return Markdown(f"**{word}** {escaped(claim['remark'])}".strip())


def measurement(claim: Any) -> str:
    return sentence(claim["measured"])


def verdict_table(claims: pd.DataFrame) -> Markdown:
    rows = [
        [
            Markdown(f"[{escaped(row['statement'])}](#{anchor(row['claim'])})"),
            badge(row),
            measurement(row),
        ]
        for row in claims.to_dict("records")
    ]
    return table(["Claim", "Verdict", "Measured"], rows)


def anchor(heading: str) -> str:
    return "".join(c for c in heading.lower().replace(" ", "-") if c.isalnum() or c in "-_")


def vacuous_bounds(tables: Tables) -> list[tuple[str, str]]:
    """For each setting, the bounds that none of its horizons makes informative."""
    horizons = tables.table("horizons")
    return [
        (
            rows["setting"].iloc[0],
            ", ".join(rows["algorithm"].map(algorithm_name) + "'s " + rows["bound"]),
        )
        for rows in groups(horizons[horizons["measured_from"].isna()], ["setting"])
    ]


def horizon_table(tables: Tables) -> Markdown | None:
    rows = [
        [
            f"{algorithm_name(row['algorithm'])}, {row['bound']}",
            row["setting"],
            number(row["measured_from"])
            if pd.notna(row["measured_from"])
            else f"none up to {number(row['longest_run'])}",
            number(row["guaranteed_from"]) if pd.notna(row["guaranteed_from"]) else "never",
        ]
        for _, row in tables.table("horizons").iterrows()
    ]
    header = ["Bound", "Setting", "In the runs, from T", "In any run, from T"]
    return table(header, rows) if rows else None


def settings_table(tables: Tables) -> Markdown:
    rows = []
    for experiment in tables.study["experiments"]:
        cells = tables.cells(experiment["name"])
        played = cells["data"].astype(object).fillna(cells["environment"])
        sizes = [_values(cells[key]) for key in ("horizon", "clients", "dim", "arms", "noise")]
        rows.append(
            [experiment["name"], _values(played), *sizes, experiment["cells"], experiment["seeds"]]
        )
    return table(["Experiment", "Problem", "T", "M", "d", "K", "Noise", "Cells", "Seeds"], rows)


def _values(column: pd.Series) -> str:
    values = [v if isinstance(v, str) else number(v) for v in sorted(column.dropna().unique())]
    if len(values) > 2 and pd.api.types.is_numeric_dtype(column):
        return f"{values[0]} to {values[-1]}"
    return "; ".join(values) or "unknown"
