"""The baselines beside the results that their authors published."""

import pandas as pd

from fedbandits.analysis.claims.registry import AFTER_PILOTS, Finding, claim, judged, together
from fedbandits.analysis.published import CW_OFUL, HE_ET_AL, matches
from fedbandits.results.phrases import algorithm_name, number
from fedbandits.stats.intervals import mean_interval

GROUP = "Others' published numbers"


@claim(
    "he-et-al-logs",
    GROUP,
    "he-et-al",
    "The baselines reproduce the logs that He, Wang, Min and Gu (2022) published.",
    "Regret is within one of their standard deviations of their mean, and messages within 5%.",
)
def he_et_al(runs: pd.DataFrame) -> Finding | None:
    findings = []
    for (_, measure, mean, margin), cell in matches(runs, HE_ET_AL):
        name = f"{algorithm_name(cell['algorithm'].iloc[0])}'s {measure}, theirs {mean:g}, ours"
        parts = [(cell, mean_interval(cell[measure]))]
        findings.append(judged(name, parts, mean - margin, mean + margin))
    return together(*findings) if findings else None


@claim(
    "cw-oful-logs",
    GROUP,
    "cw-oful",
    "Robust weights reproduce the numbers that He, Zhou, Zhang and Gu (2022) published.",
    f"Each mean regret is within 5% of theirs, or within 1 where that is more. {AFTER_PILOTS}",
)
def cw_oful(runs: pd.DataFrame) -> Finding | None:
    found = [(theirs, mean_interval(cell["regret"])) for theirs, cell in matches(runs, CW_OFUL)]
    if not found:
        return None
    misses = [abs(ours.value - theirs.mean) / theirs.margin for theirs, ours in found]
    theirs, ours = found[misses.index(max(misses))]
    near = sum(miss <= 1 for miss in misses)
    return Finding(
        "holds" if near == len(found) else "fails",
        f"{near} of {len(found)} means are that near; the furthest, for its margin, is "
        f"{number(ours.value)} against their {theirs.mean:,}",
        ours,
    )
