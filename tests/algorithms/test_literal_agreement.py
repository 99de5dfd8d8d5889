"""The compiled loop makes the literal reading's decision at every pull."""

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
    if algorithm in ("linucb", "suplinucb", "independent"):
        options.pop("threshold", None)
    pulls = fb.simulate(problem, algorithm, record_pulls=True, **options).pulls
    expected = literal.replay(problem, algorithm, **options)
    np.testing.assert_array_equal(pulls[literal.COLUMNS].to_numpy(), expected)
    np.testing.assert_array_equal(pulls["exchanges"], expected[:, 2] / 2)
    return pulls


@every_variant
@settings(max_examples=30)
@given(
    environment=st.sampled_from(["sphere", "cube", "hard", "drifting", "siloed"]),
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
    if shape["environment"] == "hard":
        shape["arms"] = 2
    problem = fb.Problem.generate(arrival=arrival, horizon=rounds * shape["clients"], **shape)
    assert_agrees(problem, algorithm, threshold=threshold, **options)


@every_variant
def test_a_run_long_enough_to_refresh_and_reach_every_layer(algorithm, options):
    problem = fb.Problem.generate("sphere", "round_robin", 6000, 3, 8, 6, 0.01)
    pulls = assert_agrees(problem, algorithm, **options)
    if algorithm.endswith("fedsuplinucb"):
        assert set(pulls["layer"]) == {0, 1, 2, 3}


@pytest.mark.parametrize("algorithm", ["async_fedsuplinucb", "sync_fedsuplinucb"])
def test_the_main_setting(algorithm):
    assert_agrees(fb.Problem.generate(arrival="round_robin"), algorithm)


@every_variant
def test_events_with_different_numbers_of_arms_and_zero_contexts(algorithm, options):
    rng = np.random.default_rng(0)
    events = np.repeat(np.arange(300), rng.choice([1, 5, 3], 300))
    features = rng.uniform(-0.5, 0.5, (len(events), 3)) * (rng.random((len(events), 1)) > 0.1)
    table = pd.DataFrame(features, columns=["a", "b", "c"]).assign(
        event=events, client=events % 2, reward=features[:, 0] - 2
    )
    pulls = assert_agrees(fb.Problem.from_table(table), algorithm, noise_scale=0.1, **options)
    assert (pulls["arm"] < np.bincount(events)).all()


def test_suplinucb_stops_recording_once_accurate():
    contexts = np.tile([[0.002], [-0.002]], (50, 1, 1))
    problem = fb.Problem.from_arrays(contexts, contexts[:, :, 0], np.zeros(50, int))
    assert set(assert_agrees(problem, "suplinucb", noise_scale=0.1)["layer"]) == {-1}
