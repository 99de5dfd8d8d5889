"""Claims as data. To add one, decorate a function with `claim` in one of these modules."""

import pandas as pd

from fedbandits.analysis.claims import controls, experiments, extensions, rates, rivals
from fedbandits.analysis.claims.registry import CLAIMS
from fedbandits.analysis.csv_files import rounded
from fedbandits.analysis.tables import Tables

GROUPS = [module.GROUP for module in (rates, experiments, controls, extensions, rivals)]
COLUMNS = [
    *("claim", "verdict", "measured", "criterion", "statement"),
    *("estimate", "low", "high", "group", "experiment"),
]


def claims_table(tables: Tables) -> pd.DataFrame:
    """A row for each claim that the study's experiments can test."""
    rows = []
    for claim in sorted(CLAIMS, key=lambda claim: GROUPS.index(claim.group)):
        if claim.experiment is None:
            runs = tables.distinct_runs
        else:
            runs = tables.runs_of(claim.experiment)
            runs = runs[runs["data"].isna()]  # these claims are about generated problems
        if not runs.empty and (finding := claim.measure(runs)) is not None:
            said = claim.id, finding.verdict, finding.measured, claim.criterion, claim.statement
            numbers = (rounded(value, 5) for value in finding.estimate)
            rows.append([*said, *numbers, claim.group, claim.experiment or "bounds"])
    return pd.DataFrame(rows, columns=COLUMNS).sort_values("claim")


def in_reading_order(claims: pd.DataFrame) -> pd.DataFrame:
    order = {each.id: (GROUPS.index(each.group), place) for place, each in enumerate(CLAIMS)}
    return claims.iloc[sorted(range(len(claims)), key=lambda row: order[claims["claim"].iloc[row]])]
