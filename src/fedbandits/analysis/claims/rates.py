"""The asynchronous and synchronous theorems, as rates at which regret grows."""

from functools import partial

import pandas as pd

from fedbandits.analysis.claims.inequalities import GROUP, KINDS
from fedbandits.analysis.claims.ladders import ladder_sweeps, worst_case_rate, worst_case_steps
from fedbandits.analysis.claims.registry import AFTER_PILOTS, Finding, claim
from fedbandits.analysis.claims.statistics import at_defaults
from fedbandits.results.phrases import span
from fedbandits.results.subjects import FEDSUPLINUCB

_WORST_CASE = "of the largest regret over a ladder of gaps is"
RATE_CRITERION = f"The exponent in T {_WORST_CASE} at most 0.65."
CLIENTS_CRITERION = f"At fixed T, the exponent in M {_WORST_CASE} at most 0.25. {AFTER_PILOTS}"
DIMENSION_CRITERION = f"The exponent in d {_WORST_CASE} between 0.25 and 0.75."


def regret_rate(methods: tuple[str, ...], runs: pd.DataFrame) -> Finding | None:
    """Judge whether these methods' worst-case regret grows like the root of the horizon."""
    return worst_case_rate(at_defaults(runs, *methods), "horizon", most=0.65)


def clients_rate(methods: tuple[str, ...], runs: pd.DataFrame) -> Finding | None:
    """Judge whether these methods' worst-case regret hardly grows with the number of clients, M.

    Its exponent must be at most 0.25, which is nearer to constant than to sqrt(M).
    """
    return worst_case_rate(at_defaults(runs, *methods), "clients", most=0.25)


def dimension_rate(methods: tuple[str, ...], runs: pd.DataFrame) -> Finding | None:
    """Judge whether these methods' worst-case regret grows like the root of the dimension."""
    return worst_case_rate(at_defaults(runs, *methods), "dim", least=0.25, most=0.75)


def _first_step_cause(runs: pd.DataFrame) -> str:
    """Explain why worst-case regret grew faster than sqrt(d), for the report of that failed claim.

    The text is empty unless the smallest d is 2, and the log-log slope of every step after the
    first is within the claim's limits.
    """
    sweeps = ladder_sweeps(at_defaults(runs, *FEDSUPLINUCB), "dim")
    steps = pd.concat(
        worst_case_steps(sweep, "dim").assign(horizon=sweep["horizon"].iloc[0]) for sweep in sweeps
    )
    later_slopes = steps.loc[steps.index > 1, "slope"]
    if steps["dim"].min() != 2 or later_slopes.empty or not later_slopes.between(0.25, 0.75).all():
        return ""
    gaps = steps["gap"] / (steps["dim"] / steps["horizon"]) ** 0.5
    is_first = steps["dim"] == 2
    return (
        "Regret is greatest at the widest gap at which the worse arm is still kept. That is "
        f"{span(gaps[is_first].round(1))} times sqrt(d/T) at d = 2, where only layer 0 explores, "
        f"and {span(gaps[~is_first].round(1))} times at larger d. From d = 4 on, the slopes are "
        f"{later_slopes.min():.2f} to {later_slopes.max():.2f}. No slope refutes an upper bound."
    )


for short, word, algorithm in KINDS:
    claim(
        f"{short}-regret-rate",
        GROUP,
        "regret-rate",
        f"The {word} algorithm's worst-case regret grows like sqrt(T).",
        RATE_CRITERION,
        control="control-random-rate",
    )(partial(regret_rate, (algorithm,)))

for short, word, algorithm in KINDS:
    claim(
        f"{short}-regret-clients",
        GROUP,
        "regret-clients",
        f"The {word} algorithm's worst-case regret hardly grows with the number of clients.",
        CLIENTS_CRITERION,
        control="control-alone-clients",
    )(partial(clients_rate, (algorithm,)))

claim(
    "regret-dimension-rate",
    GROUP,
    "regret-dimension",
    "Over the dimensions tried, worst-case regret grows like sqrt(d).",
    DIMENSION_CRITERION,
    control="control-random-dimension",
    cause=_first_step_cause,
)(partial(dimension_rate, FEDSUPLINUCB))
