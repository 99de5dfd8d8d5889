"""`risky`, partial rounds, and the keys that every generated problem takes."""

import numpy as np
import pytest
from problems.test_generated import whole
from scipy import stats

import fedbandits as fb


@pytest.mark.parametrize("dim", [1, 5, 6])
def test_risky_offers_an_axis_against_nothing(dim):
    contexts, means, _, _ = whole(environment="risky", dim=dim, rung=1)
    np.testing.assert_array_equal(contexts.sum(axis=1), np.repeat(np.eye(dim), 1200 // dim, axis=0))
    assert (contexts.any(axis=2).sum(axis=1) == 1).all()
    theta = means.sum(axis=1)[:: 1200 // dim] * 2 * np.sqrt(dim)
    np.testing.assert_allclose(sorted(theta), [-1] * (dim - dim // 2) + [1] * (dim // 2))


def test_flipped_pulls_pay_minus_their_means_and_nothing_else_changes():
    (contexts, means, rewards, _), plain = whole(flipped=70, block_size=50), whole()
    np.testing.assert_array_equal(contexts, plain[0])
    np.testing.assert_array_equal(means, plain[1])
    np.testing.assert_array_equal(rewards[70:], plain[2][70:])
    np.testing.assert_allclose(rewards[:70], plain[2][:70] - 2 * means[:70], atol=1e-15)


def test_quiet_pulls_have_a_hundredth_of_the_same_noise():
    (_, means, rewards, _), plain = whole(7, quiet_share=0.3), whole()
    shares = ((rewards - means) / (plain[2] - means))[:, 0].round(5)
    assert set(shares) == {0.01, 1}
    assert stats.binomtest(int((shares < 1).sum()), 1200, 0.3).pvalue > 1e-3
    ((_, side_info, _),) = fb.Problem.generate(horizon=1200, quiet_share=0.3).batches(1200)
    np.testing.assert_allclose(side_info.noise_levels, 0.01 * shares)


def test_unlike_clients_have_thetas_of_one_length_at_a_known_angle():
    def thetas(**condition):
        contexts, means, _, clients = whole(dim=200, horizon=80, arms=20, **condition)
        own = [(contexts[clients == i], means[clients == i]) for i in range(4)]
        return np.array([np.linalg.lstsq(x.reshape(-1, 200), y.ravel())[0] for x, y in own])

    shared, own = thetas(), thetas(heterogeneity=1)
    np.testing.assert_allclose(np.linalg.norm(own, axis=1), 1)
    # In many dimensions a push is at right angles to theta, and to the other pushes.
    np.testing.assert_allclose((own * shared).sum(axis=1), np.sqrt(0.5), atol=0.1)
    assert own[0] @ own[1] == pytest.approx(0.5, abs=0.15)


def rounds_of(participation, block_size=None, horizon=70_001):
    sizes = {"horizon": horizon, "clients": 5, "dim": 1, "arms": 1}
    problem = fb.Problem.generate(arrival="round_robin", participation=participation, **sizes)
    fed = [
        (block.clients, side_info.ends_round) for block, side_info, _ in problem.batches(block_size)
    ]
    clients, ends = map(np.concatenate, zip(*fed, strict=True))
    assert (len(clients), ends[-1]) == (horizon, 1)
    return [tuple(members) for members in np.split(clients, np.flatnonzero(ends)[:-1] + 1)]


def test_each_client_joins_a_round_by_its_own_chance():
    rounds = rounds_of(0.3)
    assert rounds == rounds_of(0.3, 999)
    assert all(list(members) == sorted(set(members)) for members in rounds)
    chances = stats.binom.pmf(range(1, 6), 5, 0.3) / (1 - 0.7**5)  # empty rounds are skipped
    sizes = np.bincount([len(members) for members in rounds])[1:]
    assert stats.chisquare(sizes, chances * len(rounds)).pvalue > 1e-3
    assert stats.chisquare(np.bincount(np.concatenate(rounds))).pvalue > 1e-3


def test_a_tiny_participation_does_not_wait_for_ever():
    assert len(rounds_of(1e-300, horizon=50)) == 50


def test_fixed_offers_the_same_arms_in_the_same_order():
    contexts = whole(environment="fixed")[0]
    assert (contexts == contexts[0]).all()
    np.testing.assert_allclose(np.linalg.norm(contexts[0], axis=1), 1)


@pytest.mark.parametrize("block_size", [None, 7])
def test_theta_is_drawn_afresh_at_each_switch_and_nowhere_else(block_size):
    contexts, means, _, _ = whole(block_size, switches=6)
    thetas = np.array([np.linalg.lstsq(x, y)[0] for x, y in zip(contexts, means, strict=True)])
    switches = np.flatnonzero(np.abs(np.diff(thetas, axis=0)).max(axis=1) > 1e-9) + 1
    assert list(switches) == [171, 342, 514, 685, 857, 1028]
    np.testing.assert_allclose(np.linalg.norm(thetas, axis=1), 1)
    np.testing.assert_array_equal(means[:171], whole()[1][:171])


def test_misspecification_adds_a_sign_that_two_lines_decide():
    contexts, means, rewards, _ = whole(7, dim=2, misspecification=0.3)
    _, linear, linear_rewards, _ = whole(dim=2)
    np.testing.assert_allclose(np.abs(means - linear), 0.3)
    np.testing.assert_allclose(rewards - means, linear_rewards - linear, atol=1e-12)
    # Two lines through the origin cut the circle into four arcs, and opposite arcs agree.
    angles = np.arctan2(contexts[..., 1], contexts[..., 0]).ravel() % np.pi
    signs = np.sign(means - linear).ravel()[np.argsort(angles)]
    assert (signs != np.roll(signs, 1)).sum() == 2


def test_switches_are_refused_where_theta_is_a_constant():
    with pytest.raises(fb.InputError, match="theta is not random"):
        whole(environment="cube", switches=1)
