"""The paper's variance-adaptive and corruption-robust theorems, under our reading of them."""

from functools import partial
from math import sqrt

import numpy as np
import pandas as pd

from fedbandits.analysis.claims import rivals
from fedbandits.analysis.claims.inequalities import COVERAGE_CRITERION, GROUP, coverage
from fedbandits.analysis.claims.ladders import (
    ladder_notes,
    ladder_sweeps,
    largest_at_each,
    worst_case,
    worst_case_rate,
    worst_case_ratio,
)
from fedbandits.analysis.claims.registry import (
    AFTER_PILOTS,
    VERDICTS,
    Estimates,
    Finding,
    claim,
    judged,
    together,
    verdict,
)
from fedbandits.analysis.claims.statistics import trends
from fedbandits.declarations.key import as_number
from fedbandits.deferred import Floats
from fedbandits.results.grouping import by_seed, groups, series
from fedbandits.results.phrases import number
from fedbandits.results.subjects import ASYNC
from fedbandits.stats.intervals import exponent, mean_interval, ratio_interval

SHARE_CRITERION = (
    "Against the least share of quiet pulls, the largest regret over a ladder of gaps falls at "
    f"least as fast as the root of the summed variance, at each other share. {AFTER_PILOTS}"
)
NOISE_CRITERION = (
    "The exponent in the summed variance of the largest regret over a ladder of gaps is between "
    f"0.35 and 0.65. {AFTER_PILOTS}"
)
HORIZON_CRITERION = f"At a fixed gap and attack, the exponent in T is at most 0.1. {AFTER_PILOTS}"
FLIPPED_CRITERION = f"The exponent in the number of flipped pulls is at most 1.15. {AFTER_PILOTS}"
# A learner that the attack has ruined has a level regret, and so a small exponent too.
LINEAR_CRITERION = (
    "The exponent is at most 1.25, and at each size regret is at most a tenth of random play's. "
    f"{AFTER_PILOTS}"
)
WORST_CASE_CRITERION = (
    "Its largest regret over a ladder of gaps is below that of uniform weights, at each width. "
    "A pilot of five seeds was inconclusive, and the study's usual 20 are used."
)
_ATTACK_SIZES = {"flipped": "the corruption", "dim": "d", "horizon": "T"}
WIDENED = "widened"  # robust widths, with a cap so high that every pull keeps its whole weight


def _with_weights(weights: str, runs: pd.DataFrame) -> pd.DataFrame:
    """Asynchronous FedSupLinUCB's runs, at its default threshold, with this weighting of pulls.

    `weights` is `uniform`, `variance`, `robust` or `widened`. The last stands for a `weight_cap` of
    1 or more, which widens the intervals but leaves every pull its whole weight.
    """
    runs = runs[runs["algorithm"].eq(ASYNC) & runs["fixed_threshold"].isna()]
    is_uncapped = runs["weight_cap"].astype(float) >= 1
    return runs[runs["weights"].mask(is_uncapped, WIDENED).eq(weights)]


def _attacked(weights: str, runs: pd.DataFrame) -> pd.DataFrame:
    """The runs in which an attacker flipped some rewards, under this weighting of pulls."""
    return _with_weights(weights, runs[runs["flipped"] > 0])


def _variance_share(quiet_share: float) -> float:
    """The summed noise variance when this share of the pulls is quiet, relative to when none is.

    A quiet pull has a hundredth of the usual noise.
    """
    return 1 - quiet_share + quiet_share / 100**2


def _worst_case_over_root(shares: Floats, place: int, means: Floats) -> Floats:
    """Worst-case regret at one share of low-noise pulls, over what the variance theorem predicts.

    The prediction scales the worst case at the least share by the root of the summed variance.
    `shares` has the share for each mean regret in the last axis of `means`, and `place` is an index
    into its distinct values, in rising order.
    """
    roots = np.array([sqrt(_variance_share(share)) for share in np.unique(shares)])
    per_root = largest_at_each(shares, means) / roots
    return np.asarray(per_root[..., place] / per_root[..., 0])


def follows_variance(weights: str, runs: pd.DataFrame) -> Finding | None:
    """Judge whether worst-case regret falls at least as fast as the root of the summed variance.

    The runs sweep `quiet_share`, the share of pulls that have almost no noise. Only those that
    weight their pulls as `weights` says are used.
    """
    parts: Estimates = []
    ladders: list[pd.DataFrame] = []
    for sweep in ladder_sweeps(_with_weights(weights, runs), "quiet_share"):
        regrets = by_seed(sweep, ["quiet_share", "gap"], "regret")
        shares = regrets.columns.get_level_values("quiet_share").to_numpy()
        ladders += groups(sweep.sort_values("quiet_share"), ["quiet_share"])
        for place, share in list(enumerate(np.unique(shares)))[1:]:
            estimate = ratio_interval(regrets, partial(_worst_case_over_root, shares, place))
            cells = runs.loc[sweep.index[sweep["quiet_share"] == share]]
            parts.append((cells, estimate))
    # The worst cases themselves show whether the fall is even, or all in one step.
    worst_cases = ", ".join(number(worst_case(ladder)) for ladder in ladders)
    words = f"the worst cases are {worst_cases}; over what the root of the variance predicts,"
    finding = judged(words, parts, most=1)
    return finding and finding._replace(details="; ".join(ladder_notes(ladders)))


def follows_noise(weights: str, runs: pd.DataFrame) -> Finding | None:
    """Judge whether worst-case regret is proportional to a constant noise level.

    Only the runs that weight their pulls as `weights` says, such as by `variance`, are used.
    """
    # At one horizon, the sum of the variances goes with the square of the noise.
    return worst_case_rate(_with_weights(weights, runs), "noise", least=0.35, most=0.65, power=2)


def coverage_under_attack(weights: str, runs: pd.DataFrame) -> Finding | None:
    """Judge how often the confidence intervals hold when rewards are flipped.

    Only the runs that weight their pulls as `weights` says, such as `robust`, are used.
    """
    return coverage(_attacked(weights, runs))


def rate_under_attack(weights: str, along: str, most: float, runs: pd.DataFrame) -> Finding | None:
    """Judge whether regret grows with an exponent of at most `most` in the column `along`.

    It uses the runs with flipped rewards that weight their pulls as `weights` says.
    """
    sweeps = series(_attacked(weights, runs), along)
    parts = trends(sweeps, along, "regret", exponent)
    return judged(f"regret grows as {_ATTACK_SIZES[along]} to the power", parts, most=most)


def linear_cost(weights: str, along: str, runs: pd.DataFrame) -> Finding | None:
    """Judge whether regret under flipped rewards grows at most about linearly in `along`.

    It must also stay within a tenth of random play's, since a ruined learner's regret is level too.
    Only the runs that weight their pulls as `weights` says are used.
    """
    cells = groups(_attacked(weights, runs), ["cell"])
    shares = [(cell, mean_interval(cell["regret"] / cell["random_regret"])) for cell in cells]
    largest = sorted(shares, key=lambda part: part[1].high)[-1:]
    return together(
        rate_under_attack(weights, along, 1.25, runs),
        judged("as a share of random play's it is at most", largest, most=0.1),
    )


def beats_widening(
    weights: str, runs: pd.DataFrame, at_other_ridges: bool = False
) -> Finding | None:
    """Judge whether `weights` give a lower worst case under attack than any wider intervals alone.

    Wide intervals also outlast an attack, but they multiply the regret at every gap between the
    arms, where the theorem only adds a term. The rival with the worst verdict decides. The rivals
    have the slides' ridge, or with `at_other_ridges` any other.
    """
    runs = runs[runs["gap"].notna()]
    ours = _attacked(weights, runs)
    unweighted = _attacked("uniform", runs)
    has_other_ridge = unweighted["ridge"].map(as_number).ne(1)
    contests = [
        pd.concat([ours.assign(is_rival=False), rival.assign(is_rival=True)])
        for rival in groups(unweighted[has_other_ridge == at_other_ridges], ["width", "ridge"])
    ]
    if ours.empty or not contests:
        return None
    parts = [(contest, worst_case_ratio(contest)) for contest in contests]
    nearest, estimate = max(
        parts, key=lambda part: (VERDICTS.index(verdict(part[1], most=1)), part[1].value)
    )
    rival = nearest[nearest["is_rival"]]
    words = (
        f"its worst case is {number(worst_case(ours))}, against {number(worst_case(rival))} with "
        f"uniform weights at width {number(rival['width'].iloc[0])}: a ratio of"
    )
    finding = judged(words, [(nearest, estimate)], most=1)
    return finding and finding._replace(details="; ".join(ladder_notes([ours, rival])))


claim(
    "variance-follows-sum",
    GROUP,
    "quiet-share",
    "With variance weights, quiet pulls cut the worst-case regret at least as much as they cut "
    "the root of the summed variance, though that sum is not known in advance.",
    SHARE_CRITERION,
    control="control-unweighted-sum",
)(partial(follows_variance, "variance"))
claim(
    "variance-regret-rate",
    GROUP,
    "variance",
    "With variance weights, worst-case regret follows a constant noise level, under a loose bound "
    "on it.",
    NOISE_CRITERION,
    control="control-variance-rate",
)(partial(follows_noise, "variance"))
claim(
    "robust-horizon-rate",
    GROUP,
    "corruption",
    "For the robust variant, the cost of an attack does not grow with T.",
    HORIZON_CRITERION,
    control="control-unweighted-horizon",
)(partial(rate_under_attack, "robust", "horizon", 0.1))
claim(
    "robust-coverage",
    GROUP,
    "corruption",
    "For the robust variant, the confidence intervals hold under attack.",
    f"{COVERAGE_CRITERION} {AFTER_PILOTS}",
    control="control-attacked-coverage",
)(partial(coverage_under_attack, "robust"))
claim(
    "robust-regret-rate",
    GROUP,
    "corruption",
    "With robust weights, regret grows at most linearly in the corruption.",
    FLIPPED_CRITERION,
    control="control-unweighted-corruption",
)(partial(rate_under_attack, "robust", "flipped", 1.15))
claim(
    "robust-linear-in-corruption",
    GROUP,
    "corruption-size",
    "For the robust variant, withstanding a corruption of C_p costs regret at most linear in C_p.",
    LINEAR_CRITERION,
    control="control-widened-corruption",
)(partial(linear_cost, "robust", "flipped"))
claim(
    "robust-linear-in-dimension",
    GROUP,
    "corruption-dimension",
    "For the robust variant, withstanding a given corruption costs regret at most linear in d.",
    LINEAR_CRITERION,
    control="control-widened-dimension",
)(partial(linear_cost, "robust", "dim"))
claim(
    "robust-beats-widening",
    GROUP,
    "corruption-widths",
    "Under attack and at a ridge of 1, robust weights give a lower worst case than wider intervals "
    "alone.",
    WORST_CASE_CRITERION,
    control="control-widened-worst-case",
)(partial(beats_widening, "robust"))
claim(
    "robust-beats-large-ridge",
    rivals.GROUP,
    "corruption-widths",
    "Under attack, robust weights give a lower worst case than a large ridge with no weights.",
    "Its largest regret over a ladder of gaps is below the rival's. The rival's ridge and width "
    "were picked for this attack, in trial runs.",
    cause="This attack touches only the first pulls, and a large ridge damps those too. The "
    "rival's confidence intervals need not hold, and the theorem does not claim to beat it.",
)(partial(beats_widening, "robust", at_other_ridges=True))
