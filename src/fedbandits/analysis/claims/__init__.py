"""Claims as data. To add one, decorate a function with `claim` in any module here."""

import pkgutil
from collections.abc import Iterable
from importlib import import_module

import pandas as pd

from fedbandits import plugins
from fedbandits.analysis.claims import (
    controls,
    experiments,
    extensions,
    federating,
    inequalities,
    reproductions,
    rivals,
)
from fedbandits.analysis.claims.registry import OWN_GROUP, Claim, Finding, as_finding, claims_in
from fedbandits.errors import PluginError
from fedbandits.results.csv_files import rounded
from fedbandits.results.tables import Tables

_IN_ORDER = (inequalities, experiments, extensions, rivals, federating, reproductions, controls)
GROUPS = [OWN_GROUP, *(each.GROUP for each in _IN_ORDER)]
CLAIMS = [
    claim
    for module in sorted(name for _, name, _ in pkgutil.iter_modules(__path__))
    for claim in claims_in(import_module(f"{__name__}.{module}"))
]
COLUMNS = [
    *("claim", "verdict", "measured", "criterion", "statement"),
    *("estimate", "low", "high", "group", "experiment", "remark", "details"),
]


def claims_table(tables: Tables, own: Iterable[str] = ()) -> pd.DataFrame:
    """A row for each built-in claim that the study can test, and for each in the files `own`."""
    names = set(tables.summary["experiment"])
    found = []
    for claim in (claim for claim in CLAIMS if claim.experiment in (None, *names)):
        runs = _runs_for(claim, tables)
        runs = runs[runs["data"].isna()] if claim.experiment else runs  # about generated problems
        found.append((claim, None if runs.empty else claim.measure(runs)))
    for source in own:
        module = plugins.load_module(source)
        found += [(claim, _users(claim, module, tables)) for claim in claims_in(module)]
    rows = [
        [
            *(claim.id, finding.verdict, finding.measured, claim.criterion, claim.statement),
            *(rounded(value, 5) for value in finding.estimate),
            *(claim.group, claim.experiment or "bounds", finding.remark, finding.details),
        ]
        for claim, finding in found
        if finding
    ]
    return pd.DataFrame(rows, columns=COLUMNS).sort_values("claim")


def _runs_for(claim: Claim, tables: Tables) -> pd.DataFrame:
    return tables.runs_of(claim.experiment) if claim.experiment else tables.distinct_runs


def _users(claim: Claim, module: object, tables: Tables) -> Finding:
    runs, guard = _runs_for(claim, tables).copy(), plugins.Guard.of_module(module)
    try:
        finding: Finding = guard(lambda: as_finding(claim.measure(runs)))
    except PluginError as error:
        raise PluginError(f"the claim {claim.id}: {error}") from error.__cause__
    return finding


def in_reading_order(claims: pd.DataFrame) -> pd.DataFrame:
    places = {each.id: place for place, each in enumerate(CLAIMS)}
    groups = claims["group"].map({group: place for place, group in enumerate(GROUPS)}).fillna(0)
    ranked = claims.assign(rank=groups, place=claims["claim"].map(places))
    return claims.loc[ranked.sort_values(["rank", "group", "place"], kind="stable").index]
