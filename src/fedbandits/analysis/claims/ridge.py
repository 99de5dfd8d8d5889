"""Why the slides' algorithm can lose to learning alone: the pulls that its layers explore."""

from functools import partial

import pandas as pd

from fedbandits.analysis.claims.registry import AFTER_PILOTS, Finding, claim, verdict, worst
from fedbandits.analysis.claims.rivals import GROUP
from fedbandits.analysis.claims.statistics import against_alone, at_defaults
from fedbandits.analysis.exploration import exploration_cause, exploration_table, layer_pulls
from fedbandits.results.phrases import number
from fedbandits.results.subjects import ALONE, ASYNC, method
from fedbandits.stats.intervals import mean_interval

_RIDGES = {"ridge-one": "the slides' ridge of 1", "scaled-ridge": "the ridge scaled to the noise"}
_RIDGE_OPTIONS: dict[str, dict[str, str]] = {"ridge-one": {}, "scaled-ridge": {"ridge": "noise"}}
_NOISES = {"low": 0.01, "high": 0.1}


@claim(
    "exploring-pulls",
    GROUP,
    "ridge",
    "On random contexts, layer s explores about alpha_s^2 T 4^s / d^2 times: a share of T that no "
    "horizon shrinks.",
    "The mean is within 15% of that, in each layer from 1 to S - 1 for which it predicts over "
    f"1,000 pulls that end within nine tenths of the horizon. {AFTER_PILOTS}",
)
def exploring_pulls(runs: pd.DataFrame) -> Finding | None:
    layers = exploration_table(runs[runs["fixed_threshold"].isna()])
    layers = layers[layers["layer"].gt(0) & layers["predicted"].gt(1000) & ~layers["is_cut_short"]]
    if layers.empty:
        return None
    ratios = [
        mean_interval(layer_pulls(runs[runs["cell"] == cell])[:, layer] / predicted)
        for cell, layer, predicted in layers[["cell", "layer", "predicted"]].to_numpy()
    ]
    return Finding(
        worst([verdict(ratio, least=0.85, most=1.15) for ratio in ratios]),
        f"the pulls are {number(min(ratios).value)} to {number(max(ratios).value)} times the "
        f"prediction, in {len(ratios)} layers of {layers['cell'].nunique()} settings",
        max(ratios, key=lambda ratio: abs(ratio.value - 1)),
    )


def _beats_alone(ours: str, noise: float, runs: pd.DataFrame) -> Finding | None:
    """Judge whether the method `ours` has less regret than learning alone, at this noise level.

    Learning alone gets whichever of the two ridges gave it the lower regret.
    """
    runs = runs[runs["noise"] == noise]
    alone = at_defaults(runs, *(method(ALONE, **options) for options in _RIDGE_OPTIONS.values()))
    if alone.empty:
        return None
    return against_alone(ours, runs, str(alone.groupby("method")["regret"].mean().idxmin()))


def _cause(ours: str, noise: float, runs: pd.DataFrame) -> str:
    """Explain why the method `ours` lost to learning alone at this noise: how much it explored."""
    return exploration_cause(at_defaults(runs[runs["noise"] == noise], ours))


for level, noise in _NOISES.items():
    for ridge, words in _RIDGES.items():
        ours = method(ASYNC, **_RIDGE_OPTIONS[ridge])
        claim(
            f"beats-alone-{level}-noise-{ridge}",
            GROUP,
            "ridge",
            f"At noise {noise} and with {words}, FedSupLinUCB beats LinUCB learning alone.",
            "The paired difference in regret is below 0, against learning alone at the better of "
            f"the two ridges. {AFTER_PILOTS}",
            cause=partial(_cause, ours, noise),
        )(partial(_beats_alone, ours, noise))
