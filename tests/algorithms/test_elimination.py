"""Phased elimination against a literal reading, and its design against its definition."""

from math import ceil, log

import numpy as np
import pytest
from federation.carrying import federation_for, play

import fedbandits as fb
from fedbandits.kernels.design import near_optimal_design


def literal_elimination(X, rewards, M, sigma, delta=0.1):
    """The arm of each pull, and the scalars sent. `rewards` has a row a pull."""
    T, K = rewards.shape
    active, pulled, scalars, phase = np.arange(K), [], 0, 0
    while len(active) > 1:
        phase += 1
        pi, g = near_optimal_design(X[active])
        factor = 2 * sigma**2 * g * 4**phase * log(2 * K * phase * (phase + 1) / delta)
        listed = np.repeat(active, [ceil(factor * weight) for weight in pi])
        parts = np.sort(np.resize(listed, M * ceil(len(listed) / M))).reshape(M, -1)
        arms = parts.T.ravel()  # clients take turns
        start = len(pulled)
        pulled += list(arms)
        scalars += sum(2 * len(set(part)) for part in parts)
        if len(pulled) > T:
            return pulled[:T], scalars
        scalars += sum(len(set(part)) for part in parts)
        theta = np.linalg.pinv(X[arms]) @ rewards[np.arange(start, len(pulled)), arms]
        estimates = X[active] @ theta
        active = active[estimates >= estimates.max() - 2 * 2.0**-phase]
    return pulled + [active[0]] * (T - len(pulled)), scalars + M


def problem_with(**more):
    sizes = {"horizon": 3000, "clients": 5, "dim": 4, "arms": 12, "noise": 0.1}
    return fb.Problem.generate("fixed", "round_robin", **sizes | more)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", [{}, {"dim": 9, "arms": 5, "clients": 20}, {"noise": 0.5}])
def test_it_takes_the_literal_decisions(shape, seed):
    problem = problem_with(seed=seed, **shape)
    (block,) = problem.blocks(3000)
    X, rewards = block.contexts[: problem.arms], block.rewards.reshape(3000, -1)
    arms, scalars = literal_elimination(X, rewards, problem.clients, problem.noise)
    run = fb.simulate(problem, "phased_elimination", record_pulls=True)
    np.testing.assert_array_equal(run.pulls["arm"], arms)
    assert run.totals["scalars"] == scalars
    parties = federation_for(problem, "phased_elimination", fixed_contexts=X)
    np.testing.assert_array_equal(play(problem, *parties)[:, 0], arms)


@pytest.mark.parametrize(("arms", "dim", "rank"), [(50, 5, 5), (4, 9, 4), (30, 8, 3), (2, 1, 1)])
def test_the_design_is_nearly_optimal_and_spans_the_arms(arms, dim, rank):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((arms, rank)) @ rng.standard_normal((rank, dim))
    pi, g = near_optimal_design(X)
    assert pi.sum() == pytest.approx(1)
    assert np.linalg.matrix_rank(X[pi > 0]) == rank
    inverse = np.linalg.pinv(X.T * pi @ X, rtol=1e-10)
    assert g == pytest.approx(max(x @ inverse @ x for x in X))
    assert rank - 1e-9 <= g <= 1.05 * rank


@pytest.mark.parametrize("network", [{"loss": 0.5}, {"delay": 30}, {"loss": 0.3, "delay": 7}])
def test_it_ends_on_the_best_arm_on_a_poor_network(network):
    problem = problem_with(arms=4, noise=0.01)
    pulls = fb.simulate(problem, "phased_elimination", record_pulls=True, **network).pulls
    assert pulls["regret"].iloc[-1] == pulls["regret"].iloc[-500] > 0


def test_equal_arms_are_merged():
    contexts = np.tile([[1.0, 0], [0, 1], [1, 0]], (400, 1, 1))
    problem = fb.Problem.from_arrays(contexts, contexts[:, :, 0], np.arange(400) % 2)
    pulls = fb.simulate(problem, "phased_elimination", noise_scale=0.1, record_pulls=True).pulls
    assert set(pulls["arm"]) == {0, 1}
    assert pulls["messages"].iloc[-1] == pulls["messages"].iloc[100]  # it found one winner


def test_arms_that_change_are_refused():
    with pytest.raises(fb.InputError, match="same arms"):
        fb.simulate(fb.Problem.generate(arrival="round_robin", horizon=100), "phased_elimination")
