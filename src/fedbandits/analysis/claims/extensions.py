"""This project's extensions of FedSupLinUCB."""

from functools import partial

import pandas as pd

from fedbandits.analysis.claims.inequalities import certificate
from fedbandits.analysis.claims.rates import RATE_CRITERION, regret_rate
from fedbandits.analysis.claims.registry import AFTER_PILOTS, Finding, claim, judged, together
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
    parts = [
        p for pair in zip(_GUIDED, FEDSUPLINUCB, strict=True) for p in ratios(runs, *pair, "regret")
    ]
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


def _audit(column: str, name: str, runs: pd.DataFrame) -> Finding | None:
    return certificate(runs[runs[column] == name]) if column in runs else None


for name, column, methods in (
    ("guided", "explore", _GUIDED),
    ("lenient", "explore", _LENIENT),
    ("triggering", "sync_layers", (_TRIGGERING,)),
):
    claim(
        f"{name}-regret-rate",
        GROUP,
        "regret-rate",
        f"With {column} = {name}, worst-case regret still grows like sqrt(T).",
        RATE_CRITERION,
    )(partial(regret_rate, methods))
    claim(
        f"{name}-audit",
        GROUP,
        None,
        f"With {column} = {name}, every pull is still under its own limit.",
        "As for regret-certificate.",
    )(partial(_audit, column, name))
