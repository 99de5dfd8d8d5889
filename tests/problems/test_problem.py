"""What a `Problem` tells of itself, and what it refuses to become."""

import inspect
import re
from dataclasses import replace
from typing import get_args, get_overloads

import numpy as np
import pandas as pd
import pytest

import fedbandits as fb
from fedbandits.data.table.options import EVENTS, LABELS, LOG, REWARD_COLUMNS
from fedbandits.registry import catalog
from fedbandits.registry.scenario import keys_of

SIZES = {"horizon": 50, "clients": 3, "dim": 6, "seed": 4}


@pytest.mark.parametrize(
    "options",
    [{}, {"environment": "siloed"}, {"flipped": 10}, {"heterogeneity": 0.5, "clients": 1}],
)
def test_theta_gives_the_mean_of_every_arm(options):
    problem = fb.Problem.generate(**SIZES | options)
    problem.theta[:] = 0
    (block,) = problem.blocks()
    np.testing.assert_allclose(block.contexts @ problem.theta, block.means, atol=1e-12)


def test_theta_is_none_where_there_is_no_single_model():
    class Drifting(fb.Environment):
        def contexts(self, pulls, clients):
            return np.zeros((len(pulls), self.setting.arms, self.setting.dim))

        def pull_means(self, pulls, clients, contexts, means):
            return means + pulls[:, None]

    for options in ({"heterogeneity": 0.5}, {"switches": 1}, {"environment": Drifting}):
        assert fb.Problem.generate(**SIZES | options).theta is None
    assert fb.Problem.from_arrays(np.zeros((2, 2, 1)), np.ones((2, 2)), [0, 1]).theta is None


@pytest.mark.parametrize(
    "change",
    [
        {"clients": 2},
        {"clients": 5},
        {"dim": 3},
        {"arms": 2},
        {"horizon": 10},
        {"noise": 1.0},
        {"takes_turns": True},
        {"seed": -1},
    ],
    ids=str,
)
def test_a_field_cannot_be_made_to_contradict_the_pulls(change):
    with pytest.raises(fb.InputError, match=f"^{next(iter(change))}: "):
        replace(fb.Problem.generate(**SIZES), **change)


def test_a_replaced_seed_reseeds_only_the_algorithm():
    problem = fb.Problem.generate(**SIZES)
    reseeded = replace(problem, seed=5, description="mine")
    np.testing.assert_array_equal(next(reseeded.blocks()).rewards, next(problem.blocks()).rewards)
    assert fb.simulate(reseeded, "random").totals != fb.simulate(problem, "random").totals


def arrays():
    rng = np.random.default_rng(0)
    return {
        "contexts": rng.random((40, 2, 3)) / 2,
        "rewards": rng.random((40, 2)),
        "clients": np.arange(40) % 2,
        "means": rng.random((40, 2)),
        "noise_levels": rng.random(40),
        "rounds": np.arange(40),
    }


def log():
    rng = np.random.default_rng(0)
    columns = {name: rng.random(40) for name in ("x", "reward")}
    return pd.DataFrame(columns).assign(propensity=0.5, arm=rng.integers(2, size=40))


def arrays_in(problem):
    (batch,) = problem.batches()
    return [*batch.block, *batch.side_info]


def test_a_problem_does_not_share_the_callers_arrays():
    given = arrays()
    problem = fb.Problem.from_arrays(**given)
    for array in given.values():
        array[:] = 0
    np.testing.assert_equal(arrays_in(problem), arrays_in(fb.Problem.from_arrays(**arrays())))


def test_a_problem_does_not_share_the_callers_frame():
    frame = log()
    problem = fb.Problem.from_log(frame)
    frame.loc[:, ["x", "reward", "propensity"]] = 0.25
    np.testing.assert_equal(arrays_in(problem), arrays_in(fb.Problem.from_log(log())))


@pytest.mark.parametrize(
    "build",
    [
        lambda: fb.Problem.from_arrays(**arrays()),
        lambda: fb.Problem.from_log(log()),
        lambda: fb.Problem.from_labels(log(), "arm"),
        lambda: fb.Problem.generate("fixed", **SIZES),
    ],
)
def test_changing_a_block_does_not_change_the_problem(build):
    problem = build()
    for array in arrays_in(problem):
        array[:] = 7
    np.testing.assert_equal(arrays_in(problem), arrays_in(build()))


@pytest.mark.parametrize("shares", [(-0.5, 1), (0, 2), (0.6, 0.4), (np.nan, 1), ("0.5", 1)])
def test_shares_lie_in_order_between_0_and_1(shares):
    with pytest.raises(fb.InputError, match="should be shares from 0 to 1"):
        fb.Problem.from_arrays(**arrays(), from_share=shares[0], to_share=shares[1])


def test_shares_choose_the_events_between_them():
    problem = fb.Problem.from_arrays(**arrays(), from_share=0.25, to_share=0.5)
    np.testing.assert_array_equal(next(problem.blocks()).rewards, arrays()["rewards"][10:20].flat)
    assert "events 11 to 20 of 40" in problem.description


def accepted_options():
    playing = {"arrival", "regroup", "horizon", "seed"}
    environments = [catalog.find("environment", name) for name in catalog.BUILT_IN["environment"]]
    return {
        "generate": {key.name for each in environments for key in keys_of(each)},
        "from_arrays": {*playing, "from_share", "to_share"},
        "from_table": {*playing, *EVENTS.options},
        "from_labels": {*playing, *LABELS.options, *REWARD_COLUMNS.options, "clients", "skew"},
        "from_log": {*playing, *LOG.options, "clients"},
    }


@pytest.mark.parametrize("name", accepted_options())
def test_a_constructors_options_are_all_typed_and_documented(name):
    constructor = getattr(fb.Problem, name)
    typed_form = next(iter(get_overloads(constructor)), constructor)
    *named, keywords = inspect.signature(typed_form.__func__).parameters.values()
    named = {parameter.name for parameter in named} - {"cls"}
    (options,) = get_args(keywords.annotation)
    assert set(options.__annotations__) == accepted_options()[name] - named

    entries = re.findall(r"^([\w, ]+) : ", inspect.getdoc(constructor), re.MULTILINE)
    assert set(", ".join(entries).split(", ")) == named | set(options.__annotations__)
