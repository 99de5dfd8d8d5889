"""Run one algorithm on one problem."""

from numbers import Integral
from typing import Any

from fedbandits.errors import InputError
from fedbandits.problems.problem import Problem
from fedbandits.simulation.assembly import Assembly, checked_recipe
from fedbandits.simulation.engines import BlindEngine, CompiledEngine, Engine
from fedbandits.simulation.loop import Actions
from fedbandits.simulation.run import Run
from fedbandits.simulation.scorekeeper import Scorekeeper
from fedbandits.simulation.showing import Showing
from fedbandits.simulation.stepping import ByMessages, UnderCompiledProtocol, WholeAlgorithm
from fedbandits.study.recipe import Recipe


def simulate(
    problem: Problem,
    algorithm: str | type = "async_fedsuplinucb",
    *,
    threshold: float | None = None,
    noise_scale: float | None = None,
    record_pulls: bool = False,
    seed: int | None = None,
    block_size: int | None = None,
    **parameters: Any,
) -> Run:
    """Play `problem` to its end.

    `algorithm` is a built-in name, a `.py` file, an entry point or a class; `fedbandits list`
    shows the parameters of each. `seed`, by default the problem's, drives only the algorithm's
    own draws. `block_size` changes memory use and never the result.
    """
    if block_size is not None and not (isinstance(block_size, Integral) and block_size > 0):
        raise InputError(f"block_size: should be a whole number above 0, but is {block_size!r}")
    given = {"threshold": threshold, "noise_scale": noise_scale, "seed": seed, **parameters}
    recipe, given = checked_recipe(algorithm, given)
    if recipe.needs_rounds:
        _require_turns(recipe, problem)
    values = recipe.resolve(problem.size, given)
    values.refuse_inapplicable()

    fixed = problem.fixed_contexts() if recipe.needs_fixed_arms else None
    if recipe.needs_fixed_arms and fixed is None:
        raise recipe.lacking_fixed_arms("this problem")
    assembly = Assembly(recipe, problem.size, values, given.get("seed", problem.seed), fixed)
    engine = _engine_for(assembly)
    showing = Showing(problem, assembly, engine)
    score = Scorekeeper(problem, engine.layers, record_pulls)
    for block, side_info, observe in problem.batches(block_size):
        actions = Actions.blank(len(block.clients))
        showing.play(block, side_info, actions)
        score.add(block, actions)
        if observe:
            arm = int(actions.arm[0])
            observe(int(block.clients[0]), arm, float(block.rewards[arm]))
    random_regret, random_reward = score.random_play
    theta = engine.theta
    return Run(
        parameters=values.used,
        layer_pulls=score.layer_pulls.tolist(),
        random_regret=random_regret,
        random_reward=random_reward,
        audit=engine.audit,
        checkpoints=score.checkpoints(),
        recorded=score.recorded(),
        largest_weight=engine.largest_weight,
        theta=None if theta is None else theta * problem.size.reward_unit,
        folds=score.folds,
        channel=engine.channel,
    )


def _engine_for(assembly: Assembly) -> Engine:
    """The quickest engine that can play these parts. All give the same result."""
    recipe = assembly.recipe
    if recipe.plays_by_messages(assembly.values.built_in):
        return ByMessages(assembly)
    if recipe.rule is None or recipe.protocol is None:
        return WholeAlgorithm(assembly)
    if assembly.rule.is_blind and not recipe.protocol.communicates:
        return BlindEngine(assembly)
    is_compiled = recipe.rule.is_declared and not assembly.rule.is_blind
    return CompiledEngine(assembly) if is_compiled else UnderCompiledProtocol(assembly)


def _require_turns(recipe: Recipe, problem: Problem) -> None:
    if not (problem.takes_turns or (problem.size.gives_rounds and recipe.rule)):
        remedy = (
            "regroup the events into rounds with --regroup (regroup=True in Python, where the "
            "problem is made)"
            if problem.noise is None
            else "use the arrival round_robin, with full participation"
        )
        raise InputError(
            f"arrival: {recipe.name} needs the clients to take turns (0, 1, ..., "
            f"{problem.clients - 1}, 0, ...), and these do not; {remedy}"
        )
