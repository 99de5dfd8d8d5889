"""One run, a pull at a time, with the live parties and their messages in view."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Unpack, overload

from fedbandits.deferred import Floats
from fedbandits.federation.learner import Learner
from fedbandits.federation.network import Transmission
from fedbandits.federation.party import Party
from fedbandits.interfaces import SCALAR_BITS
from fedbandits.problems.block import IN_TURN, Batch, Block, SideInformation
from fedbandits.problems.problem import Problem
from fedbandits.registry.catalog import Reference
from fedbandits.simulation.builder import RunBuilder, checked_spec
from fedbandits.simulation.engines import Engine
from fedbandits.simulation.loop import Actions
from fedbandits.simulation.options import SimulationOptions
from fedbandits.simulation.run import Run, equal_fields
from fedbandits.simulation.simulate import Simulation, quickest_engine
from fedbandits.simulation.stepping import ByMessages


class Communication(NamedTuple):
    """All that has been sent so far, counted as in `Run.totals`."""

    exchanges: float  # half the messages
    messages: int
    scalars: int
    bits: int


@dataclass(frozen=True, eq=False)
class Step:
    """One pull of a run, as `steps` yields it once the reward has been learnt.

    Attributes
    ----------
    pull : int
        The pull's number, from 0.
    client : int
        The client that pulled.
    contexts : ndarray of shape (arms, dim)
        The arms on offer, in the problem's order.
    means : ndarray of shape (arms,)
        Their mean rewards. On data without means these are the rewards, which on a log are NaN
        for every arm but the logged one.
    arm : int
        The row of `contexts` that was pulled.
    layer : int
        The layer that the pull was added to: 0 for a rule without layers, and -1 if the rule
        recorded it nowhere.
    reward, regret : float
        Those of this pull alone, in the problem's units. On a log, the regret is NaN.
    messages : list of (message, arrived)
        The messages sent since the last step. A delayed one is listed when it is sent, and counts
        as arrived. The list is empty if the algorithm has no parties.
    sent : (exchanges, messages, scalars, bits)
        The communication from the start of the run up to this step.
    clients : tuple of Client, or None
        The live clients, which go on changing: copy what you need before the next step. None for
        a centralised algorithm or a whole `Algorithm`.
    server : Server or None
        The live server, if there is one.

    Examples
    --------
    >>> import fedbandits as fb
    >>> problem = fb.Problem.generate(horizon=100, clients=4, dim=3, arms=5)
    >>> step = next(fb.steps(problem, "fedlinucb", threshold=0))
    >>> [(message.kind, arrived) for message, arrived in step.messages]
    [('upload', True), ('download', True)]
    """

    pull: int
    client: int
    contexts: Floats = field(repr=False)
    means: Floats = field(repr=False)
    arm: int
    layer: int
    reward: float
    regret: float
    messages: list[Transmission] = field(repr=False)
    sent: Communication
    clients: Sequence[Learner] | None = field(repr=False, compare=False)
    server: Party | None = field(repr=False, compare=False)

    __eq__ = equal_fields


Steps = Generator[Step, None, Run]


@overload
def steps(
    problem: Problem, algorithm: Reference = ..., **options: Unpack[SimulationOptions]
) -> Steps: ...
@overload  # for the parameters of a user's class
def steps(problem: Problem, algorithm: Reference = ..., **options: Any) -> Steps: ...
def steps(
    problem: Problem,
    algorithm: Reference = "async_fedsuplinucb",
    *,
    record_pulls: bool = False,
    block_size: int | None = None,
    **options: Any,
) -> Steps:
    """Play a problem as `simulate` does, and stop after each pull so that you can look inside.

    Parameters
    ----------
    problem, algorithm, record_pulls, block_size, **options
        As for `simulate`. They are checked at once, before the first step is asked for.

    Yields
    ------
    Step
        One for each pull. A row of a log that does not count is no step.

    Returns
    -------
    Run
        The finished run, as the generator's return value: `run = yield from fb.steps(...)`.

    Examples
    --------
    >>> import fedbandits as fb
    >>> problem = fb.Problem.generate(horizon=200, clients=4, dim=3, arms=5)
    >>> for step in fb.steps(problem, "fedlinucb", threshold=1):
    ...     error = abs(step.clients[step.client].theta - problem.theta).max()
    >>> step.pull, bool(error < 0.1)
    (199, True)
    """
    spec, given = checked_spec(algorithm, options)
    return _steps_of(Simulation(problem, spec, given, _engine_to_watch, record_pulls, block_size))


def _engine_to_watch(builder: RunBuilder) -> Engine:
    """The engine that plays by messages and records them, if the algorithm has parties."""
    return (
        ByMessages(builder, record=True) if builder.spec.has_parties else quickest_engine(builder)
    )


def _steps_of(simulation: Simulation) -> Steps:
    """Play one pull at a time, yield those that count, and return the finished run."""
    engine = simulation.engine
    network = engine.network if isinstance(engine, ByMessages) else None
    clients = tuple(network.clients) if network else None
    pull = 0
    for batch, actions in simulation.batches():
        for t, client in enumerate(batch.block.clients.tolist()):
            block, side_info = _one_pull(batch, t)
            action = Actions(*[column[t : t + 1] for column in actions])
            simulation.presentation.play(block, side_info, action)
            arm, layer, messages, scalars, bits_saved = [column.item() for column in action]
            reward = block.rewards.item(arm)
            if math.isnan(reward):  # a row of a log whose arm was not the one chosen
                continue
            regret = float(block.means.max() - block.means[arm])
            bits = SCALAR_BITS * scalars - bits_saved
            yield Step(
                pull=pull,
                client=pull % simulation.problem.clients if client == IN_TURN else client,
                contexts=block.contexts.copy(),
                means=block.means.copy(),
                arm=arm,
                layer=layer,
                reward=reward,
                regret=math.nan if simulation.score.is_log else regret,
                messages=network.take_transmissions() if network else [],
                sent=Communication(messages / 2, messages, scalars, bits),
                clients=clients,
                server=network.server if network else None,
            )
            pull += 1
    return simulation.result()


def _one_pull(batch: Batch, t: int) -> tuple[Block, SideInformation]:
    """Pull `t` of the batch, as a block of its own."""
    block = batch.block
    first, stop = block.offsets[t : t + 2].tolist()
    single = Block(
        contexts=block.contexts[first:stop],
        rewards=block.rewards[first:stop],
        means=block.means[first:stop],
        offsets=block.offsets[t : t + 2] - first,
        clients=block.clients[t : t + 1],
    )
    noise_levels, ends_round = batch.side_info
    return single, SideInformation(noise_levels[t : t + 1], ends_round[t : t + 1])
