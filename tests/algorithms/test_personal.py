"""`personal` against a literal reading, and on clients that are alike or not."""

from math import sqrt

import literal
import numpy as np
import pytest
from federation.carrying import federation_for, play

import fedbandits as fb


def personal(protocol, sigma):
    """The literal protocol, with clients that choose how far to trust the others."""

    class Personal(protocol):
        def __init__(self, M, d, rule, threshold, **options):
            super().__init__(M, d, rule, threshold, **options)
            self.ridge = rule.ridge
            self.sent_A, self.sent_b = np.zeros_like(self.A), np.zeros_like(self.b)
            self.counts = np.zeros((M, self.layers), int)
            self.spreads = np.zeros((M, self.layers))
            self.is_due = np.zeros((M, self.layers), bool)

        def sync(self, s, clients):
            for i in clients:
                self.sent_A[i, s] += self.dA[i, s]
                self.sent_b[i, s] += self.db[i, s]
            super().sync(s, clients)

        def after_pull(self, i, s):
            self.counts[i, s] += 1
            self.is_due[i, s] |= np.log2(self.counts[i, s]) % 1 == 0
            super().after_pull(i, s)

        def posterior(self, i, s, spread):
            """`A`, `b` and the evidence."""
            G, g = self.sent_A[i, s] + self.dA[i, s], self.sent_b[i, s] + self.db[i, s]
            P, q = self.A[i, s] - self.sent_A[i, s], self.b[i, s] - self.sent_b[i, s]
            alone = np.eye(len(q)) / self.ridge
            L = np.linalg.inv((1 - spread**2) * np.linalg.inv(P) + spread**2 * alone)
            m = sqrt(1 - spread**2) * np.linalg.solve(P, q)
            A, b = L + G, L @ m + g
            fit = b @ np.linalg.solve(A, b) - m @ L @ m
            return A, b, fit / sigma**2 - literal.logdet(A) + literal.logdet(L)

        def view(self, i):
            spreads = [0, 0.03, 0.1, 0.3, 0.6, 1]
            for s in np.flatnonzero(self.is_due[i]):
                evidence = np.array([self.posterior(i, s, spread)[2] for spread in spreads])
                self.spreads[i, s] = spreads[np.argmax(evidence >= evidence.max() - 1e-6)]
            self.is_due[i] = False
            layers = [self.posterior(i, s, self.spreads[i, s]) for s in range(self.layers)]
            return [layer[0] for layer in layers], [layer[1] for layer in layers]

    return Personal


def problem_with(heterogeneity, horizon=400, clients=4, **more):
    sizes = {"horizon": horizon, "clients": clients, "dim": 4, "arms": 6, "noise": 0.1}
    return fb.Problem.generate(arrival="round_robin", heterogeneity=heterogeneity, **sizes, **more)


@pytest.mark.parametrize("heterogeneity", [0, 0.5])
@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        ("fedlinucb", {"ridge": 0.3}),
        ("dislinucb", {"weights": "robust", "corruption_bound": 5}),
        ("async_fedsuplinucb", {"explore": "lenient"}),
        ("sync_fedsuplinucb", {}),
    ],
)
def test_it_takes_the_literal_decisions(algorithm, options, heterogeneity):
    problem = problem_with(heterogeneity)
    options = options | {"threshold": 0.5}
    rule, protocol = literal.ALGORITHMS[algorithm]
    expected = literal.replay(problem, (rule, personal(protocol, sigma=0.1)), **options)
    run = fb.simulate(problem, algorithm, personal=True, record_pulls=True, **options)
    np.testing.assert_array_equal(run.pulls[literal.COLUMNS], expected)
    parties = federation_for(problem, algorithm, personal=True, **options)
    np.testing.assert_array_equal(play(problem, *parties)[:, 0], expected[:, 0])


def test_it_follows_the_better_of_sharing_and_learning_alone():
    def regrets(heterogeneity):
        problem = problem_with(heterogeneity, horizon=4000, clients=20)
        runs = [
            fb.simulate(problem, "fedlinucb", threshold=0.1, personal=True),
            fb.simulate(problem, "fedlinucb", threshold=0.1),
            fb.simulate(problem, "independent_linucb"),
        ]
        return [run.totals["regret"] for run in runs]

    own, _, alone = regrets(0)
    assert own < alone / 2
    own, shared, _ = regrets(1)
    assert own < shared / 2


def test_a_restored_client_goes_on_as_if_it_had_never_stopped():
    problem = problem_with(0.5)
    server, clients = federation_for(problem, "fedlinucb", personal=True, threshold=1)
    play(problem, server, clients)
    fresh_server, fresh = federation_for(problem, "fedlinucb", personal=True, threshold=1)
    for new, old in zip([fresh_server, *fresh], [server, *clients], strict=True):
        new.load_state_dict(old.state_dict())
    more = problem_with(0.5, seed=1)
    np.testing.assert_array_equal(play(more, fresh_server, fresh), play(more, server, clients))


@pytest.mark.parametrize("algorithm", ["async_linucb", "linucb", "batched_linucb"])
def test_other_protocols_refuse_it_with_the_reason(algorithm):
    with pytest.raises(fb.InputError, match=r"personal.*asynchronous or synchronous"):
        fb.simulate(problem_with(0), algorithm, personal=True)
