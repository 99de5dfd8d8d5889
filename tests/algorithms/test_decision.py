"""`layers_of_decision` shows the decision that was asked for, whatever has happened since."""

import numpy as np
import pandas as pd
import pytest

import fedbandits as fb
from fedbandits.simulation.decision import layers_of_decision

SIZE = {"horizon": 400, "clients": 3, "dim": 3, "arms": 10, "noise_scale": 0.01}


def offered(rng):
    return rng.uniform(-0.5, 0.5, (rng.integers(2, 11), 3))


def test_a_table_stays_that_of_its_decision_under_any_calls():
    rng = np.random.default_rng(0)
    server, clients = fb.federate(**SIZE)
    tables, deepest = {}, 0
    for name in range(120):
        client, contexts = clients[rng.integers(3)], offered(rng)
        theta = client.theta
        arm = client.choose(contexts, decision=name)
        table = layers_of_decision(client, name)
        expected = (contexts[table["arm"]] * theta[table["layer"]]).sum(axis=1)
        np.testing.assert_allclose(table["estimate"], expected, atol=1e-12)
        tables[client.index, name] = table, contexts[arm, 0]
        deepest = max(deepest, table["layer"].max())
        if len(tables) > 5:
            index, old = list(tables)[rng.integers(5)]
            table, reward = tables.pop((index, old))
            pd.testing.assert_frame_equal(layers_of_decision(clients[index], old), table)
            for upload in clients[index].learn(reward, decision=old):
                clients[index].receive(*server.receive(upload))
    assert deepest > 0


@pytest.mark.parametrize("decision", [None, "named"])
def test_the_only_open_decision_needs_no_name(decision):
    _, clients = fb.federate(**SIZE)
    clients[0].choose(np.eye(3), decision=decision)
    clients[1].choose(np.eye(3)[:2] / 2)
    assert layers_of_decision(clients[0])["arm"].tolist() == [0, 1, 2]


def test_a_decision_whose_layers_are_unknown_is_refused():
    _, (client, idle, _) = fb.federate(**SIZE)
    for name in range(102):
        client.choose(np.eye(3), decision=name)
    restored = fb.federate(**SIZE)[1][0]
    restored.load_state_dict(client.state_dict())
    unlayered = fb.federate("fedlinucb", **SIZE)[1][0]
    unlayered.choose(np.eye(3))
    assert len(layers_of_decision(client, 101)) == 3
    for case in [(idle,), (client,), (client, 0), (client, "x"), (restored, 101), (unlayered,)]:
        with pytest.raises(fb.InputError):
            layers_of_decision(*case)
