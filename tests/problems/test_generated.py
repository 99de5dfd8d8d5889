import numpy as np
import pytest
from scipy import stats

import fedbandits as fb
from fedbandits.kernels.directions import Directions
from fedbandits.registry import catalog


def whole(block_size=None, **arguments):
    """Contexts (T, K, d), means and rewards (T, K), and clients."""
    problem = fb.Problem.generate(**{"horizon": 1200, "clients": 4, "dim": 6, **arguments})
    blocks = list(problem.blocks(block_size))
    contexts, rewards, means, _, clients = (
        np.concatenate(part) for part in zip(*blocks, strict=True)
    )
    shape = problem.horizon, problem.arms
    return contexts.reshape(*shape, -1), means.reshape(shape), rewards.reshape(shape), clients


def split_mix(state, count):
    for _ in range(count):
        state = word = (state + 0x9E3779B97F4A7C15) % 2**64
        word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
        yield word ^ word >> 31


def test_directions_are_box_and_mullers_with_the_librarys_functions():
    directions = Directions(np.random.default_rng(0), 5)
    words = np.array(list(split_mix(int(directions.state[0]), 3000)), np.uint64)
    high, low = (words >> np.uint64(32)).astype(np.int32), words.astype(np.int32)
    radii, angles = (
        np.sqrt(-2 * np.log((high + 2.0**31 + 0.5) / 2**32)),
        (low + 0.5) * np.pi / 2**31,
    )
    normals = np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]).reshape(-1, 6)[
        :, :5
    ]
    expected = normals / np.linalg.norm(normals, axis=1, keepdims=True)
    np.testing.assert_allclose(directions.draw(1000, 1)[:, 0], expected, atol=1e-9)


@pytest.mark.parametrize("dim", [2, 3, 25])
def test_directions_are_uniform_on_the_sphere(dim):
    vectors = Directions(np.random.default_rng(0), dim).draw(100_000, 1)[:, 0]
    coordinate = stats.beta((dim - 1) / 2, (dim - 1) / 2, loc=-1, scale=2)
    for axis in (np.eye(dim)[0], np.eye(dim)[-1], np.full(dim, dim**-0.5)):
        assert stats.kstest(vectors @ axis, coordinate.cdf).pvalue > 1e-3
    assert np.abs(np.corrcoef(vectors[:-1].T, vectors[1:].T) - np.eye(2 * dim)).max() < 0.02


@pytest.mark.parametrize("environment", catalog.ENVIRONMENTS)
def test_means_are_linear_and_blocks_do_not_matter(environment):
    contexts, means, rewards, clients = drawn = whole(environment=environment, noise=0.5)
    for part, other in zip(drawn, whole(7, environment=environment, noise=0.5), strict=True):
        np.testing.assert_array_equal(part, other)
    theta = np.linalg.lstsq(contexts.reshape(-1, 6), means.reshape(-1))[0]
    np.testing.assert_allclose(contexts @ theta, means, atol=1e-12)
    assert np.linalg.norm(theta) <= 1 + 1e-9
    assert np.ptp(rewards - means, axis=1).max() < 1e-12  # one noise draw a pull
    assert (rewards - means)[:, 0].std() == pytest.approx(0.5, rel=0.1)
    places = np.bincount(means.argmax(axis=1))
    if environment != "fixed":
        assert stats.chisquare(places).pvalue > 1e-3  # the best arm has no fixed place
    assert len(clients) == 1200


def test_arrivals_share_their_draws_and_seeds_do_not():
    np.testing.assert_array_equal(whole(arrival="random")[2], whole(arrival="click_leave")[2])
    assert not np.isin(whole(seed=1)[0], whole(seed=0)[0]).any()


def test_hard_moves_along_the_axes():
    contexts, means, _, _ = whole(environment="hard", rung=2)
    np.testing.assert_array_equal(np.abs(contexts[:, 0]), np.repeat(np.eye(6), 200, axis=0))
    np.testing.assert_array_equal(contexts[:, 0], -contexts[:, 1])
    np.testing.assert_allclose(np.ptp(means, axis=1), 2 / np.sqrt(6) / 4)


def test_drifting_visits_new_axes_phase_by_phase():
    used = (whole(environment="drifting", rank=2)[0] != 0).any(axis=1)
    np.testing.assert_array_equal(used, np.repeat(np.repeat(np.eye(3), 2, axis=1), 400, axis=0))


def test_siloed_clients_rarely_see_the_others_axes():
    contexts, _, _, clients = whole(environment="siloed", horizon=20_000, dim=8, rank=2, leak=0.1)
    owners = np.abs(contexts).sum(axis=1).argmax(axis=1) // 2
    assert (owners != clients).mean() == pytest.approx(0.1, abs=0.01)
    assert set(owners[clients == 0]) == {0, 1, 2, 3}


def clients_of(arrival, horizon, clients):
    return whole(arrival=arrival, horizon=horizon, clients=clients, dim=1, arms=1)[3]


def test_the_fixed_arrivals():
    assert clients_of("round_robin", 7, 3).tolist() == [0, 1, 2, 0, 1, 2, 0]
    assert clients_of("click_leave", 7, 3).tolist() == [0, 0, 0, 1, 1, 2, 2]


def test_random_arrival_is_a_shuffle_across_chunks():
    clients = clients_of("random", 200_002, 4)
    assert np.bincount(clients).tolist() == [50_001, 50_001, 50_000, 50_000]
    assert stats.chisquare(np.bincount(4 * clients[::2] + clients[1::2])).pvalue > 1e-3


@pytest.mark.parametrize(("arrival", "weights"), [("uniform", [1, 1, 1]), ("zipf", [6, 3, 2])])
def test_independent_arrivals(arrival, weights):
    expected = 30_000 * np.array(weights) / sum(weights)
    assert stats.chisquare(np.bincount(clients_of(arrival, 30_000, 3)), expected).pvalue > 1e-3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"environment": "spere"}, "Did you mean 'sphere'"),
        ({"arrival": "round-robin"}, "Did you mean 'round_robin'"),
        ({"horizon": 0}, "horizon: should be greater than or equal to 1"),
        ({"dim": 2.5}, "dim: should be a valid integer"),
        ({"seed": -1}, "seed: should be greater than or equal to 0"),
        ({"gap": 0.1}, "sphere: unknown parameter 'gap'"),
        ({"environment": "hard", "gap": 1}, "gap: 1.0 is above 2 / sqrt"),
        ({"environment": "siloed", "rank": 26}, "rank: 26 is more than dim"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(fb.InputError, match=message):
        fb.Problem.generate(**arguments)
