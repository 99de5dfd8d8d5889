"""FedSupLinUCB beside other algorithms, and those beside their published results."""

from functools import partial

import pandas as pd

from fedbandits.analysis.claims.registry import (
    ABOVE_ZERO,
    BELOW_ZERO,
    Finding,
    claim,
    judged,
    together,
    verdict,
)
from fedbandits.analysis.claims.statistics import at_defaults
from fedbandits.analysis.grouping import PROBLEM, by_seed, groups
from fedbandits.analysis.intervals import LEVEL, mean_interval
from fedbandits.analysis.phrases import describe, number, varying, with_interval
from fedbandits.analysis.subjects import (
    ASYNC,
    FEDLINUCB,
    FEDSUPLINUCB,
    MAIN_TASK,
    method,
)
from fedbandits.components.algorithms.linucb import LinUCB

GROUP = "Other algorithms"

# He, Wang, Min and Gu's logs: repository uclaml/FedLinUCB, folder M-15, 20 runs.
HE_SETTING = {"task": "cube", "horizon": 30_000, "clients": 15, "dim": 15, "arms": 25}
HE_SETTING |= {"noise": 0.3, "arrival": "uniform"}
HE_REGRET = {"fedlinucb": (92.2, 10.1), "linucb": (60.0, 9.9)}  # mean, standard deviation
HE_MESSAGES = 400.4


@claim(
    "he-et-al-logs",
    GROUP,
    "he-et-al",
    "The baselines reproduce the logs that He et al. (2022) published.",
    "Regret is within one of their standard deviations of their mean ("
    + "; ".join(f"{name} {mean}, deviation {sd}" for name, (mean, sd) in HE_REGRET.items())
    + f"), and fedlinucb's messages are within 5% of their {HE_MESSAGES}.",
)
def he_et_al(runs: pd.DataFrame) -> Finding | None:
    runs = runs[runs[list(HE_SETTING)].eq(pd.Series(HE_SETTING)).all(axis=1)]
    federated = runs[runs["method"].eq(method(FEDLINUCB, beta=0.5)) & runs["threshold"].eq(1)]
    central = runs[runs["method"].eq(method(LinUCB.name, beta=0.5))]
    if federated.empty or central.empty:
        return None

    def near(cell: pd.DataFrame, measure: str, mean: float, margin: float) -> Finding | None:
        name, parts = cell["algorithm"].iloc[0], [(cell, mean_interval(cell[measure]))]
        return judged(f"{name} {measure}", parts, mean - margin, mean + margin)

    return together(
        near(federated, "regret", *HE_REGRET["fedlinucb"]),
        near(federated, "messages", HE_MESSAGES, 0.05 * HE_MESSAGES),
        near(central, "regret", *HE_REGRET["linucb"]),
    )


@claim(
    "linucb-wins-on-sphere",
    GROUP,
    "comparison",
    "On the easy sphere problem, FedLinUCB has less regret than the best FedSupLinUCB run here.",
    "The paired difference between the best FedSupLinUCB cell and fedlinucb at its default "
    "threshold is above 0.",
)
def linucb_wins(runs: pd.DataFrame) -> Finding | None:
    parts = []
    for problem in groups(runs[runs["task"] == MAIN_TASK], PROBLEM):
        ours = by_seed(problem[problem["algorithm"].isin(FEDSUPLINUCB)], "cell", "regret")
        theirs = by_seed(at_defaults(problem, FEDLINUCB), "cell", "regret")
        if not ours.empty and not theirs.empty:
            parts.append((problem, mean_interval(ours[ours.mean().idxmin()] - theirs.iloc[:, 0])))
    return judged("difference", parts, least=ABOVE_ZERO)


def _wins_somewhere(ours: str, runs: pd.DataFrame) -> Finding | None:
    runs = at_defaults(runs, ours, FEDLINUCB)
    pairs = [(p, by_seed(p, "method", "regret")) for p in groups(runs, (*PROBLEM, "arrival"))]
    pairs = [(problem, regret) for problem, regret in pairs if regret.shape[1] == 2]
    if not pairs:
        return None
    level = 1 - (1 - LEVEL) / len(pairs)
    differences = [mean_interval(r[ours] - r[FEDLINUCB], level) for _, r in pairs]
    verdicts = [verdict(difference, most=BELOW_ZERO) for difference in differences]
    shares = [regret[ours].mean() / regret[FEDLINUCB].mean() for _, regret in pairs]
    best = int(pd.Series(shares).fillna(float("inf")).argmin())
    where = describe(pairs[best][0].iloc[0], varying(runs, PROBLEM) or PROBLEM)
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
        f"{subject} has less regret than FedLinUCB in some setting, both with default constants.",
        "In at least one setting the paired difference is below 0, with Bonferroni's correction "
        "for the number of settings.",
    )(partial(_wins_somewhere, ours))
