"""A user's own clients and server get the network, the counts and the checks."""

import copy

import numpy as np
import pandas as pd
import pytest
from commands import ROOT, SMALL, fedbandits, small_study
from federation.carrying import federation_for, play
from studies import tables_of

import fedbandits as fb
from fedbandits import conformance

OWN, GOSSIP, FORGETTING = (
    str(ROOT / f"examples/{name}.py") for name in ("fedlinucb", "gossip", "forgetting")
)
PROBLEM = fb.Problem.generate(arrival="round_robin", **SMALL)
TINY = fb.Problem.generate("sphere", "round_robin", 4, 2, 2, 2, 0.1)


def algorithm_with(client=None, server=None, **attributes):
    """An algorithm whose parties have these methods, and otherwise do nothing."""
    idle = {"select": lambda self, contexts: 0, "update": lambda self, arm, x, reward: None}
    parties = {
        "client": type("Site", (fb.Client,), idle | (client or {})),
        "server": type("Hub", (fb.Server,), server or {"on_note": lambda self, message: None}),
    }
    return type("Mine", (fb.FederatedAlgorithm,), parties | attributes)


def sending(*arguments, **arrays):
    return {"update": lambda self, arm, x, reward: self.send(*arguments, **arrays)}


@pytest.mark.parametrize("delay", [0, 9])
@pytest.mark.parametrize("environment", ["sphere", "drifting"])
def test_fedlinucb_as_a_user_writes_it_takes_the_built_ins_decisions(environment, delay):
    problem = fb.Problem.generate(environment, horizon=3000, clients=5, dim=6, arms=7, noise=0.1)
    options = {"threshold": 0.1, "delay": delay, "record_pulls": True}
    own = fb.simulate(problem, OWN, bonus=0.7, **options).pulls
    built_in = fb.simulate(problem, "fedlinucb", beta=0.7, **options).pulls
    columns = ["arm", "messages", "scalars", "bits"]
    pd.testing.assert_frame_equal(own[columns], built_in[columns])
    assert (own["scalars"] == own["messages"] * (21 + 6)).all()


@pytest.mark.parametrize("example", [OWN, GOSSIP, FORGETTING])
def test_an_example_conforms_learns_on_a_bad_network_and_runs_by_bytes(example):
    assert [fault for _, fault in conformance.check_algorithm(example)] == [None] * 6
    run = fb.simulate(PROBLEM, example, loss=0.3, delay=10)
    assert run.totals["regret"] < run.random_regret / 4
    expected = fb.simulate(PROBLEM, example, record_pulls=True).pulls
    found = play(PROBLEM, *federation_for(PROBLEM, example))
    np.testing.assert_array_equal(found, expected[["arm", "messages", "scalars"]])


def test_hooks_and_messages_come_in_the_stated_order():
    log = []

    def noting(name, then=lambda self, *_: None):
        return lambda self, *given: log.append((name, self.index)) or then(self, *given)

    client = {
        "on_start": noting("start", lambda self: self.send("note")),
        "update": noting("update"),
        "on_round_end": noting("end", lambda self: self.send("note", x=[1, 2], y=3)),
    }
    server = {name: noting(name[3:]) for name in ("on_start", "on_note", "on_round_end")}
    run = fb.simulate(TINY, algorithm_with(client, server, protocol="synchronous"))
    note = ("note", None)
    a_round = [
        ("update", 0),
        ("update", 1),
        ("end", 0),
        note,
        ("end", 1),
        note,
        ("round_end", None),
    ]
    assert log == [("start", 0), ("start", 1), ("start", None), note, note, *a_round, *a_round]
    assert [run.totals[name] for name in ("messages", "scalars", "bits")] == [6, 12, 768]


def test_a_message_to_a_peer_is_late_and_a_resend_waits_for_the_next_pull():
    heard, pulls = [], []
    client = {
        "update": lambda self, *_: pulls.append(1) or self.send("note", to=0, at=len(pulls)),
        "on_note": lambda self, message: heard.append((message["at"], len(pulls))),
    }
    fb.simulate(TINY, algorithm_with(client), delay=1)
    assert heard == [(1, 2), (2, 3)]

    again = {"on_lost": lambda self, message: self.send("note")}
    run = fb.simulate(TINY, algorithm_with(sending("note") | again), loss=1, record_pulls=True)
    assert run.pulls["messages"].tolist() == [1, 3, 6, 10]


def test_a_channel_changes_any_array_and_the_senders_stay_as_they_were():
    heard, own = [], np.arange(3)

    class Doubling(fb.Channel):
        def carry(self, message):
            message["x"][:] *= 2
            return message.changed(n=message["n"] + 1, bits=7)

    server = {"on_note": lambda self, message: heard.append([*message["x"], message["n"]])}
    run = fb.simulate(TINY, algorithm_with(sending("note", x=own, n=1), server), channel=Doubling)
    assert heard == [[0, 2, 4, 2]] * 4
    assert own.tolist() == [0, 1, 2]
    assert run.totals["bits"] == 28


def test_any_arrays_survive_as_bytes():
    arrays = {"A": np.arange(6.0).reshape(2, 3), "n": 3, "yes": True, "none": np.zeros((0, 2))}
    arrays |= {"small": np.float32([np.inf]), "big": np.arange(2, dtype=">i4"), "é": 0.5}
    client = federation_for(TINY, algorithm_with(sending("note", **arrays)))[1][0]
    (sent,) = client.learn(1, context=[1, 0])
    arrived = fb.Message.from_bytes(sent.to_bytes())
    assert arrived == sent
    assert arrived.scalars == 12
    for name, value in arrays.items():
        np.testing.assert_array_equal(arrived[name], value)
        assert type(arrived[name]) is type(value)


ECHO = {"on_note": lambda self, message: self.send("echo", to=0)}


@pytest.mark.parametrize(
    ("algorithm", "cause"),
    [
        (algorithm_with({"select": lambda self, _: self.send("note")}), "select.. not"),
        (algorithm_with({"select": lambda self, _: 2}), "select.. must return 0 to 1"),
        (algorithm_with(sending("start")), "other than start"),
        (algorithm_with(sending("nota")), "Hub has no method on_nota"),
        (algorithm_with(sending("note", to=2)), "a client from 0 to 1"),
        (algorithm_with(sending("note", bits=2)), "cannot name an array"),
        (algorithm_with(sending("note", x="text")), "x must be a number or an array"),
        (algorithm_with(sending("note", x=[[1], [1, 2]])), "x must be a number or an array"),
        (algorithm_with(sending("note"), {"on_note": lambda s, _: s.send("note")}), "with to="),
        (
            algorithm_with(sending("note") | {"on_echo": lambda s, _: s.send("note")}, ECHO),
            "never end.* (note, echo|echo, note)",
        ),
        (algorithm_with({"on_round_end": lambda self: None}), "on_round_end needs rounds"),
        (algorithm_with({"learn": lambda self, reward: None}), "define update"),
        (algorithm_with(protocol="sync"), "protocol should be"),
        (algorithm_with(needs_fixed_arms=True), "needs the same arms"),
    ],
)
def test_a_mistake_is_named(algorithm, cause):
    with pytest.raises(fb.FedbanditsError, match=cause):
        fb.simulate(TINY, algorithm)


def test_fixed_arms_are_handed_to_the_parties():
    seen, arms = [], np.array([[0.6, 0], [0, 0.8]])
    client = {"on_start": lambda self: seen.append(self.setting.fixed_contexts.tolist())}
    algorithm = algorithm_with(client, needs_fixed_arms=True)
    fb.simulate(
        fb.Problem.from_arrays([arms] * 3, np.ones((3, 2)), [0] * 3), algorithm, noise_scale=1
    )
    assert seen == [arms.tolist()]
    with pytest.raises(fb.InputError, match="fixed_contexts"):
        federation_for(TINY, algorithm)
    client = federation_for(TINY, algorithm, fixed_contexts=arms)[1][0]
    with pytest.raises(fb.InputError, match="has not started"):
        client.choose(arms)
    client.start()
    with pytest.raises(fb.InputError, match="at every pull"):
        client.choose(arms[::-1])


def test_the_check_finds_state_that_is_shared_through_the_algorithm():
    def update(self, arm, x, reward):
        self.algorithm.pulls = getattr(self.algorithm, "pulls", 0) + 1

    select = {"select": lambda self, contexts: getattr(self.algorithm, "pulls", 0) % len(contexts)}
    faults = dict(conformance.check_algorithm(algorithm_with(select | {"update": update})))
    assert [name for name, fault in faults.items() if fault] == [
        "the parties share nothing but messages"
    ]


@pytest.mark.slow
def test_the_check_takes_options_and_names_one_error_once():
    thompson, quantiser = (ROOT / f"examples/{name}.py" for name in ("thompson", "quantiser"))
    flags = "--protocol", "push", "--trigger", ROOT / "examples/periodic.py"
    said = fedbandits("check", thompson, *flags, "--parameter", "every=3").stdout
    assert said.count("ok") == 4
    said = fedbandits("check", quantiser, "--parameter", "precision=1", status=1).stdout
    assert said.count("FAILED") == 1


def test_it_is_swept_and_tuned_in_a_study(here):
    experiment = {"algorithm": GOSSIP, "loss": [0, 1], "tune": {"bonus": [0.1, 1]}}
    cells = tables_of(small_study(experiment, seeds=2)).cells("e").sort_values("loss")
    assert cells["messages_mean"].tolist() == [60, 60]
    assert cells["regret_mean"].is_monotonic_increasing


class Turning(fb.Environment):
    """The better of two arms changes halfway."""

    def theta(self, rng):
        return np.array([1.0])

    def contexts(self, pulls, clients):
        return np.tile([[0.5], [-0.5]], (len(pulls), 1, 1))

    def pull_means(self, pulls, clients, contexts, means):
        return np.where(pulls[:, None] < self.setting.horizon / 2, means, -means)


def test_regret_and_rewards_rest_on_the_true_means():
    problem = fb.Problem.generate(Turning, horizon=2000, clients=2, dim=1, arms=2, noise=0)
    first_arm = fb.simulate(problem, algorithm_with()).totals
    assert (first_arm["regret"], first_arm["reward"]) == (1000, 0)
    regrets = [fb.simulate(problem, each).totals["regret"] for each in (FORGETTING, "fedlinucb")]
    assert regrets[0] < regrets[1] / 4
    assert not problem.feed.keeps_bounds()


@pytest.mark.parametrize(
    ("methods", "fault"),
    [
        ({"on_end_round": lambda self: None}, "nothing would call it"),
        ({"forget": lambda self: None}, "the library's"),
        ({"on_start": lambda self: setattr(self, "forget", 0.9)}, "hides the library's"),
    ],
)
def test_a_name_that_would_be_passed_over_or_hide_a_call_is_refused(methods, fault):
    with pytest.raises(fb.InputError, match=fault):
        fb.simulate(TINY, algorithm_with(methods))


def test_own_state_adds_to_the_attributes_that_are_saved_anyway():
    algorithm = algorithm_with(
        {
            "on_start": lambda self: vars(self).update(pulls=3, seen=[1, 2]),
            "own_state": lambda self: {"seen": np.array(self.seen)},
            "load_own_state": lambda self, state: setattr(self, "seen", list(state["seen"])),
        }
    )
    old, new = (federation_for(TINY, algorithm)[1][0] for _ in range(2))
    old.start()
    new.load_state_dict(old.state_dict())
    assert (new.pulls, new.seen) == (3, [1, 2])


def test_a_copy_that_would_part_a_view_from_its_array_is_refused():
    def on_start(self):
        self.sums = np.zeros((3, 2))
        self.b = self.sums[-1]

    client = federation_for(TINY, algorithm_with({"on_start": on_start}))[1][0]
    client.start()
    with pytest.raises(fb.InputError, match="b is a view of sums"):
        copy.deepcopy(client)
