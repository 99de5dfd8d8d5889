"""Each claim on made-up runs whose answer is known, on both sides of its line."""

import itertools
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from fedbandits.analysis.claims import CLAIMS, claims_table, controls
from fedbandits.analysis.claims.registry import judged, verdict
from fedbandits.errors import InputError
from fedbandits.results.options import with_options
from fedbandits.stats.intervals import Estimate, exponent, jackknife, proportion

ASYNC, SYNC = "async_fedsuplinucb", "sync_fedsuplinucb"
BASE = {"task": "sphere", "horizon": 1000, "clients": 4, "dim": 4, "arms": 5, "noise": 0.1}
BASE |= {"gap": np.nan, "arrival": "random", "method": ASYNC, "fixed_threshold": np.nan}
BASE |= {"noise_scale": 0.1, "delta": 0.1, "random_regret": 100.0, "confidence_held": True}
BASE |= {"explore": "widest", "weights": "uniform", "ridge": 1, "flipped": 0, "participation": 1}
BASE |= {"loss": 0, "delay": 0, "environment": "sphere", "data": np.nan}
BASE |= {"weight_cap": np.nan, "quiet_share": 0, "width": 1, "personal": False}
BASE |= {"layer_pulls": "0 0 1000", "beta": 1}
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
    limits |= {"tightest_layer_pulls": regret, "layer_pull_bound": 10}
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


def drifting(regret, lenient=0.1, alone=0.5):
    cells = [("batched_linucb", {"batches": 16}), ("independent_linucb", {"regret": alone})]
    cells += [("fedlinucb", {"fixed_threshold": 10, "regret": regret})]
    cells += [(ASYNC, {"explore": "lenient", "fixed_threshold": 10, "regret": lenient})]
    return side_by_side(cells, environment="drifting")


def private(regret):
    cells = [("batched_linucb", {"privacy_epsilon": 10, "regret": regret})]
    cells += [("batched_linucb", {"privacy_epsilon": 1, "regret": 9})]
    return side_by_side([*cells, ("independent_linucb", {})])


def eliminating(scalars, regret=0.9):
    ours = {"scalars": scalars, "regret": regret}
    return side_by_side([("phased_elimination", ours), ("dislinucb", {})])


def arriving(ratio, **more):
    regret = {"regret": lambda r: np.where(r.arrival == "a", ratio, 1)}
    return runs_where({"arrival": "ab"}, **regret, **more)


def with_clients(method, power, **more):
    sweep = {"method": [method], "clients": [1, 2]}
    return runs_where(sweep, regret=lambda r: r.clients**power, **more)


def nine_each(runs):
    return 9 * runs.clients


def growing(method, along, power, **more):
    """Exchanges that grow as that power of the horizon, or of the clients."""
    values = HORIZONS if along == "horizon" else [2, 8]
    formula = {"exchanges": lambda r: r[along] ** power}
    return runs_where({"method": [method], along: values}, **formula, **more)


def attacked(along, power, share=0.01, **more):
    """Regret grows as that power, and is that share of random play's."""
    regret = {"regret": lambda r: r[along] ** power, "random_regret": lambda r: r.regret / share}
    return runs_where({"flipped": [5], along: [5, 50]}, **regret, **more)


def against_widths(regret, ridge=1, **ours):
    """The best unweighted width has a worst case of 1, at another gap than ours."""
    gaps = {"gap": [0.1, 0.2], "flipped": [5]}
    rivals = runs_where(
        {**gaps, "width": [1, 2, 4], "ridge": [ridge]},
        regret=lambda r: 5 * r.gap + abs(r.width - 2),
    )
    weighted = runs_where(gaps, regret=lambda r: regret / (10 * r.gap), weights="robust", **ours)
    return pd.concat([rivals, weighted]).reset_index(drop=True)


def never_talking(method, along, values):
    """Level regret, but a little more than that of clients that never talk."""
    sweep = {"method": [method, "independent"], along: values}
    return runs_where(sweep, regret=lambda r: np.where(r.method == method, 1.1, 1))


def quiet(weights, power):
    """The worst case goes as that power of the variance. It is at another gap for each share."""
    return runs_where(
        {"quiet_share": [0, 0.75], "gap": [0.1, 0.2]},
        regret=lambda r: np.where(
            (r.gap == 0.1) == (r.quiet_share == 0), (1 - r.quiet_share) ** power, 0.01
        ),
        weights=weights,
    )


def explored(factor):
    """With no noise alpha is 1, so layer s needs T 4^s / d^2 pulls. Layer 4 is cut short."""
    pulls = [1000, 4000, round(16_000 * factor), 64_000, 171_000, 0]
    setting = {"horizon": 289_000, "dim": 17, "noise_scale": 0.0}
    return runs_where({"method": [ASYNC]}, layer_pulls=" ".join(map(str, pulls)), **setting)


def against_both_ridges(ours, noise, regret):
    """Learning alone has a regret of 1 at its better ridge. At other noises ours is hopeless."""
    regrets = {ours: regret, "independent_linucb": 2, "independent_linucb ridge=noise": 1}
    return runs_where(
        {"method": list(regrets), "noise": [0.01, 0.1]},
        regret=lambda r: np.where(
            (r.noise != noise) & (r.method == ours), 9, r.method.map(regrets)
        ),
    )


BOUNDS = [f"{kind}-{what}-bound" for kind in ("async", "sync") for what in ("regret", "comm")]
BOUNDS += ["regret-certificate", "guided-audit", "lenient-audit", "triggering-audit"]
BOUNDS += ["layer-pulls-bound"]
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
    **{
        name: (partial(ladder, method, "dim"), 0.7, 0.8)
        for name, method in (
            ("finite-actions-dimension-rate", f"{ASYNC} ridge=noise"),
            ("control-linucb-dimension", "fedlinucb ridge=noise"),
        )
    },
    "regret-dimension-rate": (partial(ladder, ASYNC, "dim"), 0.3, 0.2),
    "control-random-dimension": (partial(ladder, "random", "dim"), 0.3, 0.2),
    "async-regret-clients": (partial(ladder, ASYNC, "clients"), 0.2, 0.3),
    "sync-regret-clients": (partial(ladder, SYNC, "clients"), 0.2, 0.3),
    "control-alone-clients": (partial(ladder, "independent", "clients"), 0.2, 0.3),
    "control-fixed-logarithmic": (partial(growing, SYNC, "horizon", fixed_threshold=9), 0.05, 0.5),
    "control-fixed-constant": (partial(growing, SYNC, "horizon", fixed_threshold=9), 0.05, 0.2),
    **{
        f"control-eager-{short}": (
            partial(growing, method, "clients", fixed_threshold=lambda r: 1 / r.clients),
            power - 0.1,
            power + 0.1,
        )
        for short, method, power in (("async", ASYNC, 2), ("sync", SYNC, 1.5))
    },
    "variance-follows-sum": (partial(quiet, "variance"), 0.55, 0.45),
    "control-unweighted-sum": (partial(quiet, "uniform"), 0.55, 0.45),
    "robust-horizon-rate": (partial(attacked, "horizon", weights="robust"), 0.05, 0.15),
    "control-unweighted-horizon": (partial(attacked, "horizon"), 0.05, 0.15),
    "control-unweighted-corruption": (partial(attacked, "flipped"), 1.1, 1.2),
    **{
        f"{prefix}-{name}": (partial(attacked, key, weights="robust", weight_cap=cap), 1.2, 1.3)
        for prefix, cap in (("robust-linear-in", np.nan), ("control-widened", 1))
        for name, key in (("corruption", "flipped"), ("dimension", "dim"))
    },
    "robust-beats-widening": (against_widths, 0.9, 1.1),
    "robust-beats-large-ridge": (partial(against_widths, ridge=400), 0.9, 1.1),
    "control-widened-worst-case": (partial(against_widths, weight_cap=1), 0.9, 1.1),
    "exploring-pulls": (explored, 1.1, 1.2),
    **{
        f"beats-alone-{level}-noise-{ridge}": (partial(against_both_ridges, ours, noise), 0.9, 1.1)
        for level, noise in (("low", 0.01), ("high", 0.1))
        for ridge, ours in (("ridge-one", ASYNC), ("scaled-ridge", f"{ASYNC} ridge=noise"))
    },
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
    "arrival-robustness": (arriving, 1.2, 1.3),
    "control-rare-arrivals": (partial(arriving, fixed_threshold=9), 1.2, 1.3),
    "federation-is-free": (partial(with_clients, ASYNC), 0.3, 0.4),
    "control-alone-is-free": (partial(with_clients, "independent"), 0.3, 0.4),
    "collaboration-helps": (partial(with_clients, ASYNC, horizon=nine_each), 0.9, 1.1),
    "control-alone-collaboration": (
        partial(with_clients, "independent", horizon=nine_each),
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
        ("triggers-win-on-drifting", drifting(0.1, alone=0.09)),
        ("arrival-robustness", never_talking(ASYNC, "arrival", "ab")),
        ("partial-rounds", never_talking(SYNC, "participation", [1, 0.5])),
        ("elimination-is-cheap", eliminating(0.001, regret=1.1)),
        ("robust-linear-in-corruption", attacked("flipped", 0, share=0.11, weights="robust")),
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
    assert [claim.measure(audited(1, **part)) for claim in theorems] == [None] * 5


def test_a_verdict_says_what_it_hides():
    claims = {claim.id: claim.measure for claim in CLAIMS}
    runs = audited(1, random_regret=lambda r: np.where(r.seed == 0, 99, 5))
    remark = claims["async-regret-bound"](runs).remark
    assert remark == "beats the trivial bound in 10% of 10 runs"
    runs = ladder(ASYNC, "dim", 0.5)
    runs.loc[runs["dim"] == 4, "regret"] /= 4
    assert claims["regret-dimension-rate"](runs).remark.endswith("from d = 4 to 16 (slope 1.50)")


BY_ID = {claim.id: claim for claim in CLAIMS}
CONTROLLED = [claim for claim in CLAIMS if claim.control]


def table_of(*cases, changed=None):
    """claims.csv by claim, from pairs of a claim's id and the number that makes its runs."""
    runs = pd.concat(
        CASES[name][0](number).assign(
            experiment=BY_ID[name].experiment, cell=lambda r, name=name: name + r.cell
        )
        for name, number in cases
    ).reset_index(drop=True)
    runs = runs.assign(
        **{name: 1 for name in ("regret", "exchanges", "scalars") if name not in runs}
    )
    tables = SimpleNamespace(
        summary=runs,
        distinct_runs=runs.iloc[:0],
        runs_of=lambda name: runs[runs["experiment"] == name],
        study={"experiments": [{"name": runs["experiment"][0], "changed": changed or {}}]},
    )
    return claims_table(tables).set_index("claim")


def test_every_control_serves_a_claim_and_every_rate_of_a_theorem_has_one():
    controls_declared = {claim.id for claim in CLAIMS if claim.group == controls.GROUP}
    assert {claim.control for claim in CONTROLLED} == controls_declared
    for claim in CLAIMS:
        if claim.group == "The paper's theorems" and claim.experiment:
            assert claim.criterion == BY_ID[claim.control].criterion


@pytest.mark.slow
@pytest.mark.parametrize("claim", CONTROLLED, ids=lambda claim: claim.id)
def test_a_claim_holds_only_if_its_control_fails_or_was_not_run(claim):
    holding = claim.id, CASES[claim.id][1]
    _, control_holds, control_fails = CASES[claim.control]
    told_apart = table_of(holding, (claim.control, control_fails)).loc[claim.id]
    assert (told_apart["verdict"], told_apart["control"]) == ("holds", claim.control)
    assert "control" not in told_apart["remark"]
    no_effect = table_of(holding, (claim.control, control_holds)).loc[claim.id]
    assert no_effect["verdict"] == "inconclusive"
    older_study = table_of(holding).loc[claim.id]
    assert older_study["verdict"] == "holds"
    assert "did not run its control" in older_study["remark"]


def test_a_claim_that_fails_does_so_whatever_its_control():
    found = table_of(("async-regret-rate", 0.7), ("control-random-rate", 0.6))
    assert found.loc["async-regret-rate", "verdict"] == "fails"


def test_a_changed_setting_is_remarked():
    found = table_of(("guided-regret", 0.12), changed={"dim": 10})
    assert found.loc["guided-regret", "remark"].startswith("with dim = 10, which is not the")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "on_the_line"),
    [
        ("beats-alone-low-noise-scaled-ridge", 1),
        ("variance-follows-sum", 0.5),
        ("async-regret-clients", 0.25),
        ("robust-horizon-rate", 0.1),
        ("robust-linear-in-dimension", 1.25),
    ],
)
def test_noise_alone_seldom_gives_a_verdict(name, on_the_line):
    """The truth is on the line, so each of `holds` and `fails` should come 2.5% of the time."""
    runs, rng = CASES[name][0](on_the_line), np.random.default_rng(0)
    noisy = (runs.assign(regret=runs.regret * rng.lognormal(0, 0.2, len(runs))) for _ in range(60))
    verdicts = [BY_ID[name].measure(sample).verdict for sample in noisy]
    assert verdicts.count("inconclusive") >= 53


def test_a_cause_is_given_only_for_a_failure_that_the_runs_explain():
    claim = BY_ID["federation-beats-alone"]
    runs = two_methods(ASYNC, "independent_linucb", 9, layer_pulls="100 540 360", noise_scale=0.0)
    assert claim.cause_in(runs).startswith("64% of its pulls explore")
    assert "alpha_1 is 1: 1 from the ridge, and 0 from" in claim.cause_in(runs)
    assert claim.cause_in(runs.assign(layer_pulls="1 9 990")) == ""
    name = "advantage-at-ridge-one"
    assert table_of((name, 0.45)).loc[name, "cause"] == ""
    assert "beta is 1," in table_of((name, 0.55)).loc[name, "cause"]
    assert BY_ID[name].cause_in(CASES[name][0](0.55).assign(beta=9)) == ""


def test_the_cause_of_a_steep_first_step_gives_the_worst_gaps():
    worst_gaps = {2: 4, 4: 7, 8: 7}  # as multiples of sqrt(d / T)
    runs = runs_where(
        {"dim": list(worst_gaps), "multiple": [4, 7]},
        gap=lambda r: r.multiple * np.sqrt(r.dim / r.horizon),
        regret=lambda r: r.gap * (r.multiple == r.dim.map(worst_gaps)),
    )
    cause = BY_ID["regret-dimension-rate"].cause_in(runs)
    assert "4 times sqrt(d/T) at d = 2" in cause
    assert "7 times at larger d" in cause


def test_a_ladder_says_how_fine_it_is_and_when_it_ends_too_soon():
    runs = runs_where(
        {"horizon": [10, 100], "gap": [1, 2, 3]},
        regret=lambda r: np.where(r.horizon == 10, 1 / r.gap, r.gap.map({1: 5, 2: 10, 3: 9})),
    )
    details = BY_ID["async-regret-rate"].measure(runs).details
    assert details.endswith("at most 10%; in 1 of the ladders the worst gap is the narrowest")


def test_an_interval_that_straddles_or_is_missing_is_inconclusive():
    assert verdict(Estimate(0.6, 0.5, 0.7), most=0.65) == "inconclusive"
    assert verdict(jackknife([[1.0, 2.0]], lambda m: m[..., 0]), most=9) == "inconclusive"


def test_a_claim_with_no_limit_cannot_hold():
    parts = [(runs_where({"dim": [4]}), Estimate(10, 9, 11))]
    assert judged("it is", parts).verdict == "inconclusive"
    with pytest.raises(InputError, match="above most"):
        judged("it is", parts, least=20, most=0)


def test_twenty_seeds_cannot_show_coverage():
    assert proportion(20, 20).low == pytest.approx(0.025 ** (1 / 20))
    assert verdict(proportion(20, 20), least=0.9) == "inconclusive"


def test_the_jackknife_keeps_seeds_paired_and_matches_the_normal_interval():
    scales = np.random.default_rng(0).lognormal(size=(400, 1))
    paired = jackknife(scales * np.sqrt([1, 4, 16]), lambda means: exponent([1, 4, 16], means))
    assert paired == pytest.approx((0.5, 0.5, 0.5))
    mean = jackknife(scales, lambda means: means[..., 0])
    assert mean.high - mean.low == pytest.approx(2 * 1.96 * scales.std() / 20, rel=0.1)
