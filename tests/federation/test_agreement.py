"""Clients and a server that exchange only bytes take the compiled loop's decisions."""

import sys

import cases
import numpy as np
import pytest
from commands import ROOT, SMALL, call
from federation.carrying import federation_for, play
from hypothesis import given, settings

import fedbandits as fb
from fedbandits.registry import catalog
from fedbandits.registry.algorithm_spec import algorithm_spec

FEDERATED = [name for name in catalog.PAIRS if not algorithm_spec(name, {}).protocol.is_one_learner]


def assert_agrees(problem, algorithm, **options):
    run = fb.simulate(problem, algorithm, record_pulls=True, **options)
    server, clients = federation_for(problem, algorithm, **options)
    np.testing.assert_array_equal(
        play(problem, server, clients), run.pulls[["arm", "messages", "scalars"]]
    )
    np.testing.assert_allclose(server.theta, run.theta, atol=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", FEDERATED)
@settings(max_examples=15)
@given(case=cases.with_options())
def test_every_algorithm_with_every_option(algorithm, case):
    problem, options = case(algorithm)
    assert_agrees(problem, algorithm, **options)


@pytest.mark.parametrize("algorithm", ["async_fedsuplinucb", "sync_fedsuplinucb"])
def test_a_run_long_enough_to_refresh_and_reach_every_layer(algorithm):
    assert_agrees(fb.Problem.generate("sphere", "round_robin", 6000, 3, 8, 6, 0.01), algorithm)


@pytest.mark.parametrize("parts", [{"protocol": "push"}, {"rule": "suplinucb", "width": 0.2}])
def test_parts_that_no_named_algorithm_has(parts):
    assert_agrees(fb.Problem.generate(**SMALL), "async_fedsuplinucb", **parts)


def test_theta_is_the_ridge_regression_on_what_the_server_has():
    rng = np.random.default_rng(0)
    contexts, rewards = rng.uniform(-0.5, 0.5, (50, 1, 3)), rng.random((50, 1))
    problem = fb.Problem.from_arrays(contexts, rewards, np.arange(50) % 2)
    run, X = fb.simulate(problem, threshold=0, noise_scale=0.1), contexts[:, 0]
    np.testing.assert_allclose(run.theta, np.linalg.solve(np.eye(3) + X.T @ X, X.T @ rewards[:, 0]))


@pytest.mark.slow
def test_the_example_with_a_process_for_each_client():
    said = call([sys.executable, ROOT / "examples/processes.py"]).stdout
    assert "Client 0 was killed" in said
    theta = np.array(said.partition("[")[2].rstrip("]\n").split(), float)
    assert theta == pytest.approx([0.6, -0.8, 0, 0], abs=0.06)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"algorithm": "linucb"}, "one learner"), ({"loss": 0.1}, "you are the network")],
)
def test_what_has_no_meaning_without_a_simulator_is_refused(options, message):
    with pytest.raises(fb.InputError, match=message):
        fb.federate(horizon=9, clients=3, dim=2, arms=2, noise_scale=1, **options)
