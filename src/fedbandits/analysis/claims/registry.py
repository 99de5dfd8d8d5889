"""What a claim is, and how a measurement becomes a verdict."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from fedbandits.analysis.intervals import Estimate
from fedbandits.analysis.phrases import PHRASES, describe, varying, with_interval

# From best to worst: a claim with several parts takes the worst of their verdicts.
VERDICTS = ("holds", "vacuous", "inconclusive", "fails")
AFTER_PILOTS = "This criterion was set after pilot runs of one to four seeds."


class Finding(NamedTuple):
    verdict: str
    measured: str
    estimate: Estimate = Estimate(math.nan, math.nan, math.nan)
    remark: str = ""  # a few words that must be shown beside the verdict


# Given an experiment's runs, a finding; or None, if they cannot test the claim.
Measure = Callable[[pd.DataFrame], Finding | None]


@dataclass(frozen=True)
class Claim:
    id: str
    group: str
    experiment: str | None  # None: every run of the study, once
    statement: str
    criterion: str
    measure: Measure


CLAIMS: list[Claim] = []


def claim(
    id: str, group: str, experiment: str | None, statement: str, criterion: str
) -> Callable[[Measure], Measure]:
    """Register the decorated function as the measure of a claim."""

    def register(measure: Measure) -> Measure:
        CLAIMS.append(Claim(id, group, experiment, statement, criterion, measure))
        return measure

    return register


def verdict(estimate: Estimate, least: float = -math.inf, most: float = math.inf) -> str:
    if least <= estimate.low and estimate.high <= most:
        return "holds"
    return "fails" if estimate.high < least or estimate.low > most else "inconclusive"


def worst(verdicts: Sequence[str]) -> str:
    return max(verdicts, key=VERDICTS.index)


# The nearest numbers to 0, for criteria that a difference of exactly 0 must not meet.
ABOVE_ZERO = math.ulp(0.0)
BELOW_ZERO = -ABOVE_ZERO


def judged(
    name: str,
    parts: Sequence[tuple[pd.DataFrame, Estimate]],
    least: float = -math.inf,
    most: float = math.inf,
) -> Finding | None:
    """One finding from the same measurement on several groups of runs."""
    if not parts:
        return None
    verdicts = [verdict(estimate, least, most) for _, estimate in parts]
    fixed = [
        key
        for key in PHRASES
        if key not in ("tuned_gap", "ridge") and not any(varying(runs, [key]) for runs, _ in parts)
    ]
    telling = varying(pd.concat([runs.head(1) for runs, _ in parts]), fixed)
    if "method" in telling:
        telling = [key for key in telling if key != "arrival"]
    texts = [
        with_interval(*estimate) + (f" for {describe(runs.iloc[0], telling)}" if telling else "")
        for runs, estimate in parts
    ]
    decisive = parts[verdicts.index(worst(verdicts))][1]
    return Finding(worst(verdicts), f"{name} {'; '.join(texts)}", decisive)


def together(*findings: Finding | None) -> Finding | None:
    """A claim that needs all of these."""
    made = [finding for finding in findings if finding is not None]
    if len(made) < len(findings):
        return None
    decisive = max(made, key=lambda finding: VERDICTS.index(finding.verdict))
    return decisive._replace(measured="; ".join(finding.measured for finding in made))
