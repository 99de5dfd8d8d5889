"""Run one algorithm on one problem."""

from numbers import Integral
from typing import Any

from fedbandits.errors import InputError
from fedbandits.problems.problem import Problem
from fedbandits.simulation.assembly import Assembly, checked_recipe
from fedbandits.simulation.loop import Moves
from fedbandits.simulation.players import BlindPlayer, CompiledPlayer, Player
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
    values = made.settle(problem.size, given)
    values.refuse_objections()

    parts = Assembly(made, problem.size, values, given.get("seed", problem.seed))
    player = _player_for(parts)
    showing, score = (
        Showing(problem, parts, player),
        Scorekeeper(problem, player.layers, record_pulls),
    )
    for block, cues, observe in problem.stretches(block_size):
        moves = Moves.blank(len(block.clients))
        showing.play(block, cues, moves)
        score.add(block, moves)
        if observe:
            observe(int(block.clients[0]), int(moves.arm[0]), float(block.rewards[moves.arm[0]]))
    return Run(
        values.used,
        score.layer_pulls.tolist(),
        *score.random_play,
        player.audit,
        score.checkpoints(),
        score.recorded(),
        player.largest_weight,
        None if (theta := player.theta) is None else theta * problem.size.reward_unit,
    )


def _player_for(parts: Assembly) -> Player:
    """The quickest that can play these parts. All give the same result."""
    made = parts.recipe
    if made.rule is None or made.protocol is None:
        return WholeAlgorithm(parts)
    if not made.is_ideal(parts.values.built_in):
        return ByMessages(parts)
    if parts.rule.is_blind and not made.protocol.communicates:
        return BlindPlayer(parts)
    is_compiled = made.rule.is_declared and not parts.rule.is_blind
    return CompiledPlayer(parts) if is_compiled else UnderCompiledProtocol(parts)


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
