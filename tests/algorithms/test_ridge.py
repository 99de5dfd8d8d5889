"""`fb.Ridge` against NumPy, under random sequences of calls."""

import copy
import pickle
from fractions import Fraction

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
        lambda model: model.add([1e8, 1e8], 1),
        lambda model: model.add([1, 1], 1, weight=1e16),
        lambda model: model.merge(np.full((2, 2), 1e15), [0, 0]),
        lambda model: model.reset(1e-300 * np.eye(2), [1e300, 0]),
        lambda model: setattr(model, "dim", 9),
    ],
)
def test_a_wrong_call_leaves_it_as_it_was(misuse):
    model = fb.Ridge(2)
    model.add([1, 0], 3)
    with pytest.raises(fb.InputError, match="Ridge"):
        misuse(model)
    assert (model.gram.tolist(), model.b.tolist()) == ([[2, 0], [0, 1]], [3, 0])
    assert [*model.theta, model.logdet] == pytest.approx([1.5, 0, np.log(2)])


def exact_theta(A, b):
    """Gauss-Jordan elimination in fractions."""
    rows = np.column_stack([A, b])
    for i in range(len(b)):
        pivot_row = rows[i] / rows[i, i]
        rows = rows - np.outer(rows[:, i], pivot_row)
        rows[i] = pivot_row
    return rows[:, -1].astype(float)


@pytest.mark.parametrize(
    ("scales", "ridge", "is_refused"),
    [
        (1e5, 1, False),
        (1e6, 1, False),
        ([1e12, 1, 1, 1], 1, False),  # one large feature only changes a unit
        (1, 1e-12, False),
        (3e7, 1, True),
        (1e8, 1, True),
        (1, 1e-16, True),
    ],
)
def test_at_any_scale_theta_is_right_or_the_pull_is_refused_with_the_cause(
    scales, ridge, is_refused
):
    rng = np.random.default_rng(0)
    exact = np.vectorize(Fraction)
    model, A, b = fb.Ridge(4, ridge), exact(ridge * np.eye(4)), exact(np.zeros(4))
    causes = []
    for _ in range(20):
        x, reward = rng.normal(size=4) * scales, rng.normal()
        try:
            model.add(x, reward)
            A, b = A + np.outer(exact(x), exact(x)), b + Fraction(reward) * exact(x)
        except fb.InputError as error:
            causes.append(str(error))
        expected = exact_theta(A, b) * scales
        assert np.linalg.norm(model.theta * scales - expected) <= 0.01 * np.linalg.norm(expected)
    assert bool(causes) == is_refused
    assert all("raise the ridge" in cause for cause in causes)
    np.testing.assert_allclose(model.theta * scales, expected, atol=1e-7)  # no early error stays


def test_a_removal_that_would_leave_only_rounding_errors_is_refused():
    model = fb.Ridge(1, ridge=0.3)
    model.add([3e7], 1)
    with pytest.raises(fb.InputError, match=r"Ridge\.add.*singular"):
        model.add([3e7], 1, weight=-1)
