"""What the paper's experiments set out to show."""

from functools import partial

import pandas as pd

from fedbandits.analysis.claims.registry import (
    ABOVE_ZERO,
    AFTER_PILOTS,
    BELOW_ZERO,
    TIGHTENED,
    Finding,
    claim,
    judged,
    together,
    verdict,
    worst,
)
from fedbandits.analysis.claims.statistics import at_defaults, ratios, spread, trends
from fedbandits.analysis.exploration import exploration_cause
from fedbandits.results.grouping import by_seed, groups, series
from fedbandits.results.phrases import with_interval
from fedbandits.results.subjects import (
    ASYNC,
    FEDSUPLINUCB,
    S_LUCB_ALONE,
    SYNC,
)
from fedbandits.stats.intervals import exponent, mean_interval

GROUP = "The paper's experiments"
SPREAD_CRITERION = "The largest mean regret over the smallest is at most 1.25."
_BELOW_ALONE = f"Regret is also below that of the same rule in clients that never talk. {TIGHTENED}"
PER_CLIENT_CRITERION = "The exponent in M is below 0."


def spread_over_arrivals(runs: pd.DataFrame) -> Finding | None:
    """Judge whether regret is about the same under every order of arrival."""
    return spread(series(runs, "arrival"), "arrival", most=1.25)


def _and_below_alone(level: Finding | None, ours: str, runs: pd.DataFrame) -> Finding | None:
    """Add to a finding of level regret that the method `ours` beats the same rule learning alone.

    Clients that never talk have level regret too. A study without them keeps the first finding.
    """
    parts = ratios(runs, ours, S_LUCB_ALONE, "regret")
    nearest = sorted(parts, key=lambda part: part[1].high)[-1:]
    gain = judged("as a share of that of clients that never talk, it is at most", nearest, most=1)
    return together(level, gain) if gain else level


def spread_over_clients(methods: tuple[str, ...], runs: pd.DataFrame) -> Finding | None:
    """Judge whether these methods' regret at fixed T is about the same for any M."""
    return spread(series(at_defaults(runs, *methods), "clients"), "clients", most=1.25)


def regret_per_client(methods: tuple[str, ...], runs: pd.DataFrame) -> Finding | None:
    """Judge whether these methods' regret per client falls with M, at fixed pulls per client."""
    runs = at_defaults(runs, *methods)
    per_client = runs.assign(
        horizon=runs["horizon"] / runs["clients"], regret=runs["regret"] / runs["clients"]
    )
    parts = trends(series(per_client, "clients"), "clients", "regret", exponent)
    return judged("regret per client goes as M to the power", parts, most=BELOW_ZERO)


@claim(
    "arrival-robustness",
    GROUP,
    "arrivals",
    "At C = 1/M^2, sharing lowers the regret about equally under every arrival pattern.",
    f"{SPREAD_CRITERION} {_BELOW_ALONE}",
    control="control-rare-arrivals",
)
def arrival_robustness(runs: pd.DataFrame) -> Finding | None:
    return _and_below_alone(spread_over_arrivals(at_defaults(runs, ASYNC)), ASYNC, runs)


@claim(
    "partial-rounds",
    GROUP,
    "partial-rounds",
    "Synchronous sharing lowers the regret about equally, however many clients join each round.",
    f"{SPREAD_CRITERION} {AFTER_PILOTS} {_BELOW_ALONE}",
)
def partial_rounds(runs: pd.DataFrame) -> Finding | None:
    sweeps = series(at_defaults(runs, SYNC), "participation")
    return _and_below_alone(spread(sweeps, "participation", most=1.25), SYNC, runs)


claim(
    "federation-is-free",
    GROUP,
    "clients",
    "At fixed T, regret hardly depends on the number of clients.",
    SPREAD_CRITERION,
    control="control-alone-is-free",
)(partial(spread_over_clients, FEDSUPLINUCB))
claim(
    "collaboration-helps",
    GROUP,
    "clients",
    "At fixed pulls per client, regret per client falls as clients are added.",
    PER_CLIENT_CRITERION,
    control="control-alone-collaboration",
)(partial(regret_per_client, FEDSUPLINUCB))


@claim(
    "trade-off",
    GROUP,
    "trade-off",
    "A higher threshold gives fewer exchanges and more regret.",
    "In every sweep, the paired differences between the highest and the lowest threshold "
    "exclude 0, on those sides.",
)
def trade_off(runs: pd.DataFrame) -> Finding | None:
    saved, lost = [], []  # for each sweep: the exchanges saved, and the regret added
    for sweep in series(runs[runs["algorithm"].isin(FEDSUPLINUCB)], "fixed_threshold"):
        if sweep["threshold"].nunique() > 1:
            exchanges, regret = (by_seed(sweep, "threshold", m) for m in ("exchanges", "regret"))
            saved.append(mean_interval(exchanges.iloc[:, 0] - exchanges.iloc[:, -1]))
            lost.append(mean_interval(regret.iloc[:, -1] - regret.iloc[:, 0]))
    if not saved:
        return None
    verdicts = [
        worst([verdict(difference, least=ABOVE_ZERO) for difference in pair])
        for pair in zip(saved, lost, strict=True)
    ]
    return Finding(
        worst(verdicts),
        f"true of {verdicts.count('holds')} of {len(verdicts)} sweeps; at the least, exchanges "
        f"fall by {with_interval(*min(saved))} and regret rises by {with_interval(*min(lost))}",
        min(lost),
    )


def _with_literal_constants(runs: pd.DataFrame) -> pd.DataFrame:
    """FedSupLinUCB's runs with the slides' own widths, which assume a noise level of 1."""
    return runs[runs["algorithm"].isin(FEDSUPLINUCB) & runs["noise_scale"].eq(1)]


@claim(
    "literal-constants-learn",
    GROUP,
    "constants",
    "With the slides' own constants (noise_scale = 1) the algorithm learns.",
    "Regret is at most 0.9 of random play's.",
    cause=lambda runs: exploration_cause(_with_literal_constants(runs)),
)
def literal_constants(runs: pd.DataFrame) -> Finding | None:
    parts = [
        (
            cell.assign(method=cell["algorithm"]),
            mean_interval(cell["regret"] / cell["random_regret"]),
        )
        for cell in groups(_with_literal_constants(runs), ["cell"])
    ]
    return judged("regret, as a share of random play's, is", parts, most=0.9)
