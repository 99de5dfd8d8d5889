"""Run one algorithm on one problem."""

from collections.abc import Callable, Iterator
from numbers import Integral
from typing import Any, Unpack, overload

from fedbandits.errors import InputError
from fedbandits.problems.block import Batch
from fedbandits.problems.problem import Problem
from fedbandits.registry.algorithm_spec import AlgorithmSpec
from fedbandits.registry.catalog import Reference
from fedbandits.simulation.builder import RunBuilder, checked_spec
from fedbandits.simulation.engines import BlindEngine, CompiledEngine, Engine, UsersCompiledEngine
from fedbandits.simulation.loop import Actions
from fedbandits.simulation.options import SimulationOptions, documents
from fedbandits.simulation.presentation import Presentation
from fedbandits.simulation.run import Folds, Run
from fedbandits.simulation.scorekeeper import Scorekeeper
from fedbandits.simulation.stepping import ByMessages, UnderCompiledProtocol, WholeAlgorithm


@overload
def simulate(
    problem: Problem, algorithm: Reference = ..., **options: Unpack[SimulationOptions]
) -> Run: ...
@overload  # for the parameters of a user's class
def simulate(problem: Problem, algorithm: Reference = ..., **options: Any) -> Run: ...
@documents(SimulationOptions)
def simulate(
    problem: Problem,
    algorithm: Reference = "async_fedsuplinucb",
    *,
    threshold: float | None = None,
    noise_scale: float | None = None,
    record_pulls: bool = False,
    seed: int | None = None,
    block_size: int | None = None,
    **options: Any,
) -> Run:
    """Play a problem to its end with one algorithm.

    Parameters
    ----------
    problem : Problem
        The pulls to play. It can be played any number of times.
    algorithm : str, Path or type
        A built-in name, a `.py` file, an entry point or a class.
    record_pulls : bool
        Whether to keep a row for every pull, in `Run.pulls`.
    seed : int, optional
        Fixes the algorithm's random draws. By default it is the problem's seed.
    block_size : int, optional
        How many pulls are held in memory at once. It never changes the result.
    **options
        The parameters of your own classes, and the built-in options below. `fedbandits list`
        shows their defaults, and which of them each algorithm takes.

    Other Parameters
    ----------------
    {options}

    Returns
    -------
    Run
        The totals and curves of regret, reward and communication.

    Examples
    --------
    >>> import fedbandits as fb
    >>> problem = fb.Problem.generate(horizon=1000, clients=4, dim=3, arms=5)
    >>> run = fb.simulate(problem, "fedlinucb", threshold=1)
    >>> run.totals["pulls"], run.totals["regret"] < run.random_regret
    (1000, True)
    """
    given = {"threshold": threshold, "noise_scale": noise_scale, "seed": seed, **options}
    spec, given = checked_spec(algorithm, given)
    simulation = Simulation(problem, spec, given, quickest_engine, record_pulls, block_size)
    for batch, actions in simulation.batches():
        simulation.presentation.play(batch.block, batch.side_info, actions)
    return simulation.result()


class Simulation:
    """One run in progress: its engine, what that engine is shown, and the score."""

    def __init__(
        self,
        problem: Problem,
        spec: AlgorithmSpec,
        given: dict[str, Any],
        engine_for: Callable[[RunBuilder], Engine],
        record_pulls: bool,
        block_size: int | None,
    ) -> None:
        """Check that the algorithm and its `given` options suit the problem, and set up the run.

        `engine_for` makes the engine, which is the object that plays the pulls.
        """
        if not isinstance(problem, Problem):
            raise InputError(f"problem: should be an fb.Problem, but is {problem!r:.60}")
        if block_size is not None and not (isinstance(block_size, Integral) and block_size > 0):
            raise InputError(f"block_size: should be a whole number above 0, but is {block_size!r}")
        if spec.needs_rounds:
            _require_turns(spec, problem)
        values = spec.resolve(problem.size, given)
        values.refuse_inapplicable()
        fixed = problem.fixed_contexts() if spec.needs_fixed_arms else None
        if spec.needs_fixed_arms and fixed is None:
            raise spec.lacking_fixed_arms("this problem")

        builder = RunBuilder(spec, problem.size, values, given.get("seed", problem.seed), fixed)
        self.spec = spec
        self.problem = problem
        self.block_size = block_size
        self.parameters = values.used
        self.engine = engine_for(builder)
        self.presentation = Presentation(problem, builder, self.engine)
        self.score = Scorekeeper(problem, self.engine.layers, record_pulls)

    def batches(self) -> Iterator[tuple[Batch, Actions]]:
        """Yield each batch with blank actions, and score them once the caller has played it.

        A batch here is a block of consecutive pulls. The caller fills `actions` with what the
        learner did at each, before it asks for the next batch.
        """
        for batch in self.problem.batches(self.block_size):
            block = batch.block
            actions = Actions.blank(len(block.clients))
            yield batch, actions
            self.score.add(block, actions)
            if batch.observe:  # an environment that reacts has blocks of one pull
                arm = int(actions.arm[0])
                batch.observe(int(block.clients[0]), arm, float(block.rewards[arm]))

    def result(self) -> Run:
        """The finished run, once every batch has been played."""
        engine, score = self.engine, self.score
        random_regret, random_reward = score.random_play
        theta = engine.theta
        checkpoints = score.checkpoints()
        if checkpoints["messages"][-1]:
            self.spec.refuse_unreached_condition()
        return Run(
            parameters=self.parameters,
            layer_pulls=score.layer_pulls.tolist(),
            random_regret=random_regret,
            random_reward=random_reward,
            audit=engine.audit,
            checkpoints=checkpoints,
            recorded=score.recorded(),
            largest_weight=engine.largest_weight,
            theta=None if theta is None else theta * self.problem.size.reward_unit,
            # `folds` is for logs alone. `fold_sums` has the same sums, on any data.
            folds=Folds(**score.fold_sums) if score.is_log else None,
            channel=engine.channel,
            fold_sums=score.fold_sums or None,
        )


def quickest_engine(builder: RunBuilder) -> Engine:
    """The quickest engine that can play this algorithm. All give the same result."""
    spec = builder.spec
    if spec.plays_by_messages(builder.values.built_in):
        return ByMessages(builder)
    if spec.rule is None or spec.protocol is None:
        return WholeAlgorithm(builder)
    if builder.rule.is_blind and not spec.protocol.communicates:
        return BlindEngine(builder)
    if spec.has_compiled_rule:
        return UsersCompiledEngine(builder)
    is_compiled = spec.rule.is_declared and not builder.rule.is_blind
    return CompiledEngine(builder) if is_compiled else UnderCompiledProtocol(builder)


def _require_turns(spec: AlgorithmSpec, problem: Problem) -> None:
    """Refuse a problem that has no rounds, for an algorithm that plays in rounds.

    The clients must take turns, or else the problem must say where its rounds end, which only a
    rule under a protocol can follow.
    """
    if not (problem.takes_turns or (problem.size.gives_rounds and spec.rule)):
        remedy = (
            "regroup the events into rounds with --regroup (regroup=True in Python, where the "
            "problem is made)"
            if problem.noise is None  # the problem is read from data
            else "use the arrival round_robin, with full participation"
        )
        raise InputError(
            f"arrival: {spec.name} needs the clients to take turns (0, 1, ..., "
            f"{problem.clients - 1}, 0, ...), and these do not; {remedy}"
        )
