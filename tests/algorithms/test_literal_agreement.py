"""The compiled loop makes the literal reading's decision at every pull."""

import cases
import literal
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fedbandits as fb

SYNCHRONOUS = ("sync_fedsuplinucb", "dislinucb")
VARIANTS = [(name, {}) for name in literal.ALGORITHMS] + [
    ("async_fedsuplinucb", {"explore": "guided"}),
    ("async_fedsuplinucb", {"sync_layers": "triggering"}),
    ("sync_fedsuplinucb", {"explore": "guided"}),
]
every_variant = pytest.mark.parametrize(("algorithm", "options"), VARIANTS, ids=str)


def assert_agrees(problem, algorithm, **options):
    if algorithm in ("linucb", "suplinucb", "independent", "independent_linucb"):
        options.pop("threshold", None)
    pulls = fb.simulate(problem, algorithm, record_pulls=True, **options).pulls
    expected = literal.replay(problem, algorithm, **options)
    np.testing.assert_array_equal(pulls[literal.COLUMNS].to_numpy(), expected)
    np.testing.assert_array_equal(pulls["exchanges"], expected[:, 2] / 2)
    return pulls


@pytest.mark.slow
@every_variant
@settings(max_examples=20)
@given(
    environment=st.sampled_from(["sphere", "cube", "hard", "drifting", "siloed", "risky"]),
    arrival=st.sampled_from(["random", "round_robin", "click_leave", "uniform", "zipf"]),
    rounds=st.sampled_from([150, 40, 2]),
    clients=st.sampled_from([3, 1, 2, 7]),
    dim=st.sampled_from([3, 1, 2, 4, 7, 8, 9, 17]),
    arms=st.sampled_from([5, 1, 2, 3, 8, 9, 18, 25, 60]),
    noise=st.sampled_from([0.1, 0.0, 0.01, 1.0]),
    threshold=st.sampled_from([None, 0.0, 0.02, 1.0, 30.0]),
    seed=st.integers(0, 99),
)
def test_problems_of_many_shapes(algorithm, options, rounds, arrival, threshold, **shape):
    arrival = "round_robin" if algorithm in SYNCHRONOUS else arrival
    if shape["environment"] in ("hard", "risky"):
        shape["arms"] = 2
    problem = fb.Problem.generate(arrival=arrival, horizon=rounds * shape["clients"], **shape)
    assert_agrees(problem, algorithm, threshold=threshold, **options)


@pytest.mark.slow
@every_variant
def test_a_run_long_enough_to_refresh_and_reach_every_layer(algorithm, options):
    problem = fb.Problem.generate("sphere", "round_robin", 6000, 3, 8, 6, 0.01)
    pulls = assert_agrees(problem, algorithm, **options)
    if algorithm.endswith("fedsuplinucb"):
        assert set(pulls["layer"]) == {0, 1, 2, 3}


@pytest.mark.slow
def test_the_main_setting():
    assert_agrees(fb.Problem.generate(arrival="round_robin"), "async_fedsuplinucb")


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [name for name in literal.ALGORITHMS if name != "suplinucb"])
@settings(max_examples=25)
@given(case=cases.with_options())
def test_every_option_on_every_kind_of_problem(algorithm, case):
    problem, options = case(algorithm)
    assert_agrees(problem, algorithm, **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parts", "classes"),
    [
        ({"protocol": "push"}, (literal.SLUCB, literal.Push)),
        ({"rule": "suplinucb", "width": 0.2}, (literal.SupLinUCB, literal.Asynchronous)),
    ],
)
def test_parts_that_no_named_algorithm_has(parts, classes):
    problem = fb.Problem.generate(horizon=1500, clients=3, dim=4, arms=5, noise=0.1)
    pulls = fb.simulate(problem, record_pulls=True, **parts).pulls[literal.COLUMNS]
    np.testing.assert_array_equal(
        pulls, literal.replay(problem, classes, width=parts.get("width", 1))
    )


@every_variant
def test_events_with_different_numbers_of_arms_and_zero_contexts(algorithm, options):
    rng = np.random.default_rng(0)
    events = np.repeat(np.arange(300), rng.choice([1, 5, 3], 300))
    features = rng.uniform(-0.5, 0.5, (len(events), 3))
    features[::7] = 0  # never two in one event, whose tie would go by the seed
    table = pd.DataFrame(features, columns=["a", "b", "c"]).assign(
        event=events, client=events % 2, reward=features[:, 0] - 2
    )
    problem = fb.Problem.from_table(table, reward_unit=1)
    pulls = assert_agrees(problem, algorithm, noise_scale=0.1, **options)
    assert (pulls["arm"] < np.bincount(events)).all()


def test_suplinucb_stops_recording_once_accurate():
    contexts = np.tile([[0.002], [-0.002]], (50, 1, 1))
    problem = fb.Problem.from_arrays(contexts, contexts[:, :, 0], np.zeros(50, int))
    assert set(assert_agrees(problem, "suplinucb", noise_scale=0.1)["layer"]) == {-1}
