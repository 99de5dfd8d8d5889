"""FedSupLinUCB beside other algorithms."""

from functools import partial

import pandas as pd

from fedbandits.analysis.claims.registry import (
    ABOVE_ZERO,
    AFTER_PILOTS,
    BELOW_ZERO,
    Finding,
    claim,
    judged,
    verdict,
)
from fedbandits.analysis.claims.statistics import against_alone, at_defaults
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
)(partial(against_alone, ASYNC))


@claim(
    "linucb-wins-on-sphere",
    GROUP,
    "comparison",
    "On the easy sphere problem, FedLinUCB has less regret than FedSupLinUCB, as the slides have "
    "it or guided, at any threshold tried.",
    "The paired difference between the best such cell, picked on these same seeds, and fedlinucb "
    "at its default threshold is above 0.",
)
def linucb_wins(runs: pd.DataFrame) -> Finding | None:
    parts, runs = [], runs[runs["task"].eq(MAIN_TASK) & runs["explore"].ne("lenient")]
    for problem in groups(runs, PROBLEM):
        ours = by_seed(problem[problem["algorithm"].isin(FEDSUPLINUCB)], "cell", "regret")
        theirs = by_seed(at_defaults(problem, FEDLINUCB), "cell", "regret")
        if not ours.empty and not theirs.empty:
            parts.append((problem, mean_interval(ours[ours.mean().idxmin()] - theirs.iloc[:, 0])))
    return judged("FedSupLinUCB's least regret is above FedLinUCB's by", parts, least=ABOVE_ZERO)


def _wins_somewhere(ours: str, runs: pd.DataFrame) -> Finding | None:
    runs = at_defaults(unnamed(runs, "ridge"), ours, FEDLINUCB)  # both have the same ridge
    settings = (*PROBLEM, "arrival", "ridge")
    pairs = [(p, by_seed(p, "method", "regret")) for p in groups(runs, settings)]
    pairs = [(problem, regret) for problem, regret in pairs if regret.shape[1] == 2]
    if not pairs:
        return None
    level = 1 - (1 - LEVEL) / len(pairs)
    differences = [mean_interval(r[ours] - r[FEDLINUCB], level) for _, r in pairs]
    verdicts = [verdict(difference, most=BELOW_ZERO) for difference in differences]
    shares = [regret[ours].mean() / regret[FEDLINUCB].mean() for _, regret in pairs]
    best = int(pd.Series(shares).fillna(float("inf")).argmin())
    where = describe(pairs[best][0].iloc[0], varying(runs, settings) or PROBLEM)
    return Finding(
        next(each for each in ("holds", "inconclusive", "fails") if each in verdicts),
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
