"""What can be seen of a simulated federation: its messages, and each client's estimate."""

import literal
import numpy as np
import pytest
from federation.carrying import federation_for

import fedbandits as fb
from fedbandits.federation.network import Network

PROBLEM = fb.Problem.generate(arrival="round_robin", horizon=120, clients=3, dim=3, arms=4)


def pulls_on(network):
    """Play the problem, and yield each pull's arm just before its client learns."""
    for client, contexts, rewards, _, ends_round in literal.pulls_of(PROBLEM):
        arm, _ = network.choose(client, contexts)
        yield arm
        network.learn(client, rewards[arm], None)
        if ends_round:
            network.end_round()


def network_for(algorithm, channel=None, network=(), **options):
    parties = federation_for(PROBLEM, algorithm, **options)
    return Network(*parties, channel, np.random.default_rng(0), **dict(network))


class Thrifty(fb.Channel):
    def carry(self, message):
        return None if message.number % 5 == 4 else message.changed(bits=7)


@pytest.mark.parametrize("algorithm", ["fedlinucb", "dislinucb"])
def test_the_recorded_messages_add_up_to_the_counts_and_to_the_server_s_sums(algorithm):
    settings = {"loss": 0.3, "delay": 2, "record": True}
    network = network_for(algorithm, Thrifty(None), settings, threshold=0.1)
    seen = [each for _ in pulls_on(network) for each in network.take_transmissions()]
    seen += network.take_transmissions()
    assert network.take_transmissions() == []
    ledger = network.ledger
    assert len(seen) == ledger.messages
    assert sum(each.message.bits for each in seen) == 64 * ledger.scalars - ledger.bits_saved
    uploads = [each for each in seen if each.message.kind == "upload"]
    assert {each.arrived for each in uploads} == {True, False}
    np.testing.assert_allclose(sum(up.message.b for up in uploads if up.arrived), network.server.b)


def test_nothing_is_kept_unless_asked_for():
    network = network_for("fedlinucb")
    list(pulls_on(network))
    assert network.ledger.messages > 0
    assert network.take_transmissions() == []


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        ("fedlinucb", {}),
        ("dislinucb", {}),
        ("independent_linucb", {}),
        ("fedlinucb", {"personal": True}),
        ("dislinucb", {"personal": True, "threshold": 0.5}),
        ("batched_linucb", {"privacy_epsilon": 10}),
    ],
)
def test_a_greedy_client_pulls_the_arm_that_its_theta_ranks_first(algorithm, options):
    network = network_for(algorithm, beta=0, **options)
    thetas = [client.theta for client in network.clients]
    for client, contexts, rewards, _, ends_round in literal.pulls_of(PROBLEM):
        theta = network.clients[client].theta
        arm, _ = network.choose(client, contexts)
        np.testing.assert_allclose(network.clients[client].theta, theta, atol=1e-12)
        assert (contexts @ theta)[arm] == pytest.approx((contexts @ theta).max(), abs=1e-8)
        network.learn(client, rewards[arm], None)
        if ends_round:
            network.end_round()
    assert theta.any()
    assert not np.any(thetas)  # they were copies


def test_reading_a_personal_client_s_theta_changes_nothing():
    watched, plain = (network_for("dislinucb", personal=True, threshold=0.5) for _ in range(2))
    for seen, unseen in zip(pulls_on(watched), pulls_on(plain), strict=True):
        assert seen == unseen
        for client in watched.clients:
            client.theta[:] = np.nan
    for first, second in zip(watched.clients, plain.clients, strict=True):
        np.testing.assert_equal(first.state_dict(), second.state_dict())


def test_a_layered_client_has_each_layer_s_ridge_estimate():
    server, (client,) = fb.federate(horizon=999, clients=1, dim=2, arms=1, noise_scale=0.1)
    for upload in client.learn(0.5, context=[1, 0]) + client.learn(1, context=[0, 1]):
        client.receive(*server.receive(upload))
    expected = np.linalg.solve(server.A, server.b[..., None])[..., 0]
    assert len(expected) > 1
    assert expected.any()
    np.testing.assert_allclose(client.theta, expected)
