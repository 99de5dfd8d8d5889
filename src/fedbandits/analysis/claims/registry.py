"""What a claim is, and how a measurement becomes a verdict."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

import numpy as np
import pandas as pd

from fedbandits.results.phrases import PHRASES, describe, varying, with_interval
from fedbandits.stats.intervals import Estimate
from fedbandits.study.extras import CLAIMS

# From best to worst: a claim with several parts takes the worst of their verdicts.
VERDICTS = ("holds", "vacuous", "inconclusive", "fails")
OWN_GROUP = "This study's own claims"
AFTER_PILOTS = "This criterion was set after pilot runs of one to four seeds."


class Finding(NamedTuple):
    verdict: str
    measured: str
    estimate: Estimate = Estimate(math.nan, math.nan, math.nan)
    remark: str = ""  # a few words that must be shown beside the verdict
    details: str = ""  # the rest of what was measured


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

    @property
    def is_taken(self) -> bool:
        """Whether a built-in claim has its name."""
        return any(each.id == self.id for each in sys.modules[__package__].CLAIMS)


def claims_in(module: object) -> list[Claim]:
    return list(getattr(module, CLAIMS, []))


@overload
def claim(id: Measure) -> Measure: ...
@overload
def claim(
    id: str | None = None,
    group: str = ...,
    experiment: str | None = ...,
    statement: str = ...,
    criterion: str = ...,
) -> Callable[[Measure], Measure]: ...
def claim(
    id: Any = None,
    group: str = OWN_GROUP,
    experiment: str | None = None,
    statement: str = "",
    criterion: str = "",
) -> Any:
    """Mark a function of an experiment's runs as a claim of the module that calls this.

    By default it is named after the function, and its docstring is the statement.
    """
    listed = sys._getframe(1).f_globals.setdefault(CLAIMS, [])

    def register(measure: Measure) -> Measure:
        name = id if isinstance(id, str) else measure.__name__.replace("_", "-")
        said = statement or " ".join((measure.__doc__ or name).split())
        listed.append(Claim(name, group, experiment, said, criterion or "See its code.", measure))
        return measure

    return register(id) if callable(id) else register


def as_finding(returned: Any) -> Finding:
    """A user's claim may also return a truth value, or None if the runs cannot test it."""
    if returned is None:
        return Finding("inconclusive", "nothing, as these runs cannot test it")
    if isinstance(returned, bool | np.bool_):
        return Finding("holds" if returned else "fails", "true" if returned else "false")
    if not isinstance(returned, Finding) or returned.verdict not in VERDICTS:
        raise ValueError(
            f"a claim must return True, False, None or a Finding whose verdict is one of "
            f"{', '.join(VERDICTS)}; not {returned!r:.60}"
        )
    return returned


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
        if key not in ("fixed_gap", "ridge", "threshold")
        and not any(varying(runs, [key]) for runs, _ in parts)
    ]
    telling = varying(pd.concat([runs.head(1) for runs, _ in parts]), fixed)
    if "method" in telling:
        telling = [key for key in telling if key != "arrival"]
    texts = [
        with_interval(*estimate) + (f" for {describe(runs.iloc[0], telling)}" if telling else "")
        for runs, estimate in parts
    ]
    if len(texts) > 2 and len({with_interval(*estimate) for _, estimate in parts}) == 1:
        texts = [f"{with_interval(*parts[0][1])} in each of {len(parts)} settings"]
    decisive = parts[verdicts.index(worst(verdicts))][1]
    return Finding(worst(verdicts), f"{name} {'; '.join(texts)}", decisive)


def together(*findings: Finding | None) -> Finding | None:
    """A claim that needs all of these."""
    made = [finding for finding in findings if finding is not None]
    if len(made) < len(findings):
        return None
    decisive = max(made, key=lambda finding: VERDICTS.index(finding.verdict))
    return decisive._replace(measured="; ".join(finding.measured for finding in made))
