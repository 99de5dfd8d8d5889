"""What every algorithm and environment must do, built in or not."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from fedbandits.errors import PluginError
from fedbandits.problems.problem import Problem
from fedbandits.simulation.run import Columns
from fedbandits.simulation.simulate import simulate
from fedbandits.study import catalog

_COUNTS = ("exchanges", "messages", "scalars")
# Clients, dimension and arms.
_SHAPES = ((3, 4, 5), (1, 1, 1), (2, 3, 7), (2, 7, 3))
_ROUNDS = 60

Outcome = tuple[str, str | None]  # a check, and its fault if it failed


class _NonconformanceError(Exception):
    pass


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise _NonconformanceError(fault)


def _arrays(clients: int, dim: int, arms: int) -> tuple[Any, Any, Any]:
    shape = clients * _ROUNDS, arms
    sizes = {"horizon": shape[0], "clients": clients, "dim": dim, "arms": arms}
    (block,) = Problem.generate("sphere", "round_robin", noise=0.1, **sizes).blocks(shape[0])
    return block.contexts.reshape(*shape, dim), block.rewards.reshape(shape), block.clients


def _pulls(algorithm: str | type, *arrays: Any) -> Columns:
    run = simulate(Problem.from_arrays(*arrays), algorithm, noise_scale=0.1, record_pulls=True)
    assert run.recorded is not None
    return run.recorded


def _require_same(first: Columns, second: Columns, advice: str) -> None:
    for name in ("arm", *_COUNTS):
        differing = np.flatnonzero(first[name] != second[name])
        _require(
            not differing.size, f"the {name} differs from pull {differing[:1].sum()}; {advice}"
        )


def _repeatable(algorithm: str | type) -> None:
    runs = [_pulls(algorithm, *_arrays(*_SHAPES[0])) for _ in range(2)]
    _require_same(runs[0], runs[1], "draw only from setting.rng, and keep no state on the class")


def _valid_arms(algorithm: str | type) -> None:
    for clients, dim, arms in _SHAPES:
        contexts, rewards, who = _arrays(clients, dim, arms)
        contexts[5] = 0.0
        pulled = _pulls(algorithm, contexts, rewards, who)["arm"]
        _require(((pulled >= 0) & (pulled < arms)).all(), f"an arm is not among the {arms} offered")


def _rising_counts(algorithm: str | type) -> None:
    pulls = _pulls(algorithm, *_arrays(*_SHAPES[0]))
    for name in _COUNTS:
        _require((np.diff(pulls[name], prepend=0) >= 0).all(), f"the count of {name} fell")


def _blind_to_unpulled(algorithm: str | type) -> None:
    contexts, rewards, clients = _arrays(*_SHAPES[0])
    first = _pulls(algorithm, contexts, rewards, clients)
    was_pulled = np.arange(rewards.shape[1]) == first["arm"][:, None]
    second = _pulls(algorithm, contexts, np.where(was_pulled, rewards, 9 - rewards), clients)
    _require_same(first, second, "only rewards that were never pulled were changed")


def _draws(environment: str | type, seed: int, clients: int, dim: int, arms: int) -> Any:
    arms_taken = getattr(catalog.ENVIRONMENTS.get(str(environment)), "arms", None) or arms
    problem = Problem.generate(
        environment, "random", clients * _ROUNDS, clients, dim, arms_taken, 0.1, seed
    )
    return np.concatenate([np.column_stack([b.contexts, b.means]) for b in problem.blocks()])


def _repeatable_problem(environment: str | type) -> None:
    first, second = (_draws(environment, 0, *_SHAPES[0]) for _ in range(2))
    _require(np.array_equal(first, second), "draw only from setting.rng and from theta's rng")


def _within_unit_ball(environment: str | type) -> None:
    for shape in _SHAPES:
        draws = _draws(environment, 1, *shape)
        _require(np.linalg.norm(draws[:, :-1], axis=1).max() <= 1 + 1e-9, "a norm is above 1")
        _require(np.abs(draws[:, -1]).max() <= 1 + 1e-9, "a mean is outside [-1, 1]")


def _outcomes(checks: dict[str, Callable[[Any], None]], subject: Any) -> Iterator[Outcome]:
    for name, check in checks.items():
        try:
            check(subject)
        except (_NonconformanceError, PluginError) as error:
            yield name, str(error)
        else:
            yield name, None


check_algorithm = partial(
    _outcomes,
    {
        "the same seed gives the same run": _repeatable,
        "arms are valid, on problems of many shapes": _valid_arms,
        "counts never fall": _rising_counts,
        "unpulled rewards do not matter": _blind_to_unpulled,
    },
)
check_environment = partial(
    _outcomes,
    {
        "the same seed gives the same problem": _repeatable_problem,
        "shapes are right and norms are at most 1": _within_unit_ball,
    },
)
