"""What every algorithm, part and environment must do, built in or not."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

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
# Clients, dimension and arms.
_SHAPES = ((3, 4, 5), (1, 1, 1), (2, 3, 7), (2, 7, 3))
_COUNTS_RISE = "counts never fall"
_ROUNDS = 60
_OF_NETWORK = {"loss", "delay", "channel"}

Outcome = tuple[str, str | None]  # a check, and its fault if it failed


class Environment(NamedTuple):
    reference: str | type
    parameters: Mapping[str, Any]


class _NonconformanceError(Exception):
    pass


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise _NonconformanceError(fault)


class Subject(NamedTuple):
    """An algorithm, with the options that it is checked under."""

    algorithm: str | type
    options: Mapping[str, Any]

    @property
    def spec(self) -> AlgorithmSpec:
        return algorithm_spec(self.algorithm, self.options)

    def arrays(self, clients: int, dim: int, arms: int) -> tuple[Any, Any, Any]:
        """The contexts, rewards and clients of a problem that the algorithm can play."""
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

    def pulls(self, contexts: Any, rewards: Any, clients: Any, **network: Any) -> Columns:
        levels = np.full(len(clients), 0.1)
        problem = Problem.from_arrays(contexts, rewards, clients, noise_levels=levels)
        options = {"noise_scale": 0.1, **self.options, **network}
        run = simulate(problem, self.algorithm, record_pulls=True, **options)
        assert run.recorded is not None
        return run.recorded


def _require_same(first: Columns, second: Columns, advice: str) -> None:
    for name in ("arm", *_COUNTS):
        differing = np.flatnonzero(first[name] != second[name])
        if differing.size:
            raise _NonconformanceError(f"the {name} differs from pull {differing[0]}; {advice}")


def _repeatable(subject: Subject) -> None:
    first, second = (subject.pulls(*subject.arrays(*_SHAPES[0])) for _ in range(2))
    _require_same(first, second, "draw only from setting.rng, and keep no state on the class")


def _valid_arms(subject: Subject) -> None:
    for clients, dim, arms in _SHAPES:
        contexts, rewards, who = subject.arrays(clients, dim, arms)
        if not subject.spec.needs_fixed_arms:
            contexts[5] = 0.0
        pulled = subject.pulls(contexts, rewards, who)["arm"]
        _require(((pulled >= 0) & (pulled < arms)).all(), f"an arm is not among the {arms} offered")


def _rising_counts(subject: Subject) -> None:
    pulls = subject.pulls(*subject.arrays(*_SHAPES[0]))
    for name in _COUNTS:
        _require((np.diff(pulls[name], prepend=0) >= 0).all(), f"the count of {name} fell")


def _blind_to_unpulled(subject: Subject) -> None:
    contexts, rewards, clients = subject.arrays(*_SHAPES[0])
    first = subject.pulls(contexts, rewards, clients)
    was_pulled = np.arange(rewards.shape[1]) == first["arm"][:, None]
    second = subject.pulls(contexts, np.where(was_pulled, rewards, 9 - rewards), clients)
    _require_same(first, second, "only rewards that were never pulled were changed")


def _survives_the_network(subject: Subject) -> None:
    """Play under loss and delay. A fault shows as an exception in the algorithm's own code."""
    for network in ({"loss": 0.4}, {"delay": 7}, {"loss": 0.4, "delay": 7}):
        if not network.keys() & subject.spec.parameters.keys():
            subject.pulls(*subject.arrays(*_SHAPES[0]), **network)


def _shares_only_messages(subject: Subject) -> None:
    """Each party comes from a federation of its own, as it would in a process of its own."""
    clients, dim, arms = _SHAPES[0]
    contexts, rewards, who = subject.arrays(clients, dim, arms)
    network_keys = _OF_NETWORK - subject.spec.algorithm.parameters.keys()
    if subject.spec.channel:
        network_keys |= subject.spec.channel.parameters.keys()
    options = {key: value for key, value in subject.options.items() if key not in network_keys}
    sizes = {"horizon": len(who), "clients": clients, "dim": dim, "arms": arms}
    arguments = {"noise_scale": 0.1, "fixed_contexts": contexts[0], **sizes, **options}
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


def _draws(made: Environment, seed: int, clients: int, dim: int, arms: int) -> Any:
    """An environment's contexts, means and rewards under random play, to which it may react."""
    arms = getattr(catalog.ENVIRONMENTS.get(str(made.reference)), "arms", None) or arms
    sizes = clients * _ROUNDS, clients, dim, arms
    problem = Problem.generate(made.reference, "random", *sizes, 0.1, seed, **made.parameters)
    rng = np.random.default_rng(seed)
    draws = []
    for block, _, observe in problem.batches():
        draws.append(np.column_stack([block.contexts, block.means, block.rewards]))
        if observe:
            arm = int(rng.integers(arms))
            observe(int(block.clients[0]), arm, float(block.rewards[arm]))
    return np.concatenate(draws)


def _repeatable_problem(environment: Environment) -> None:
    first, second = (_draws(environment, 0, *_SHAPES[0]) for _ in range(2))
    _require(np.array_equal(first, second), "draw only from setting.rng and from theta's rng")


def _within_unit_ball(environment: Environment) -> None:
    is_linear = not defines(catalog.find("environment", environment.reference).cls, "pull_means")
    for shape in _SHAPES:
        draws = _draws(environment, 1, *shape)
        _require(np.linalg.norm(draws[:, :-2], axis=1).max() <= 1 + 1e-9, "a norm is above 1")
        if is_linear:
            _require(np.abs(draws[:, -2]).max() <= 1 + 1e-9, "a mean is outside [-1, 1]")


def _outcomes(
    checks: Mapping[str, Callable[[Any], None]], subjects: list[Any]
) -> Iterator[Outcome]:
    """An exception ends the suite, since each later check would only repeat it."""
    for name, check in checks.items():
        try:
            for subject in subjects:
                check(subject)
        except _NonconformanceError as error:
            yield name, str(error)
        except PluginError as error:
            if isinstance(error.__cause__, FallingCountError):
                yield _COUNTS_RISE, str(error)
            else:
                yield "it runs without an error", f"{error} (while checking that {name})"
            return
        else:
            yield name, None


_OF_PLAY = {
    "the same seed gives the same run": _repeatable,
    "arms are valid, on problems of many shapes": _valid_arms,
    _COUNTS_RISE: _rising_counts,
    "unpulled rewards do not matter": _blind_to_unpulled,
}
_OF_PARTIES = {
    "it runs under loss and delay": _survives_the_network,
    "the parties share nothing but messages": _shares_only_messages,
}
_OF_ENVIRONMENTS = {
    "the same seed gives the same problem": _repeatable_problem,
    "shapes are right and norms are at most 1": _within_unit_ball,
}


def check_algorithm(algorithm: str | type, /, **options: Any) -> Iterator[Outcome]:
    subject = Subject(algorithm, options)
    checks = _OF_PLAY | _OF_PARTIES if subject.spec.is_federated else _OF_PLAY
    return _outcomes(checks, [subject])


def check_part(kind: str, part: str | type, /, **options: Any) -> Iterator[Outcome]:
    """A trigger or a channel, in the `algorithm` given, or else in each built-in that takes one."""
    names = [options.pop("algorithm")] if "algorithm" in options else catalog.PAIRS
    takers = [name for name in names if kind in algorithm_spec(name, options).replaceable]
    if not takers:
        raise InputError(f"{', '.join(names)} can take no {kind} with these options")
    return _outcomes(_OF_PLAY, [Subject(name, {**options, kind: part}) for name in takers])


def check_environment(environment: str | type, /, **parameters: Any) -> Iterator[Outcome]:
    return _outcomes(_OF_ENVIRONMENTS, [Environment(environment, parameters)])


def matrices_sent_whole(algorithm: str | type, /, **options: Any) -> list[str]:
    """A note on each array that an algorithm sends whole, though it is always symmetric."""
    is_symmetric: dict[tuple[str, str], bool] = {}

    class Eavesdropper(Channel):
        def carry(self, message: Message) -> Message:
            for name in message.arrays.keys() - {*message.symmetric}:
                could_be_halved = np.size(message[name]) > 1 and not asymmetry(message[name])
                key = message.kind, name
                is_symmetric[key] = is_symmetric.get(key, True) and could_be_halved
            return message

    subject = Subject(algorithm, options)
    if subject.spec.is_federated and "channel" not in {*subject.spec.parameters, *options}:
        subject.pulls(*subject.arrays(*_SHAPES[0]), channel=Eavesdropper)
    return [
        f"{name} in each {kind} is symmetric, and is counted whole; send fb.symmetric({name}) to "
        "be charged for half, as the built-in protocols are"
        for (kind, name), always in sorted(is_symmetric.items())
        if always
    ]
