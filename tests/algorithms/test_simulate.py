import itertools
import pickle
import tracemalloc

import literal
import numpy as np
import pandas as pd
import pytest
from llvmlite import binding

import fedbandits as fb
from fedbandits.conformance import check_algorithm, check_environment
from fedbandits.kernels.machine_code import cache_folder
from fedbandits.registry import catalog


def small(**changes):
    sizes = {"horizon": 900, "clients": 3, "dim": 5, "arms": 7, "noise": 0.1}
    return fb.Problem.generate(**{"arrival": "round_robin", **sizes, **changes})


@pytest.mark.parametrize("algorithm", catalog.ALGORITHMS)
def test_built_in_algorithms_conform(algorithm):
    checks = 4 if algorithm in catalog.PAIRS else 6
    assert [fault for _, fault in check_algorithm(algorithm)] == [None] * checks


@pytest.mark.parametrize("environment", catalog.ENVIRONMENTS)
def test_built_in_environments_conform(environment):
    assert [fault for _, fault in check_environment(environment)] == [None] * 2


@pytest.mark.parametrize("algorithm", catalog.ALGORITHMS)
def test_the_block_size_changes_nothing(algorithm):
    problem = small(environment="sphere" if algorithm in catalog.PAIRS else "fixed")
    runs = [fb.simulate(problem, algorithm, record_pulls=True, block_size=n) for n in (None, 1, 37)]
    for run in runs[1:]:
        pd.testing.assert_frame_equal(run.pulls, runs[0].pulls, check_exact=True)
        pd.testing.assert_frame_equal(run.curve, runs[0].curve, check_exact=True)
        assert run.audit == runs[0].audit


def test_regret_and_reward_are_sums_over_the_pulls():
    run = fb.simulate(small(), record_pulls=True)
    (block,) = small().blocks(900)
    means, rewards = block.means.reshape(900, 7), block.rewards.reshape(900, 7)
    pulled = np.arange(900), run.pulls["arm"]
    np.testing.assert_allclose(run.pulls["regret"], np.cumsum(means.max(axis=1) - means[pulled]))
    np.testing.assert_allclose(run.pulls["reward"], np.cumsum(rewards[pulled]))
    assert run.random_regret == pytest.approx((means.max(axis=1) - means.mean(axis=1)).sum())
    assert run.layer_pulls == np.bincount(run.pulls["layer"], minlength=4).tolist()
    at_checkpoints = run.pulls.iloc[run.curve["pull"] - 1]
    for name in ("regret", "reward", "exchanges", "messages", "scalars"):
        assert run.curve[name].tolist() == at_checkpoints[name].tolist()
    assert run.curve["pull"].iloc[-1] == 900


def test_without_means_regret_is_measured_on_the_rewards():
    arrays = np.zeros((2, 2, 1)), [[1.0, 3.0], [0.0, 5.0]], [0, 0]
    for means, regret in ((None, 7.0), ([[0.0, 0.5], [1.0, 0.0]], 0.5)):
        run = fb.simulate(fb.Problem.from_arrays(*arrays, means), "linucb", noise_scale=1)
        assert (run.totals["regret"], run.totals["reward"]) == (regret, 1.0)


def test_the_audit_agrees_with_a_literal_one(monkeypatch):
    """Layer 0's limit is 4 w_0 of the arm pulled; the literal reading supplies that width."""
    problem, first_widths = small(horizon=6000, dim=3), []
    choose = literal.SLUCB.choose

    def watched(rule, A, b, X):
        arm, layer = choose(rule, A, b, X)
        first_widths.append(rule.alpha[0] * literal.estimates_and_norms(A[0], b[0], X)[1][arm])
        return arm, layer

    monkeypatch.setattr(literal.SLUCB, "choose", watched)
    layers = literal.replay(problem, "async_fedsuplinucb")[:, 1]
    wbar = 3**1.5 / np.sqrt(6000) / 2.0**layers
    limits = np.minimum(2, np.where(layers == 0, 4 * np.array(first_widths), 8 * wbar))
    run = fb.simulate(problem, record_pulls=True)
    costs = np.diff(run.pulls["regret"], prepend=0)
    assert run.audit == pytest.approx((True, False, 0, limits.sum(), (costs / limits).max()))


def test_the_audit_sees_intervals_that_are_too_narrow():
    assert not fb.simulate(small(noise=1.0), noise_scale=0.01).audit.confidence_held


def test_memory_does_not_grow_with_the_horizon():
    peaks = []
    for horizon in (100, 200_000, 2_000_000):
        tracemalloc.start()
        fb.simulate(small(horizon=horizon, arrival="random"))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_fewer_pulls_than_clients():
    run = fb.simulate(small(horizon=2, clients=5))
    assert run.totals["pulls"] == 2
    assert run.parameters["threshold"] == 1 / 25


@pytest.mark.slow
def test_he_et_als_published_logs():
    """Their means and standard deviations over 20 runs (uclaml/FedLinUCB, folder M-15)."""
    problems = [
        fb.Problem.generate("cube", "uniform", 30_000, 15, 15, 25, 0.3, n) for n in range(20)
    ]
    federated = pd.DataFrame(
        fb.simulate(p, "fedlinucb", threshold=1, beta=0.5).totals for p in problems
    )
    central = pd.DataFrame(fb.simulate(p, "linucb", beta=0.5).totals for p in problems)
    assert federated["regret"].mean() == pytest.approx(92.2, abs=10.1)
    assert federated["messages"].mean() == pytest.approx(400.4, rel=0.05)
    assert central["regret"].mean() == pytest.approx(60.0, abs=9.9)


def test_guided_has_an_eighth_of_the_regret_in_the_main_setting():
    regrets = {"widest": 0, "guided": 0}
    for seed, explore in itertools.product(range(3), regrets):
        regrets[explore] += fb.simulate(fb.Problem.generate(seed=seed), explore=explore).totals[
            "regret"
        ]
    assert regrets["guided"] <= regrets["widest"] / 8


@pytest.mark.parametrize(
    ("asked", "other"),
    [("get_host_cpu_name", "another"), ("get_host_cpu_features", binding.FeatureMap(new=True))],
)
def test_processors_do_not_share_compiled_code(monkeypatch, tmp_path, asked, other):
    monkeypatch.setenv("FEDBANDITS_CACHE", str(tmp_path))
    ours = cache_folder.__wrapped__()
    assert cache_folder.__wrapped__() == ours
    monkeypatch.setattr(binding, asked, lambda: other)
    assert cache_folder.__wrapped__() != ours


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"algorithm": "fedlinucbb"}, "Did you mean 'fedlinucb'"),
        ({"threshold": -1}, "threshold: should be greater than or equal to 0"),
        ({"threshold": float("inf")}, "threshold: should be a finite number"),
        ({"block_size": -1}, "block_size: should be a whole number above 0"),
        ({"delta": 1}, "delta: should be less than 1"),
        ({"explore": "guide"}, "explore: should be 'widest', 'guided' or 'lenient'"),
        ({"noise_scal": 1}, "Did you mean 'noise_scale'"),
        ({"algorithm": "sync_fedsuplinucb", "sync_layers": "all"}, "unknown parameter"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(fb.InputError, match=message):
        fb.simulate(small(), **arguments)


def test_a_synchronous_algorithm_says_what_it_needs():
    with pytest.raises(fb.InputError, match="such as 900 or 903, not 901"):
        fb.simulate(small(horizon=901), "sync_fedsuplinucb")
    with pytest.raises(fb.InputError, match="use the arrival round_robin"):
        fb.simulate(small(arrival="random"), "dislinucb")
    recorded = fb.Problem.from_arrays(np.zeros((4, 1, 1)), np.zeros((4, 1)), [0, 0, 1, 1])
    with pytest.raises(fb.InputError, match="--regroup"):
        fb.simulate(recorded, "dislinucb", noise_scale=1)


def test_data_needs_a_noise_scale():
    with pytest.raises(fb.InputError, match="noise_scale: linucb needs it"):
        fb.simulate(fb.Problem.from_arrays(np.zeros((1, 1, 1)), [[0]], [0]), "linucb")


def test_statistics_beyond_the_memory_limit_are_refused():
    with pytest.raises(fb.InputError, match=r"about [\d,]+ GiB, and the limit is 64 GiB"):
        fb.simulate(small(clients=100_000, dim=1000))


def test_a_threshold_that_does_nothing_is_pointed_out():
    with pytest.warns(UserWarning, match="linucb has no threshold"):
        fb.simulate(small(), "linucb", threshold=1)


@pytest.mark.parametrize("on_a_log", [False, True])
def test_runs_are_equal_if_their_numbers_are(on_a_log):
    problem = fb.Problem.generate(horizon=200, clients=2, dim=3, arms=4)
    if on_a_log:  # whose regret is NaN
        rng = np.random.default_rng(0)
        log = {"x": rng.random(400), "arm": rng.integers(2, size=400), "reward": rng.random(400)}
        problem = fb.Problem.from_log(pd.DataFrame(log))

    def run(**options):
        return fb.simulate(problem, "random", **options)

    assert run() == run() == pickle.loads(pickle.dumps(run()))
    assert run(record_pulls=True) == run(record_pulls=True) != run()
    assert run() not in [run(seed=1), None, 3]
    assert (run().folds, run().folds != run().folds) == (run().folds, False)
    assert (run().folds != run(seed=1).folds) == on_a_log
