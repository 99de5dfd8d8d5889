"""Federated linear Thompson sampling: a new choice rule under the asynchronous protocol."""

import numpy as np

import fedbandits as fb


class Thompson(fb.ChoiceRule):
    """Pull the best arm for a theta drawn from the posterior."""

    protocol = "asynchronous"

    def __init__(self, setting, inflation=1.0):
        super().__init__(setting)
        self.spread = inflation * setting.noise_scale

    @fb.compiled
    def choose(self, contexts, statistics):
        # theta ~ N(A^-1 b, spread^2 A^-1)
        root = np.linalg.cholesky(statistics.inverse)
        draw = self.setting.rng.standard_normal(self.setting.dim)
        theta = statistics.theta + self.spread * (root @ draw)
        return int(np.argmax(contexts @ theta))
