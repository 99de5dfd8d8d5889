"""What the compiled loop is timed against, each written as its user would write it."""

import sys
from pathlib import Path

import numpy as np
from coba.learners import LinUCBLearner

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import literal


def literal_simulation(algorithm, T, M, d, K, noise):
    """The tests' literal reading, with its problem drawn by NumPy a thousand pulls at a time."""
    rng = np.random.default_rng(0)
    theta = rng.standard_normal(d)
    theta /= np.linalg.norm(theta)

    def pulls():
        for start in range(0, T, 1000):
            contexts = rng.standard_normal((min(1000, T - start), K, d))
            contexts /= np.linalg.norm(contexts, axis=2, keepdims=True)
            rewards = contexts @ theta + noise * rng.standard_normal((len(contexts), 1))
            clients = np.arange(start, start + len(contexts)) % M
            for i, X, paid in zip(clients.tolist(), contexts, rewards, strict=True):
                yield i, X, paid, noise, i == M - 1

    return literal.play(algorithm, pulls(), T, M, d, K, noise_scale=noise)


def sherman_morrison_linucb(contexts, rewards, beta):
    inverse, b = np.eye(contexts.shape[2]), np.zeros(contexts.shape[2])
    arms = []
    for X, offered in zip(contexts, rewards, strict=True):
        solved = X @ inverse
        squares = np.einsum("ij,ij->i", solved, X)
        arm = (solved @ b + beta * np.sqrt(squares)).argmax()
        inverse -= np.outer(solved[arm], solved[arm] / (1 + squares[arm]))
        b += offered[arm] * X[arm]
        arms.append(arm)
    return arms


def coba_linucb(actions, rewards, beta):
    """`actions` are nested lists, which coba takes; converting to them is not timed."""
    learner = LinUCBLearner(alpha=beta, features=["a"])
    for offered, paid in zip(actions, rewards, strict=True):
        action, probability = learner.predict(None, offered)[:2]
        learner.learn(None, action, paid[offered.index(action)], probability)
