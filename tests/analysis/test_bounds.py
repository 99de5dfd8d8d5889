from math import e, inf, log, sqrt

import pytest
from commands import small_study
from hypothesis import given, settings
from hypothesis import strategies as st
from studies import tables_of

import fedbandits as fb
from fedbandits.declarations.key import Size
from fedbandits.simulation import bounds

# With d = 4, layers of 4, 12 and 0 pulls have L = 4, 8 and 0. Without noise, every alpha is 1.
SIZE, LAYERS = Size(8, 2, 4, 3, 0.0), [4, 12, 0]
OPTIONS = {"noise_scale": 0.0, "delta": 0.1, "explore": "widest", "weights": "uniform", "width": 1}


def bounds_at(protocol, threshold, **options):
    return bounds.Bounds("s_lucb", protocol, SIZE, OPTIONS | {"threshold": threshold} | options)


def test_exchange_bounds_by_hand():
    assert bounds_at("asynchronous", 1).on_exchanges(LAYERS) == pytest.approx((5 + 9 + 1) * 5)
    expected = 2 * (sqrt(4 * 4) + sqrt(4 * 8))
    assert bounds_at("synchronous", log(2)).on_exchanges(LAYERS) == pytest.approx(expected)
    assert bounds_at("synchronous", 0).on_exchanges(LAYERS) == inf
    assert bounds_at("push", 1).on_exchanges(LAYERS) is None


def test_regret_bounds_by_hand():
    found = bounds_at("asynchronous", e).on_regret(LAYERS, 3)
    layer_0, layer_1 = (
        4 * sqrt(4 * (5 * e + 8)) + 2 * 5 * 2,
        8 * sqrt(12 * (5 * e + 16)) + 2 * 9 * 2,
    )
    assert found == pytest.approx(layer_0 + layer_1)
    found = bounds_at("synchronous", log(2)).on_regret(LAYERS, 3)
    assert found == pytest.approx(4 * (sqrt(32) + 2 * 4 * 2) + 8 * (sqrt(192) + 2 * 8 * 2))


def test_what_a_small_ridge_and_lenience_add_by_hand():
    """With ridge 1/3, L = 8 and 4 log2(10), and alpha = sqrt(1/3)."""
    L, alpha, options = (8, 4 * log(10, 2)), sqrt(1 / 3), {"ridge": 1 / 3, "explore": "lenient"}
    found = bounds_at("asynchronous", 0, **options).on_regret(LAYERS, 3)
    roots = 4 * alpha * sqrt(4 * 2 * L[0]) + 16 * alpha * sqrt(12 * 2 * L[1])
    assert found == pytest.approx(roots + sum(2 * (2 * (1 + each) + each) for each in L))
    found = bounds_at("synchronous", 0, **options, width=0.1).on_regret(LAYERS, 3)
    assert found == pytest.approx(0.1 * roots + 2 * 2 * sum(L))


def test_bounds_on_a_layers_pulls_by_hand():
    """wbar is 8 / sqrt(8) in layer 0, and sqrt(2) in layer 1. At width 2, alpha is 2."""
    found = bounds_at("asynchronous", e, width=2).on_pulls(LAYERS, 3)
    assert [layer.pulls for layer in found] == [4, 12]
    expected = [(5 * e + 8) / 2 + 2 * 5, (5 * e + 16) * 2 + 2 * 9]
    assert [layer.bound for layer in found] == pytest.approx(expected)
    lenient = bounds_at("asynchronous", e, width=2, explore="lenient").on_pulls(LAYERS, 3)
    assert lenient[1].bound == pytest.approx(4 * (5 * e + 16) * 2 + 2 * 9)
    found = bounds_at("synchronous", log(2), width=2).on_pulls(LAYERS, 3)
    expected = [2 * 4 + 2 * 4 * 2, 2 * 8 * 2 + 2 * 8 * 2 * sqrt(2)]
    assert [layer.bound for layer in found] == pytest.approx(expected)


@pytest.mark.parametrize("protocol", ["asynchronous", "synchronous"])
def test_a_layer_that_explores_too_long_breaks_its_bound(protocol):
    """The planted bug is a run whose widths are 30 times those that its bound is told of."""
    problem = fb.Problem.generate("sphere", "round_robin", 8000, 2, 32, noise=0.01)
    verdicts = []
    for width in (1, 30):
        run = fb.simulate(problem, protocol=protocol, width=width)
        proved = bounds.Bounds("s_lucb", protocol, problem.size, run.parameters | {"width": 1})
        first, *_ = proved.on_pulls(run.layer_pulls, run.totals["exchanges"])
        row = {"exchanges": 0, "tightest_layer_pulls": first.pulls, "layer_pull_bound": first.bound}
        verdicts.append(bounds.broken_inequality(row))
    assert verdicts[0] is None
    assert "pulls are above their bound" in verdicts[1]


@pytest.mark.parametrize("explore", ["widest", "lenient"])
@pytest.mark.parametrize("protocol", ["asynchronous", "synchronous"])
def test_the_bounds_together_grow_like_the_root_of_d_t(protocol, explore):
    """Give each layer the most pulls that its bound allows, in runs far too long to simulate."""

    def bound(T, d):
        size, M = Size(T, 4, d, 2, 1.0), 4
        threshold = 1 / M**2 if protocol == "asynchronous" else T / M * log(T / M) / (d**2 * M)
        options = OPTIONS | {"noise_scale": 1, "threshold": threshold, "explore": explore}
        proved = bounds.Bounds("s_lucb", protocol, size, options)
        all_pulls = [T] * proved.rule.layers
        exchanges = proved.on_exchanges(all_pulls)
        most = [layer.bound for layer in proved.on_pulls(all_pulls, exchanges)]
        return proved.on_regret([*most, T], exchanges)

    assert 0.5 <= log(bound(10**60, 64) / bound(10**40, 64)) / log(10**20) < 0.53
    assert 0.4 <= log(bound(10**90, 2**40) / bound(10**90, 2**10)) / log(2**30) < 0.58


@settings(max_examples=150)
@given(
    environment=st.sampled_from(["sphere", "cube", "hard", "drifting", "siloed", "risky"]),
    arrival=st.sampled_from(["random", "click_leave", "zipf", "synchronous"]),
    rounds=st.sampled_from([1, 30, 5000]),
    clients=st.integers(1, 8),
    dim=st.integers(1, 9),
    noise=st.sampled_from([0, 0.1, 1]),
    threshold=st.sampled_from([None, 0.001, 1, 1000]),
    explore=st.sampled_from(["widest", "guided", "lenient"]),
    ridge=st.sampled_from([1, "noise", 0.002, 30]),
    weights=st.sampled_from(["uniform", "uniform", "variance"]),
    width=st.sampled_from([1, 0.5]),
    sync_layers=st.sampled_from(["all", "triggering"]),
)
def test_every_run_obeys_them(environment, arrival, rounds, clients, dim, noise, **options):
    protocol, algorithm = "asynchronous", "async_fedsuplinucb"
    if arrival == "synchronous":
        protocol, algorithm, arrival = arrival, "sync_fedsuplinucb", "round_robin"
        del options["sync_layers"]
    problem = fb.Problem.generate(environment, arrival, rounds * clients, clients, dim, noise=noise)
    run = fb.simulate(problem, algorithm, **options)
    proved = bounds.Bounds("s_lucb", protocol, problem.size, run.parameters)
    limits = {
        "exchange_bound": proved.on_exchanges(run.layer_pulls, run.largest_weight or 1),
        "regret_bound": proved.on_regret(run.layer_pulls, run.totals["exchanges"]) or inf,
    }
    assert bounds.broken_inequality(run.totals | run.audit._asdict() | limits) is None
    for layer in proved.on_pulls(run.layer_pulls, run.totals["exchanges"]) or []:
        assert bounds.within(layer.pulls, layer.bound)


SOUND = {"exchanges": 5, "exchange_bound": 5, "regret": 1, "regret_bound": 1, "certificate": 1}
SOUND |= {"confidence_held": True, "best_eliminated": False, "pulls_over_limit": 0}


@pytest.mark.parametrize(
    "change",
    [
        {"best_eliminated": True},
        {"pulls_over_limit": 1},
        {"certificate": 0.9},
        {"regret_bound": 0.9},
    ],
)
def test_a_regret_inequality_binds_only_on_the_confidence_event(change):
    assert bounds.broken_inequality(SOUND) is None
    assert bounds.broken_inequality(SOUND | change)
    assert bounds.broken_inequality(SOUND | change | {"confidence_held": False}) is None


def test_the_exchange_bound_always_binds():
    assert "above" in bounds.broken_inequality(SOUND | {"exchanges": 6, "confidence_held": False})


def test_the_guaranteed_horizon_is_no_earlier_than_the_measured_one(here):
    horizons = [300 * 2**k for k in range(11)]
    tables = tables_of(small_study(experiments={"communication-growth": {"horizon": horizons}}))
    for row in tables.table("horizons").itertuples():
        runs = tables.runs[tables.runs["horizon"] == row.measured_from / 2]
        bound, trivial = ("regret_bound", "random_regret")
        if row.bound == "exchanges":
            bound, trivial = "exchange_bound", "horizon"
        assert (runs[bound] >= runs[trivial]).any()
        assert row.measured_from / 2 < row.guaranteed_from
