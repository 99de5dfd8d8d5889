"""The report's tables on claims, bounds and settings."""

from collections import Counter

import pandas as pd

from fedbandits.analysis.claims import controls
from fedbandits.report.experiment import Claim
from fedbandits.report.markdown import Markdown, escaped, table
from fedbandits.results.grouping import groups
from fedbandits.results.phrases import algorithm_name, capitalised, number
from fedbandits.results.tables import Tables

AS_EXPECTED, UNEXPECTED = "fails, as it should", "should have failed"
# Each verdict after a count of one, and after a larger count.
_VERBS = {
    "holds": ("holds", "hold"),
    "vacuous": ("is vacuous", "are vacuous"),
    "inconclusive": ("is inconclusive", "are inconclusive"),
    "fails": ("fails", "fail"),
}


def is_control(claim: Claim) -> bool:
    """Whether a claim is a control: a test of a learner that lacks the mechanism."""
    return bool(claim["group"] == controls.GROUP)


def by_group(claims: list[Claim]) -> dict[str, list[Claim]]:
    grouped: dict[str, list[Claim]] = {}
    for claim in claims:
        grouped.setdefault(claim["group"], []).append(claim)
    return grouped


def tally(claims: list[Claim]) -> str:
    """Count the claims' verdicts in words, such as `3 hold, 1 fails`."""
    counts = Counter(claim["verdict"] for claim in claims)
    if all(map(is_control, claims)):
        return f"{counts['fails']} of {len(claims)} fail, as they should"
    return ", ".join(
        f"{counts[verdict]} {singular if counts[verdict] == 1 else plural}"
        for verdict, (singular, plural) in _VERBS.items()
        if counts[verdict]
    )


def verdict_word(claim: Claim) -> str:
    """The verdict; for a control, whether it failed as it should."""
    if is_control(claim):
        return AS_EXPECTED if claim["verdict"] == "fails" else UNEXPECTED
    return str(claim["verdict"])


def badge(claim: Claim) -> Markdown:
    """A claim's verdict in bold, followed by any remark that qualifies it."""
    return Markdown(f"**{verdict_word(claim)}** {escaped(claim['remark'])}".strip())


def lead_in(claim: Claim) -> Markdown:
    """The verdict in bold, to stand before the claim's statement. Any remark ends in a colon."""
    return Markdown(f"{badge(claim)}:") if claim["remark"] else badge(claim)


def measurement(claim: Claim) -> str:
    """What was measured, as a sentence."""
    return f"{capitalised(claim['measured'])}."


def link(claim: Claim, text: str) -> Markdown:
    """A link to how the claim was judged."""
    return Markdown(f"[{escaped(text)}](#{anchor(claim['claim'])})")


def verdict_table(claims: list[Claim], all_claims: list[Claim]) -> Markdown:
    """A row for each of `claims`. Their controls are looked for in `all_claims`."""
    by_id = {claim["claim"]: claim for claim in all_claims}
    rows = []
    for claim in claims:
        verdict = badge(claim)
        if control := by_id.get(claim["control"]):
            control_verdict = f"{link(control, 'Its control')} **{verdict_word(control)}**"
            verdict = Markdown(f"{verdict}<br>{control_verdict}")
        rows.append([link(claim, claim["statement"]), verdict, measurement(claim)])
    return table(["Claim", "Verdict", "Measured"], rows)


def anchor(heading: str) -> str:
    """The id that GitHub gives a heading, so that one link serves Markdown and HTML."""
    return "".join(c for c in heading.lower().replace(" ", "-") if c.isalnum() or c in "-_")


def vacuous_bounds(tables: Tables) -> list[tuple[str, str]]:
    """Pairs of a setting and the names of the bounds that say nothing in it.

    Such a bound was no better than the trivial one at any horizon that was run.
    """
    horizons = tables.table("horizons")
    vacuous = horizons[horizons["measured_from"].isna()]
    found = []
    for rows in groups(vacuous, ["setting"]):
        names = rows["algorithm"].map(algorithm_name) + "'s " + rows["bound"]
        found.append((rows["setting"].iloc[0], ", ".join(names)))
    return found


def horizon_table(tables: Tables) -> Markdown | None:
    """A table of the horizon from which each bound beats the trivial one; None if it is empty.

    One column has the horizon measured in the runs, and one the horizon that the theory guarantees.
    """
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
    """The problems, sizes, cells and seeds of each experiment."""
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
    """A column's distinct values in words: a range of many numbers, or else a list."""
    values = [v if isinstance(v, str) else number(v) for v in sorted(column.dropna().unique())]
    if len(values) > 2 and pd.api.types.is_numeric_dtype(column):
        return f"{values[0]} to {values[-1]}"
    return "; ".join(values) or "unknown"
