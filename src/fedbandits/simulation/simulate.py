"""Run one algorithm on one problem."""

import warnings
from numbers import Integral
from typing import Any

from fedbandits.errors import InputError
from fedbandits.problems.block import stream
from fedbandits.problems.problem import Problem
from fedbandits.simulation.books import Books
from fedbandits.simulation.loop import Moves
from fedbandits.simulation.players import CompiledPlayer, PluginPlayer, RandomPlayer
from fedbandits.simulation.run import Run
from fedbandits.study import catalog
from fedbandits.study.defaults import algorithm_values, layer_count, refuse_other_keys
from fedbandits.study.keys import checked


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
    entry = catalog.algorithm(algorithm)
    given = {"threshold": threshold, "noise_scale": noise_scale, "seed": seed, **parameters}
    given = _checked_for(entry, {key: value for key, value in given.items() if value is not None})
    if entry.protocol == "synchronous":
        _require_turns(entry, problem)
    values = algorithm_values(entry, problem.size, given)

    rng = stream(given.get("seed", problem.seed), "algorithm")
    player: CompiledPlayer | PluginPlayer | RandomPlayer
    if entry.plugin is not None:
        player = PluginPlayer(entry, problem.size, values, rng)
    elif entry.rule == "uniform":
        player = RandomPlayer(rng)
    else:
        player = CompiledPlayer(entry, problem.size, values)

    books = Books(problem.horizon, layer_count(entry, problem.size), record_pulls)
    for block in problem.blocks(block_size):
        moves = Moves.blank(len(block.clients))
        player.play(block, moves)
        books.add(block, moves)
    return Run(
        values,
        books.layer_pulls.tolist(),
        *books.random_play,
        player.audit,
        books.checkpoints(),
        books.recorded(),
    )


def _checked_for(entry: catalog.Entry, given: dict[str, Any]) -> dict[str, Any]:
    # These few are taken by every algorithm, so that one call can loop over them all.
    refuse_other_keys(entry, given, also=("noise_scale", "delta", "threshold", "seed"))
    own = {key: given.pop(key) for key in set(entry.parameters) - {"threshold"} if key in given}
    given = checked(given)
    if "threshold" in given and "threshold" not in entry.keys:
        warnings.warn(f"{entry.name} has no threshold, so it is ignored", stacklevel=3)
    return given | own


def _require_turns(entry: catalog.Entry, problem: Problem) -> None:
    if not problem.takes_turns:
        remedy = (
            "regroup the events into rounds with --regroup (regroup=True in Python)"
            if problem.noise is None
            else "use the arrival round_robin"
        )
        raise InputError(
            f"arrival: {entry.name} needs the clients to take turns (0, 1, ..., "
            f"{problem.clients - 1}, 0, ...), and these do not; {remedy}"
        )
