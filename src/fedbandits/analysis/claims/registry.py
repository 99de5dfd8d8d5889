"""What a claim is, and how a measurement becomes a verdict."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

import numpy as np
import pandas as pd

from fedbandits.errors import InputError
from fedbandits.results.phrases import PHRASES, describe, varying, with_interval
from fedbandits.stats.intervals import Estimate
from fedbandits.study.extras import CLAIMS

# From best to worst: a claim with several parts takes the worst of their verdicts.
VERDICTS = ("holds", "vacuous", "inconclusive", "fails")
OWN_GROUP = "This study's own claims"
AFTER_PILOTS = "This criterion was set after pilot runs of one to four seeds."
TIGHTENED = "The test against learning alone was added later, since that met the rest."


class Finding(NamedTuple):
    """A claim's verdict, with the measurement that it rests on.

    Attributes
    ----------
    verdict : {"holds", "vacuous", "inconclusive", "fails"}
        See "Claims" in docs/theory.md.
    measured : str
        What was measured, in a sentence without its full stop.
    estimate : Estimate, optional
        The number that decided the verdict, and its 95% interval.
    remark : str, optional
        A few words that must be shown beside the verdict.
    details : str, optional
        The rest of what was measured.

    Examples
    --------
    >>> import fedbandits as fb
    >>> fb.Finding("holds", "no run sent more than 100 messages").verdict
    'holds'
    """

    verdict: str
    measured: str
    estimate: Estimate = Estimate(math.nan, math.nan, math.nan)
    remark: str = ""
    details: str = ""


# Given an experiment's runs, a finding; or None, if they cannot test the claim.
Measure = Callable[[pd.DataFrame], Finding | None]
# Why a claim fails: a text, or a function that writes one from the experiment's runs.
Cause = str | Callable[[pd.DataFrame], str]
# The same measurement on several groups of runs: each group, with its estimate.
Estimates = list[tuple[pd.DataFrame, Estimate]]


@dataclass(frozen=True)
class Claim:
    """A statement, with the function that tests it. `claim` documents the fields."""

    id: str
    group: str
    experiment: str | None
    statement: str
    criterion: str
    measure: Measure
    control: str = ""
    cause: Cause = ""

    @property
    def is_taken(self) -> bool:
        """Whether a built-in claim already has this claim's id, so that a user's may not."""
        return any(built_in.id == self.id for built_in in sys.modules[__package__].CLAIMS)

    def cause_in(self, runs: pd.DataFrame) -> str:
        """Why the claim fails on these runs, or nothing if it gives no cause."""
        return self.cause if isinstance(self.cause, str) else str(self.cause(runs))


def claims_in(module: object) -> list[Claim]:
    """The claims that `claim` has marked in this module."""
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
    control: str = ...,
    cause: Cause = ...,
) -> Callable[[Measure], Measure]: ...
def claim(
    id: str | Measure | None = None,
    group: str = OWN_GROUP,
    experiment: str | None = None,
    statement: str = "",
    criterion: str = "",
    control: str = "",
    cause: Cause = "",
) -> Measure | Callable[[Measure], Measure]:
    """Mark a function of an experiment's runs as a claim, which gets a verdict in the report.

    The function takes rows of `runs.csv`. It returns a `Finding`, True or False, or None if the
    runs cannot test the claim. List its file under `claims` in the study.

    Parameters
    ----------
    id : str, optional
        The claim's name. By default it is the function's, with hyphens for underscores.
    group : str, optional
        The heading under which the report lists it.
    experiment : str, optional
        The experiment whose runs the function gets. By default it gets every run of the study.
    statement : str, optional
        What is claimed. By default it is the function's docstring.
    criterion : str, optional
        What the measurement must show. Write it before you look at a result.
    control : str, optional
        The name of a claim that puts a learner without the mechanism to the same test. Unless
        that claim fails, this one is at best inconclusive.
    cause : str or callable, optional
        Why the claim fails, shown only if it does: a text, or a function of the runs.

    Returns
    -------
    callable
        A decorator, which leaves the function as it is.

    Examples
    --------
    >>> import fedbandits as fb
    >>> @fb.claim(experiment="rivals", criterion="In every run.")
    ... def few_messages(runs):
    ...     '''No run sends more than 100 messages.'''
    ...     return runs["messages"].max() <= 100
    """
    callers_claims = sys._getframe(1).f_globals.setdefault(CLAIMS, [])

    def register(measure: Measure) -> Measure:
        """Add the function to its module's list of claims, and return it unchanged.

        The claim's name and statement default to the function's name and docstring.
        """
        name = id if isinstance(id, str) else measure.__name__.replace("_", "-")
        text = statement or " ".join((measure.__doc__ or name).split())
        test = criterion or "See its code."
        callers_claims.append(Claim(name, group, experiment, text, test, measure, control, cause))
        return measure

    return register(id) if callable(id) else register


def as_finding(returned: Any) -> Finding:
    """The finding for what a user's claim returned: a `Finding`, a truth value, or None."""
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
    """Whether the estimate's interval is inside the limits, outside them, or across one."""
    if least <= estimate.low and estimate.high <= most:
        return "holds"
    return "fails" if estimate.high < least or estimate.low > most else "inconclusive"


def worst(verdicts: Sequence[str]) -> str:
    """The worst of these verdicts, in the order holds, vacuous, inconclusive, fails."""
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
    """Judge the same measurement on several groups of runs, and give the worst verdict.

    Parameters
    ----------
    name : str
        The words before the numbers, such as "the difference in regret is".
    parts : sequence of (DataFrame, Estimate)
        Each group of rows of `runs.csv`, with the estimate made from it.
    least, most : float, optional
        The claim holds if every interval lies within these limits. It fails if one lies wholly
        outside them. It is otherwise inconclusive, as it is with neither limit.

    Returns
    -------
    Finding or None
        None if there are no `parts`.

    Examples
    --------
    >>> import fedbandits as fb
    >>> @fb.claim(experiment="rivals")
    ... def low_regret(runs):
    ...     '''Every cell has a mean regret under 50.'''
    ...     cells = [cell for _, cell in runs.groupby("cell")]
    ...     parts = [(cell, fb.mean_interval(cell["regret"])) for cell in cells]
    ...     return fb.judged("the mean regret is", parts, most=50)
    """
    if least > most:
        raise InputError(f"judged: least is {least}, which is above most, {most}")
    if not parts:
        return None
    verdicts = [verdict(estimate, least, most) for _, estimate in parts]
    keys = _distinguishing_keys([runs for runs, _ in parts])
    texts = [
        with_interval(*estimate) + (f" for {describe(runs.iloc[0], keys)}" if keys else "")
        for runs, estimate in parts
    ]
    if len(texts) > 2 and len({with_interval(*estimate) for _, estimate in parts}) == 1:
        texts = [f"{with_interval(*parts[0][1])} in each of {len(parts)} settings"]
    _, decisive = parts[verdicts.index(worst(verdicts))]
    measured = f"{name} {'; '.join(texts)}"
    if least == -math.inf and most == math.inf:
        return Finding("inconclusive", measured, decisive, "it was given no limit to meet")
    return Finding(worst(verdicts), measured, decisive)


def _distinguishing_keys(groups: Sequence[pd.DataFrame]) -> list[str]:
    """The columns that are constant within each group of runs, and differ between groups."""
    redundant = ("fixed_gap", "ridge", "threshold")  # other columns already give these
    constant = [
        key
        for key in PHRASES
        if key not in redundant and not any(varying(runs, [key]) for runs in groups)
    ]
    keys = varying(pd.concat([runs.head(1) for runs in groups]), constant)
    return [key for key in keys if key != "arrival"] if "method" in keys else keys


def together(*findings: Finding | None) -> Finding | None:
    """Join the results of a claim's several tests into one, which has the worst of their verdicts.

    It is None if any of them could not be measured.
    """
    measured = [finding for finding in findings if finding is not None]
    if len(measured) < len(findings):
        return None
    decisive = max(measured, key=lambda finding: VERDICTS.index(finding.verdict))
    return decisive._replace(measured="; ".join(finding.measured for finding in measured))


def controlled(finding: Finding, control_verdict: str | None) -> Finding:
    """The finding of a claim that has a control, given that control's verdict if it was run.

    A test that the control does not fail cannot show the mechanism, so the claim cannot hold.
    """
    if control_verdict is None:
        return with_remark(finding, "the study did not run its control")
    if finding.verdict == "holds" and control_verdict != "fails":
        finding = finding._replace(verdict="inconclusive")
        return with_remark(finding, "it meets its criterion, but its control does not fail")
    return finding


def with_remark(finding: Finding, remark: str) -> Finding:
    """The finding with this remark after any that it has."""
    return finding._replace(remark="; ".join(filter(None, [finding.remark, remark])))
