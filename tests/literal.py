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


class Weighing:
    """What S-LUCB and UCB share: the ridge, and each pull's weight."""

    def __init__(
        self, T, noise_scale, ridge=1, weights="uniform", corruption_bound=0, weight_cap=None
    ):
        self.T, self.weights, self.C_p, self.cap = T, weights, corruption_bound, weight_cap
        self.sigma, self.W = (1, T) if weights == "variance" else (noise_scale, 1)
        self.ridge = max(self.sigma**2, 1 / T) if ridge == "noise" else ridge

    def grown(self, alphas):
        if self.cap is None and not self.C_p:
            self.caps = [np.inf] * len(alphas)
            return alphas
        self.caps = [self.cap or alpha / self.C_p for alpha in alphas]
        return [alpha + cap * self.C_p for alpha, cap in zip(alphas, self.caps, strict=True)]

    def weight(self, A, x, s, level):
        if self.weights == "variance":
            return 1 / max(level, 1 / sqrt(self.T)) ** 2
        if self.weights == "uniform" or not x.any():
            return 1
        return min(1, self.caps[s] / sqrt(x @ np.linalg.solve(A, x)))


class SLUCB(Weighing):
    """Algorithm 2."""

    def __init__(self, T, M, d, K, noise_scale, delta=0.1, explore="widest", width=1, **options):
        super().__init__(T, noise_scale, **options)
        self.S, wbar_0 = max(1, ceil(log2(d))), d**1.5 / sqrt(T)
        if self.weights == "variance":
            R = max(noise_scale, 1 / sqrt(T))
            self.S, wbar_0 = max(1, ceil(log2(R**2 * T))), d * R**2
        self.layers, self.explore = self.S + 1, explore
        self.wbar = [wbar_0 / 2**s for s in range(self.layers)]
        root, least = sqrt(self.ridge), min(self.ridge, 1)
        alpha_0 = root + self.sigma * sqrt(d * log(2 * M**2 * T * self.W / (delta * least)))
        alpha_s = root + self.sigma * sqrt(2 * log(2 * K * M * T * log(max(d, 2)) / delta))
        self.alpha = [width * alpha for alpha in self.grown([alpha_0] + [alpha_s] * self.S)]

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
                if self.explore == "lenient":
                    wide = kept[w[s, kept] > self.wbar[s] / 2 * (1 + 1e-12)]
                return first_best((r[s - 1] if s else r[0] + w[0])[wide], wide), s
            kept = kept[r[s, kept] >= r[s, kept].max() - 2 * self.wbar[s]]
        return first_best(r[self.S - 1, kept], kept), self.S


class UCB(Weighing):
    layers = 1

    def __init__(self, T, M, d, K, noise_scale, delta=0.1, beta=None, width=1, **options):
        super().__init__(T, noise_scale, **options)
        spread = d * log(1 + T * self.W / (d * self.ridge)) + 2 * log(1 / delta)
        default = sqrt(self.ridge) + self.sigma * sqrt(spread)
        (grown,) = self.grown([default if beta is None else beta])
        self.beta = width * (grown if beta is None else beta)

    def choose(self, A, b, X):
        r, norms = estimates_and_norms(A[0], b[0], X)
        return first_best(r + self.beta * norms, np.arange(len(X))), 0


class SupLinUCB(Weighing):
    def __init__(self, T, M, d, K, noise_scale, delta=0.1, width=1):
        super().__init__(T, noise_scale)
        self.layers = 1 + max(1, ceil(log(T)))
        self.alpha = width * sqrt(log(2 * T * K / delta) / 2)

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

    def __init__(self, M, d, rule, threshold, sync_layers="all", push_to="all"):
        self.M, self.layers, self.threshold = M, rule.layers, threshold
        self.sync_layers, self.listeners = sync_layers, set(range(M) if push_to == "all" else ())
        self.server_A = np.tile(rule.ridge * np.eye(d), (self.layers, 1, 1))
        self.server_b = np.zeros((self.layers, d))
        self.A, self.b = np.tile(self.server_A, (M, 1, 1, 1)), np.zeros((M, self.layers, d))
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

    def after_pull(self, i, s):
        pass

    def after_round(self):
        pass


class Asynchronous(Alone):
    """Algorithm 3."""

    def view(self, i):
        return self.A[i], self.b[i]

    def after_pull(self, i, s):
        if self.gain(i, s) > log(1 + self.threshold) + TIE:
            self.sync(slice(None) if self.sync_layers == "all" else s, [i])
            self.messages += 2
            if self.sync_layers == "all":
                self.scalars += 2 * self.per_layer * (self.layers - 1)


class Synchronous(Alone):
    """Algorithm 4."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.round, self.last, self.flagged, self.members = 1, [0] * self.layers, set(), []

    def after_pull(self, i, s):
        self.members.append(i)
        if (self.round - self.last[s]) * self.gain(i, s) > self.threshold:
            self.flagged.add(s)

    def after_round(self):
        for layer in self.flagged:
            self.sync(layer, self.members)
            self.messages += 2 * len(self.members)
            self.last[layer] = self.round
        self.round, self.flagged, self.members = self.round + 1, set(), []


class Push(Alone):
    """Li and Wang: the server keeps, for each client, what that client has not seen."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.unseen_A, self.unseen_b = np.zeros_like(self.A), np.zeros_like(self.b)

    def after_pull(self, i, s):
        self.listeners.add(i)
        limit = log(1 + self.threshold) + TIE
        if self.gain(i, s) <= limit:
            return
        others = np.arange(self.M) != i
        self.server_A[s] += self.dA[i, s]
        self.unseen_A[others, s] += self.dA[i, s]
        self.unseen_b[others, s] += self.db[i, s]
        self.A[i, s] += self.dA[i, s]
        self.b[i, s] += self.db[i, s]
        self.dA[i, s] = self.db[i, s] = 0
        self.messages += 1
        for j in self.listeners:
            if logdet(self.server_A[s]) - logdet(self.A[j, s]) > limit:
                self.A[j, s] += self.unseen_A[j, s]
                self.b[j, s] += self.unseen_b[j, s]
                self.unseen_A[j, s] = self.unseen_b[j, s] = 0
                self.messages += 1
        self.scalars = self.messages * self.per_layer


class Centralised(Alone):
    def view(self, i):
        return self.server_A, self.server_b

    def after_pull(self, i, s):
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
    "independent_linucb": (UCB, Alone),
}


def default_threshold(algorithm, T, M, d):
    if algorithm == "sync_fedsuplinucb":
        return (T / M) * log(max(T / M, 1)) / (d**2 * M)
    return (T / M) * log(T) / (d * M) if algorithm == "dislinucb" else 1 / M**2


def play(algorithm, pulls, T, M, d, K, threshold=None, **options):
    """`algorithm` is a name, or a pair of classes. Returns a row a pull.

    `pulls` yields a client, its contexts, their rewards, the noise level, and whether a round ends.
    """
    make_rule, make_protocol = ALGORITHMS.get(algorithm, algorithm)
    sending = {key: options.pop(key) for key in ("sync_layers", "push_to") if key in options}
    rule = make_rule(T, M, d, K, **options)
    threshold = default_threshold(algorithm, T, M, d) if threshold is None else threshold
    protocol = make_protocol(M, d, rule, threshold, **sending)
    rows = []
    for i, X, rewards, level, ends_round in pulls:
        A, b = protocol.view(i)
        arm, s = rule.choose(A, b, X)
        if s >= 0:
            u = rule.weight(A[s], X[arm], s, level)
            protocol.dA[i, s] += np.outer(u * X[arm], X[arm])
            protocol.db[i, s] += u * rewards[arm] * X[arm]
        protocol.after_pull(i, max(s, 0))
        if ends_round:
            protocol.after_round()
        rows.append((arm, s, protocol.messages, protocol.scalars))
    return np.array(rows)


COLUMNS = ["arm", "layer", "messages", "scalars"]


def pulls_of(problem):
    for block, side_info, _ in problem.batches():
        for t, client in enumerate(block.clients):
            rows = slice(*block.offsets[t : t + 2])
            level = side_info.noise_levels[t] if len(side_info.noise_levels) else None
            ends = (
                side_info.ends_round[t]
                if len(side_info.ends_round)
                else client == problem.clients - 1
            )
            yield client, block.contexts[rows], block.rewards[rows], level, ends


def replay(problem, algorithm, **options):
    options.setdefault("noise_scale", problem.noise)
    sizes = problem.horizon, problem.clients, problem.dim, problem.arms
    return play(algorithm, pulls_of(problem), *sizes, **options)
