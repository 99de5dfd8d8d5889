"""What every algorithm, part and environment must do, built in or not."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from fedbandits.errors import PluginError
from fedbandits.problems.problem import Problem
from fedbandits.simulation.run import Columns, Run
from fedbandits.simulation.simulate import simulate
from fedbandits.study import catalog
from fedbandits.study.recipe import recipe

_COUNTS = ("exchanges", "messages", "scalars", "bits")
# Clients, dimension and arms.
_SHAPES = ((3, 4, 5), (1, 1, 1), (2, 3, 7), (2, 7, 3))
_ROUNDS = 60

Outcome = tuple[str, str | None]  # a check, and its fault if it failed
Play = Callable[..., Run]  # `simulate`, with an algorithm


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


def _pulls(play: Play, contexts: Any, rewards: Any, clients: Any) -> Columns:
    levels = np.full(len(clients), 0.1)
    problem = Problem.from_arrays(contexts, rewards, clients, noise_levels=levels)
    run = play(problem, noise_scale=0.1, record_pulls=True)
    assert run.recorded is not None
    return run.recorded


def _require_same(first: Columns, second: Columns, advice: str) -> None:
    for name in ("arm", *_COUNTS):
        differing = np.flatnonzero(first[name] != second[name])
        _require(
            not differing.size, f"the {name} differs from pull {differing[:1].sum()}; {advice}"
        )


def _repeatable(play: Play) -> None:
    runs = [_pulls(play, *_arrays(*_SHAPES[0])) for _ in range(2)]
    _require_same(runs[0], runs[1], "draw only from setting.rng, and keep no state on the class")


def _valid_arms(play: Play) -> None:
    for clients, dim, arms in _SHAPES:
        contexts, rewards, who = _arrays(clients, dim, arms)
        contexts[5] = 0.0
        pulled = _pulls(play, contexts, rewards, who)["arm"]
        _require(((pulled >= 0) & (pulled < arms)).all(), f"an arm is not among the {arms} offered")


def _rising_counts(play: Play) -> None:
    pulls = _pulls(play, *_arrays(*_SHAPES[0]))
    for name in _COUNTS:
        _require((np.diff(pulls[name], prepend=0) >= 0).all(), f"the count of {name} fell")


def _blind_to_unpulled(play: Play) -> None:
    contexts, rewards, clients = _arrays(*_SHAPES[0])
    first = _pulls(play, contexts, rewards, clients)
    was_pulled = np.arange(rewards.shape[1]) == first["arm"][:, None]
    second = _pulls(play, contexts, np.where(was_pulled, rewards, 9 - rewards), clients)
    _require_same(first, second, "only rewards that were never pulled were changed")


def _draws(environment: str | type, seed: int, clients: int, dim: int, arms: int) -> Any:
    """Its contexts and means, as random play meets them, since it may react."""
    arms = getattr(catalog.ENVIRONMENTS.get(str(environment)), "arms", None) or arms
    problem = Problem.generate(
        environment, "random", clients * _ROUNDS, clients, dim, arms, 0.1, seed
    )
    rng, draws = np.random.default_rng(seed), []
    for block, _, observe in problem.stretches():
        draws.append(np.column_stack([block.contexts, block.means, block.rewards]))
        if observe:
            arm = int(rng.integers(arms))
            observe(int(block.clients[0]), arm, float(block.rewards[arm]))
    return np.concatenate(draws)


def _repeatable_problem(environment: str | type) -> None:
    first, second = (_draws(environment, 0, *_SHAPES[0]) for _ in range(2))
    _require(np.array_equal(first, second), "draw only from setting.rng and from theta's rng")


def _within_unit_ball(environment: str | type) -> None:
    for shape in _SHAPES:
        draws = _draws(environment, 1, *shape)
        _require(np.linalg.norm(draws[:, :-2], axis=1).max() <= 1 + 1e-9, "a norm is above 1")
        _require(np.abs(draws[:, -2]).max() <= 1 + 1e-9, "a mean is outside [-1, 1]")


def _outcomes(
    checks: Mapping[str, Callable[[Any], None]], subjects: list[Any]
) -> Iterator[Outcome]:
    for name, check in checks.items():
        try:
            for subject in subjects:
                check(subject)
        except (_NonconformanceError, PluginError) as error:
            yield name, str(error)
        else:
            yield name, None


_OF_PLAY = {
    "the same seed gives the same run": _repeatable,
    "arms are valid, on problems of many shapes": _valid_arms,
    "counts never fall": _rising_counts,
    "unpulled rewards do not matter": _blind_to_unpulled,
}
_OF_ENVIRONMENTS = {
    "the same seed gives the same problem": _repeatable_problem,
    "shapes are right and norms are at most 1": _within_unit_ball,
}


def check_algorithm(algorithm: str | type) -> Iterator[Outcome]:
    return _outcomes(_OF_PLAY, [partial(simulate, algorithm=algorithm)])


def check_part(kind: str, part: str | type) -> Iterator[Outcome]:
    """A trigger or a channel, in every built-in algorithm that takes one."""
    takers = [name for name in catalog.ALGORITHMS if kind in recipe(name, {}).replaceable]
    given: dict[str, Any] = {kind: part}
    return _outcomes(_OF_PLAY, [partial(simulate, algorithm=name, **given) for name in takers])


def check_environment(environment: str | type) -> Iterator[Outcome]:
    return _outcomes(_OF_ENVIRONMENTS, [environment])
