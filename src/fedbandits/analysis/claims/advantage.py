"""The saving that the paper is about: few arms in many dimensions, and what it rests on."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fedbandits.analysis.claims import experiments, rivals
from fedbandits.analysis.claims.registry import AFTER_PILOTS, Finding, claim, judged
from fedbandits.analysis.claims.statistics import at_defaults
from fedbandits.results.grouping import by_seed, series
from fedbandits.results.phrases import number
from fedbandits.results.subjects import ASYNC, FEDLINUCB, method
from fedbandits.stats.intervals import ratio_interval

_CRITERION = (
    "At the largest d, its largest regret over a ladder of gaps is at most half FedLinUCB's."
)


def _ratio_of_worst(is_ours: Any, means: Any) -> Any:
    return means[..., is_ours].max(axis=-1) / means[..., ~is_ours].max(axis=-1)


def _advantage(ridge: dict[str, str], narrowed: bool, runs: pd.DataFrame) -> Finding | None:
    parts, worst = [], []
    for group in series(runs[runs["gap"].notna()], "method", "dim", "gap"):
        beta = {"beta": 3 * group["noise"].iloc[0]} if narrowed else {}
        ours, theirs = method(ASYNC, **ridge), method(FEDLINUCB, **ridge, **beta)
        pair = at_defaults(group, ours, theirs)
        pair = pair[pair["dim"] == pair["dim"].max()]
        if pair["method"].nunique() == 2 and pair["gap"].nunique() > 1:
            matrix = by_seed(pair, ["method", "gap"], "regret")
            is_ours = np.asarray(matrix.columns.get_level_values("method") == ours)
            parts.append((pair, ratio_interval(matrix, partial(_ratio_of_worst, is_ours))))
            found = [number(matrix[name].mean().max()) for name in (ours, theirs)]
            worst.append(f"{' against '.join(found)} at d = {pair['dim'].iloc[0]}")
    finding = judged("the ratio of its worst case to FedLinUCB's is", parts, most=0.5)
    return finding and finding._replace(measured=f"{finding.measured}: {'; '.join(worst)}")


claim(
    "finite-actions-advantage",
    experiments.GROUP,
    "advantage",
    "With few arms in many dimensions and the ridge scaled to the noise, FedSupLinUCB's worst "
    "case beats FedLinUCB's.",
    f"{_CRITERION} {AFTER_PILOTS}",
)(partial(_advantage, {"ridge": "noise"}, False))
claim(
    "advantage-survives-tuning",
    rivals.GROUP,
    "advantage",
    "FedSupLinUCB keeps its worst-case advantage when FedLinUCB gives up its guarantee, for a "
    "width of three times the noise.",
    f"{_CRITERION} {AFTER_PILOTS}",
)(partial(_advantage, {"ridge": "noise"}, True))
claim(
    "advantage-at-ridge-one",
    rivals.GROUP,
    "advantage",
    "FedSupLinUCB keeps its worst-case advantage with the slides' ridge of 1.",
    f"{_CRITERION} {AFTER_PILOTS}",
)(partial(_advantage, {}, False))
