"""`fedbandits check`: what every algorithm, trigger, channel and environment must do."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fedbandits.deferred import Floats, Ints
from fedbandits.errors import InputError, PluginError
from fedbandits.federation.channel import Channel
from fedbandits.federation.message import Message
from fedbandits.federation.network import Network
from fedbandits.federation.symmetric import asymmetry
from fedbandits.problems.problem import Problem
from fedbandits.registry import catalog
from fedbandits.registry.algorithm_spec import AlgorithmSpec, algorithm_spec
from fedbandits.registry.scenario import defines
from fedbandits.simulation.federate import federate
from fedbandits.simulation.run import Columns
from fedbandits.simulation.simulate import simulate
from fedbandits.simulation.stepping import FallingCountError

_COUNTS = ("exchanges", "messages", "scalars", "bits")
# The sizes of the test problems, as (clients, dim, arms). Most checks use only the first.
_SHAPES = ((3, 4, 5), (1, 1, 1), (2, 3, 7), (2, 7, 3))
_COUNTS_RISE = "counts never fall"
_ROUNDS = 60
_NETWORK_KEYS = {"loss", "delay", "channel"}

Outcome = tuple[str, str | None]  # a check's title, and its fault or None if it passed
_Case = TypeVar("_Case")


class _EnvironmentCase(NamedTuple):
    """An environment, with the parameters that it is checked under."""

    reference: str | type
    parameters: Mapping[str, Any]


class _NonconformanceError(Exception):
    """A check has failed, for the reason in the message."""


def _require(condition: object, fault: str) -> None:
    """Fail the current check with this fault, unless the condition holds."""
    if not condition:
        raise _NonconformanceError(fault)


class Subject(NamedTuple):
    """An algorithm, with the options that it is checked under."""

    algorithm: str | type
    options: Mapping[str, Any]

    @property
    def spec(self) -> AlgorithmSpec:
        """The parts of the algorithm that is being checked, under its options."""
        return algorithm_spec(self.algorithm, self.options)

    def arrays(self, clients: int, dim: int, arms: int) -> tuple[Floats, Floats, Ints]:
        """The contexts, rewards and clients of a small test problem that the algorithm can play.

        If it needs fixed arms, every pull offers the first pull's arms, and keeps its own noise.
        """
        shape = clients * _ROUNDS, arms
        sizes = {"horizon": shape[0], "clients": clients, "dim": dim, "arms": arms}
        (block,) = Problem.generate("sphere", "round_robin", noise=0.1, **sizes).blocks(shape[0])
        contexts = block.contexts.reshape(*shape, dim)
        rewards = block.rewards.reshape(shape)
        if self.spec.needs_fixed_arms:
            means = block.means.reshape(shape)
            contexts[:] = contexts[0]
            rewards += means[0] - means
        return contexts, rewards, block.clients

    def pulls(self, contexts: Floats, rewards: Floats, clients: Ints, **network: Any) -> Columns:
        """Simulate the algorithm on these arrays, and return columns with a row for each pull.

        `network` may give a `loss`, a `delay` or a `channel`.
        """
        levels = np.full(len(clients), 0.1)
        problem = Problem.from_arrays(contexts, rewards, clients, noise_levels=levels)
        options = {"noise_scale": 0.1, **self.options, **network}
        run = simulate(problem, self.algorithm, record_pulls=True, **options)
        assert run.recorded is not None
        return run.recorded


def _require_same(first: Columns, second: Columns, advice: str) -> None:
    """Fail the check, with this advice, unless two runs have the same arms and counts."""
    for name in ("arm", *_COUNTS):
        differing = np.flatnonzero(first[name] != second[name])
        if differing.size:
            raise _NonconformanceError(f"the {name} differs from pull {differing[0]}; {advice}")


def _repeatable(subject: Subject) -> None:
    """Check that two runs on one problem with one seed are the same."""
    first, second = (subject.pulls(*subject.arrays(*_SHAPES[0])) for _ in range(2))
    _require_same(first, second, "draw only from setting.rng, and keep no state on the class")


def _valid_arms(subject: Subject) -> None:
    """Check that only offered arms are pulled, at several sizes, and when all contexts are 0."""
    for clients, dim, arms in _SHAPES:
        contexts, rewards, who = subject.arrays(clients, dim, arms)
        if not subject.spec.needs_fixed_arms:
            contexts[5] = 0.0  # at one pull, every context is 0
        pulled = subject.pulls(contexts, rewards, who)["arm"]
        _require(((pulled >= 0) & (pulled < arms)).all(), f"an arm is not among the {arms} offered")


def _rising_counts(subject: Subject) -> None:
    """Check that no count of communication falls from one pull to the next."""
    pulls = subject.pulls(*subject.arrays(*_SHAPES[0]))
    for name in _COUNTS:
        _require((np.diff(pulls[name], prepend=0) >= 0).all(), f"the count of {name} fell")


def _blind_to_unpulled(subject: Subject) -> None:
    """Check that a run stays the same when the rewards of the arms it did not pull are changed."""
    contexts, rewards, clients = subject.arrays(*_SHAPES[0])
    first = subject.pulls(contexts, rewards, clients)
    was_pulled = np.arange(rewards.shape[1]) == first["arm"][:, None]
    # The 9 is arbitrary: it only makes the other rewards very different.
    second = subject.pulls(contexts, np.where(was_pulled, rewards, 9 - rewards), clients)
    _require_same(first, second, "only rewards that were never pulled were changed")


def _survives_the_network(subject: Subject) -> None:
    """Play under loss and delay. A fault shows as an exception in the algorithm's own code."""
    for network in ({"loss": 0.4}, {"delay": 7}, {"loss": 0.4, "delay": 7}):
        # Skip a key if the algorithm has a parameter of that name, which would take its value.
        if not network.keys() & subject.spec.parameters.keys():
            subject.pulls(*subject.arrays(*_SHAPES[0]), **network)


def _shares_only_messages(subject: Subject) -> None:
    """Check that the parties take the simulator's decisions when they share no object.

    Each comes from a separate call of `federate`, as it would in a separate process.
    """
    clients, dim, arms = _SHAPES[0]
    contexts, rewards, who = subject.arrays(clients, dim, arms)
    # Both runs use a perfect network, so its keys and the channel's are left out.
    network_keys = _NETWORK_KEYS - subject.spec.algorithm.parameters.keys()
    if subject.spec.channel:
        network_keys |= subject.spec.channel.parameters.keys()
    options = {key: value for key, value in subject.options.items() if key not in network_keys}
    sizes = {"horizon": len(who), "clients": clients, "dim": dim, "arms": arms}
    arguments = {"noise_scale": 0.1, "fixed_contexts": contexts[0], **sizes, **options}
    # Each is (server, clients). Client `i` comes from the `i`-th, and the server from the last.
    federations = [federate(subject.algorithm, **arguments) for _ in range(clients + 1)]
    parties = [federations[index][1][index] for index in range(clients)]
    network = Network(federations[-1][0], parties, None, np.random.default_rng(0))
    network.start()
    simulated = Subject(subject.algorithm, options).pulls(contexts, rewards, who)
    for pull, arm in enumerate(simulated["arm"]):
        _require(
            network.choose(who[pull], contexts[pull])[0] == arm,
            f"the arm differs from pull {pull}; keep no state on the algorithm, and send it",
        )
        network.learn(who[pull], float(rewards[pull, arm]), None)
        if who[pull] == clients - 1:
            network.end_round()


def _draws(case: _EnvironmentCase, seed: int, clients: int, dim: int, arms: int) -> Floats:
    """Play an environment at random, and return all that it generated, for a check to look at.

    There is a row for each arm of each pull: its context, then its mean and its reward. `arms` is
    ignored for a built-in environment with a fixed number of them.
    """
    arms = getattr(catalog.ENVIRONMENTS.get(str(case.reference)), "arms", None) or arms
    sizes = clients * _ROUNDS, clients, dim, arms
    # The clients arrive at random, and the noise level is 0.1.
    problem = Problem.generate(case.reference, "random", *sizes, 0.1, seed, **case.parameters)
    rng = np.random.default_rng(seed)
    draws = []
    for block, _, observe in problem.batches():
        draws.append(np.column_stack([block.contexts, block.means, block.rewards]))
        # An environment that reacts to pulls must be told of each.
        if observe:
            arm = int(rng.integers(arms))
            observe(int(block.clients[0]), arm, float(block.rewards[arm]))
    return np.concatenate(draws)


def _repeatable_problem(environment: _EnvironmentCase) -> None:
    """Check that one seed gives the same problem twice."""
    first, second = (_draws(environment, 0, *_SHAPES[0]) for _ in range(2))
    _require(np.array_equal(first, second), "draw only from setting.rng and from theta's rng")


def _within_unit_ball(environment: _EnvironmentCase) -> None:
    """Check that contexts have norms of at most 1, and that linear means lie in [-1, 1]."""
    is_linear = not defines(catalog.find("environment", environment.reference).cls, "pull_means")
    for shape in _SHAPES:
        draws = _draws(environment, 1, *shape)
        contexts, means = draws[:, :-2], draws[:, -2]
        _require(np.linalg.norm(contexts, axis=1).max() <= 1 + 1e-9, "a norm is above 1")
        if is_linear:
            _require(np.abs(means).max() <= 1 + 1e-9, "a mean is outside [-1, 1]")


def _outcomes(
    checks: Mapping[str, Callable[[_Case], None]], subjects: list[_Case]
) -> Iterator[Outcome]:
    """Run each check on every subject, and yield its outcome.

    An exception in the user's code ends the suite, since each later check would only repeat it.
    """
    for name, check in checks.items():
        try:
            for subject in subjects:
                check(subject)
        except _NonconformanceError as error:
            yield name, str(error)
        except PluginError as error:
            # The simulator itself stops at a falling count, whichever check is running.
            if isinstance(error.__cause__, FallingCountError):
                yield _COUNTS_RISE, str(error)
            else:
                yield "it runs without an error", f"{error} (while checking that {name})"
            return
        else:
            yield name, None


_PLAY_CHECKS = {
    "the same seed gives the same run": _repeatable,
    "arms are valid, on problems of many shapes": _valid_arms,
    _COUNTS_RISE: _rising_counts,
    "unpulled rewards do not matter": _blind_to_unpulled,
}
_PARTY_CHECKS = {
    "it runs under loss and delay": _survives_the_network,
    "the parties share nothing but messages": _shares_only_messages,
}
_ENVIRONMENT_CHECKS = {
    "the same seed gives the same problem": _repeatable_problem,
    "shapes are right and norms are at most 1": _within_unit_ball,
}


def check_algorithm(algorithm: str | type, /, **options: Any) -> Iterator[Outcome]:
    """Check an algorithm or a rule under these options, and yield each check's outcome."""
    subject = Subject(algorithm, options)
    checks = _PLAY_CHECKS | _PARTY_CHECKS if subject.spec.is_federated else _PLAY_CHECKS
    return _outcomes(checks, [subject])


def check_part(kind: str, part: str | type, /, **options: Any) -> Iterator[Outcome]:
    """Check a trigger or a channel, as `kind` says, and yield each check's outcome.

    It runs in the `algorithm` among the options, or else in each built-in that can take it.
    """
    names = [options.pop("algorithm")] if "algorithm" in options else catalog.PAIRS
    takers = [name for name in names if kind in algorithm_spec(name, options).replaceable]
    if not takers:
        raise InputError(f"{', '.join(names)} can take no {kind} with these options")
    return _outcomes(_PLAY_CHECKS, [Subject(name, {**options, kind: part}) for name in takers])


def check_environment(environment: str | type, /, **parameters: Any) -> Iterator[Outcome]:
    """Check an environment under these parameters, and yield each check's outcome."""
    return _outcomes(_ENVIRONMENT_CHECKS, [_EnvironmentCase(environment, parameters)])


def matrices_sent_whole(algorithm: str | type, /, **options: Any) -> list[str]:
    """Advice for each array that an algorithm sends in full, though it is always symmetric.

    Marked with `fb.symmetric`, it would count as about half the scalars. Such arrays are found by
    watching the messages of a test run.
    """
    is_symmetric: dict[tuple[str, str], bool] = {}  # by the message's kind and the array's name

    class Eavesdropper(Channel):
        """Notes whether each unmarked array has been symmetric in every message so far."""

        def carry(self, message: Message) -> Message:
            """Note if each array not marked as symmetric is so anyway, and pass the message on."""
            for name in message.arrays.keys() - {*message.symmetric}:
                array = message[name]
                could_be_halved = not asymmetry(array) and array.shape[-1] > 1
                key = message.kind, name
                is_symmetric[key] = is_symmetric.get(key, True) and could_be_halved
            return message

    subject = Subject(algorithm, options)
    if not subject.spec.is_federated or "channel" in {*subject.spec.parameters, *options}:
        return []
    arrays = subject.arrays(*_SHAPES[0])
    subject.pulls(*arrays, channel=Eavesdropper)
    if "loss" not in subject.spec.parameters:  # `on_lost` may resend a matrix without its mark
        subject.pulls(*arrays, channel=Eavesdropper, loss=0.4)
    return [
        f"{name} in each {kind} is symmetric, and is counted whole; send fb.symmetric({name}) to "
        "be charged for half, as the built-in protocols are"
        for (kind, name), always in sorted(is_symmetric.items())
        if always
    ]
