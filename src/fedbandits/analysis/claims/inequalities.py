"""The asynchronous and synchronous theorems, as inequalities that each run must obey."""

import math
from functools import partial

import pandas as pd

from fedbandits.analysis.claims.registry import Finding, claim, judged, verdict, worst
from fedbandits.registry import catalog
from fedbandits.results.grouping import audited, groups, on_confidence_event
from fedbandits.results.phrases import number
from fedbandits.results.subjects import ASYNC, SYNC
from fedbandits.simulation.bounds import within
from fedbandits.stats.intervals import Estimate, proportion

GROUP = "The paper's theorems"
COVERAGE_CRITERION = (
    "The Clopper-Pearson lower limit of the share of such runs is at least 1 - delta."
)
# For each of the two algorithms: the prefix of its claims, its adjective, and its name.
KINDS = (("async", "asynchronous", ASYNC), ("sync", "synchronous", SYNC))
# The tables hold seven digits. The exact comparison is made before they are rounded.
_ROUNDING = 1 + 1e-6


def _how_often_informative(informative: int, runs: int) -> str:
    """A remark on the share of `runs` in which a bound said more than the trivial bound does."""
    percent = number(100 * informative / runs, 2)
    return f"beats the trivial bound in {percent}% of {runs:,} runs"


def _bound_verdict(is_obeyed: bool, informative: int) -> str:
    """The verdict on a bound: it fails unless every run obeyed it, and may otherwise be vacuous.

    `informative` counts the runs in which it was below the trivial bound. With none, it is vacuous.
    """
    if not is_obeyed:
        return "fails"
    return "holds" if informative else "vacuous"


def _under_bound(runs: pd.DataFrame, measure: str, bound: str, trivial: str) -> Finding | None:
    """Judge whether each run's `measure` is under its `bound`. All three names are columns.

    `trivial` is the bound that needs no proof, such as the horizon for exchanges.
    """
    if bound not in runs or (runs := runs.dropna(subset=bound)).empty:
        return None
    under = within(runs[measure], runs[bound] * _ROUNDING)
    informative = int((runs[bound] < runs[trivial]).sum())
    return Finding(
        _bound_verdict(bool(under.all()), informative),
        f"obeyed in {under.sum():,} of {len(runs):,} runs, which use at most "
        f"{number((runs[measure] / runs[bound]).max(), 2)} of it",
        Estimate(informative / len(runs), math.nan, math.nan),
        _how_often_informative(informative, len(runs)),
    )


def _unmodified_runs(algorithm: str, runs: pd.DataFrame) -> pd.DataFrame:
    """The algorithm's runs with its usual rule and protocol, which are what its theorem covers."""
    runs = runs[runs["algorithm"] == algorithm]
    named = catalog.PAIRS[algorithm]
    for key, usual in (("rule", named.rule.name), ("protocol", named.protocol.name)):
        if key in runs:
            runs = runs[runs[key].isna() | runs[key].eq(usual)]
    return runs


def _regret_bound(algorithm: str, runs: pd.DataFrame) -> Finding | None:
    """Judge whether regret is under its bound, in the runs whose confidence intervals all held."""
    runs = on_confidence_event(_unmodified_runs(algorithm, runs))
    return _under_bound(runs, "regret", "regret_bound", "random_regret")


def _exchange_bound(algorithm: str, runs: pd.DataFrame) -> Finding | None:
    """Judge whether the algorithm's exchanges are under their theorem's bound in every run."""
    runs = _unmodified_runs(algorithm, runs)
    return _under_bound(runs, "exchanges", "exchange_bound", "horizon")


for short, word, algorithm in KINDS:
    claim(
        f"{short}-regret-bound",
        GROUP,
        None,
        f"The {word} algorithm's regret is under its closed-form bound.",
        "In every run whose confidence intervals held; vacuous if the bound is never below "
        "random play's regret.",
    )(partial(_regret_bound, algorithm))

for short, word, algorithm in KINDS:
    claim(
        f"{short}-comm-bound",
        GROUP,
        None,
        f"The {word} algorithm's exchanges are under their bound.",
        "In every run; vacuous if the bound is never below one exchange a pull.",
    )(partial(_exchange_bound, algorithm))


@claim(
    "layer-pulls-bound",
    GROUP,
    None,
    "The pulls of each layer below the last are under their bound.",
    "In every audited run, for the layer that is nearest to its bound; vacuous if that bound is "
    "never below T.",
)
def layer_pulls_bound(runs: pd.DataFrame) -> Finding | None:
    runs = pd.concat([_unmodified_runs(algorithm, runs) for algorithm in (ASYNC, SYNC)])
    return _under_bound(runs, "tightest_layer_pulls", "layer_pull_bound", "horizon")


@claim(
    "regret-certificate",
    GROUP,
    None,
    "Every pull of S-LUCB costs at most its own limit, and the best arm is never eliminated.",
    "In every run whose confidence intervals held; vacuous if the limits' sum is never below "
    "random play's regret.",
)
def certificate(runs: pd.DataFrame) -> Finding | None:
    """Judge the audits. A run's `certificate` is the sum of the limits on its pulls' regrets."""
    if (runs := on_confidence_event(runs)).empty:
        return None
    sound = runs["pulls_over_limit"].eq(0) & runs["best_eliminated"].eq(False)
    informative = int((runs["certificate"] < runs["random_regret"]).sum())
    return Finding(
        _bound_verdict(bool(sound.all()), informative),
        f"true in {sound.sum():,} of {len(runs):,} runs; the worst pull cost "
        f"{number(runs['worst_pull'].max())} of its limit",
        Estimate(informative / len(runs), math.nan, math.nan),
        _how_often_informative(informative, len(runs)),
    )


def coverage(runs: pd.DataFrame) -> Finding | None:
    """Judge, for each cell, whether all its intervals held in a share `1 - delta` of its runs."""
    parts = [
        (cell, proportion(int(cell["confidence_held"].eq(True).sum()), len(cell)))
        for cell in groups(audited(runs), ["cell"])
    ]
    if (finding := judged("the share of runs in which every interval held is", parts)) is None:
        return None
    verdicts = [verdict(share, least=1 - cell["delta"].iloc[0]) for cell, share in parts]
    return Finding(worst(verdicts), finding.measured, min(share for _, share in parts))


@claim(
    "confidence-coverage",
    GROUP,
    "coverage",
    "Runs in which every confidence interval holds are as common as promised.",
    COVERAGE_CRITERION,
    control="control-narrow-coverage",
)
def promised_coverage(runs: pd.DataFrame) -> Finding | None:
    """Judge the runs whose intervals assume at least the true noise, as the promise requires."""
    return coverage(runs[runs["noise_scale"] >= runs["noise"]])
