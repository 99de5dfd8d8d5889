"""`fb.Ridge` against NumPy, under random sequences of calls."""

import copy
import pickle

import numpy as np
import pytest

import fedbandits as fb


@pytest.mark.parametrize(("dim", "ridge"), [(1, 1), (5, 0.01), (17, 3)])
def test_any_sequence_of_calls_agrees_with_numpy(dim, ridge):
    rng = np.random.default_rng(dim)
    model, A, b = fb.Ridge(dim, ridge), ridge * np.eye(dim), np.zeros(dim)
    for _ in range(1500):
        x, reward, call = rng.normal(size=dim) * (rng.random(dim) < 0.7), rng.normal(), rng.random()
        weight = rng.choice([1, 0, 2.5])
        if call < 0.001:
            A, b = A / 1000, b / 2
            model.reset(A, b)
        elif call < 0.003:
            model.merge(np.outer(x, x), x)
            model.add(x, 1, weight=-1)
        elif call < 0.02:
            model = rng.choice([copy.copy, lambda m: pickle.loads(pickle.dumps(m))])(model)
        else:
            model.add(list(x), reward, weight)
            A, b = A + weight * np.outer(x, x), b + weight * reward * x
        inverse, contexts = np.linalg.inv(A), rng.normal(size=(dim, 3)).T
        found = model.gram, model.b, model.inverse, model.theta, model.logdet, model.norms(contexts)
        norms = np.sqrt(np.diag(contexts @ inverse @ contexts.T))
        expected = A, b, inverse, inverse @ b, np.linalg.slogdet(A)[1], norms
        for ours, theirs in zip(found, expected, strict=True):
            assert np.allclose(ours, theirs, rtol=1e-7, atol=1e-8)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda model: model.add([1, 2, 3], 1),
        lambda model: model.add([1, np.nan], 1),
        lambda model: model.add([1, 0], None),
        lambda model: model.add([2, 0], 1, weight=-1),
        lambda model: model.merge([[1, 1], [0, 1]], [0, 0]),
        lambda model: model.reset(np.ones((2, 2)), [0, 0]),
        lambda model: model.reset(np.eye(2), [np.inf, 0]),
        lambda model: model.norms([1, 0]),
        lambda model: fb.Ridge(2, ridge=0),
    ],
)
def test_a_wrong_call_leaves_it_as_it_was(misuse):
    model = fb.Ridge(2)
    model.add([1, 0], 3)
    with pytest.raises(fb.InputError, match="Ridge"):
        misuse(model)
    assert (model.gram.tolist(), model.b.tolist()) == ([[2, 0], [0, 1]], [3, 0])
