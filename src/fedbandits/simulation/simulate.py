"""Run one algorithm on one problem."""

import warnings
from numbers import Integral
from typing import Any

from fedbandits.errors import InputError
from fedbandits.problems.block import stream
from fedbandits.problems.problem import Problem
from fedbandits.simulation.loop import Moves
from fedbandits.simulation.players import BlindPlayer, CompiledPlayer, PluginPlayer
from fedbandits.simulation.run import Run
from fedbandits.simulation.scorekeeper import Scorekeeper
from fedbandits.study.recipe import Recipe, recipe
from fedbandits.study.settling import refuse_other_keys
from fedbandits.study.vocabulary import PARTS, checked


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
    made = recipe(algorithm, parameters)
    given = {"threshold": threshold, "noise_scale": noise_scale, "seed": seed, **parameters}
    given = _checked_for(made, {key: value for key, value in given.items() if value is not None})
    if made.needs_rounds:
        _require_turns(made, problem)
    values = made.settle(problem.size, given)
    values.refuse_objections()

    rule = made.rule_type(problem.size, values.built_in)
    rng = stream(given.get("seed", problem.seed), "algorithm")
    player: CompiledPlayer | PluginPlayer | BlindPlayer
    if not (made.rule and made.rule.is_declared and made.protocol):
        player = PluginPlayer(made, problem.size, values, rng)
    elif rule.is_blind:
        player = BlindPlayer(rule, rng)
    else:
        player = CompiledPlayer(rule, made.protocol)

    score = Scorekeeper(problem.horizon, rule.layers, record_pulls)
    for block, cues in problem.feed(block_size):
        moves = Moves.blank(len(block.clients))
        player.play(block, cues, moves)
        score.add(block, moves)
    return Run(
        values.used,
        score.layer_pulls.tolist(),
        *score.random_play,
        player.audit,
        score.checkpoints(),
        score.recorded(),
        player.largest_weight,
    )


def _checked_for(made: Recipe, given: dict[str, Any]) -> dict[str, Any]:
    keys, parts = [key.name for key in made.keys], [key.name for key in PARTS if made.rule]
    # These few are taken by every algorithm, so that one call can loop over them all.
    always = ("noise_scale", "delta", "threshold", "seed")
    refuse_other_keys(made.name, given, [*keys, *parts, *made.parameters, *always])
    if "threshold" in given and "threshold" not in keys:
        warnings.warn(f"{made.name} has no threshold, so it is ignored", stacklevel=3)
    own = {key: given[key] for key in made.own_defaults if key in given}
    return checked({k: v for k, v in given.items() if k not in own and k not in parts}) | own


def _require_turns(made: Recipe, problem: Problem) -> None:
    if not (problem.takes_turns or problem.size.gives_rounds):
        remedy = (
            "regroup the events into rounds with --regroup (regroup=True in Python)"
            if problem.noise is None
            else "use the arrival round_robin"
        )
        raise InputError(
            f"arrival: {made.name} needs the clients to take turns (0, 1, ..., "
            f"{problem.clients - 1}, 0, ...), and these do not; {remedy}"
        )
