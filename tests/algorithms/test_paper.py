"""The plain algorithms of `paper.py` take the built-ins' decisions, and send as much."""

import ast
import inspect

import pandas as pd
import pytest
from commands import small_study
from hypothesis import given, settings
from hypothesis import strategies as st
from studies import tables_of

import fedbandits as fb
from fedbandits import paper

PLAIN = {"async_fedsuplinucb": paper.AsyncFedSupLinUCB, "sync_fedsuplinucb": paper.SyncFedSupLinUCB}


def assert_agrees(problem, name, **options):
    built_in = fb.simulate(problem, name, record_pulls=True, **options).pulls
    plain = fb.simulate(problem, PLAIN[name], record_pulls=True, **options).pulls
    pd.testing.assert_frame_equal(plain.drop(columns="layer"), built_in.drop(columns="layer"))
    return built_in


@pytest.mark.slow
@pytest.mark.parametrize("name", PLAIN)
@settings(max_examples=40)
@given(
    environment=st.sampled_from(["sphere", "cube", "hard", "drifting", "siloed", "risky"]),
    arrival=st.sampled_from(["random", "click_leave", "zipf"]),
    clients=st.sampled_from([3, 1, 7]),
    dim=st.sampled_from([3, 1, 2, 9]),
    noise=st.sampled_from([0.1, 0.0, 1.0]),
    seed=st.integers(0, 99),
    threshold=st.sampled_from([None, 0.0, 0.1, 1.0, 30.0]),
    ridge=st.sampled_from([1.0, 0.01, 4.0, "noise"]),
)
def test_problems_of_many_shapes(name, arrival, threshold, ridge, **shape):
    arrival = "round_robin" if name == "sync_fedsuplinucb" else arrival
    arms = 2 if shape["environment"] in ("hard", "risky") else 6
    problem = fb.Problem.generate(arrival=arrival, horizon=210, arms=arms, **shape)
    assert_agrees(problem, name, threshold=threshold, ridge=ridge)


@pytest.mark.parametrize("name", PLAIN)
def test_a_run_that_reaches_every_layer(name):
    problem = fb.Problem.generate("sphere", "round_robin", 6000, 3, 8, 6, 0.01)
    assert set(assert_agrees(problem, name)["layer"]) == {0, 1, 2, 3}


def test_a_study_can_name_it(here):
    algorithms = ["async_fedsuplinucb", "fedbandits.paper:AsyncFedSupLinUCB"]
    experiment = {"algorithm": algorithms, "threshold": ["default", 1], "figure": "none"}
    summary = tables_of(small_study(experiment)).summary
    by_threshold = summary.groupby("default_threshold")[["regret_mean", "scalars_mean"]]
    assert by_threshold.size().tolist() == [2, 2]
    assert (by_threshold.nunique() == 1).all(axis=None)


def test_it_uses_only_public_names():
    imports = [n for n in ast.parse(inspect.getsource(paper)).body if isinstance(n, ast.ImportFrom)]
    (ours,) = (each for each in imports if each.module.startswith("fedbandits"))
    assert {alias.name for alias in ours.names} <= set(fb.__all__)
