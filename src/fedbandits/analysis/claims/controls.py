"""Claims that must fail, to show that the tests which they share can."""

from functools import partial

import pandas as pd

from fedbandits.analysis.claims.inequalities import COVERAGE_CRITERION, coverage
from fedbandits.analysis.claims.rates import RATE_CRITERION, regret_rate
from fedbandits.analysis.claims.registry import Finding, claim
from fedbandits.results.subjects import (
    BLIND,
)

GROUP = "Controls, which should fail"

claim(
    "control-random-rate",
    GROUP,
    "regret-rate",
    "Random play's worst-case regret grows like sqrt(T).",
    RATE_CRITERION,
)(partial(regret_rate, BLIND))


@claim(
    "control-narrow-coverage",
    GROUP,
    "coverage",
    "Confidence intervals that assume too little noise hold as often as promised.",
    COVERAGE_CRITERION,
)
def narrow_coverage(runs: pd.DataFrame) -> Finding | None:
    return coverage(runs[runs["noise_scale"] < runs["noise"]])
