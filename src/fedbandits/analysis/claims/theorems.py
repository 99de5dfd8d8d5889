"""The paper's two theorems, as explicit inequalities and as rates."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fedbandits.analysis.bounds import within
from fedbandits.analysis.claims.registry import Finding, claim, judged, verdict, worst
from fedbandits.analysis.claims.statistics import (
    ASYNC,
    SYNC,
    at_defaults,
    over,
    worst_case_exponents,
    worst_case_remarks,
)
from fedbandits.analysis.intervals import exponent, proportion, slope
from fedbandits.analysis.labels import number
from fedbandits.analysis.tables import groups, series

GROUP = "The paper's theorems"
RATE_LIMIT = 0.65
RATE_CRITERION = (
    f"The exponent in T of the largest regret over a ladder of gaps is at most {RATE_LIMIT}."
)
COVERAGE_CRITERION = (
    "The Clopper-Pearson lower limit of the share of such runs is at least 1 - delta."
)
_KINDS = (("async", "asynchronous", ASYNC), ("sync", "synchronous", SYNC))
# The tables hold seven digits. The exact comparison is made before they are rounded.
_ROUNDING = 1 + 1e-6


def on_confidence_event(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[runs["confidence_held"].eq(True)] if "confidence_held" in runs else runs.iloc[:0]


def _under_bound(runs: pd.DataFrame, measure: str, bound: str, trivial: str) -> Finding | None:
    if runs.empty:
        return None
    under = within(runs[measure], runs[bound] * _ROUNDING)
    informative = int((runs[bound] < runs[trivial]).sum())
    return Finding(
        "fails" if not under.all() else "holds" if informative else "vacuous",
        f"under it in {under.sum():,} of {len(runs):,} runs, at most "
        f"{number((runs[measure] / runs[bound]).max(), 2)} of it; the bound is vacuous in "
        f"{len(runs) - informative:,} of them",
    )


def _regret_bound(algorithm: str, runs: pd.DataFrame) -> Finding | None:
    runs = on_confidence_event(runs[runs["algorithm"] == algorithm])
    return _under_bound(runs, "regret", "regret_bound", "random_regret")


def _exchange_bound(algorithm: str, runs: pd.DataFrame) -> Finding | None:
    runs = runs[runs["algorithm"] == algorithm]
    return _under_bound(runs, "exchanges", "exchange_bound", "horizon")


def regret_rate(methods: tuple[str, ...], runs: pd.DataFrame) -> Finding | None:
    return _worst_case_rate(at_defaults(runs, *methods), "horizon", most=RATE_LIMIT)


def _worst_case_rate(runs: pd.DataFrame, along: str, **limits: float) -> Finding | None:
    parts = worst_case_exponents(runs, along)
    if (finding := judged("exponent", parts, **limits)) is None:
        return None
    return finding._replace(measured=finding.measured + worst_case_remarks(parts, along))


def _exchange_exponent(method: str, along: str, most: float, runs: pd.DataFrame) -> Finding | None:
    parts = over(series(at_defaults(runs, method), along), along, "exchanges", exponent)
    return judged("exponent", parts, most=most)


for short, word, algorithm in _KINDS:
    claim(
        f"{short}-regret-bound",
        GROUP,
        None,
        f"The {word} algorithm's regret is under its closed-form bound.",
        "In every run whose confidence intervals held; vacuous if the bound is never below "
        "random play's regret.",
    )(partial(_regret_bound, algorithm))

for short, word, algorithm in _KINDS:
    claim(
        f"{short}-comm-bound",
        GROUP,
        None,
        f"The {word} algorithm's exchanges are under their bound.",
        "In every run; vacuous if the bound is never below one exchange a pull.",
    )(partial(_exchange_bound, algorithm))


@claim(
    "regret-certificate",
    GROUP,
    None,
    "Every pull of S-LUCB costs at most its own limit, and the best arm is never eliminated.",
    "In every run whose confidence intervals held; vacuous if the limits' sum is never below "
    "random play's regret.",
)
def certificate(runs: pd.DataFrame) -> Finding | None:
    if (runs := on_confidence_event(runs)).empty:
        return None
    sound = runs["pulls_over_limit"].eq(0) & runs["best_eliminated"].eq(False)
    informative = int((runs["certificate"] < runs["random_regret"]).sum())
    return Finding(
        "fails" if not sound.all() else "holds" if informative else "vacuous",
        f"true in {sound.sum():,} of {len(runs):,} runs; the worst pull cost "
        f"{number(runs['worst_pull'].max())} of its limit; the limits' sum is vacuous in "
        f"{len(runs) - informative:,} runs",
    )


def coverage(runs: pd.DataFrame) -> Finding | None:
    audited = runs.dropna(subset="confidence_held") if "confidence_held" in runs else runs.iloc[:0]
    parts = [
        (cell, proportion(int(cell["confidence_held"].eq(True).sum()), len(cell)))
        for cell in groups(audited, ["cell"])
    ]
    if (whole := judged("share", parts)) is None:
        return None
    verdicts = [verdict(share, least=1 - cell["delta"].iloc[0]) for cell, share in parts]
    return Finding(worst(verdicts), whole.measured, min(share for _, share in parts))


@claim(
    "confidence-coverage",
    GROUP,
    "coverage",
    "Runs in which every confidence interval holds are as common as promised.",
    COVERAGE_CRITERION,
)
def promised_coverage(runs: pd.DataFrame) -> Finding | None:
    return coverage(runs[runs["noise_scale"] >= runs["noise"]])


for short, word, algorithm in _KINDS:
    claim(
        f"{short}-regret-rate",
        GROUP,
        "regret-rate",
        f"The {word} algorithm's worst-case regret grows like sqrt(T).",
        RATE_CRITERION,
    )(partial(regret_rate, (algorithm,)))


@claim(
    "regret-dimension-rate",
    GROUP,
    "regret-dimension",
    "Worst-case regret grows like sqrt(d).",
    "The exponent in d of the largest regret over a ladder of gaps is between 0.25 and 0.75.",
)
def dimension_rate(runs: pd.DataFrame) -> Finding | None:
    return _worst_case_rate(at_defaults(runs, ASYNC, SYNC), "dim", least=0.25, most=0.75)


@claim(
    "async-comm-logarithmic",
    GROUP,
    "communication-growth",
    "Asynchronous exchanges grow like log T.",
    "The exchanges gained per doubling of T in the last decade are at most 1.5 times those in "
    "the first.",
)
def logarithmic(runs: pd.DataFrame) -> Finding | None:
    swept = [g for g in series(at_defaults(runs, ASYNC), "horizon") if _has_two_decades(g)]
    return judged("ratio", over(swept, "horizon", "exchanges", _last_gain_over_first), most=1.5)


def _decades(horizons: Any) -> tuple[Any, Any]:
    return horizons <= 10 * horizons.min(), horizons >= horizons.max() / 10


def _has_two_decades(runs: pd.DataFrame) -> bool:
    first, last = _decades(runs["horizon"].unique())
    return bool(first.sum() > 1 and last.sum() > 1 and (first & last).sum() <= 1)


def _last_gain_over_first(horizons: Any, means: Any) -> Any:
    first, last = (slope(np.log2(horizons[part]), means[..., part]) for part in _decades(horizons))
    return last / first


claim(
    "sync-comm-constant",
    GROUP,
    "communication-growth",
    "Synchronous exchanges do not grow with T.",
    "The exponent in T is at most 0.1.",
)(partial(_exchange_exponent, SYNC, "horizon", 0.1))

for (short, word, algorithm), power in zip(_KINDS, (2, 1.5), strict=True):
    claim(
        f"{short}-comm-clients",
        GROUP,
        "communication-clients",
        f"{word.capitalize()} exchanges grow at most like M^{power}.",
        f"At fixed T, the exponent in M is at most {power}.",
    )(partial(_exchange_exponent, algorithm, "clients", power))
