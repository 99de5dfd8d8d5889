"""Gossip on a ring, with no server: each client passes on all that it has heard."""

import numpy as np

import fedbandits as fb


class Peer(fb.Client):
    """It keeps each client's sums apart, so news that comes twice or late does no harm."""

    def on_start(self):
        clients, dim = self.setting.clients, self.setting.dim
        self.model = fb.Ridge(dim)
        self.pulls = np.zeros(clients, int)  # how many of each client's pulls it has heard of
        self.A = np.zeros((clients, dim, dim))
        self.b = np.zeros((clients, dim))

    def select(self, contexts):
        upper = contexts @ self.model.theta + self.algorithm.bonus * self.model.norms(contexts)
        return int(np.argmax(upper))

    def update(self, arm, context, reward):
        me = self.index
        self.model.add(context, reward)
        self.A[me] += np.outer(context, context)
        self.b[me] += reward * context
        self.pulls[me] += 1
        if self.pulls[me] % self.algorithm.period == 0:
            neighbour = (me + 1) % self.setting.clients
            self.send("news", to=neighbour, pulls=self.pulls, A=fb.symmetric(self.A), b=self.b)

    def on_news(self, message):
        newer = message["pulls"] > self.pulls
        self.pulls[newer] = message["pulls"][newer]
        self.A[newer] = message["A"][newer]
        self.b[newer] = message["b"][newer]
        self.model.reset(np.eye(self.setting.dim) + self.A.sum(axis=0), self.b.sum(axis=0))


class Gossip(fb.FederatedAlgorithm):
    """LinUCB peers, each of which writes to the next after every `period` of its pulls."""

    client, server = Peer, None

    def __init__(self, setting, period=10, bonus=1.0):
        super().__init__(setting)
        self.period = period
        self.bonus = bonus
