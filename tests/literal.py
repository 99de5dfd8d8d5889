"""A slow, literal reading of the slides and of the baselines, sharing no code with the package.

Every matrix is held in full and solved afresh. As in the package, a layer is scored only when it
is reached and only for the kept arms, so that timing the two against each other is fair.
"""

from math import ceil, log, log2, sqrt

import numpy as np

TIE = 1e-9


def first_best(values, arms):
    return int(arms[np.flatnonzero(values >= values.max() - TIE)[0]])


def estimates_and_norms(A, b, X):
    solved = np.linalg.solve(A, X.T)
    return b @ solved, np.sqrt(np.maximum((X.T * solved).sum(axis=0), 0))


def logdet(A):
    return np.linalg.slogdet(A)[1]


class SLUCB:
    """Algorithm 2."""

    def __init__(self, T, M, d, K, noise_scale, delta=0.1, explore="widest"):
        self.S = max(1, ceil(log2(d)))
        self.layers, self.explore = self.S + 1, explore
        self.wbar = [d**1.5 / sqrt(T) / 2**s for s in range(self.layers)]
        alpha_0 = 1 + noise_scale * sqrt(d * log(2 * M**2 * T / delta))
        alpha_s = 1 + noise_scale * sqrt(2 * log(2 * K * M * T * log(max(d, 2)) / delta))
        self.alpha = [alpha_0] + [alpha_s] * self.S

    def choose(self, A, b, X):
        r, w = np.zeros((2, self.layers, len(X)))
        r[0], norms = estimates_and_norms(A[0], b[0], X)
        w[0] = self.alpha[0] * norms
        kept = np.flatnonzero(r[0] + w[0] >= (r[0] - w[0]).max())
        for s in range(self.S):
            if s > 0:
                r[s, kept], norms = estimates_and_norms(A[s], b[s], X[kept])
                w[s, kept] = self.alpha[s] * norms
            wide = kept[w[s, kept] > self.wbar[s] * (1 + 1e-12)]
            if len(wide) and self.explore == "widest":
                return first_best(w[s, wide], wide), s
            if len(wide):
                return first_best((r[s - 1] if s else r[0] + w[0])[wide], wide), s
            kept = kept[r[s, kept] >= r[s, kept].max() - 2 * self.wbar[s]]
        return first_best(r[self.S - 1, kept], kept), self.S


class UCB:
    layers = 1

    def __init__(self, T, M, d, K, noise_scale, delta=0.1, beta=None):
        default = 1 + noise_scale * sqrt(d * log(1 + T / d) + 2 * log(1 / delta))
        self.beta = default if beta is None else beta

    def choose(self, A, b, X):
        r, norms = estimates_and_norms(A[0], b[0], X)
        return first_best(r + self.beta * norms, np.arange(len(X))), 0


class SupLinUCB:
    def __init__(self, T, M, d, K, noise_scale, delta=0.1):
        self.T, self.layers = T, 1 + max(1, ceil(log(T)))
        self.alpha = sqrt(log(2 * T * K / delta) / 2)

    def choose(self, A, b, X):
        kept = np.arange(len(X))
        for s in range(1, self.layers):
            r, norms = estimates_and_norms(A[s], b[s], X[kept])
            w = self.alpha * norms
            if (w <= 1 / sqrt(self.T)).all():
                return first_best(r + w, kept), -1
            if (wide := w > 2.0**-s).any():
                return first_best(w[wide], kept[wide]), s
            kept = kept[r + w >= (r + w).max() - 2.0 ** (1 - s)]
        raise AssertionError("the last layer always decides")


class Alone:
    """No protocol: the state that the others start from, and Algorithm 1."""

    def __init__(self, M, d, layers, threshold, sync_layers):
        self.M, self.layers, self.threshold, self.sync_layers = M, layers, threshold, sync_layers
        self.server_A, self.server_b = np.tile(np.eye(d), (layers, 1, 1)), np.zeros((layers, d))
        self.A, self.b = np.tile(np.eye(d), (M, layers, 1, 1)), np.zeros((M, layers, d))
        self.dA, self.db = np.zeros_like(self.A), np.zeros_like(self.b)
        self.messages = self.scalars = 0
        self.per_layer = d * (d + 1) // 2 + d

    def view(self, i):
        return self.A[i] + self.dA[i], self.b[i] + self.db[i]

    def gain(self, i, s):
        return logdet(self.A[i, s] + self.dA[i, s]) - logdet(self.A[i, s])

    def sync(self, s, clients):
        for i in clients:
            self.server_A[s] += self.dA[i, s]
            self.server_b[s] += self.db[i, s]
        for i in clients:
            self.A[i, s], self.b[i, s] = self.server_A[s], self.server_b[s]
            self.dA[i, s] = self.db[i, s] = 0
            self.scalars += 2 * self.per_layer

    def after_pull(self, t, i, s):
        pass


class Asynchronous(Alone):
    """Algorithm 3."""

    def view(self, i):
        return self.A[i], self.b[i]

    def after_pull(self, t, i, s):
        if self.gain(i, s) > log(1 + self.threshold) + TIE:
            self.sync(slice(None) if self.sync_layers == "all" else s, [i])
            self.messages += 2
            if self.sync_layers == "all":
                self.scalars += 2 * self.per_layer * (self.layers - 1)


class Synchronous(Alone):
    """Algorithm 4."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.last, self.flagged = [0] * self.layers, set()

    def after_pull(self, t, i, s):
        round_number = t // self.M + 1
        if (round_number - self.last[s]) * self.gain(i, s) > self.threshold:
            self.flagged.add(s)
        if i == self.M - 1:
            for layer in self.flagged:
                self.sync(layer, range(self.M))
                self.messages += 2 * self.M
                self.last[layer] = round_number
            self.flagged = set()


class Push(Alone):
    """Li and Wang: the server keeps, for each client, what that client has not seen."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.unseen_A, self.unseen_b = np.zeros_like(self.A), np.zeros_like(self.b)

    def after_pull(self, t, i, s):
        limit = log(1 + self.threshold) + TIE
        if self.gain(i, s) <= limit:
            return
        others = np.arange(self.M) != i
        self.server_A += self.dA[i]
        self.unseen_A[others] += self.dA[i]
        self.unseen_b[others] += self.db[i]
        self.A[i] += self.dA[i]
        self.b[i] += self.db[i]
        self.dA[i] = self.db[i] = 0
        self.messages += 1
        for j in range(self.M):
            if logdet(self.server_A[0]) - logdet(self.A[j, 0]) > limit:
                self.A[j] += self.unseen_A[j]
                self.b[j] += self.unseen_b[j]
                self.unseen_A[j] = self.unseen_b[j] = 0
                self.messages += 1
        self.scalars = self.messages * self.per_layer


class Centralised(Alone):
    def view(self, i):
        return self.server_A, self.server_b

    def after_pull(self, t, i, s):
        self.sync(s, [i])
        self.messages += 2


ALGORITHMS = {
    "async_fedsuplinucb": (SLUCB, Asynchronous),
    "sync_fedsuplinucb": (SLUCB, Synchronous),
    "fedlinucb": (UCB, Asynchronous),
    "dislinucb": (UCB, Synchronous),
    "async_linucb": (UCB, Push),
    "linucb": (UCB, Centralised),
    "suplinucb": (SupLinUCB, Centralised),
    "independent": (SLUCB, Alone),
}


def default_threshold(algorithm, T, M, d):
    if algorithm == "sync_fedsuplinucb":
        return (T / M) * log(T / M) / (d**2 * M)
    return (T / M) * log(T) / (d * M) if algorithm == "dislinucb" else 1 / M**2


def play(algorithm, pulls, T, M, d, K, threshold=None, sync_layers="all", **options):
    """`pulls` yields a client, its contexts and their rewards. Returns a row a pull."""
    make_rule, make_protocol = ALGORITHMS[algorithm]
    rule = make_rule(T, M, d, K, **options)
    threshold = default_threshold(algorithm, T, M, d) if threshold is None else threshold
    protocol = make_protocol(M, d, rule.layers, threshold, sync_layers)
    rows = []
    for t, (i, X, rewards) in enumerate(pulls):
        arm, s = rule.choose(*protocol.view(i), X)
        if s >= 0:
            protocol.dA[i, s] += np.outer(X[arm], X[arm])
            protocol.db[i, s] += rewards[arm] * X[arm]
        protocol.after_pull(t, i, s)
        rows.append((arm, s, protocol.messages, protocol.scalars))
    return np.array(rows)


COLUMNS = ["arm", "layer", "messages", "scalars"]


def pulls_of(problem):
    for block in problem.blocks():
        for client, first, stop in zip(
            block.clients, block.offsets, block.offsets[1:], strict=False
        ):
            yield client, block.contexts[first:stop], block.rewards[first:stop]


def replay(problem, algorithm, **options):
    options.setdefault("noise_scale", problem.noise)
    sizes = problem.horizon, problem.clients, problem.dim, problem.arms
    return play(algorithm, pulls_of(problem), *sizes, **options)
