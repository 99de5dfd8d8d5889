"""Stream a problem from an environment."""

import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from fedbandits.declarations.component import Condition, Turns
from fedbandits.deferred import Floats, Generator
from fedbandits.errors import InputError
from fedbandits.interfaces import Environment, Setting
from fedbandits.kernels import directions
from fedbandits.problems.block import Batch, Block, SideInformation, stream
from fedbandits.problems.checked import CheckedEnvironment
from fedbandits.problems.feed import Feed
from fedbandits.registry import catalog
from fedbandits.registry.keys import MAIN_SETTING, checked
from fedbandits.registry.parameters import arguments_for, owners_by_name
from fedbandits.registry.resolving import refuse_other_keys
from fedbandits.registry.scenario import Scenario, keys_of
from fedbandits.registry.scenario import scenario as build_scenario

# Orders are drawn in chunks of this fixed size, so that they do not depend on the block size.
_CHUNK = 1 << 16


def generated_feed(
    environment: str | type, general: Mapping[str, Any], parameters: Mapping[str, Any]
) -> Feed:
    """The pulls of a synthetic problem.

    `general` holds its sizes, arrival and seed, already checked. `parameters` holds all other keys.
    """
    component = catalog.find("environment", environment)
    given = {name: value for name, value in parameters.items() if value is not None}
    # The parameters of a user's class, which skip the checks of built-in keys.
    custom_names = owners_by_name([component])
    built_in_names = [key.name for key in keys_of(component)]
    refuse_other_keys(component.name, given, [*MAIN_SETTING, *built_in_names, *custom_names])
    custom = {name: given.pop(name) for name in custom_names if name in given}
    scenario = build_scenario(component, {**checked(given), **general, **custom})
    scenario.values.refuse_inapplicable()
    size = scenario.size
    if general.get("arms", size.arms) != size.arms:
        warnings.warn(f"{component.name} always offers {size.arms} arms", stacklevel=3)
    seed = general.get("seed", 0)
    # The values that would go into a cell's id describe the problem.
    settings = ", ".join(f"{name}={value}" for name, value in scenario.values.identifying.items())
    return Feed(
        size,
        partial(generated_batches, scenario, seed),
        description=f"{component.name}: {settings}",
        takes_turns=scenario.arrival.takes_turns or size.clients == 1,
        keeps_bounds=partial(keeps_bounds, scenario, seed),
        fixed_contexts=partial(fixed_contexts, scenario, seed),
        theta=partial(true_theta, scenario, seed),
    )


def generated_batches(scenario: Scenario, seed: int, size: int) -> Iterator[Batch]:
    """Draw the pulls, at most `size` at a time: the environment first, then each condition."""
    dim = scenario.size.dim
    arms = scenario.size.arms
    noise = scenario.size.noise
    environment = _environment(scenario, seed)
    conditions = _conditions(scenario, seed)
    redraws = {pull for condition in conditions for pull in condition.redraws()}
    theta_rng = stream(seed, "theta")
    theta = _draw_theta(environment, conditions, theta_rng)
    if redraws and _has_drawn_nothing(theta_rng, seed):
        raise InputError(
            "switches: this environment's theta is not random, so drawing it afresh would change "
            "nothing"
        )
    noise_rng = stream(seed, "noise")
    observe = environment.observe if scenario.defines("observe") else None

    start = 0
    # An environment that reacts must hear of each pull before it offers the next.
    turns = _turns(scenario, seed, 1 if observe else size)
    for clients, ends_round in _cut_at(sorted(redraws), turns):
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
        # Rewards are drawn around `paid`, which corruption changes. Regret uses `means`.
        paid = means
        levels = environment.pull_noise(pulls, clients, np.full(len(pulls), noise, np.float64))
        for condition in conditions:
            levels = condition.noise_levels(pulls, levels)
            paid = condition.paid(pulls, paid)
        noise_draws = (levels * noise_rng.standard_normal(len(pulls)))[:, None]
        rewards = environment.pull_rewards(pulls, clients, paid, noise_draws)
        offsets = np.arange(0, len(contexts) + 1, arms)
        block = Block(contexts, rewards.reshape(-1), means.reshape(-1), offsets, clients)
        side_info = SideInformation(levels)
        if ends_round is not None:
            side_info = SideInformation(levels, ends_round)
        yield Batch(block, side_info, observe)


def true_theta(scenario: Scenario, seed: int) -> Floats | None:
    """The model that all clients share at every pull, or None if there is no such model."""
    conditions = _conditions(scenario, seed)
    if scenario.defines("pull_means") or any(condition.redraws() for condition in conditions):
        return None
    theta = _draw_theta(_environment(scenario, seed), conditions, stream(seed, "theta"))
    by_client = np.atleast_2d(theta)
    return np.array(by_client[0]) if (by_client == by_client[0]).all() else None


def _draw_theta(environment: Environment, conditions: list[Condition], rng: Generator) -> Floats:
    """Draw the environment's theta, and let each condition change it."""
    theta = environment.theta(rng)
    for condition in conditions:
        theta = condition.theta(theta)
    return theta


def _has_drawn_nothing(theta_rng: Generator, seed: int) -> bool:
    """Whether theta's random stream is still at its start, so that theta is not random."""
    return deepcopy(theta_rng).random() == stream(seed, "theta").random()


def keeps_bounds(scenario: Scenario, seed: int) -> bool:
    """Whether the proved bounds apply to this problem.

    They need whole rounds, one linear model, and contexts that do not react to the pulls.
    """
    # Rounds that the problem marks itself may be partial. An environment with `observe` reacts to
    # pulls, and one with `pull_means` need not be linear.
    if scenario.size.gives_rounds or any(map(scenario.defines, ("observe", "pull_means"))):
        return False
    environment = _environment(scenario, seed)
    is_shared = environment.theta(stream(seed, "theta")).ndim == 1
    return is_shared and all(condition.keeps_bounds for condition in scenario.conditions)


def fixed_contexts(scenario: Scenario, seed: int) -> Floats | None:
    """The contexts that every pull offers, if the environment declares them."""
    if not scenario.defines("fixed_contexts"):
        return None
    environment = _environment(scenario, seed)
    # Theta is drawn first, as in play, because both may use the environment's own stream.
    environment.theta(stream(seed, "theta"))
    return environment.fixed_contexts()


def _setting(scenario: Scenario, seed: int, name: str) -> Setting:
    """What a component is told of the problem, with the random stream of this name."""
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
    """Build the environment afresh. A user's is wrapped, so that its results are checked."""
    setting = _setting(scenario, seed, "contexts")
    component = scenario.environment
    values = scenario.values
    if not component.is_declared:  # a plain class of the user's, which declares no keys
        return CheckedEnvironment(
            setting, component.cls, arguments_for(component, values.parameters)
        )
    # A key that only sets another, as `rung` sets `gap`, is no argument of the class.
    keys = {key.name: values.built_in[key.name] for key in component.keys if not key.sets}
    environment: Environment = component.cls(setting, **keys)
    return environment


def _turns(scenario: Scenario, seed: int, size: int) -> Iterator[Turns]:
    """Who pulls, and where rounds end, for `size` pulls at a time.

    The order of arrival is drawn in chunks of a fixed size and then cut up, so that it does not
    depend on `size`.
    """
    horizon = scenario.size.horizon
    chunks = (np.arange(start, min(start + _CHUNK, horizon)) for start in range(0, horizon, _CHUNK))
    fields = 2 if scenario.size.gives_rounds else 1
    # Its first row has the clients, and its second, if any, says which pulls end a round.
    waiting = np.empty((fields, 0), np.int64)
    for turns in scenario.arrival.turns(chunks, stream(seed, "arrivals")):
        waiting = np.concatenate([waiting, [field for field in turns if field is not None]], axis=1)
        while waiting.shape[1] >= size:
            yield Turns(*waiting[:, :size])
            waiting = waiting[:, size:]
    if waiting.size:
        yield Turns(*waiting)


def _cut_at(pulls: list[int], blocks: Iterator[Turns]) -> Iterator[Turns]:
    """Split blocks of pulls further, so that a new block starts at each of these sorted `pulls`.

    A block has each pull's client and, if known, whether it ends a round.
    """
    start = 0
    for clients, ends_round in blocks:
        stop = start + len(clients)
        inside = pulls[bisect_right(pulls, start) : bisect_left(pulls, stop)]
        for first, last in pairwise([start, *inside, stop]):
            piece = slice(first - start, last - start)
            yield Turns(clients[piece], None if ends_round is None else ends_round[piece])
        start = stop
