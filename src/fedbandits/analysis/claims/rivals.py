"""FedSupLinUCB beside other algorithms."""

from functools import partial

import pandas as pd

from fedbandits.analysis.claims.registry import (
    ABOVE_ZERO,
    AFTER_PILOTS,
    BELOW_ZERO,
    VERDICTS,
    Finding,
    claim,
    judged,
    verdict,
)
from fedbandits.analysis.claims.statistics import against_alone, at_defaults
from fedbandits.analysis.exploration import exploration_cause
from fedbandits.results.grouping import PROBLEM, by_seed, groups
from fedbandits.results.options import unnamed
from fedbandits.results.phrases import describe, number, varying, with_interval
from fedbandits.results.subjects import (
    ASYNC,
    FEDLINUCB,
    FEDSUPLINUCB,
    MAIN_TASK,
    method,
)
from fedbandits.stats.intervals import LEVEL, mean_interval

GROUP = "Other algorithms"

claim(
    "federation-beats-alone",
    GROUP,
    "extensions",
    "The slides' algorithm has less regret than LinUCB clients that never talk.",
    f"The paired difference is below 0. {AFTER_PILOTS}",
    cause=lambda runs: exploration_cause(at_defaults(runs, ASYNC)),
)(partial(against_alone, ASYNC))


@claim(
    "linucb-wins-on-sphere",
    GROUP,
    "comparison",
    "On random contexts and at default widths, FedLinUCB has less regret than the slides' or "
    "guided FedSupLinUCB at any threshold tried.",
    "The paired difference between the best such cell, picked on these same seeds, and fedlinucb "
    "at its default threshold is above 0.",
)
def linucb_wins(runs: pd.DataFrame) -> Finding | None:
    parts = []
    runs = runs[runs["task"].eq(MAIN_TASK) & runs["explore"].ne("lenient")]
    for problem in groups(runs, PROBLEM):
        ours = by_seed(problem[problem["algorithm"].isin(FEDSUPLINUCB)], "cell", "regret")
        theirs = by_seed(at_defaults(problem, FEDLINUCB), "cell", "regret")
        if not ours.empty and not theirs.empty:
            our_best = ours[ours.mean().idxmin()]
            parts.append((problem, mean_interval(our_best - theirs.iloc[:, 0])))
    return judged("FedSupLinUCB's least regret is above FedLinUCB's by", parts, least=ABOVE_ZERO)


def _wins_somewhere(ours: str, runs: pd.DataFrame) -> Finding | None:
    """Judge whether the method `ours` has less regret than FedLinUCB in at least one setting."""
    runs = at_defaults(unnamed(runs, "ridge"), ours, FEDLINUCB)  # both have the same ridge
    settings = (*PROBLEM, "arrival", "ridge")
    pairs = [(problem, by_seed(problem, "method", "regret")) for problem in groups(runs, settings)]
    pairs = [(problem, regret) for problem, regret in pairs if regret.shape[1] == 2]
    if not pairs:
        return None
    level = 1 - (1 - LEVEL) / len(pairs)  # Bonferroni's correction
    differences = [mean_interval(regret[ours] - regret[FEDLINUCB], level) for _, regret in pairs]
    verdicts = [verdict(difference, most=BELOW_ZERO) for difference in differences]
    shares = [regret[ours].mean() / regret[FEDLINUCB].mean() for _, regret in pairs]
    best = int(pd.Series(shares).fillna(float("inf")).argmin())
    where = describe(pairs[best][0].iloc[0], varying(runs, settings) or PROBLEM)
    return Finding(
        min(verdicts, key=VERDICTS.index),
        f"wins in {verdicts.count('holds')} of {len(pairs)} settings; does best at {where}, with "
        f"{number(shares[best])} times the regret: a difference of "
        f"{with_interval(*differences[best])}",
        differences[best],
    )


for name, subject, ours in (
    ("fedsuplinucb", "FedSupLinUCB", ASYNC),
    ("guided", "Guided FedSupLinUCB", method(ASYNC, explore="guided")),
):
    claim(
        f"{name}-wins-somewhere",
        GROUP,
        "search",
        f"{subject} has less regret than FedLinUCB in some setting, both with the same "
        "ridge and their default widths.",
        "In at least one setting the paired difference is below 0, with Bonferroni's correction "
        "for the number of settings.",
    )(partial(_wins_somewhere, ours))
