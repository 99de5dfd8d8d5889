"""The paper's variance-adaptive and corruption-robust theorems, under our reading of them."""

from functools import partial

import pandas as pd

from fedbandits.analysis.claims import controls
from fedbandits.analysis.claims.inequalities import COVERAGE_CRITERION, GROUP, coverage
from fedbandits.analysis.claims.rates import worst_case_rate
from fedbandits.analysis.claims.registry import AFTER_PILOTS, Finding, claim, judged
from fedbandits.analysis.claims.statistics import over
from fedbandits.results.grouping import series
from fedbandits.results.subjects import ASYNC
from fedbandits.stats.intervals import exponent


def _weighted(weights: str, runs: pd.DataFrame) -> pd.DataFrame:
    ours = runs["algorithm"].eq(ASYNC) & runs["fixed_threshold"].isna()
    return runs[ours & runs["weights"].eq(weights)]


def _variance_rate(weights: str, runs: pd.DataFrame) -> Finding | None:
    # At one horizon, the sum of the variances goes with the square of the noise.
    return worst_case_rate(_weighted(weights, runs), "noise", least=0.35, most=0.65, power=2)


def _coverage_under_attack(weights: str, runs: pd.DataFrame) -> Finding | None:
    return coverage(_weighted(weights, runs[runs["flipped"] > 0]))


for name, group, weights in (
    ("variance-regret-rate", GROUP, "variance"),
    ("control-variance-rate", controls.GROUP, "uniform"),
):
    claim(
        name,
        group,
        "variance",
        f"With {weights} weights, worst-case regret grows like the root of the summed variances.",
        "The exponent in that sum of the largest regret over a ladder of gaps is between 0.35 and "
        f"0.65. {AFTER_PILOTS}",
    )(partial(_variance_rate, weights))

for name, group, weights in (
    ("robust-coverage", GROUP, "robust"),
    ("control-attacked-coverage", controls.GROUP, "uniform"),
):
    claim(
        name,
        group,
        "corruption",
        f"With {weights} weights, the confidence intervals hold under attack.",
        f"{COVERAGE_CRITERION} {AFTER_PILOTS}",
    )(partial(_coverage_under_attack, weights))


@claim(
    "robust-regret-rate",
    GROUP,
    "corruption",
    "With robust weights, regret grows at most linearly in the corruption.",
    f"The exponent in the number of flipped pulls is at most 1.15. {AFTER_PILOTS}",
)
def robust_rate(runs: pd.DataFrame) -> Finding | None:
    attacked = series(_weighted("robust", runs[runs["flipped"] > 0]), "flipped")
    parts = over(attacked, "flipped", "regret", exponent)
    return judged("regret grows as the corruption to the power", parts, most=1.15)
