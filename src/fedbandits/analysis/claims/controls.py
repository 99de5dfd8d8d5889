"""Claims that should fail. Each puts a learner without some mechanism to another claim's test."""

from functools import partial

import pandas as pd

from fedbandits.analysis.claims import experiments, rates, rates_of_exchange, weights
from fedbandits.analysis.claims.advantage import NOISE_RIDGE
from fedbandits.analysis.claims.inequalities import COVERAGE_CRITERION, KINDS, coverage
from fedbandits.analysis.claims.registry import AFTER_PILOTS, Finding, claim
from fedbandits.results.grouping import series
from fedbandits.results.subjects import ASYNC, BLIND, FEDLINUCB, S_LUCB_ALONE, SYNC, method

GROUP = "Controls, which should fail"


def _with_fixed_threshold(algorithm: str, runs: pd.DataFrame) -> pd.DataFrame:
    """The algorithm's runs at thresholds that the study chose, in place of its theorem's."""
    return runs[runs["method"].eq(algorithm) & runs["fixed_threshold"].notna()]


claim(
    "control-random-rate",
    GROUP,
    "regret-rate",
    "Random play's worst-case regret grows like sqrt(T).",
    rates.RATE_CRITERION,
)(partial(rates.regret_rate, BLIND))
claim(
    "control-alone-clients",
    GROUP,
    "regret-clients",
    "When clients never talk, worst-case regret hardly grows with their number.",
    rates.CLIENTS_CRITERION,
)(partial(rates.clients_rate, (S_LUCB_ALONE,)))
claim(
    "control-random-dimension",
    GROUP,
    "regret-dimension",
    "Random play's worst-case regret grows like sqrt(d).",
    rates.DIMENSION_CRITERION,
)(partial(rates.dimension_rate, BLIND))
claim(
    "control-linucb-dimension",
    GROUP,
    "advantage",
    "FedLinUCB, whose default width grows with d, has worst-case regret that grows like sqrt(d).",
    rates.DIMENSION_CRITERION,
)(partial(rates.dimension_rate, (method(FEDLINUCB, **NOISE_RIDGE),)))


@claim(
    "control-fixed-logarithmic",
    GROUP,
    "communication-growth",
    "Under the synchronous trigger with a fixed D, exchanges grow like log T.",
    rates_of_exchange.LOGARITHMIC_CRITERION,
)
def fixed_logarithmic(runs: pd.DataFrame) -> Finding | None:
    return rates_of_exchange.logarithmic_growth(_with_fixed_threshold(SYNC, runs))


@claim(
    "control-fixed-constant",
    GROUP,
    "communication-growth",
    "With a D that does not grow with T, synchronous exchanges do not grow either.",
    rates_of_exchange.CONSTANT_CRITERION,
)
def fixed_constant(runs: pd.DataFrame) -> Finding | None:
    return rates_of_exchange.no_growth(_with_fixed_threshold(SYNC, runs))


def _eager_rate(algorithm: str, runs: pd.DataFrame) -> Finding | None:
    """Judge whether exchanges keep to the theorem's power of M, the number of clients.

    These runs have thresholds that fall faster in M than the theorem's, so they are a control, and
    should fail.
    """
    sweeps = series(_with_fixed_threshold(algorithm, runs), "clients", "fixed_threshold")
    most = rates_of_exchange.CLIENTS_POWERS[algorithm]
    return rates_of_exchange.exchange_rate(sweeps, "clients", most)


for short, word, algorithm in KINDS:
    power = rates_of_exchange.CLIENTS_POWERS[algorithm]
    claim(
        f"control-eager-{short}",
        GROUP,
        "eager-thresholds",
        f"With a threshold that falls faster in M than the theorem's, {word} exchanges still grow "
        f"at most like M^{power}.",
        rates_of_exchange.CLIENTS_CRITERION.format(power),
    )(partial(_eager_rate, algorithm))


@claim(
    "control-narrow-coverage",
    GROUP,
    "coverage",
    "Confidence intervals that assume too little noise hold as often as promised.",
    COVERAGE_CRITERION,
)
def narrow_coverage(runs: pd.DataFrame) -> Finding | None:
    return coverage(runs[runs["noise_scale"] < runs["noise"]])


claim(
    "control-unweighted-sum",
    GROUP,
    "quiet-share",
    "Without weights, quiet pulls cut the worst-case regret at least as much as they cut the root "
    "of the summed variance.",
    weights.SHARE_CRITERION,
)(partial(weights.follows_variance, "uniform"))
claim(
    "control-variance-rate",
    GROUP,
    "variance",
    "Without weights, worst-case regret follows a constant noise level, under a loose bound on it.",
    weights.NOISE_CRITERION,
)(partial(weights.follows_noise, "uniform"))
claim(
    "control-unweighted-horizon",
    GROUP,
    "corruption",
    "Without robustness, the cost of an attack does not grow with T.",
    weights.HORIZON_CRITERION,
)(partial(weights.rate_under_attack, "uniform", "horizon", 0.1))
claim(
    "control-attacked-coverage",
    GROUP,
    "corruption",
    "Without robustness, the confidence intervals hold under attack.",
    f"{COVERAGE_CRITERION} {AFTER_PILOTS}",
)(partial(weights.coverage_under_attack, "uniform"))
claim(
    "control-unweighted-corruption",
    GROUP,
    "corruption",
    "Without weights, regret grows at most linearly in the corruption.",
    weights.FLIPPED_CRITERION,
)(partial(weights.rate_under_attack, "uniform", "flipped", 1.15))
claim(
    "control-widened-corruption",
    GROUP,
    "corruption-size",
    "With intervals widened by C_p and no weights, regret is at most linear in C_p.",
    weights.LINEAR_CRITERION,
)(partial(weights.linear_cost, weights.WIDENED, "flipped"))
claim(
    "control-widened-dimension",
    GROUP,
    "corruption-dimension",
    "With intervals widened by C_p and no weights, regret is at most linear in d.",
    weights.LINEAR_CRITERION,
)(partial(weights.linear_cost, weights.WIDENED, "dim"))
claim(
    "control-widened-worst-case",
    GROUP,
    "corruption-widths",
    "Under attack, intervals widened by C_p give a lower worst case than the other widths tried.",
    weights.WORST_CASE_CRITERION,
)(partial(weights.beats_widening, weights.WIDENED))
claim(
    "control-alone-is-free",
    GROUP,
    "clients",
    "When clients never talk, regret at fixed T hardly depends on their number.",
    experiments.SPREAD_CRITERION,
)(partial(experiments.spread_over_clients, (S_LUCB_ALONE,)))
claim(
    "control-alone-collaboration",
    GROUP,
    "clients",
    "When clients never talk, regret per client falls as clients are added.",
    experiments.PER_CLIENT_CRITERION,
)(partial(experiments.regret_per_client, (S_LUCB_ALONE,)))


@claim(
    "control-rare-arrivals",
    GROUP,
    "trade-off",
    "At the highest C tried, the arrival pattern hardly changes the regret.",
    experiments.SPREAD_CRITERION,
)
def rare_arrivals(runs: pd.DataFrame) -> Finding | None:
    runs = _with_fixed_threshold(ASYNC, runs)
    return experiments.spread_over_arrivals(runs[runs["threshold"] == runs["threshold"].max()])
