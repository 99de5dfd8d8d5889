"""Algorithms 1 to 4 of Fan, Zhou, Tian and Shen (NeurIPS 2023), in plain NumPy.

The symbols and the line numbers are those of the authors' slides. The built-in algorithms take
the same decisions, far faster. Set a breakpoint here, and run:

>>> import fedbandits as fb
>>> from fedbandits import paper
>>> problem = fb.Problem.generate(horizon=200, clients=4, dim=3, arms=5)
>>> run = fb.simulate(problem, paper.AsyncFedSupLinUCB, threshold=0.1)
>>> run.totals == fb.simulate(problem, "async_fedsuplinucb", threshold=0.1).totals
True

Two things are added: `A` starts at `ridge I`, and `alpha` is scaled to that and to the noise
`sigma`. With both at 1, all is as on the slides, apart from guards for `d = 1`. docs/algorithms.md
says how we read what the slides leave open.
"""

from collections.abc import Sequence
from math import ceil, log, log1p, log2, sqrt

import numpy as np
from numpy.typing import NDArray

from fedbandits import Algorithm, Setting

Array = NDArray[np.float64]
TIE = 1e-9  # values this close count as equal, so that rounding decides nothing


def argmax(values: Array, arms: NDArray[np.bool_]) -> int:
    """The arm with the largest value among `arms`, which is a mask. A tie goes to the first."""
    return int(np.argmax(arms & (values >= values[arms].max() - TIE)))


class FedSupLinUCB(Algorithm):
    """What Algorithms 3 and 4 share. A client's arrays are indexed by client `i` and layer `s`."""

    def __init__(self, setting: Setting, ridge: float | str) -> None:
        super().__init__(setting)
        T, M, d, K = setting.horizon, setting.clients, setting.dim, setting.arms
        sigma, delta = setting.noise_scale, setting.delta
        ridge = max(sigma**2, 1 / T) if ridge == "noise" else float(ridge)
        if not ridge > 0:
            raise ValueError(f"ridge should be above 0, not {ridge}")

        # Algorithm 2, lines 1 and 2.
        self.S = S = max(1, ceil(log2(d)))
        self.wbar = [d**1.5 / sqrt(T) / 2**s for s in range(S + 1)]
        alpha_0 = sqrt(ridge) + sigma * sqrt(d * log(2 * M**2 * T / (delta * min(ridge, 1))))
        alpha_s = sqrt(ridge) + sigma * sqrt(2 * log(2 * K * M * T * log(max(d, 2)) / delta))
        self.alpha = np.array([alpha_0] + [alpha_s] * S)

        # Algorithms 3 and 4, lines 2 and 3.
        self.A_ser = np.tile(ridge * np.eye(d), (S + 1, 1, 1))
        self.b_ser = np.zeros((S + 1, d))
        self.A = np.tile(self.A_ser, (M, 1, 1, 1))
        self.b = np.tile(self.b_ser, (M, 1, 1))
        self.dA = np.zeros_like(self.A)
        self.db = np.zeros_like(self.b)

    def sync(self, layers: list[int], clients: Sequence[int]) -> None:
        """Algorithm 1, for each of these layers. A client sends them all in one message."""
        for i in clients:  # lines 1 to 4: upload, and aggregate
            self.A_ser[layers] += self.dA[i, layers]
            self.b_ser[layers] += self.db[i, layers]
        d = self.setting.dim
        scalars = len(layers) * (d * (d + 1) // 2 + d)  # half of each A, and each b
        for i in clients:  # lines 5 to 8: download
            self.A[i, layers] = self.A_ser[layers]
            self.b[i, layers] = self.b_ser[layers]
            self.dA[i, layers] = 0
            self.db[i, layers] = 0
            self.ledger.exchange(up=scalars, down=scalars)

    def s_lucb(self, i: int, X: Array, lazy: bool) -> tuple[int, int]:
        """Algorithm 2, lines 3 to 15: client `i`'s arm among the rows of `X`, and its layer.

        The simulator then pulls the arm (line 16), and gives its reward to `update`.
        """
        A = self.A[i] if lazy else self.A[i] + self.dA[i]  # line 4
        b = self.b[i] if lazy else self.b[i] + self.db[i]

        inverse = np.linalg.inv(A)  # line 5; r and w are indexed by layer and arm
        theta = np.einsum("sij,sj->si", inverse, b)
        r = theta @ X.T
        w = self.alpha[:, None] * np.sqrt(np.einsum("ai,sij,aj->sa", X, inverse, X))

        s = 0  # line 6: initial screening
        arms = r[0] + w[0] >= np.max(r[0] - w[0])
        while True:  # line 7: layered screening
            wide = arms & (w[s] > self.wbar[s] * (1 + 1e-12))  # the margin is for rounding
            if s == self.S:  # lines 8 and 9
                # Any arm will do here, and we take the best by the layer that screened them.
                return argmax(r[s - 1], arms), s
            if not wide.any():  # lines 10 and 11
                arms = arms & (r[s] >= np.max(r[s, arms]) - 2 * self.wbar[s])
                s += 1
            else:  # lines 12 and 13
                return argmax(w[s], wide), s

    def add_pull(self, i: int, s: int, x: Array, reward: float) -> float:
        """Algorithm 2, line 17. Returns `log(det(A + dA) / det(A))`, which the triggers test."""
        self.dA[i, s] += np.outer(x, x)
        self.db[i, s] += reward * x
        A, dA = self.A[i, s], self.dA[i, s]
        return float(np.linalg.slogdet(A + dA).logabsdet - np.linalg.slogdet(A).logabsdet)


class AsyncFedSupLinUCB(FedSupLinUCB):
    """Algorithm 3. The simulator runs its loop over pulls, lines 4 and 5.

    Parameters
    ----------
    threshold : float, optional
        `C`. By default the theorem's, `1 / M^2`.
    ridge : float or "noise", default=1.0
        Every `A` starts at `ridge I`. "noise" stands for `max(sigma^2, 1 / T)`.
    """

    def __init__(
        self, setting: Setting, threshold: float | None = None, ridge: float | str = 1.0
    ) -> None:
        super().__init__(setting, ridge)
        self.C = 1 / setting.clients**2 if threshold is None else threshold  # line 1

    def choose(self, client: int, contexts: Array) -> int:
        arm, self.s = self.s_lucb(client, contexts, lazy=True)  # line 6
        return arm

    def update(self, client: int, context: Array, reward: float) -> None:
        log_det_ratio = self.add_pull(client, self.s, context, reward)
        # Sync if det(A + dA) / det(A) > 1 + C. TIE keeps rounding from deciding.
        if log_det_ratio > log1p(self.C) + TIE:  # line 7
            self.sync(list(range(self.S + 1)), [client])  # line 8


class SyncFedSupLinUCB(FedSupLinUCB):
    """Algorithm 4. The simulator runs its loops over rounds and clients, lines 4 to 6.

    Parameters
    ----------
    threshold : float, optional
        `D`. By default the theorem's, `T_c ln(T_c) / (d^2 M)`.
    ridge : float or "noise", default=1.0
        Every `A` starts at `ridge I`. "noise" stands for `max(sigma^2, 1 / T)`.
    """

    protocol = "synchronous"

    def __init__(
        self, setting: Setting, threshold: float | None = None, ridge: float | str = 1.0
    ) -> None:
        super().__init__(setting, ridge)
        M, d = setting.clients, setting.dim
        T_c = max(setting.horizon / M, 1)
        self.D = T_c * log(T_c) / (d**2 * M) if threshold is None else threshold
        self.t = 1
        self.t_last = [0] * (self.S + 1)  # line 1
        self.comm_layers: set[int] = set()

    def choose(self, client: int, contexts: Array) -> int:
        arm, self.s = self.s_lucb(client, contexts, lazy=False)  # line 7
        return arm

    def update(self, client: int, context: Array, reward: float) -> None:
        log_det_ratio = self.add_pull(client, self.s, context, reward)
        if (self.t - self.t_last[self.s]) * log_det_ratio > self.D:  # line 8
            self.comm_layers.add(self.s)  # line 9
        # The slides print lines 13 to 15 after the last round. We read them as ending each round.
        if client == self.setting.clients - 1:
            for s in sorted(self.comm_layers):  # lines 13 to 15
                self.sync([s], range(self.setting.clients))
                self.t_last[s] = self.t
            self.comm_layers = set()
            self.t += 1
