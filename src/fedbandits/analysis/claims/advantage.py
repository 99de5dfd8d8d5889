"""The saving that the paper is about: few arms in many dimensions, and what it rests on."""

from functools import partial

import pandas as pd

from fedbandits.analysis.claims import experiments, rates, rivals
from fedbandits.analysis.claims.ladders import ladder_notes, worst_case, worst_case_ratio
from fedbandits.analysis.claims.registry import AFTER_PILOTS, Estimates, Finding, claim, judged
from fedbandits.analysis.claims.statistics import at_defaults
from fedbandits.analysis.exploration import rule_of
from fedbandits.results.grouping import groups, series
from fedbandits.results.phrases import number
from fedbandits.results.subjects import ASYNC, FEDLINUCB, method

NOISE_RIDGE = {"ridge": "noise"}
_CRITERION = (
    "At the largest d, its largest regret over a ladder of gaps is at most half FedLinUCB's. "
    f"{AFTER_PILOTS}"
)


def _contests(ridge: dict[str, str], is_narrowed: bool, runs: pd.DataFrame) -> list[pd.DataFrame]:
    """For each problem, the runs that set FedSupLinUCB against FedLinUCB, at the largest dimension.

    `ridge` is the option that both have, or empty for the default. If `is_narrowed`, FedLinUCB's
    width multiplier `beta` is three times the noise. Each table covers several gaps between the
    arms, and its column `is_rival` marks FedLinUCB's rows.
    """
    contests = []
    for group in series(runs[runs["gap"].notna()], "method", "dim", "gap"):
        beta = {"beta": 3 * group["noise"].iloc[0]} if is_narrowed else {}
        pair = at_defaults(group, method(ASYNC, **ridge), method(FEDLINUCB, **ridge, **beta))
        pair = pair[pair["dim"] == pair["dim"].max()]
        if pair["method"].nunique() == 2 and pair["gap"].nunique() > 1:
            contests.append(pair.assign(is_rival=pair["algorithm"].eq(FEDLINUCB)))
    return contests


def _advantage(ridge: dict[str, str], is_narrowed: bool, runs: pd.DataFrame) -> Finding | None:
    """Judge whether FedSupLinUCB's worst-case regret is at most half of FedLinUCB's.

    The worst case is over the gaps between the arms, at the largest dimension. `ridge` is the
    option that both have, and `is_narrowed` gives FedLinUCB narrower intervals than its default.
    """
    parts: Estimates = []
    worst_cases = []
    for pair in _contests(ridge, is_narrowed, runs):
        parts.append((pair, worst_case_ratio(pair)))
        ours = worst_case(pair[~pair["is_rival"]])
        theirs = worst_case(pair[pair["is_rival"]])
        worst_cases.append(f"{number(ours)} against {number(theirs)} at d = {pair['dim'].iloc[0]}")
    finding = judged("the ratio of its worst case to FedLinUCB's is", parts, most=0.5)
    ladders = [ladder for pair, _ in parts for ladder in groups(pair, ["method"])]
    return finding and finding._replace(
        measured=f"{finding.measured}: {'; '.join(worst_cases)}",
        details="; ".join(ladder_notes(ladders)),
    )


def _widths_cause(ridge: dict[str, str], is_narrowed: bool, runs: pd.DataFrame) -> str:
    """Explain why FedSupLinUCB did not beat FedLinUCB: their intervals were about equally wide.

    `alpha` and `beta` multiply their widths. The text is empty if FedLinUCB's is over twice as
    large. `ridge` and `is_narrowed` select the runs that the failed claim compared.
    """
    pair = _contests(ridge, is_narrowed, runs)[0]
    alpha = rule_of(pair[~pair["is_rival"]].iloc[0]).constants().alpha[1]
    beta = pair.loc[pair["is_rival"], "beta"].iloc[0]
    if beta > 2 * alpha:
        return ""
    reason = "" if ridge else ", as the ridge adds 1 to both"
    return (
        "The advantage comes from narrower confidence intervals. Here FedLinUCB's are only "
        f"{number(beta / alpha, 2)} times as wide as FedSupLinUCB's{reason}: beta is "
        f"{number(beta)}, and alpha_s is {number(alpha)}."
    )


claim(
    "finite-actions-advantage",
    experiments.GROUP,
    "advantage",
    "With few arms in many dimensions and the ridge scaled to the noise, FedSupLinUCB's narrower "
    "intervals give it a lower worst case than FedLinUCB has at its default width.",
    _CRITERION,
    cause=partial(_widths_cause, NOISE_RIDGE, False),
)(partial(_advantage, NOISE_RIDGE, False))
claim(
    "finite-actions-dimension-rate",
    experiments.GROUP,
    "advantage",
    "Where optimism is costly and the ridge is scaled to the noise, worst-case regret grows like "
    "sqrt(d).",
    rates.DIMENSION_CRITERION,
    control="control-linucb-dimension",
)(partial(rates.dimension_rate, (method(ASYNC, **NOISE_RIDGE),)))
claim(
    "advantage-survives-tuning",
    rivals.GROUP,
    "advantage",
    "FedSupLinUCB keeps its worst-case advantage when FedLinUCB is narrowed to three times the "
    "noise.",
    _CRITERION,
    cause=partial(_widths_cause, NOISE_RIDGE, True),
)(partial(_advantage, NOISE_RIDGE, True))
claim(
    "advantage-at-ridge-one",
    rivals.GROUP,
    "advantage",
    "FedSupLinUCB keeps its worst-case advantage with the slides' ridge of 1.",
    _CRITERION,
    cause=partial(_widths_cause, {}, False),
)(partial(_advantage, {}, False))
