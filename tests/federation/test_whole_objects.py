"""What users are handed shares none of their arrays, and says what it cannot save."""

import copy
import enum
import pickle
import warnings
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest
from federation.carrying import federation_for
from federation.test_own_protocols import TINY, algorithm_with, sending
from federation.test_real_life import same_state, through_npz

import fedbandits as fb

pytestmark = pytest.mark.filterwarnings("error")


def saved_and_fresh(methods):
    """The state of a client that has started and learnt, and a client that has done neither."""
    old, new = (federation_for(TINY, algorithm_with(methods))[1][0] for _ in range(2))
    old.start()
    old.learn(1, context=[1, 0])
    return through_npz(old.state_dict()), new


CONVERTS_SEEN = {
    "own_state": lambda self: {"seen": np.array(self.seen)},
    "load_own_state": lambda self, state: setattr(self, "seen", list(state["seen"])),
}


@pytest.mark.parametrize("set_up_in", ["on_start", "__init__"])
@pytest.mark.parametrize(
    ("make", "change"),
    [
        (list, lambda other: other.append(1)),
        (deque, lambda other: other.append("a")),
        (dict, lambda other: other.update(a=np.ones(2))),
        (lambda: [fb.Ridge(1)], lambda other: other[0].add([1], 1)),
        (lambda: SimpleNamespace(pulls=0), lambda other: setattr(other, "pulls", 1)),
        (lambda: np.random.default_rng(0), lambda other: other.random()),
    ],
)
def test_an_attribute_that_own_state_leaves_out_is_named(set_up_in, make, change):
    methods = {
        set_up_in: lambda self: vars(self).update(seen=[1, 2], other=make()),
        "update": lambda self, *_: change(self.other),
    }
    state, new = saved_and_fresh(methods | CONVERTS_SEEN)
    with pytest.warns(UserWarning, match=r"Site\.other did not come back") as caught:
        new.load_state_dict(state)
    assert len(caught) == 1
    assert new.seen == [1, 2]


def test_what_is_constant_or_rebuilt_draws_no_warning():
    def init(self):
        self.grid, self.helper, self.loop = {"b": 1, "a": (2, 3)}, lambda: 0, []
        self.loop.append(self.loop)

    def load(self, state):
        self.seen, self.distinct = tuple(state["seen"]), {*state["seen"]}

    methods = {
        "__init__": init,
        "on_start": lambda self: vars(self).update(seen=[8, 0, 8], distinct={0, 8}),
    }
    state, new = saved_and_fresh(methods | CONVERTS_SEEN | {"load_own_state": load})
    new.load_state_dict(state)
    assert new.distinct == {0, 8}


class Slotted(fb.Client):
    __slots__ = ("__total", "history", "unset")

    def on_start(self):
        self.__total = np.zeros(1)

    def select(self, contexts):
        return int(self.__total[0])

    def update(self, arm, context, reward):
        self.__total += reward


class WithSlots(fb.FederatedAlgorithm):
    client = Slotted


def test_slots_are_saved_and_copied_and_one_that_cannot_be_is_named():
    old, new = (federation_for(TINY, WithSlots)[1][0] for _ in range(2))
    old.start()
    old.learn(1, context=[1, 0])
    new.load_state_dict(through_npz(old.state_dict()))
    for twin in (new, copy.copy(old), pickle.loads(pickle.dumps(old))):
        assert twin.choose(np.eye(2)) == 1
    old.history = [1]
    with pytest.warns(UserWarning, match=r"Slotted\.history did not come back"):
        new.load_state_dict(old.state_dict())


def test_a_matrix_stays_a_matrix_and_any_other_change_of_type_is_named():
    phase = enum.IntEnum("Phase", "EXPLORE EXPLOIT").EXPLOIT
    attributes = {"A": np.ones((2, 2)).view(np.matrix), "phase": phase, "z": 1j, "n": np.int8(1)}
    state, new = saved_and_fresh({"on_start": lambda self: vars(self).update(attributes)})
    with pytest.warns(UserWarning, match=r"Site\.phase did not come back"):
        new.load_state_dict(state)
    assert type(new.A) is np.matrix


def test_a_load_that_fails_in_a_users_party_leaves_it_as_it_was():
    methods = {"on_start": lambda self: vars(self).update(seen=[1], x=self.setting.rng.random())}
    state, new = saved_and_fresh(methods | CONVERTS_SEEN | {"load_own_state": lambda *_: 1 / 0})
    new.seen = [5]
    before = new.state_dict()
    with pytest.raises(fb.PluginError, match="ZeroDivisionError"):
        new.load_state_dict(state)
    assert same_state(new.state_dict(), before)


def test_a_load_that_fails_in_a_trigger_leaves_the_client_and_its_rule_as_they_were():
    class Counting(fb.ChoiceRule):
        calls = 0

        def choose(self, contexts, statistics):
            self.calls += 1
            return 0

    methods = {"fires": lambda *_: False, "own_state": lambda _: {}}
    trigger = type("Failing", (fb.Trigger,), methods | {"load_own_state": lambda *_: 1 / 0})
    options = {"trigger": trigger, "personal": True}
    old, new = (federation_for(TINY, Counting, **options)[1][0] for _ in range(2))
    old.learn(1, context=[1, 0])
    before = new.state_dict()
    with pytest.raises(fb.PluginError, match="ZeroDivisionError"):
        new.load_state_dict(old.state_dict())
    assert same_state(new.state_dict(), before)


def test_a_users_party_shares_no_array_with_a_message_that_it_was_handed():
    def keep(self, message):
        self.kept = message["x"]

    client = sending("note", x=[1, 2]) | {"on_lost": keep}
    server, clients = federation_for(TINY, algorithm_with(client, {"on_note": keep}))
    (message,) = clients[0].learn(1, context=[1, 0])
    server.receive(message)
    clients[0].undelivered(message)
    changed = message.changed(bits=1)
    message["x"][:] = 0
    assert server.kept.tolist() == clients[0].kept.tolist() == changed["x"].tolist() == [1, 2]


@pytest.mark.parametrize("options", [{}, {"personal": True}])
def test_writing_to_any_array_that_went_in_or_came_out_changes_no_built_in_party(options):
    server, (client, _) = federation_for(TINY, "fedlinucb", threshold=0, **options)
    contexts = np.eye(2)
    (upload,) = client.learn(1, context=contexts[0])
    (download,) = server.receive(upload)
    client.receive(download)
    client.choose(contexts)
    before = [party.state_dict() for party in (server, client)]
    arrays = [contexts, server.A, server.b, server.theta, client.theta, client.chosen[0]]
    arrays += [*upload.arrays.values(), *download.arrays.values()]
    for party in (server, client):
        state = party.state_dict()
        party.load_state_dict(state)
        arrays += state.values()
    for array in arrays:
        array[...] = 7
    assert same_state(server.state_dict(), before[0])
    assert same_state(client.state_dict(), before[1])


def test_a_private_client_drops_its_unsent_pulls_even_if_its_warning_is_an_error():
    options = {"privacy_epsilon": 1, "batches": 2}
    old, new = (federation_for(TINY, "batched_linucb", **options)[1][0] for _ in range(2))
    old.learn(1, context=[1, 0])
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning):
        new.load_state_dict(old.state_dict())
    assert new.statistics.unsent == [0]


@pytest.mark.parametrize("down", [-1, 0.5, np.inf, np.nan])
def test_a_refused_exchange_counts_nothing(down):
    ledger = fb.Ledger()
    with pytest.raises(ValueError, match="whole number"):
        ledger.exchange(3, down)
    assert ledger == fb.Ledger()


def test_a_users_methods_may_have_any_short_private_name_that_the_releases_left_free():
    names = "_screening _estimate _theta _record _send _copy _attributes _restore"
    methods = {name: lambda self: 1 / 0 for name in names.split()}
    state, new = saved_and_fresh(methods | sending("note", x=1))
    new.load_state_dict(state)
    new.choose(np.eye(2))
    assert new.undelivered(*new.learn(1)) == []
