"""What the paper's experiments set out to show."""

import pandas as pd

from fedbandits.analysis.claims.registry import (
    ABOVE_ZERO,
    AFTER_PILOTS,
    BELOW_ZERO,
    Finding,
    claim,
    judged,
    verdict,
    worst,
)
from fedbandits.analysis.claims.statistics import at_defaults, over, spread
from fedbandits.results.grouping import by_seed, groups, series
from fedbandits.results.phrases import with_interval
from fedbandits.results.subjects import (
    ASYNC,
    FEDSUPLINUCB,
    SYNC,
)
from fedbandits.stats.intervals import exponent, mean_interval

GROUP = "The paper's experiments"
_SPREAD_CRITERION = "The largest mean regret over the smallest is at most 1.25."


@claim(
    "arrival-robustness",
    GROUP,
    "arrivals",
    "At C = 1/M^2 the arrival pattern hardly changes the regret.",
    _SPREAD_CRITERION,
)
def arrival_robustness(runs: pd.DataFrame) -> Finding | None:
    return spread(series(at_defaults(runs, ASYNC), "arrival"), "arrival", most=1.25)


@claim(
    "partial-rounds",
    GROUP,
    "partial-rounds",
    "The synchronous algorithm's regret hardly depends on how many clients join each round.",
    f"{_SPREAD_CRITERION} {AFTER_PILOTS}",
)
def partial_rounds(runs: pd.DataFrame) -> Finding | None:
    sweeps = series(at_defaults(runs, SYNC), "participation")
    return spread(sweeps, "participation", most=1.25)


@claim(
    "federation-is-free",
    GROUP,
    "clients",
    "At fixed T, regret hardly depends on the number of clients.",
    _SPREAD_CRITERION,
)
def federation_is_free(runs: pd.DataFrame) -> Finding | None:
    return spread(series(at_defaults(runs, *FEDSUPLINUCB), "clients"), "clients", most=1.25)


@claim(
    "collaboration-helps",
    GROUP,
    "clients",
    "At fixed pulls per client, regret per client falls as clients are added.",
    "The exponent in M is below 0.",
)
def collaboration_helps(runs: pd.DataFrame) -> Finding | None:
    runs = at_defaults(runs, *FEDSUPLINUCB)
    each = runs.assign(**{name: runs[name] / runs["clients"] for name in ("horizon", "regret")})
    parts = over(series(each, "clients"), "clients", "regret", exponent)
    return judged("regret per client goes as M to the power", parts, most=BELOW_ZERO)


@claim(
    "trade-off",
    GROUP,
    "trade-off",
    "A higher threshold gives fewer exchanges and more regret.",
    "In every sweep, the paired differences between the highest and the lowest threshold "
    "exclude 0, on those sides.",
)
def trade_off(runs: pd.DataFrame) -> Finding | None:
    saved, lost = [], []
    for sweep in series(runs[runs["algorithm"].isin(FEDSUPLINUCB)], "fixed_threshold"):
        if sweep["threshold"].nunique() > 1:
            exchanges, regret = (by_seed(sweep, "threshold", m) for m in ("exchanges", "regret"))
            saved.append(mean_interval(exchanges.iloc[:, 0] - exchanges.iloc[:, -1]))
            lost.append(mean_interval(regret.iloc[:, -1] - regret.iloc[:, 0]))
    if not saved:
        return None
    verdicts = [
        worst([verdict(each, least=ABOVE_ZERO) for each in pair])
        for pair in zip(saved, lost, strict=True)
    ]
    return Finding(
        worst(verdicts),
        f"true of {verdicts.count('holds')} of {len(verdicts)} sweeps; at the least, exchanges "
        f"fall by {with_interval(*min(saved))} and regret rises by {with_interval(*min(lost))}",
        min(lost),
    )


@claim(
    "literal-constants-learn",
    GROUP,
    "constants",
    "With the slides' own constants (noise_scale = 1) the algorithm learns.",
    "Regret is at most 0.9 of random play's.",
)
def literal_constants(runs: pd.DataFrame) -> Finding | None:
    literal = runs[runs["algorithm"].isin(FEDSUPLINUCB) & runs["noise_scale"].eq(1)]
    parts = [
        (
            cell.assign(method=cell["algorithm"]),
            mean_interval(cell["regret"] / cell["random_regret"]),
        )
        for cell in groups(literal, ["cell"])
    ]
    return judged("regret, as a share of random play's, is", parts, most=0.9)
