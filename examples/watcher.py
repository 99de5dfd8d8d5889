"""An adversary that watches the pulls, and offers what the clients have tried least."""

import numpy as np

import fedbandits as fb


class Watcher(fb.Environment):
    """Arms lean towards the direction in which the pulls so far have been fewest."""

    def __init__(self, setting, lean=3.0):
        super().__init__(setting)
        self.lean, self.pulled = lean, np.zeros((setting.dim, setting.dim))

    def contexts(self, pulls, clients):
        # With `observe` defined, it is asked for one pull at a time.
        neglected = np.linalg.eigh(self.pulled).eigenvectors[:, 0]
        arms = self.setting.rng.standard_normal((self.setting.arms, self.setting.dim))
        arms += self.lean * np.outer(arms @ neglected, neglected)
        self.offered = arms / np.linalg.norm(arms, axis=1, keepdims=True)
        return self.offered[None]

    def observe(self, client, arm, reward):
        self.pulled += np.outer(self.offered[arm], self.offered[arm])
