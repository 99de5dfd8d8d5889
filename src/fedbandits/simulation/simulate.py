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
    made, given = checked_recipe(algorithm, given)
    if made.needs_rounds:
        _require_turns(made, problem)
    values = made.resolve(problem.size, given)
    values.refuse_objections()

    fixed = problem.fixed_contexts() if made.needs_fixed_arms else None
    if made.needs_fixed_arms and fixed is None:
        raise made.lacking_fixed_arms("this problem")
    parts = Assembly(made, problem.size, values, given.get("seed", problem.seed), fixed)
    engine = _engine_for(parts)
    showing, score = (
        Showing(problem, parts, engine),
        Scorekeeper(problem, engine.layers, record_pulls),
    )
    for block, side_info, observe in problem.batches(block_size):
        actions = Actions.blank(len(block.clients))
        showing.play(block, side_info, actions)
        score.add(block, actions)
        if observe:
            observe(
                int(block.clients[0]), int(actions.arm[0]), float(block.rewards[actions.arm[0]])
            )
    return Run(
        values.used,
        score.layer_pulls.tolist(),
        *score.random_play,
        engine.audit,
        score.checkpoints(),
        score.recorded(),
        engine.largest_weight,
        None if (theta := engine.theta) is None else theta * problem.size.reward_unit,
        score.folds,
        engine.channel,
    )


def _engine_for(parts: Assembly) -> Engine:
    """The quickest that can play these parts. All give the same result."""
    made = parts.recipe
    if made.plays_by_messages(parts.values.built_in):
        return ByMessages(parts)
    if made.rule is None or made.protocol is None:
        return WholeAlgorithm(parts)
    if parts.rule.is_blind and not made.protocol.communicates:
        return BlindEngine(parts)
    is_compiled = made.rule.is_declared and not parts.rule.is_blind
    return CompiledEngine(parts) if is_compiled else UnderCompiledProtocol(parts)


def _require_turns(made: Recipe, problem: Problem) -> None:
    if not (problem.takes_turns or (problem.size.gives_rounds and made.rule)):
        remedy = (
            "regroup the events into rounds with --regroup (regroup=True in Python)"
            if problem.noise is None
            else "use the arrival round_robin, with full participation"
        )
        raise InputError(
            f"arrival: {made.name} needs the clients to take turns (0, 1, ..., "
            f"{problem.clients - 1}, 0, ...), and these do not; {remedy}"
        )
