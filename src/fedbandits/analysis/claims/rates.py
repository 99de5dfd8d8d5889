"""The asynchronous and synchronous theorems, as rates of growth."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fedbandits.analysis.claims.inequalities import GROUP, KINDS
from fedbandits.analysis.claims.registry import Finding, claim, judged, verdict
from fedbandits.analysis.claims.statistics import (
    at_defaults,
    over,
    worst_case_exponents,
    worst_case_steps,
)
from fedbandits.results.grouping import series
from fedbandits.results.phrases import describe, number
from fedbandits.results.subjects import ASYNC, SYNC
from fedbandits.stats.intervals import exponent, slope

_SYMBOLS = {"horizon": "T", "dim": "d", "clients": "M", "noise": "the summed variance"}
RATE_LIMIT = 0.65
RATE_CRITERION = (
    f"The exponent in T of the largest regret over a ladder of gaps is at most {RATE_LIMIT}."
)


def regret_rate(methods: tuple[str, ...], runs: pd.DataFrame) -> Finding | None:
    return worst_case_rate(at_defaults(runs, *methods), "horizon", most=RATE_LIMIT)


def worst_case_rate(
    runs: pd.DataFrame, along: str, most: float, least: float = -np.inf, power: int = 1
) -> Finding | None:
    """The exponent is in `along` to that `power`."""
    parts = worst_case_exponents(runs, along, power)
    if (
        finding := judged(
            f"worst-case regret grows as {_SYMBOLS[along]} to the power", parts, least, most
        )
    ) is None:
        return None
    # What one exponent hides: a slope that changes, or a ladder that ends too soon.
    steps = [worst_case_steps(group, along, power) for group, _ in parts]
    slopes = " and ".join(
        ", ".join(f"{slope:.2f}" for slope in each["slope"][1:]) for each in steps
    )
    details = f"from each size to the next, the slopes are {slopes}"
    if at_the_end := sum(each["is_narrowest"].sum() for each in steps):
        details += f"; at {at_the_end} of the sizes the worst gap is the ladder's narrowest"
    failing = [
        each
        for each, (_, estimate) in zip(steps, parts, strict=True)
        if verdict(estimate, least, most) == "fails"
    ]
    remark = _steps_outside(failing[0], along, least, most) if failing else ""
    return finding._replace(details=details, remark=remark)


def _steps_outside(steps: pd.DataFrame, along: str, least: float, most: float) -> str:
    """If only some of the steps fail, which."""
    steps = steps.assign(start=steps[along].shift()).iloc[1:]
    outside = steps[~steps["slope"].between(least, most)]
    named = [
        f"from {describe({along: step['start']}, [along])} to {number(step[along])} "
        f"(slope {step['slope']:.2f})"
        for _, step in outside.iterrows()
    ]
    return f"only on the step {' and '.join(named)}" if 0 < len(outside) < len(steps) else ""


def _exchange_exponent(method: str, along: str, most: float, runs: pd.DataFrame) -> Finding | None:
    parts = over(series(at_defaults(runs, method), along), along, "exchanges", exponent)
    return judged(f"exchanges grow as {_SYMBOLS[along]} to the power", parts, most=most)


for short, word, algorithm in KINDS:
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
    return worst_case_rate(at_defaults(runs, ASYNC, SYNC), "dim", least=0.25, most=0.75)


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
    parts = over(swept, "horizon", "exchanges", _last_gain_over_first)
    words = "the ratio of the exchanges that doubling T adds, in long runs and in short ones, is"
    return judged(words, parts, most=1.5)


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

for (short, word, algorithm), power in zip(KINDS, (2, 1.5), strict=True):
    claim(
        f"{short}-comm-clients",
        GROUP,
        "communication-clients",
        f"{word.capitalize()} exchanges grow at most like M^{power}.",
        f"At fixed T, the exponent in M is at most {power}.",
    )(partial(_exchange_exponent, algorithm, "clients", power))
