"""A channel that is a condition belongs to the problem, so every algorithm accepts it."""

import numpy as np
import pandas as pd
import pytest
from commands import ROOT
from federation.test_own_protocols import GOSSIP, OWN, PROBLEM

import fedbandits as fb
from fedbandits import conformance, paper

LIARS, QUANTISER, THOMPSON = (
    str(ROOT / f"examples/{name}.py") for name in ("liars", "quantiser", "thompson")
)


class Whole(fb.Algorithm):
    def choose(self, client, contexts):
        return int(self.setting.rng.integers(len(contexts)))

    def update(self, client, context, reward):
        pass


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        *((name, {}) for name in ("independent_linucb", "linucb", "suplinucb", "random", Whole)),
        ("fedlinucb", {"protocol": "centralised"}),
        (THOMPSON, {"protocol": "none"}),
        (THOMPSON, {"protocol": "centralised"}),
    ],
)
def test_an_algorithm_with_no_network_plays_as_it_does_without_it(algorithm, options):
    plain = fb.simulate(PROBLEM, algorithm, record_pulls=True, **options)
    run = fb.simulate(PROBLEM, algorithm, record_pulls=True, channel=LIARS, liars=2, **options)
    pd.testing.assert_frame_equal(run.pulls, plain.pulls)
    assert run.audit == plain.audit
    assert (run.channel.liars, run.channel.lies, run.parameters["liars"]) == (2, 0, 2)
    assert plain.channel is None


@pytest.mark.parametrize("algorithm", ["fedlinucb", "dislinucb", OWN, GOSSIP])
def test_no_liar_changes_nothing_and_a_majority_of_liars_does_harm(algorithm):
    plain = fb.simulate(PROBLEM, algorithm)
    honest, lied_to = (fb.simulate(PROBLEM, algorithm, channel=LIARS, liars=n) for n in (0, 2))
    assert honest.totals == pytest.approx(plain.totals)
    assert honest.channel.lies == 0 < lied_to.channel.lies
    assert lied_to.totals["regret"] > 2 * plain.totals["regret"]


def test_a_whole_algorithm_cannot_communicate_past_a_condition():
    with pytest.raises(fb.InputError, match="would escape this condition"):
        fb.simulate(PROBLEM, paper.AsyncFedSupLinUCB, channel=LIARS, liars=2)


def test_when_every_client_lies_the_server_learns_the_opposite():
    run = fb.simulate(PROBLEM, "batched_linucb", channel=LIARS, liars=3, batches=2)
    honest = fb.simulate(PROBLEM, "batched_linucb", batches=2)  # one Sync, after the same pulls
    assert honest.theta.any()
    np.testing.assert_allclose(run.theta, -honest.theta)


@pytest.mark.parametrize("algorithm", ["linucb", "independent_linucb", Whole])
def test_its_parameters_are_checked_even_where_it_carries_nothing(algorithm):
    with pytest.raises(fb.PluginError, match="liars must be 0 to 3"):
        fb.simulate(PROBLEM, algorithm, channel=LIARS, liars=4)
    with pytest.raises(fb.InputError, match="liars"):
        fb.simulate(PROBLEM, algorithm, channel=LIARS, lairs=1)


@pytest.mark.parametrize("algorithm", ["linucb", Whole])
def test_any_other_channel_is_still_refused_by_one_learner(algorithm):
    with pytest.raises(fb.InputError, match="channel"):
        fb.simulate(PROBLEM, algorithm, channel=QUANTISER)


def test_the_example_conforms():
    outcomes = conformance.check_part("channel", LIARS, algorithm="fedlinucb")
    assert [fault for _, fault in outcomes] == [None] * 4
