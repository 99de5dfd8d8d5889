import numpy as np
import pytest

from fedbandits.data.arrays import check_arrays
from fedbandits.errors import InputError


def arrays(horizon=4, arms=3, dim=2):
    rng = np.random.default_rng(0)
    contexts = rng.normal(size=(horizon, arms, dim))
    return {
        "contexts": contexts / np.linalg.norm(contexts, axis=2, keepdims=True),
        "rewards": rng.normal(size=(horizon, arms)),
        "clients": np.arange(horizon) % 2,
        "means": rng.normal(size=(horizon, arms)),
    }


@pytest.mark.parametrize("shape", [(5, 7, 3), (5, 3, 7), (5, 1, 4), (5, 4, 1), (1, 1, 1)])
def test_each_event_gets_its_own_arms(shape):
    given = arrays(*shape)
    events = check_arrays(**given)
    last = slice(*events.offsets[-2:])
    assert len(events.offsets) == shape[0] + 1
    np.testing.assert_array_equal(events.features[last], given["contexts"][-1])
    np.testing.assert_array_equal(events.rewards[last], given["rewards"][-1])
    np.testing.assert_array_equal(events.means[last], given["means"][-1])


def test_lists_are_accepted_and_clients_keep_their_numbers():
    events = check_arrays([[[0]], [[1]]], [[1], [0]], [5.0, 2.0])
    assert events.clients.tolist() == [5, 2]
    assert (events.features.dtype, events.clients.dtype) == (np.float64, np.int64)
    assert events.means is None
    assert "6 clients" in events.description


def test_noise_levels_and_rounds_are_kept_and_arrays_are_never_rescaled():
    given = arrays() | {"rewards": np.full((4, 3), 500)}
    events = check_arrays(**given, noise_levels=[0, 1, 2, 3], rounds=[0.0, 1, 1, 2])
    assert (events.noise_levels.tolist(), events.rounds.tolist()) == ([0, 1, 2, 3], [0, 1, 1, 2])
    assert (events.noise_levels.dtype, events.rounds.dtype) == (np.float64, np.int64)
    assert (events.reward_unit, events.ties_by_seed) == (1, False)


def test_contiguous_float64_is_not_copied_and_other_layouts_are_made_contiguous():
    given = arrays()
    assert np.shares_memory(check_arrays(**given).features, given["contexts"])
    events = check_arrays(**given | {"contexts": np.asfortranarray(given["contexts"])})
    assert events.features.flags.c_contiguous
    np.testing.assert_array_equal(events.features[1], given["contexts"][0, 1])


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_rounded_unit_vectors_pass_unchanged(dtype):
    given = arrays(500, 10, 2)
    rounded = given["contexts"].astype(dtype)
    events = check_arrays(**given | {"contexts": rounded})
    assert np.linalg.norm(events.features, axis=1).max() > 1
    np.testing.assert_array_equal(events.features, rounded.reshape(-1, 2))


@pytest.mark.parametrize(("norm", "shown"), [(1.01, "1.01"), (250, "250"), (1e200, r"1e\+200")])
def test_a_norm_above_one_is_refused_naming_the_largest(norm, shown):
    given = arrays()
    given["contexts"][0, 0] *= 1.005
    given["contexts"][2, 1] *= norm
    with pytest.raises(InputError, match=rf"largest norm is {shown}, at contexts\[2, 1\]"):
        check_arrays(**given)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("name", ["contexts", "rewards", "means"])
def test_a_value_that_is_not_finite_is_refused_naming_its_place(name, value):
    given = arrays()
    given[name][3, 1] = value
    with pytest.raises(InputError, match=rf"{name}\[3, 1(, 0)?\] is {value}, not a finite"):
        check_arrays(**given)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("contexts", np.zeros((4, 3)), r"shape \(T, K, d\)"),
        ("contexts", np.zeros((0, 3, 2)), "each at least 1"),
        ("contexts", [[[0]], [[0], [0]]], "use an event table"),
        ("contexts", np.zeros((4, 3, 2), complex), "real numbers"),
        ("contexts", np.broadcast_to(0.0, (10**9, 3, 2)), "3,000,000,000 rows, and the limit"),
        ("rewards", np.zeros((3, 4)), r"shape \(4, 3\).* is \(3, 4\)"),
        ("rewards", np.zeros(4), "Every arm needs a reward"),
        ("rewards", [[1, np.nan, np.nan]] * 4, "Every arm needs a reward"),
        ("rewards", np.ma.masked_equal(np.eye(4, 3), 0), r"rewards\[0, 1\] is masked"),
        ("means", np.zeros(4), r"means must have the shape \(4, 3\)"),
        ("clients", [0, 1], r"shape \(4,\)"),
        ("clients", [0, -1, 0, 0], r"clients\[1\] is -1"),
        ("clients", [0, 0, 0.5, 0], r"clients\[2\] is 0.5"),
        ("clients", [0, 0, 0, np.nan], r"clients\[3\] is nan"),
        ("noise_levels", [0, 0, 0], r"shape \(4,\)"),
        ("noise_levels", [0, -1, 0, 0], r"noise_levels\[1\] is -1"),
        ("noise_levels", [0, 0, np.inf, 0], r"noise_levels\[2\] is inf"),
        ("rounds", [0, 0, 1], r"shape \(4,\)"),
        ("rounds", [0, 0.5, 1, 1], r"rounds\[1\] is 0.5"),
        ("rounds", [1, 1, 2, 2], r"rounds\[0\] is 1. Rounds start at 0"),
        ("rounds", [0, 1, 2, 1], r"rounds\[3\] is 1.* never fall"),
        ("rounds", [0, 1, 1, 1], r"rounds\[3\] is 1, a round in which client 1 has already"),
        ("clients", list("abab"), "real numbers"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(name, values, expected):
    with pytest.raises(InputError, match=expected):
        check_arrays(**arrays() | {name: values})
