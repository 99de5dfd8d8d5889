"""A federation that forgets: the server discounts old pulls, and so follows a moving `theta`."""

import numpy as np

import fedbandits as fb


class Site(fb.Client):
    def on_start(self):
        self.model = fb.Ridge(self.setting.dim)
        self.dA = np.zeros((self.setting.dim, self.setting.dim))
        self.db = np.zeros(self.setting.dim)
        self.unsent = 0

    def select(self, contexts):
        upper = contexts @ self.model.theta + self.algorithm.bonus * self.model.norms(contexts)
        return int(np.argmax(upper))

    def update(self, arm, context, reward):
        self.dA += np.outer(context, context)
        self.db += reward * context
        self.unsent += 1
        if self.unsent >= self.algorithm.period:  # a lost upload would soon be forgotten anyway
            self.send("upload", A=fb.symmetric(self.dA), b=self.db, pulls=self.unsent)
            self.dA[:] = self.db[:] = self.unsent = 0

    def on_download(self, message):
        self.model.reset(np.eye(self.setting.dim) + message["A"], message["b"])


class Hub(fb.Server):
    def on_start(self):
        self.A = np.zeros((self.setting.dim, self.setting.dim))
        self.b = np.zeros(self.setting.dim)

    def on_upload(self, message):
        kept = self.algorithm.discount ** message["pulls"]
        self.A = kept * self.A + message["A"]
        self.b = kept * self.b + message["b"]
        self.send("download", to=message.sender, A=fb.symmetric(self.A), b=self.b)


class Forgetting(fb.FederatedAlgorithm):
    """LinUCB on pulls whose weight falls by the factor `discount` with each later pull."""

    client, server = Site, Hub

    def __init__(self, setting, discount=0.995, period=5, bonus=0.5):
        super().__init__(setting)
        self.discount = discount
        self.period = period
        self.bonus = bonus
