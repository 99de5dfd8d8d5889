"""Run one algorithm on one problem."""

from numbers import Integral
from typing import Any

from fedbandits.errors import InputError
from fedbandits.problems.problem import Problem
from fedbandits.registry.algorithm_spec import AlgorithmSpec
from fedbandits.simulation.builder import RunBuilder, checked_spec
from fedbandits.simulation.engines import BlindEngine, CompiledEngine, Engine
from fedbandits.simulation.loop import Actions
from fedbandits.simulation.presentation import Presentation
from fedbandits.simulation.run import Folds, Run
from fedbandits.simulation.scorekeeper import Scorekeeper
from fedbandits.simulation.stepping import ByMessages, UnderCompiledProtocol, WholeAlgorithm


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
    spec, given = checked_spec(algorithm, given)
    if spec.needs_rounds:
        _require_turns(spec, problem)
    values = spec.resolve(problem.size, given)
    values.refuse_inapplicable()

    fixed = problem.fixed_contexts() if spec.needs_fixed_arms else None
    if spec.needs_fixed_arms and fixed is None:
        raise spec.lacking_fixed_arms("this problem")
    builder = RunBuilder(spec, problem.size, values, given.get("seed", problem.seed), fixed)
    engine = _engine_for(builder)
    presentation = Presentation(problem, builder, engine)
    score = Scorekeeper(problem, engine.layers, record_pulls)
    for block, side_info, observe in problem.batches(block_size):
        actions = Actions.blank(len(block.clients))
        presentation.play(block, side_info, actions)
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
        folds=Folds(**score.fold_sums) if score.is_log else None,
        channel=engine.channel,
        fold_sums=score.fold_sums or None,
    )


def _engine_for(builder: RunBuilder) -> Engine:
    """The quickest engine that can play these parts. All give the same result."""
    spec = builder.spec
    if spec.plays_by_messages(builder.values.built_in):
        return ByMessages(builder)
    if spec.rule is None or spec.protocol is None:
        return WholeAlgorithm(builder)
    if builder.rule.is_blind and not spec.protocol.communicates:
        return BlindEngine(builder)
    is_compiled = spec.rule.is_declared and not builder.rule.is_blind
    return CompiledEngine(builder) if is_compiled else UnderCompiledProtocol(builder)


def _require_turns(spec: AlgorithmSpec, problem: Problem) -> None:
    if not (problem.takes_turns or (problem.size.gives_rounds and spec.rule)):
        remedy = (
            "regroup the events into rounds with --regroup (regroup=True in Python, where the "
            "problem is made)"
            if problem.noise is None
            else "use the arrival round_robin, with full participation"
        )
        raise InputError(
            f"arrival: {spec.name} needs the clients to take turns (0, 1, ..., "
            f"{problem.clients - 1}, 0, ...), and these do not; {remedy}"
        )
