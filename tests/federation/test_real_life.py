"""Late rewards, warm starts, saved state, copies and restarts."""

import copy
import io
import json
import pickle
import sys

import literal
import numpy as np
import pytest
from commands import ROOT, SMALL, call
from federation.carrying import federation_for

import fedbandits as fb

PROBLEM = fb.Problem.generate(arrival="round_robin", **SMALL | {"horizon": 120})
SETTINGS = {"horizon": 100, "clients": 2, "dim": 2, "arms": 2, "noise_scale": 0.1, "threshold": 0}
CONTEXTS = [[0.6, 0], [0, 0.8]]
THOMPSON, PERIODIC, GOSSIP, OWN = (
    str(ROOT / f"examples/{name}.py") for name in ("thompson", "periodic", "gossip", "fedlinucb")
)


def through_npz(state):
    file = io.BytesIO()
    np.savez(file, **state)
    return dict(np.load(io.BytesIO(file.getvalue())))


def same_state(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[k], second[k]) for k in first)


def arms_with_late_rewards(make, renew):
    """Every reward is four pulls late, and `renew` replaces each party after every seventh pull."""
    server, clients = make()
    parties = {each.index: each for each in (*clients, server) if each}
    arms, late = [], []

    def carry(messages):
        for message in messages:
            messages += parties[message.to].receive(message)

    carry([message for party in parties.values() for message in party.start()])
    for pull, (client, contexts, rewards, _, ends) in enumerate(literal.pulls_of(PROBLEM)):
        arms.append(parties[client].choose(contexts, decision=pull))
        late.append((client, rewards[arms[-1]], pull))
        if len(late) > 4:
            client, reward, decision = late.pop(0)
            carry(parties[client].learn(reward, decision=decision))
        for party in parties.values() if ends else ():
            carry(party.end_round())
        if pull % 7 == 6:
            parties = renew(parties)
    return arms


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        *((name, {}) for name in ("async_fedsuplinucb", "sync_fedsuplinucb", "async_linucb")),
        *((name, {}) for name in ("random", GOSSIP, OWN)),
        (THOMPSON, {"trigger": PERIODIC, "every": 3}),
    ],
)
def test_a_saved_or_copied_party_goes_on_as_if_it_had_never_stopped(algorithm, options):
    def make():
        return federation_for(PROBLEM, algorithm, **options)

    def restored(parties):
        server, clients = make()
        fresh = {each.index: each for each in (*clients, server) if each}
        for index, party in parties.items():
            fresh[index].load_state_dict(through_npz(party.state_dict()))
        return fresh

    expected = arms_with_late_rewards(make, lambda parties: parties)
    for renew in (restored, copy.deepcopy, lambda parties: pickle.loads(pickle.dumps(parties))):
        assert arms_with_late_rewards(make, renew) == expected


def test_a_pickled_party_of_a_users_file_works_in_another_process(tmp_path):
    client = fb.federate(GOSSIP, **{k: v for k, v in SETTINGS.items() if k != "threshold"})[1][0]
    client.start()
    client.learn(5, context=[1, 0])
    (tmp_path / "client").write_bytes(pickle.dumps(client))
    code = f"import pickle; print(pickle.load(open('client', 'rb')).choose({CONTEXTS[::-1]}))"
    assert call([sys.executable, "-c", code], cwd=tmp_path).stdout == "1\n"


def test_each_reward_goes_to_its_own_decision():
    server, (client, _) = fb.federate("fedlinucb", **SETTINGS)
    client.choose([[1, 0]], decision=1)
    client.choose([[0, 1]], decision="1")
    client.choose([[0.6, 0.8]])
    client.forget()
    for arguments in ({"decision": "1"}, {"context": [0, 0.5]}, {"decision": np.int64(1)}):
        (upload,) = client.learn(2, **arguments)
        client.receive(*server.receive(upload))
    np.testing.assert_allclose(server.b, [[2, 3]])
    client.choose(CONTEXTS)
    with pytest.warns(UserWarning, match="no reward yet"):
        client.choose(CONTEXTS)


class Sparse:
    def toarray(self):
        return np.eye(2)


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda client: client.learn(1), "which of the open decisions"),
        (lambda client: client.learn(1, decision="b"), "'b' is not open"),
        (lambda client: client.forget("b"), "'b' is not open"),
        (lambda client: client.choose(CONTEXTS, decision="a"), "open already"),
        (lambda client: client.choose(CONTEXTS, decision=1.5), "a text or a whole number"),
        (lambda client: client.choose([[1, 0], [1]]), "rows of equal length"),
        (lambda client: client.choose(Sparse()), "dense"),
        (lambda client: client.learn(None, decision="a"), "finite number"),
        (lambda client: client.learn(1e308, decision="a"), "finite number"),
        (lambda client: client.learn(1, decision="a", context=[1, 0]), "not both"),
        (lambda client: client.learn(1, context=[1, 1]), "norms of at most 1"),
        (lambda client: client.load_state_dict({}), "not what a party's"),
        (lambda c: c.load_state_dict(fb.federate(**SETTINGS)[1][1].state_dict()), "of client 1"),
        (lambda c: c.load_state_dict(fb.federate(**SETTINGS, seed=1)[1][0].state_dict()), "other"),
        (lambda c: c.load_state_dict(c.state_dict() | {"fedbandits.0": 1}), "has been changed"),
    ],
)
def test_a_wrong_call_leaves_the_client_as_it_was(misuse, cause):
    client = fb.federate(**SETTINGS)[1][0]
    client.choose(CONTEXTS, decision="a")
    before = client.state_dict()
    with pytest.raises(fb.InputError, match=cause):
        misuse(client)
    assert same_state(client.state_dict(), before)


def test_a_users_party_says_what_it_cannot_save():
    client = federation_for(PROBLEM, GOSSIP)[1][0]
    client.start()
    for value, cause in (([1], "extra is a list"), (client.A[0], "extra is a view of A")):
        client.extra = value
        with pytest.raises(fb.InputError, match=cause):
            client.state_dict()


def test_only_a_message_that_may_be_lost_can_be_reported_so():
    server, clients = fb.federate("fedlinucb", **SETTINGS)
    (foreign,) = fb.federate("fedlinucb", **SETTINGS, seed=1)[1][0].learn(1, context=[1, 0])
    (arrived,) = clients[0].learn(1, context=[1, 0])
    clients[0].receive(*server.receive(arrived))
    (lost,) = clients[0].learn(1, context=[1, 0])
    for party in (clients[0], server):
        party.undelivered(lost)
    for party in (*clients, server):
        for message in (foreign, arrived, lost):
            with pytest.raises(fb.MessageError):
                party.undelivered(message)
    with pytest.raises(fb.MessageError, match="reported lost"):
        server.receive(lost)


def test_an_upload_that_was_wrongly_thought_lost_is_counted_once():
    server, (client, _) = fb.federate("fedlinucb", **SETTINGS)
    (upload,) = client.learn(1, context=[1, 0])
    server.receive(upload)
    client.undelivered(upload)
    server.receive(*client.learn(1, context=[0, 1]))
    np.testing.assert_allclose(server.b, [[1, 1]])
    assert server.pulls == [2]


@pytest.mark.parametrize("algorithm", ["fedlinucb", "sync_fedsuplinucb", "async_linucb"])
def test_the_messages_that_the_release_stored_still_work(algorithm):
    stored = json.loads((ROOT / "tests/fixtures/format-2/messages.json").read_text())[algorithm]
    server, clients = fb.federate(algorithm, **SETTINGS)
    messages = [fb.Message.from_bytes(bytes.fromhex(text)) for text in stored["messages"]]
    for message in messages:
        (server if message.to is None else clients[message.to]).receive(message)
        assert fb.Message.from_bytes(message.to_bytes()) == message
    np.testing.assert_allclose(server.theta, stored["theta"])
    if "pickled upload" in stored:
        assert pickle.loads(bytes.fromhex(stored["pickled upload"])) == messages[0]


@pytest.mark.parametrize("seed", range(20))
def test_once_every_push_is_settled_the_server_credits_no_client_with_a_lost_one(seed):
    rng = np.random.default_rng(seed)
    server, (sender, listener) = fb.federate("async_linucb", **SETTINGS)
    on_the_way, received = [], np.eye(2)
    for pull in range(12):
        for message in sender.learn(1, context=CONTEXTS[pull % 2]):
            on_the_way += [push for push in server.receive(message) if push.to == 1]
        while on_the_way and (pull == 11 or rng.random() < 0.4):
            push = on_the_way.pop(rng.integers(len(on_the_way)))
            if rng.random() < 0.7:
                server.undelivered(push)
            else:
                listener.receive(push)
                received = np.maximum(received, push.A[0])
        if not on_the_way:
            credited, _ = server.theirs[1, 0]
            assert (credited <= received).all()
