"""Loss and delay, against a literal reading and against what must always be true."""

from math import log

import literal
import numpy as np
import pandas as pd
import pytest
from commands import SMALL
from hypothesis import given, settings
from hypothesis import strategies as st

import fedbandits as fb
from fedbandits.federation.network import Network
from fedbandits.problems.block import stream

TALKING = ["async_fedsuplinucb", "sync_fedsuplinucb", "fedlinucb", "dislinucb", "async_linucb"]
every_talker = pytest.mark.parametrize("algorithm", TALKING)
networks = {"loss": st.sampled_from([0.3, 0, 0.9]), "delay": st.sampled_from([7, 0, 1, 100])}


def problem_of(seed=0):
    return fb.Problem.generate(arrival="round_robin", seed=seed, **SMALL)


def unreliable(protocol, loss, delay, rng):
    """The literal reading's protocol, with the network as docs/algorithms.md states it."""

    def is_lost():
        return loss and rng.random() < loss

    class Unreliable(protocol):
        pull, on_the_way = -1, ()

        def view(self, i):
            self.pull += 1
            for due, client, s, A, b in self.on_the_way:
                if due == self.pull:
                    self.A[client, s], self.b[client, s] = A, b
            self.on_the_way = [each for each in self.on_the_way if each[0] > self.pull]
            return super().view(i)

        def is_waiting(self, i):
            return any(client == i for _, client, *_ in self.on_the_way)

        def exchange(self, clients, s, lost):
            arrived = [i for i in clients if i not in lost]
            self.messages += len(clients) + len(arrived)
            self.scalars += (len(clients) + len(arrived)) * self.per_layer * np.size(s)
            for i in arrived:
                self.server_A[s] += self.dA[i, s]
                self.server_b[s] += self.db[i, s]
                self.A[i, s], self.b[i, s] = (held[s] for held in protocol.view(self, i))
                self.dA[i, s] = self.db[i, s] = 0
            download = s, self.server_A[s].copy(), self.server_b[s].copy()
            self.on_the_way += [(self.pull + delay + 1, i, *download) for i in arrived]

        def after_pull(self, i, s):
            if self.is_waiting(i):
                return
            if protocol is literal.Synchronous:
                super().after_pull(i, s)
            elif self.gain(i, s) > log(1 + self.threshold) + literal.TIE:
                self.exchange([i], np.arange(self.layers), [i] if is_lost() else [])

        def after_round(self):
            if protocol is literal.Synchronous:
                # Each client uploads all of its layers before the next one does.
                members = [i for i in range(self.M) if not self.is_waiting(i)]
                layers = sorted(self.flagged)
                lost = {(i, s): is_lost() for i in members for s in layers}
                for s in layers:
                    self.exchange(members, s, {i for i in members if lost[i, s]})
                    self.last[s] = self.round
                self.round, self.flagged, self.members = self.round + 1, set(), []

    return Unreliable


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", TALKING[:4])
@settings(max_examples=8)
@given(seed=st.integers(0, 99), **networks)
def test_the_literal_reading_agrees_at_every_pull(algorithm, seed, loss, delay):
    rule, protocol = literal.ALGORITHMS[algorithm]
    classes = rule, unreliable(protocol, loss, delay, stream(seed, "loss"))
    problem = problem_of(seed)
    run = fb.simulate(problem, algorithm, threshold=0.5, loss=loss, delay=delay, record_pulls=True)
    expected = literal.replay(problem, classes, threshold=0.5)
    np.testing.assert_array_equal(run.pulls[literal.COLUMNS], expected)


class Clear(fb.Channel):
    def carry(self, message):
        return message


@every_talker
def test_a_perfect_network_changes_nothing(algorithm):
    plain, carried = (
        fb.simulate(problem_of(), algorithm, record_pulls=True, **network)
        for network in ({}, {"loss": 0, "delay": 0, "channel": Clear})
    )
    pd.testing.assert_frame_equal(plain.pulls, carried.pulls)
    assert (plain.pulls["bits"] == 64 * plain.pulls["scalars"]).all()


class Moody(fb.Channel):
    def carry(self, message):
        return message if self.setting.rng.random() < 0.7 else None


@every_talker
@settings(max_examples=8)
@given(is_moody=st.booleans(), **networks)
def test_each_pull_is_at_the_server_once_or_still_unsent(algorithm, is_moody, loss, delay):
    sizes = {key: SMALL[key] for key in ("horizon", "clients", "dim", "arms")}
    server, clients = fb.federate(algorithm, **sizes, noise_scale=0.1, threshold=0.2)
    channel = Moody(fb.Setting(**sizes, rng=np.random.default_rng(1))) if is_moody else None
    network = Network(server, clients, channel, np.random.default_rng(0), loss, delay)
    A, b = server.A.copy(), server.b.copy()
    for client, contexts, rewards, _, ends_round in literal.pulls_of(problem_of()):
        arm, layer = network.choose(client, contexts)
        network.learn(client, rewards[arm], None)
        A[layer] += np.outer(contexts[arm], contexts[arm])
        b[layer] += rewards[arm] * contexts[arm]
        if ends_round:
            network.end_round()
    unsent = [client.upload(range(len(A))) for client in clients]
    np.testing.assert_allclose(server.A + sum(each.A for each in unsent), A, atol=1e-9)
    np.testing.assert_allclose(server.b + sum(each.b for each in unsent), b, atol=1e-9)
    assert sum(server.pulls) + sum(sum(each.pulls) for each in unsent) == SMALL["horizon"]


@every_talker
def test_with_every_exchange_lost_the_server_learns_nothing(algorithm):
    run = fb.simulate(problem_of(), algorithm, loss=1)
    assert run.totals["messages"] > 0
    assert not run.theta.any()


@pytest.mark.parametrize(
    ("algorithm", "options", "message"),
    [
        ("linucb", {"delay": 5}, "delay"),
        ("fedlinucb", {"loss": 1.5}, "loss: should be less than or equal to 1"),
        ("fedlinucb", {"delay": -1}, "delay: should be greater than or equal to 0"),
    ],
)
def test_a_network_without_meaning_is_refused(algorithm, options, message):
    with pytest.raises(fb.InputError, match=message):
        fb.simulate(problem_of(), algorithm, **options)


class Stale(fb.Channel):
    first = None

    def carry(self, message):
        self.first = self.first or message
        return self.first


def test_a_channel_may_not_return_an_earlier_message():
    with pytest.raises(fb.PluginError, match="the download that it was given"):
        fb.simulate(problem_of(), "fedlinucb", channel=Stale)


@pytest.mark.parametrize("masks", [(-1000, 1000, 0), (1000, -1000, 0)])
def test_masks_that_cancel_change_nothing_in_any_order(masks):
    def masked(message):
        is_upload = message.kind == "upload"
        return (
            message.changed(A=message.A + masks[message.sender] * np.eye(3))
            if is_upload
            else message
        )

    channel = type("Masking", (fb.Channel,), {"carry": staticmethod(masked)})
    plain, found = (fb.simulate(problem_of(), "dislinucb", channel=c) for c in (None, channel))
    assert found.totals == pytest.approx(plain.totals)

    server, clients = fb.federate(
        "dislinucb", horizon=9, clients=3, dim=3, arms=1, beta=1, threshold=0
    )
    messages = [message for client in clients for message in client.learn(1, context=[1, 0, 0])]
    for batch in (messages, None):
        for message in (batch := batch or server.end_round()):
            batch += (server if message.to is None else clients[message.to]).receive(
                masked(message)
            )
    assert server.theta == pytest.approx([0.75, 0, 0])


def test_what_a_channel_adds_to_a_layer_with_no_pulls_is_kept():
    server, clients = fb.federate(horizon=9, clients=1, dim=2, arms=1, noise_scale=1, threshold=0)
    (upload,) = clients[0].learn(0, context=[1, 0])
    assert 0 in upload.pulls
    server.receive(upload.changed(b=upload.b + 1))
    assert (server.b == 1).all()


def test_a_round_visits_only_the_clients_that_took_part():
    sizes = {"horizon": 50, "clients": 1000, "dim": 2, "arms": 1}
    server, clients = fb.federate("dislinucb", **sizes, beta=1)
    network = Network(server, clients, None, np.random.default_rng(0))
    for client in range(50):
        network.choose(client, np.ones((1, 2)) / 2)
        network.learn(client, 1.0, None)
        network.end_round()
    assert [client.round for client in clients] == [*range(2, 52), *[1] * 950]
