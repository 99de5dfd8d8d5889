"""FedLinUCB (He et al. 2022), written from its parts. It takes the built-in's decisions."""

import numpy as np

import fedbandits as fb


class Site(fb.Client):
    def on_start(self):
        self.synced = fb.Ridge(self.setting.dim)  # the server's statistics, as last downloaded
        self.local = fb.Ridge(self.setting.dim)  # those, with the pulls since
        self.dA = np.zeros((self.setting.dim, self.setting.dim))
        self.db = np.zeros(self.setting.dim)
        self.is_waiting = False

    def select(self, contexts):
        upper = contexts @ self.synced.theta + self.algorithm.bonus * self.synced.norms(contexts)
        return int(np.argmax(upper >= upper.max() - 1e-9))  # a tie goes to the first

    def update(self, arm, context, reward):
        self.local.add(context, reward)
        self.dA += np.outer(context, context)
        self.db += reward * context
        gain = self.local.logdet - self.synced.logdet
        if gain > np.log1p(self.algorithm.threshold) + 1e-9 and not self.is_waiting:
            self.send("upload", A=fb.symmetric(self.dA), b=self.db)
            self.dA[:] = self.db[:] = 0
            self.is_waiting = True

    def on_download(self, message):
        self.synced.reset(message["A"], message["b"])
        self.local.reset(message["A"] + self.dA, message["b"] + self.db)
        self.is_waiting = False

    def on_lost(self, message):
        self.send("upload", A=fb.symmetric(message["A"]), b=message["b"])


class Hub(fb.Server):
    def on_start(self):
        self.model = fb.Ridge(self.setting.dim)

    def on_upload(self, message):
        self.model.merge(message["A"], message["b"])
        self.send("download", to=message.sender, A=fb.symmetric(self.model.gram), b=self.model.b)

    def on_lost(self, message):
        self.send("download", to=message.to, A=fb.symmetric(message["A"]), b=message["b"])


class OwnFedLinUCB(fb.FederatedAlgorithm):
    """Upload when the determinant has grown by a factor of `1 + threshold`."""

    client, server = Site, Hub

    def __init__(self, setting, threshold=1.0, bonus=1.0):
        super().__init__(setting)
        self.threshold = threshold
        self.bonus = bonus
