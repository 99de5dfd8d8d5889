"""Stream a problem from an environment."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from copy import deepcopy
from itertools import pairwise

import numpy as np

from fedbandits.declarations.component import Condition, Turns
from fedbandits.deferred import Floats, Generator
from fedbandits.errors import InputError
from fedbandits.interfaces import Environment, Setting
from fedbandits.kernels import directions
from fedbandits.problems.block import Batch, Block, SideInformation, stream
from fedbandits.problems.checked import CheckedEnvironment
from fedbandits.registry.parameters import arguments_for
from fedbandits.registry.scenario import Scenario

# Orders are drawn in chunks of this fixed size, so that they do not depend on the block size.
_CHUNK = 1 << 16


def generated_batches(scenario: Scenario, seed: int, size: int) -> Iterator[Batch]:
    dim = scenario.size.dim
    arms = scenario.size.arms
    noise = scenario.size.noise
    environment = _environment(scenario, seed)
    conditions = _conditions(scenario, seed)
    redraws = {pull for condition in conditions for pull in condition.redraws()}
    theta_rng = stream(seed, "theta")
    theta = _draw_theta(environment, conditions, theta_rng)
    if redraws and _is_unused(theta_rng, seed):
        raise InputError(
            "switches: this environment's theta is not random, so drawing it afresh would change "
            "nothing"
        )
    noise_rng = stream(seed, "noise")
    observe = environment.observe if scenario.defines("observe") else None

    start = 0
    for clients, ends_round in _cut_at(
        sorted(redraws), _turns(scenario, seed, 1 if observe else size)
    ):
        if start in redraws:
            theta = _draw_theta(environment, conditions, theta_rng)
        pulls = np.arange(start, start + len(clients))
        start += len(clients)
        offered = environment.contexts(pulls, clients)
        contexts = offered.reshape(-1, dim)
        means = directions.linear_means(offered, theta, clients)
        means = environment.pull_means(pulls, clients, offered, means)
        for condition in conditions:
            means = condition.pull_means(pulls, clients, offered, means)
        paid = means
        levels = environment.pull_noise(pulls, clients, np.full(len(pulls), noise, np.float64))
        for condition in conditions:
            levels = condition.noise_levels(pulls, levels)
            paid = condition.paid(pulls, paid)
        errors = (levels * noise_rng.standard_normal(len(pulls)))[:, None]
        rewards = environment.pull_rewards(pulls, clients, paid, errors)
        offsets = np.arange(0, len(contexts) + 1, arms)
        block = Block(contexts, rewards.reshape(-1), means.reshape(-1), offsets, clients)
        yield Batch(
            block,
            SideInformation(levels) if ends_round is None else SideInformation(levels, ends_round),
            observe,
        )


def true_theta(scenario: Scenario, seed: int) -> Floats | None:
    """The model that all clients share at every pull, or None if there is no such model."""
    conditions = _conditions(scenario, seed)
    if scenario.defines("pull_means") or any(condition.redraws() for condition in conditions):
        return None
    theta = _draw_theta(_environment(scenario, seed), conditions, stream(seed, "theta"))
    by_client = np.atleast_2d(theta)
    return np.array(by_client[0]) if (by_client == by_client[0]).all() else None


def _draw_theta(environment: Environment, conditions: list[Condition], rng: Generator) -> Floats:
    theta = environment.theta(rng)
    for condition in conditions:
        theta = condition.theta(theta)
    return theta


def _is_unused(theta_rng: Generator, seed: int) -> bool:
    return deepcopy(theta_rng).random() == stream(seed, "theta").random()


def keeps_bounds(scenario: Scenario, seed: int) -> bool:
    """The bounds are for whole rounds, one linear model, and an adversary that does not watch."""
    if scenario.size.gives_rounds or any(map(scenario.defines, ("observe", "pull_means"))):
        return False
    environment = _environment(scenario, seed)
    is_shared = environment.theta(stream(seed, "theta")).ndim == 1
    return is_shared and all(each.keeps_bounds for each in scenario.conditions)


def fixed_contexts(scenario: Scenario, seed: int) -> Floats | None:
    if not scenario.defines("fixed_contexts"):
        return None
    environment = _environment(scenario, seed)
    # Theta is drawn first, as in play, because both may use the environment's own stream.
    environment.theta(stream(seed, "theta"))
    return environment.fixed_contexts()


def _setting(scenario: Scenario, seed: int, name: str) -> Setting:
    size = scenario.size
    return Setting(size.horizon, size.clients, size.dim, size.arms, stream(seed, name))


def _conditions(scenario: Scenario, seed: int) -> list[Condition]:
    """Build the conditions that are switched on, each with a random stream of its own."""
    values = scenario.values.built_in
    return [
        condition(_setting(scenario, seed, condition.stream or condition.name), values)
        for condition in scenario.conditions
    ]


def _environment(scenario: Scenario, seed: int) -> Environment:
    setting = _setting(scenario, seed, "contexts")
    part = scenario.environment
    values = scenario.values
    if not part.is_declared:
        return CheckedEnvironment(setting, part.cls, arguments_for(part, values.parameters))
    taken = {key.name: values.built_in[key.name] for key in part.keys if not key.sets}
    environment: Environment = part.cls(setting, **taken)
    return environment


def _turns(scenario: Scenario, seed: int, size: int) -> Iterator[Turns]:
    """Who pulls, and where rounds end, for `size` pulls at a time."""
    horizon = scenario.size.horizon
    chunks = (np.arange(start, min(start + _CHUNK, horizon)) for start in range(0, horizon, _CHUNK))
    fields = 2 if scenario.size.gives_rounds else 1
    waiting = np.empty((fields, 0), np.int64)
    for turns in scenario.arrival.turns(chunks, stream(seed, "arrivals")):
        waiting = np.concatenate([waiting, [part for part in turns if part is not None]], axis=1)
        while waiting.shape[1] >= size:
            yield Turns(*waiting[:, :size])
            waiting = waiting[:, size:]
    if waiting.size:
        yield Turns(*waiting)


def _cut_at(pulls: list[int], blocks: Iterator[Turns]) -> Iterator[Turns]:
    """The same turns, with a block starting at each of these sorted pulls."""
    start = 0
    for clients, ends_round in blocks:
        stop = start + len(clients)
        inside = pulls[bisect_right(pulls, start) : bisect_left(pulls, stop)]
        for first, last in pairwise([start, *inside, stop]):
            part = slice(first - start, last - start)
            yield Turns(clients[part], None if ends_round is None else ends_round[part])
        start = stop
