"""This project's extensions of FedSupLinUCB."""

from functools import partial

import pandas as pd

from fedbandits.analysis.claims.inequalities import certificate
from fedbandits.analysis.claims.rates import RATE_CRITERION, regret_rate
from fedbandits.analysis.claims.registry import (
    AFTER_PILOTS,
    Finding,
    claim,
    judged,
    together,
    with_remark,
)
from fedbandits.analysis.claims.statistics import against_alone, ratios
from fedbandits.results.subjects import (
    ASYNC,
    FEDLINUCB,
    FEDSUPLINUCB,
    method,
)

GROUP = "This project's extensions"
_GUIDED = tuple(method(base, explore="guided") for base in FEDSUPLINUCB)
_LENIENT = tuple(method(base, explore="lenient") for base in FEDSUPLINUCB)
_TRIGGERING = method(ASYNC, sync_layers="triggering")


@claim(
    "guided-regret",
    GROUP,
    "extensions",
    "Guided exploration cuts regret at least eightfold.",
    "Its mean regret is at most 0.125 of the slides' rule's.",
)
def guided_regret(runs: pd.DataFrame) -> Finding | None:
    parts = []
    for guided, widest in zip(_GUIDED, FEDSUPLINUCB, strict=True):
        parts += ratios(runs, guided, widest, "regret")
    return judged("regret over that of the slides' rule is", parts, most=0.125)


@claim(
    "lenient-regret",
    GROUP,
    "extensions",
    "Lenient exploration has about FedLinUCB's regret.",
    f"Its mean regret is at most twice FedLinUCB's. {AFTER_PILOTS}",
)
def lenient_regret(runs: pd.DataFrame) -> Finding | None:
    return judged(
        "regret over FedLinUCB's is", ratios(runs, _LENIENT[0], FEDLINUCB, "regret"), most=2
    )


claim(
    "lenient-beats-alone",
    GROUP,
    "extensions",
    "Lenient exploration has less regret than LinUCB clients that never talk.",
    f"The paired difference is below 0. {AFTER_PILOTS}",
)(partial(against_alone, _LENIENT[0]))


@claim(
    "triggering-saves-scalars",
    GROUP,
    "extensions",
    "Synchronising only the triggering layer sends fewer scalars, for about the same regret.",
    "Against synchronising all layers, the ratio of scalars is at most 0.5 and that of regret "
    "at most 1.25.",
)
def triggering_saves(runs: pd.DataFrame) -> Finding | None:
    return together(
        judged(
            "against sending all layers, scalars are",
            ratios(runs, _TRIGGERING, ASYNC, "scalars"),
            most=0.5,
        ),
        judged("regret is", ratios(runs, _TRIGGERING, ASYNC, "regret"), most=1.25),
    )


def _audit(key: str, value: str, runs: pd.DataFrame) -> Finding | None:
    """Judge whether each pull's regret was within its limit, in the runs with `key` at `value`."""
    return certificate(runs[runs[key] == value]) if key in runs else None


def _lenient_rate(runs: pd.DataFrame) -> Finding | None:
    """Judge whether worst-case regret under `explore: lenient` grows like the root of the horizon.

    A remark warns that on the two-armed problems of this test, it pulls just as `explore: guided`
    does.
    """
    finding = regret_rate(_LENIENT, runs)
    return finding and with_remark(finding, "with two arms on one axis, lenient pulls as guided")


for value, key, rate in (
    ("guided", "explore", partial(regret_rate, _GUIDED)),
    ("lenient", "explore", _lenient_rate),
    ("triggering", "sync_layers", partial(regret_rate, (_TRIGGERING,))),
):
    claim(
        f"{value}-regret-rate",
        GROUP,
        "regret-rate",
        f"With {key} = {value}, worst-case regret still grows like sqrt(T).",
        RATE_CRITERION,
        control="control-random-rate",
    )(rate)
    claim(
        f"{value}-audit",
        GROUP,
        None,
        f"With {key} = {value}, every pull is still under its own limit.",
        "As for regret-certificate.",
    )(partial(_audit, key, value))
