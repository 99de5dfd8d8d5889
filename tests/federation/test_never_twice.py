"""Whatever befalls messages, rewards and clients, the server counts no pull twice.

Each pull has an axis of its own, so the server's `A` shows how often it has counted each.
"""

import copy
import random
from contextlib import suppress

import numpy as np
import pytest

import fedbandits as fb

PULLS, CLIENTS = 40, 2


class World:
    def __init__(self, algorithm, seed, restarts):
        self.rng = random.Random(seed)
        threshold = self.rng.choice([0, 1.5])
        sizes = {"horizon": 100, "clients": CLIENTS, "dim": PULLS + 1, "arms": 1}
        self.fresh = lambda: fb.federate(algorithm, **sizes, noise_scale=0.1, threshold=threshold)
        self.server, self.clients = self.fresh()
        self.saved = [[] for _ in self.clients]
        self.messages, self.history, self.rewards, self.rewarded = [], [], [], set()
        self.made = 0
        self.moves = [self.pull, self.reward, self.reward, self.end_round, self.repeat, self.lose]
        self.moves += [self.deliver] * 6 + [self.save, self.swap_for_copy]
        self.moves = self.moves * 3 + [self.restart] * restarts

    def party(self, index):
        return self.server if index is None else self.clients[index]

    def post(self, messages):
        self.messages += messages
        self.history += messages

    def take_any(self, items):
        return items.pop(self.rng.randrange(len(items)))

    def pull(self):
        if self.made < PULLS:
            index = self.rng.randrange(CLIENTS)
            self.clients[index].choose(np.eye(PULLS + 1)[[self.made]], decision=self.made)
            self.rewards += [(index, self.made)] * self.rng.choice([1, 1, 2])
            self.made += 1

    def reward(self):
        if self.rewards:
            index, decision = self.take_any(self.rewards)
            self.post(self.clients[index].learn(1, decision=decision))
            self.rewarded.add(decision)

    def end_round(self):
        if len(self.messages) < 4:
            self.post(self.server.end_round())

    def deliver(self):
        if self.messages:
            message = self.take_any(self.messages)
            self.post(self.party(message.to).receive(fb.Message.from_bytes(message.to_bytes())))

    def repeat(self):
        self.messages += self.rng.sample(self.history, min(1, len(self.history)))

    def lose(self):
        """Either end or both may be told, of any message, and may be wrong."""
        if self.history:
            message = self.rng.choice(self.history[-4:])
            if self.rng.random() < 0.5:
                self.messages = [each for each in self.messages if each is not message]
            for end in self.rng.sample([message.sender, message.to], self.rng.choice([1, 2])):
                with suppress(fb.MessageError):
                    self.post(self.party(end).undelivered(message))

    def save(self):
        index = self.rng.randrange(CLIENTS)
        self.saved[index].append(self.clients[index].state_dict())

    def swap_for_copy(self):
        self.clients[0] = copy.deepcopy(self.clients[0])
        state, self.server = self.server.state_dict(), self.fresh()[0]
        self.server.load_state_dict(state)

    def restart(self):
        index = self.rng.randrange(CLIENTS)
        client = self.clients[index] = self.fresh()[1][index]
        if state := self.rng.choice([None, *self.saved[index]]):
            client.load_state_dict(state)
        if self.rng.random() < 0.7:
            self.post(client.rejoin())
        else:  # it forgets to rejoin, and is given no reward that its earlier life had
            self.rewards = [each for each in self.rewards if each[1] not in self.rewarded]

    def counts(self):
        return (np.diagonal(self.server.A, axis1=1, axis2=2) - 1).sum(axis=0).round(6)

    def settle(self):
        while self.messages:
            with suppress(fb.MessageError):
                self.deliver()


@pytest.mark.slow
@pytest.mark.parametrize("restarts", [0, 1])
@pytest.mark.parametrize(
    "algorithm", ["async_fedsuplinucb", "fedlinucb", "sync_fedsuplinucb", "async_linucb"]
)
def test_no_pull_is_counted_twice_and_a_client_can_always_rejoin(algorithm, restarts):
    counted = 0
    for seed in range(6):
        world = World(algorithm, seed, restarts)
        for _ in range(400):
            with suppress(fb.InputError):
                world.rng.choice(world.moves)()
            counts = world.counts()
            assert set(counts) <= {0, 1}
            assert set(np.flatnonzero(counts)) <= world.rewarded
            assert sum(world.server.pulls) == counts.sum()
        counted += counts.sum()

        world.settle()
        for client in world.clients:
            world.post(client.rejoin())
        world.settle()
        for _ in range(9):
            world.post(world.clients[0].learn(1, context=np.eye(PULLS + 1)[PULLS]))
            world.settle()
            world.post(world.server.end_round())
            world.settle()
        assert 1 <= world.counts()[PULLS] <= 9
    assert counted > 20
