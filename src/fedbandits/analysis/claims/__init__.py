"""Claims as data. To add one, decorate a function with `claim` in any module here."""

import pkgutil
from importlib import import_module

import pandas as pd

from fedbandits.analysis.claims import (
    controls,
    experiments,
    extensions,
    rates,
    reproductions,
    rivals,
)
from fedbandits.analysis.claims.registry import CLAIMS
from fedbandits.analysis.csv_files import rounded
from fedbandits.analysis.tables import Tables

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

GROUPS = [
    module.GROUP for module in (rates, experiments, extensions, rivals, reproductions, controls)
]
COLUMNS = [
    *("claim", "verdict", "measured", "criterion", "statement"),
    *("estimate", "low", "high", "group", "experiment", "remark"),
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
            rows.append(
                [*said, *numbers, claim.group, claim.experiment or "bounds", finding.remark]
            )
    return pd.DataFrame(rows, columns=COLUMNS).sort_values("claim")


def in_reading_order(claims: pd.DataFrame) -> pd.DataFrame:
    order = {each.id: (GROUPS.index(each.group), place) for place, each in enumerate(CLAIMS)}
    return claims.iloc[sorted(range(len(claims)), key=lambda row: order[claims["claim"].iloc[row]])]
