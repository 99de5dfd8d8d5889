"""Find the threshold, or the number of batches, at which a protocol just fits a budget."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from fedbandits.errors import InputError
from fedbandits.problems.problem import Problem
from fedbandits.registry.algorithm_spec import AlgorithmSpec, algorithm_spec
from fedbandits.registry.budgets import MAX_STEPS, Budget, checked_budget, searched_key
from fedbandits.simulation.simulate import simulate

ENOUGH = 0.9  # the search ends when this share of the budget is used
_MOST_BATCHES = 1_000_000


class Found(NamedTuple):
    """The end of a search. If no value fits the budget, it is the one that uses least."""

    value: float
    use: float
    steps: int


def within_budget(
    problem: Problem,
    algorithm: str | type = "async_fedsuplinucb",
    *,
    exchanges: float | None = None,
    messages: float | None = None,
    scalars: float | None = None,
    bits: float | None = None,
    **options: Any,
) -> dict[str, float]:
    """Search for the threshold at which an algorithm just fits a budget of communication.

    The search bisects until the run uses nine tenths of the budget, or for at most 12 steps.
    Each step plays `problem` once. On another seed the same threshold may use a little more.

    Parameters
    ----------
    problem : Problem
        The problem on which use is measured.
    algorithm : str or type, default="async_fedsuplinucb"
        As for `simulate`. Its protocol must be built in, with a `threshold` or `batches`.
    exchanges, messages, scalars, bits : int, optional
        The budget. Give exactly one.
    **options
        Any other options of `simulate`, such as `width`.

    Returns
    -------
    dict
        `{"threshold": ...}` or `{"batches": ...}`, to pass on to `simulate`. It is empty for
        an algorithm that has neither and fits the budget as it is, such as learning alone.

    Raises
    ------
    InputError
        If the algorithm cannot meet the budget.

    Examples
    --------
    >>> import fedbandits as fb
    >>> problem = fb.Problem.generate(horizon=2000, clients=4, dim=5, arms=5)
    >>> found = fb.within_budget(problem, "fedlinucb", exchanges=100)
    >>> 90 <= fb.simulate(problem, "fedlinucb", **found).totals["exchanges"] <= 100
    True
    """
    given = {"exchanges": exchanges, "messages": messages, "scalars": scalars, "bits": bits}
    budget = checked_budget({unit: limit for unit, limit in given.items() if limit is not None})
    if not isinstance(problem, Problem):
        raise InputError(f"problem: should be an fb.Problem, but is {problem!r:.60}")
    spec = algorithm_spec(algorithm, options)
    key = searched_key(spec)
    if key and options.get(key) is not None:
        raise InputError(f"{key}: the search finds it; leave it out")

    def use(**searched: Any) -> float:
        """Simulate with this threshold or number of batches, and return how much was sent."""
        return simulate(problem, algorithm, **(options | searched)).totals[budget.unit]

    found: dict[str, float] = {}
    if key:
        found[key], used, _ = search(spec, problem.horizon, budget, use)
    else:
        used = use()
    if used > budget.limit:
        cause = "even at its least" if key else "and has no built-in threshold to search for"
        raise InputError(
            f"{budget.unit}: {spec.name} uses {used:,g} {cause}, so it cannot meet a budget of "
            f"{budget.limit:,}"
        )
    return found


def search(spec: AlgorithmSpec, horizon: int, budget: Budget, use: Callable[..., float]) -> Found:
    """Bisect for the value of `searched_key(spec)` that uses the most without passing the budget.

    `use` takes that key, and returns the communication in the budget's unit. Use does not always
    fall as a threshold rises, so the best of all the values tried is kept.
    """
    key = searched_key(spec)
    assert key is not None
    value_at = _scale(spec, horizon)
    uses: dict[float, float] = {}
    # The bisection is over positions from 0, which sends the most, to 1, which sends the least.
    too_much, fitting = 0.0, 1.0
    for step in range(MAX_STEPS):
        has_fit = any(used <= budget.limit for used in uses.values())
        is_last_chance = step == MAX_STEPS - 1 and not has_fit
        position = 1.0 if is_last_chance else (too_much + fitting) / 2
        value = value_at(position)
        if value not in uses:
            uses[value] = use(**{key: value})
        if uses[value] > budget.limit:
            too_much = position
        elif uses[value] < ENOUGH * budget.limit:
            fitting = position
        else:
            break
    # Of values that use the same, the last one tried is the readiest to communicate.
    within = [value for value in reversed(uses) if uses[value] <= budget.limit]
    best = max(within, key=uses.__getitem__) if within else min(uses, key=uses.__getitem__)
    return Found(best, uses[best], len(uses))


def _scale(spec: AlgorithmSpec, horizon: int) -> Callable[[float], float]:
    """A function from a position in [0, 1] to the threshold, or number of batches, to try there.

    The search for a budget bisects over positions. Position 0 communicates the most and 1 the
    least, and the logarithm of the communication is roughly linear in between.
    """
    if searched_key(spec) == "batches":
        most = min(horizon, _MOST_BATCHES)
        return lambda position: round(_between(most, 1, position))
    if spec.needs_rounds:  # D, which a number of rounds times a log-determinant must pass
        return lambda position: _rounded(_between(1e-4, 1e3 * horizon, position))
    # C, of which ln(1 + C) is what a log-determinant must pass. A float holds up to e^709.
    return lambda position: _rounded(math.expm1(_between(1e-5, 700, position)))


def _between(first: float, last: float, position: float) -> float:
    """Interpolate on a logarithmic scale, from `first` at position 0 to `last` at position 1."""
    return float(first * (last / first) ** position)


def _rounded(value: float) -> float:
    """Round to three significant digits, which are easy to quote and the same on every machine."""
    return float(f"{value:.3g}")
