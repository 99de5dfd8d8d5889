"""Experimental design: how often to pull each arm, so that every arm's mean is well estimated."""

from __future__ import annotations

from fedbandits.deferred import Floats, np

SLACK = 1.05  # the best design has `g` equal to the rank (Kiefer and Wolfowitz 1960)


def near_optimal_design(contexts: Floats) -> tuple[Floats, float]:
    """Find a nearly G-optimal design: the share `pi` of the pulls that each arm should get.

    Returns `pi` and `g`, the largest variance `x . (sum pi x x^T)^+ x` of any arm under it.
    Frank and Wolfe's method adds one arm a step, so few arms get any weight.
    """
    rank = int(np.linalg.matrix_rank(contexts))
    # No change of basis alters a design, and in this one the matrices are well conditioned.
    points = np.linalg.svd(contexts, full_matrices=False)[0][:, :rank]
    weights = np.zeros(len(points))
    weights[_spanning(points)] = 1 / rank
    while True:
        inverse = np.linalg.inv((points.T * weights) @ points)
        variances = ((points @ inverse) * points).sum(axis=1)
        g = float(variances.max())
        if g <= SLACK * rank:
            return weights, g
        # Move weight to the arm of largest variance, by the step that most raises the determinant.
        step = (g / rank - 1) / (g - 1)
        weights *= 1 - step
        weights[_first_largest(variances)] += step


def _spanning(points: Floats) -> list[int]:
    """The indices of rows that form a basis. Each is the furthest from the span of the earlier."""
    chosen = []
    for _ in range(points.shape[1]):
        lengths = np.linalg.norm(points, axis=1)
        row = _first_largest(lengths)
        chosen.append(row)
        direction = points[row] / lengths[row]
        points = points - np.outer(points @ direction, direction)
    return chosen


def _first_largest(values: Floats) -> int:
    """The first index whose value is nearly the largest, so that rounding breaks no tie."""
    return int(np.argmax(values >= values.max() * (1 - 1e-9)))
