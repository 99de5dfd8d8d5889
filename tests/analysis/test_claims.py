"""Each claim on made-up runs whose answer is known, on both sides of its line."""

import itertools
from functools import partial

import numpy as np
import pandas as pd
import pytest

from fedbandits.analysis.claims import CLAIMS
from fedbandits.analysis.claims.registry import verdict
from fedbandits.results.options import with_options
from fedbandits.stats.intervals import Estimate, exponent, jackknife, proportion

ASYNC, SYNC = "async_fedsuplinucb", "sync_fedsuplinucb"
BASE = {"task": "sphere", "horizon": 1000, "clients": 4, "dim": 4, "arms": 5, "noise": 0.1}
BASE |= {"gap": np.nan, "arrival": "random", "method": ASYNC, "fixed_threshold": np.nan}
BASE |= {"noise_scale": 0.1, "delta": 0.1, "random_regret": 100.0, "confidence_held": True}
BASE |= {"explore": "widest", "weights": "uniform", "ridge": 1, "flipped": 0, "participation": 1}
BASE |= {"loss": 0, "delay": 0, "environment": "sphere", "data": np.nan}
HORIZONS = [10**3, 10**4, 10**5, 10**6]


def runs_where(sweep, seeds=10, **formulas):
    """Each formula is a function of the table so far; numbers get 0.1% of noise."""
    rows = [
        BASE | dict(zip(sweep, values, strict=True)) | {"cell": str(values), "seed": seed}
        for values in itertools.product(*sweep.values())
        for seed in range(seeds)
    ]
    runs = pd.DataFrame(rows).assign(algorithm=lambda r: r.method.str.split().str[0], **formulas)
    for name in {"regret", "exchanges"} & formulas.keys():
        runs[name] = runs[name] * np.random.default_rng(0).normal(1, 1e-3, len(runs))
    return with_options(runs.assign(threshold=runs["fixed_threshold"], fixed_gap=runs["gap"]), {})


def ladder(method, along, power, **more):
    """The worst gap moves with the size, so only the maximum has this exponent."""
    sizes = [4, 16, 64]
    return runs_where(
        {"method": [method], along: sizes, "gap": [1 / size for size in sizes]},
        regret=lambda r: np.where(r.gap * r[along] == 1, r[along] ** power, 0.5),
        **more,
    )


def exchanges(method, along, values, formula):
    return runs_where({"method": [method], along: values}, exchanges=lambda r: formula(r[along]))


def two_methods(first, second, ratio, **more):
    sweep = {"method": [first, second]}
    return runs_where(sweep, regret=lambda r: np.where(r.method == first, ratio, 1), **more)


def covered(share, noise_scale, **more):
    return runs_where(
        {"noise_scale": [noise_scale]}, 100, confidence_held=lambda r: r.seed < share, **more
    )


def audited(regret, **columns):
    sound = {"pulls_over_limit": int(regret > 10), "best_eliminated": False, "worst_pull": 0.5}
    limits = {"regret_bound": 10, "exchange_bound": 10, "certificate": 10}
    options = {
        "explore": lambda r: np.where(r.seed % 2, "guided", "lenient"),
        "sync_layers": "triggering",
    }
    values = {"regret": regret, "exchanges": regret, **sound, **limits, **options, **columns}
    return runs_where({"method": [ASYNC, SYNC]}, **values)


def he_et_al(messages):
    setting = {
        "task": "cube",
        "horizon": 30_000,
        "clients": 15,
        "dim": 15,
        "arms": 25,
        "noise": 0.3,
    }
    return runs_where(
        {"method": ["fedlinucb beta=0.5", "linucb beta=0.5"]},
        regret=lambda r: np.where(r.algorithm == "linucb", 60, 92),
        **setting | {"arrival": "uniform", "fixed_threshold": 1, "messages": messages},
    )


def advantage(ours, theirs, ratio):
    """Ours is the worse at small d and at one gap, so only the right reading finds the ratio."""
    return runs_where(
        {"method": [ours, theirs], "dim": [2, 8], "gap": [0.1, 0.2]},
        regret=lambda r: np.where(
            r.method == ours, np.where(r.dim == 8, ratio, 9), 10 * r.gap - 0.99
        ),
    )


def cw_oful(regret):
    setting = {"task": "cube flipped=100", "horizon": 10_000, "dim": 5, "arms": 20}
    return runs_where({"method": ["linucb beta=1"]}, regret=regret, **setting)


def side_by_side(cells, **shared):
    """Each cell is its values and measures."""
    blank = {"regret": 1, "exchanges": 1, "scalars": 1}
    return pd.concat(
        runs_where({"method": [method], "place": [place]}, **blank | shared | values)
        for place, (method, values) in enumerate(cells)
    ).reset_index(drop=True)


def personal(regret, shared=1, alone=2):
    cells = [("fedlinucb", {"personal": True, "regret": regret})]
    cells += [("fedlinucb", {"personal": False, "regret": shared})]
    return side_by_side([*cells, ("independent_linucb", {"regret": alone})], heterogeneity=0.3)


def scheduled(regret=0.9, exchanges=0.9):
    ours = {"batches": 8, "regret": regret, "exchanges": exchanges}
    cells = [("batched_linucb", ours), ("fedlinucb", {"fixed_threshold": 10})]
    return side_by_side(cells, environment="sphere")


def drifting(regret, lenient=0.1):
    cells = [("batched_linucb", {"batches": 16})]
    cells += [("fedlinucb", {"fixed_threshold": 10, "regret": regret})]
    cells += [(ASYNC, {"explore": "lenient", "regret": lenient})]
    return side_by_side(cells, environment="drifting")


def private(regret):
    cells = [("batched_linucb", {"privacy_epsilon": 10, "regret": regret})]
    cells += [("batched_linucb", {"privacy_epsilon": 1, "regret": 9})]
    return side_by_side([*cells, ("independent_linucb", {})])


def eliminating(scalars, regret=0.9):
    ours = {"scalars": scalars, "regret": regret}
    return side_by_side([("phased_elimination", ours), ("dislinucb", {})])


BOUNDS = [f"{kind}-{what}-bound" for kind in ("async", "sync") for what in ("regret", "comm")]
BOUNDS += ["regret-certificate", "guided-audit", "lenient-audit", "triggering-audit"]
RATES = {
    "async-regret-rate": ASYNC,
    "sync-regret-rate": SYNC,
    "guided-regret-rate": f"{ASYNC} guided",
    "lenient-regret-rate": f"{ASYNC} lenient",
    "triggering-regret-rate": f"{ASYNC} triggering",
    "control-random-rate": "random",
}
# How to make the runs from one number; a number at which the claim holds; one at which it fails.
CASES = {
    **dict.fromkeys(BOUNDS, (audited, 9, 11)),
    **{name: (lambda p, m=m: ladder(m, "horizon", p), 0.6, 0.7) for name, m in RATES.items()},
    "regret-dimension-rate": (lambda p: ladder(ASYNC, "dim", p), 0.3, 0.2),
    "confidence-coverage": (lambda n: covered(n, 0.1), 97, 80),
    "control-narrow-coverage": (lambda n: covered(n, 0.01), 97, 80),
    "async-comm-logarithmic": (
        lambda p: exchanges(ASYNC, "horizon", HORIZONS, lambda T: np.log(T) ** p),
        1,
        2,
    ),
    "sync-comm-constant": (
        lambda p: exchanges(SYNC, "horizon", HORIZONS, lambda T: T**p),
        0.05,
        0.2,
    ),
    "async-comm-clients": (lambda p: exchanges(ASYNC, "clients", [2, 8], lambda M: M**p), 1.9, 2.1),
    "sync-comm-clients": (lambda p: exchanges(SYNC, "clients", [2, 8], lambda M: M**p), 1.4, 1.6),
    "arrival-robustness": (
        lambda x: runs_where({"arrival": "ab"}, regret=lambda r: np.where(r.arrival == "a", x, 1)),
        1.2,
        1.3,
    ),
    "federation-is-free": (
        lambda p: runs_where({"clients": [1, 2]}, regret=lambda r: r.clients**p),
        0.3,
        0.4,
    ),
    "collaboration-helps": (
        lambda p: runs_where(
            {"clients": [1, 4]}, horizon=lambda r: 9 * r.clients, regret=lambda r: r.clients**p
        ),
        0.9,
        1.1,
    ),
    "trade-off": (
        lambda p: runs_where(
            {"fixed_threshold": [1.0, 9.0]},
            exchanges=lambda r: 1 / r.fixed_threshold,
            regret=lambda r: r.fixed_threshold**p,
        ),
        0.1,
        -0.1,
    ),
    "literal-constants-learn": (lambda x: runs_where({"noise_scale": [1]}, regret=x), 85, 95),
    "guided-regret": (lambda x: two_methods(f"{ASYNC} guided", ASYNC, x), 0.12, 0.13),
    "triggering-saves-scalars": (
        lambda x: two_methods(
            f"{ASYNC} triggering", ASYNC, 1, scalars=lambda r: np.where(r.method == ASYNC, 1, x)
        ),
        0.4,
        0.6,
    ),
    **{
        name: (partial(advantage, ASYNC + ridge, "fedlinucb" + ridge + beta), 0.45, 0.55)
        for name, ridge, beta in (
            ("finite-actions-advantage", " ridge=noise", ""),
            ("advantage-survives-tuning", " ridge=noise", " beta=0.3"),
            ("advantage-at-ridge-one", "", ""),
        )
    },
    **{
        name: (partial(ladder, ASYNC, "noise", weights=weights), 1.2, 0.6)
        for name, weights in (
            ("variance-regret-rate", "variance"),
            ("control-variance-rate", "uniform"),
        )
    },
    **{
        name: (partial(covered, noise_scale=0.1, weights=weights, flipped=5), 97, 80)
        for name, weights in (
            ("robust-coverage", "robust"),
            ("control-attacked-coverage", "uniform"),
        )
    },
    "robust-regret-rate": (
        lambda p: runs_where({"flipped": [5, 50]}, regret=lambda r: r.flipped**p, weights="robust"),
        1.1,
        1.2,
    ),
    "partial-rounds": (
        lambda p: runs_where(
            {"method": [SYNC], "participation": [1, 0.5]}, regret=lambda r: r.participation**-p
        ),
        0.3,
        0.4,
    ),
    "lenient-regret": (partial(two_methods, f"{ASYNC} lenient", "fedlinucb"), 1.9, 2.1),
    "lenient-beats-alone": (
        partial(two_methods, f"{ASYNC} lenient", "independent_linucb"),
        0.9,
        1.1,
    ),
    "federation-beats-alone": (partial(two_methods, ASYNC, "independent_linucb"), 0.9, 1.1),
    "personal-is-safe": (personal, 1.35, 1.45),
    "personal-beats-both": (personal, 0.9, 1.1),
    "schedule-wins-on-sphere": (scheduled, 0.9, 1.1),
    "triggers-win-on-drifting": (drifting, 0.19, 0.21),
    "private-beats-alone": (private, 0.9, 1.1),
    "elimination-is-cheap": (eliminating, 0.009, 0.011),
    "cw-oful-logs": (cw_oful, 289, 292),
    "he-et-al-logs": (he_et_al, 392, 370),
    "linucb-wins-on-sphere": (lambda x: two_methods("fedlinucb", ASYNC, x), 0.9, 1.1),
    "fedsuplinucb-wins-somewhere": (lambda x: two_methods(ASYNC, "fedlinucb", x), 0.9, 1.1),
    "guided-wins-somewhere": (lambda x: two_methods(f"{ASYNC} guided", "fedlinucb", x), 0.9, 1.1),
}
every_claim = pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.id)


@every_claim
def test_a_claim_can_hold_and_can_fail(claim):
    make, holding, failing = CASES[claim.id]
    assert claim.measure(make(holding)).verdict == "holds"
    assert claim.measure(make(failing)).verdict == "fails"


@every_claim
def test_a_claim_is_left_out_where_nothing_tests_it(claim):
    runs = runs_where({"method": ["linucb"]}, regret=1, exchanges=1).drop(columns="confidence_held")
    assert claim.measure(runs) is None


@pytest.mark.parametrize(
    ("name", "runs"),
    [
        ("personal-is-safe", personal(1.45, shared=2, alone=1)),
        ("personal-beats-both", personal(1.1, shared=2, alone=1)),
        ("schedule-wins-on-sphere", scheduled(exchanges=1.1)),
        ("triggers-win-on-drifting", drifting(0.1, lenient=0.21)),
        ("elimination-is-cheap", eliminating(0.001, regret=1.1)),
    ],
)
def test_a_claim_of_two_parts_fails_with_the_second(name, runs):
    (claim,) = (claim for claim in CLAIMS if claim.id == name)
    assert claim.measure(runs).verdict == "fails"


def test_a_bound_above_the_trivial_one_is_vacuous():
    runs = audited(1, random_regret=5, horizon=5)
    assert {c.measure(runs).verdict for c in CLAIMS if c.id in BOUNDS} == {"vacuous"}


@pytest.mark.parametrize("part", [{"protocol": "batched"}, {"rule": "ucb"}])
def test_a_run_with_another_part_is_no_evidence_for_a_theorem(part):
    theorems = [claim for claim in CLAIMS if claim.id.endswith("-bound")]
    assert [claim.measure(audited(1, **part)) for claim in theorems] == [None] * 4


def test_a_verdict_says_what_it_hides():
    claims = {claim.id: claim.measure for claim in CLAIMS}
    runs = audited(1, random_regret=lambda r: np.where(r.seed == 0, 99, 5))
    remark = claims["async-regret-bound"](runs).remark
    assert remark == "beats the trivial bound in 10% of 10 runs"
    runs = ladder(ASYNC, "dim", 0.5)
    runs.loc[runs["dim"] == 4, "regret"] /= 4
    assert claims["regret-dimension-rate"](runs).remark.endswith("from d = 4 to 16 (slope 1.50)")


def test_an_interval_that_straddles_or_is_missing_is_inconclusive():
    assert verdict(Estimate(0.6, 0.5, 0.7), most=0.65) == "inconclusive"
    assert verdict(jackknife([[1.0, 2.0]], lambda m: m[..., 0]), most=9) == "inconclusive"


def test_twenty_seeds_cannot_show_coverage():
    assert proportion(20, 20).low == pytest.approx(0.025 ** (1 / 20))
    assert verdict(proportion(20, 20), least=0.9) == "inconclusive"


def test_the_jackknife_keeps_seeds_paired_and_matches_the_normal_interval():
    scales = np.random.default_rng(0).lognormal(size=(400, 1))
    paired = jackknife(scales * np.sqrt([1, 4, 16]), lambda means: exponent([1, 4, 16], means))
    assert paired == pytest.approx((0.5, 0.5, 0.5))
    mean = jackknife(scales, lambda means: means[..., 0])
    assert mean.high - mean.low == pytest.approx(2 * 1.96 * scales.std() / 20, rel=0.1)
