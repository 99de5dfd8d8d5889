"""The ridge statistics against closed forms and fresh solves, where rounding could bite."""

import numpy as np
import pytest

import fedbandits as fb
from fedbandits.kernels.statistics import SERVER
from fedbandits.registry import catalog
from fedbandits.registry.algorithm_spec import algorithm_spec
from fedbandits.simulation.builder import RunBuilder
from fedbandits.simulation.engines import CompiledEngine
from fedbandits.simulation.loop import Actions


def linucb_after(contexts):
    """The learner after pulling each context in turn, and the width that each had."""
    problem = fb.Problem.from_arrays(
        contexts[:, None], contexts[:, :1], np.zeros(len(contexts), int)
    )
    made = algorithm_spec("linucb", {})
    engine = CompiledEngine(
        RunBuilder(made, problem.size, made.resolve(problem.size, {"beta": 1.0}), 0)
    )
    widths = []
    for block, side_info, _ in problem.batches(max(1, len(contexts) // 2000)):
        engine.play(block, side_info, Actions.blank(len(block.clients)))
        widths.append(engine.learner.work.w[0, 0])
    return engine.learner.stats.pool, np.array(widths)


def test_the_norm_of_a_vector_pulled_n_times():
    _, widths = linucb_after(np.tile([0.6, 0.0, 0.8], (1500, 1)))
    np.testing.assert_allclose(widths, 1 / np.sqrt(1 + np.arange(1500)), rtol=1e-9)


@pytest.mark.parametrize(("pulls", "spread"), [(20_000, 1e-7), (1_000_000, 1e-7), (1_000_000, 1)])
def test_the_kept_inverse_matches_a_fresh_one(pulls, spread):
    contexts = 1 + spread * np.random.default_rng(0).standard_normal((pulls, 6))
    contexts /= np.linalg.norm(contexts, axis=1, keepdims=True)
    pool, widths = linucb_after(contexts)
    gram, slot = np.eye(6) + contexts.T @ contexts, pool.slot[SERVER, 0]
    assert np.isfinite(widths).all()
    assert (widths >= 0).all()
    fresh = np.linalg.inv(gram)
    np.testing.assert_allclose(pool.inverse[slot, :6, :6], fresh, atol=1e-6 * np.abs(fresh).max())
    theta = np.linalg.solve(gram, contexts.T @ contexts[:, 0])
    np.testing.assert_allclose(pool.inverse[slot, 6, :6], theta, atol=1e-6)
    assert pool.logdet[slot] == pytest.approx(np.linalg.slogdet(gram)[1], abs=1e-5)


def test_communication_still_triggers_where_a_determinant_would_overflow():
    problem = fb.Problem.generate(horizon=4000, clients=2, dim=400, arms=1)
    exchanges = fb.simulate(problem, "fedlinucb", threshold=1).curve["exchanges"]
    contexts = np.concatenate([block.contexts for block in problem.blocks()])
    assert np.linalg.slogdet(np.eye(400) + contexts.T @ contexts)[1] > np.log(np.finfo(float).max)
    assert exchanges.iloc[-1] > exchanges.iloc[-10] > 0


def test_identical_arms_earn_what_random_play_does():
    rng = np.random.default_rng(0)
    rewards = np.eye(4)[rng.integers(4, size=8000)]
    problem = fb.Problem.from_arrays(np.full((8000, 4, 3), 0.5), rewards, np.arange(8000) % 2)
    for algorithm in catalog.ALGORITHMS:
        run = fb.simulate(problem, algorithm, noise_scale=0.5)
        assert run.random_reward == 2000
        assert run.totals["reward"] == pytest.approx(2000, abs=4 * np.sqrt(8000 * 3 / 16))


@pytest.mark.parametrize(("dim", "arms"), [(3, 7), (7, 3), (2, 40), (3, 70)])
def test_a_best_arm_in_the_last_place_is_found(dim, arms):
    contexts = np.random.default_rng(0).uniform(-0.1, 0.1, (500, arms, dim))
    contexts[:, -1, 0] = 0.9
    problem = fb.Problem.from_arrays(contexts, contexts[:, :, 0], np.zeros(500, int))
    for algorithm in ("linucb", "async_fedsuplinucb"):
        pulls = fb.simulate(problem, algorithm, noise_scale=0.01, record_pulls=True).pulls
        assert (pulls["arm"].iloc[-100:] == arms - 1).mean() > 0.9


def test_the_first_unit_vector_does_not_trigger_at_a_threshold_of_one():
    problem = fb.Problem.from_arrays(np.ones((2, 1, 1)), np.ones((2, 1)), [0, 0])
    run = fb.simulate(problem, "fedlinucb", threshold=1, noise_scale=1)
    assert run.curve["exchanges"].tolist() == [0, 1]


@pytest.mark.slow
@pytest.mark.parametrize("rank", [1, 2, 6])
@pytest.mark.parametrize("options", [{"ridge": 1e-6}, {"weights": "variance"}], ids=str)
def test_a_million_pulls_at_the_limit_of_the_ridge(rank, options):
    """T W / ridge is 1e12, and the contexts span a subspace that no axis lies in."""
    rng, T = np.random.default_rng(0), 10**6
    basis, theta = np.linalg.qr(rng.standard_normal((6, 6)))[0][:rank], np.full(6, 6**-0.5)
    offered = rng.standard_normal((1000, 2, rank)) @ basis
    contexts = np.tile(offered / np.linalg.norm(offered, axis=2, keepdims=True), (1000, 1, 1))
    levels = np.zeros(T)
    problem = fb.Problem.from_arrays(
        contexts, contexts @ theta, np.arange(T) % 4, noise_levels=levels
    )
    run = fb.simulate(problem, "fedlinucb", threshold=1, noise_scale=1e-3, **options)
    regret = run.curve["regret"]
    assert regret.iloc[-1] - regret.iloc[0] < 1e-6 * run.random_regret
    # A determinant of that rank doubles about 40 times an axis, and each client then reports.
    assert run.totals["exchanges"] < 4 * 40 * rank
