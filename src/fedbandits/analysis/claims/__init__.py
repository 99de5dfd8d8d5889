"""Claims as data. To add one, decorate a function with `claim` in any module here."""

import pkgutil
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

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
from fedbandits.analysis.claims.registry import (
    OWN_GROUP,
    Claim,
    Finding,
    as_finding,
    claims_in,
    controlled,
    with_remark,
)
from fedbandits.errors import PluginError
from fedbandits.results.csv_files import rounded
from fedbandits.results.tables import Tables

_IN_ORDER = (inequalities, experiments, extensions, rivals, federating, reproductions, controls)
GROUPS = [OWN_GROUP, *(module.GROUP for module in _IN_ORDER)]
CLAIMS = [
    claim
    for module in sorted(name for _, name, _ in pkgutil.iter_modules(__path__))
    for claim in claims_in(import_module(f"{__name__}.{module}"))
]
COLUMNS = [
    *("claim", "verdict", "measured", "criterion", "statement"),
    *("estimate", "low", "high", "group", "experiment", "remark", "details"),
    *("control", "cause"),
]


class _Result(NamedTuple):
    claim: Claim
    finding: Finding  # before its control is taken into account
    cause: str  # blank unless it fails


def claims_table(tables: Tables, files: Iterable[str] = ()) -> pd.DataFrame:
    """A row for each built-in claim that the study can test, and for each in the user's `files`."""
    results = _built_in_results(tables)
    for file in files:
        module = plugins.load_module(file)
        results += [
            _users_result(claim, module, tables) for claim in _tested(claims_in(module), tables)
        ]
    verdicts = {result.claim.id: result.finding.verdict for result in results}
    rows = []
    for claim, measured, cause in results:
        finding = controlled(measured, verdicts.get(claim.control)) if claim.control else measured
        if changes := _changed_keys(claim, tables):
            remark = f"with {changes}, which is not the setting that the claim was written for"
            finding = with_remark(finding, remark)
            if isinstance(claim.cause, str):  # a fixed text explains only the original setting
                cause = ""
        if claim.experiment is None and not claim.is_taken and "omitted" in tables.study:
            finding = with_remark(finding, "on only some of the study's experiments")
        rows.append(
            [
                *(claim.id, finding.verdict, finding.measured, claim.criterion, claim.statement),
                *(rounded(value, 5) for value in finding.estimate),
                *(claim.group, claim.experiment or "bounds", finding.remark, finding.details),
                *(claim.control, cause),
            ]
        )
    return pd.DataFrame(rows, columns=COLUMNS).sort_values("claim")


def _tested(claims: list[Claim], tables: Tables) -> list[Claim]:
    """The claims that this study can test: those that name no experiment, or one that it ran."""
    names = set(tables.summary["experiment"])
    return [claim for claim in claims if claim.experiment in (None, *names)]


def _changed_keys(claim: Claim, tables: Tables) -> str:
    """The values that `--set` replaced in the claim's experiments, such as `dim = 10`."""
    changes: dict[str, object] = {}
    for experiment in tables.study["experiments"]:
        if claim.experiment in (None, experiment["name"]):
            changes |= experiment.get("changed", {})
    return ", ".join(f"{key} = {value}" for key, value in changes.items())


def _built_in_results(tables: Tables) -> list[_Result]:
    """Test each built-in claim for which the study has the experiment and the cells."""
    results = []
    for claim in _tested(CLAIMS, tables):
        runs = _runs_for(claim, tables)
        if claim.experiment:  # such a claim is about generated problems
            runs = runs[runs["data"].isna()]
        if not runs.empty and (finding := claim.measure(runs)):
            results.append(_result(claim, finding, runs))
    return results


def _users_result(claim: Claim, module: ModuleType, tables: Tables) -> _Result:
    """Test a user's claim on a copy of its runs, and name the claim in any error that it raises."""
    runs = _runs_for(claim, tables)
    guard = plugins.Guard.of_module(module)
    try:
        finding = guard(lambda: as_finding(claim.measure(runs.copy())))
        result: _Result = guard(lambda: _result(claim, finding, runs.copy()))
    except PluginError as error:
        raise PluginError(f"the claim {claim.id}: {error}") from error.__cause__
    return result


def _result(claim: Claim, finding: Finding, runs: pd.DataFrame) -> _Result:
    """A claim with its verdict (`finding`) and, if it fails, the explanation that it gives."""
    return _Result(claim, finding, claim.cause_in(runs) if finding.verdict == "fails" else "")


def _runs_for(claim: Claim, tables: Tables) -> pd.DataFrame:
    """The runs of the claim's experiment, or if it names none, every run once."""
    return tables.runs_of(claim.experiment) if claim.experiment else tables.distinct_runs


def in_reading_order(claims: pd.DataFrame) -> pd.DataFrame:
    """The rows of claims.csv by group, the user's groups first, and then as they are declared."""
    group_places = {group: place for place, group in enumerate(GROUPS)}
    claim_places = {claim.id: place for place, claim in enumerate(CLAIMS)}
    ranked = claims.assign(
        rank=claims["group"].map(group_places).fillna(0), place=claims["claim"].map(claim_places)
    )
    return claims.loc[ranked.sort_values(["rank", "group", "place"], kind="stable").index]
