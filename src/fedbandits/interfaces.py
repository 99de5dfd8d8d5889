"""The classes that a user's own code extends.

Keyword arguments of a subclass's `__init__`, with defaults, are its parameters: a study can
sweep them, and they become columns of the tables.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

if TYPE_CHECKING:
    from fedbandits.deferred import Floats, Generator, Ints

SCALAR_BITS = 64


@dataclass
class Ledger:
    """The running count of all that an algorithm has sent.

    Attributes
    ----------
    messages : int
        How many messages were sent. An exchange is two messages.
    scalars : int
        How many numbers those messages carried.
    bits_saved : int
        How many fewer bits they took than 64 for each number.

    Examples
    --------
    >>> import fedbandits as fb
    >>> ledger = fb.Ledger()
    >>> ledger.exchange(up=5, down=5)
    >>> ledger.send(2, bits=16)
    >>> ledger
    Ledger(messages=3, scalars=12, bits_saved=112)
    """

    messages: int = 0
    scalars: int = 0
    bits_saved: int = 0

    def send(self, scalars: int, bits: int | None = None) -> None:
        """Count one message, to or from the server.

        Parameters
        ----------
        scalars : int
            How many numbers it carries.
        bits : int, optional
            Its size in bits, if that is not 64 for each number.
        """
        _require_whole("scalars", scalars)
        if bits is not None:
            _require_whole("bits", bits)
            self.bits_saved += SCALAR_BITS * int(scalars) - int(bits)
        self.messages += 1
        self.scalars += int(scalars)

    def exchange(self, up: int, down: int) -> None:
        """Count two messages: an upload, and the download that answers it.

        Parameters
        ----------
        up, down : int
            How many numbers each carries.
        """
        _require_whole("scalars", down)  # before anything is counted
        self.send(up)
        self.send(down)


def _require_whole(unit: str, count: int) -> None:
    """Raise `ValueError` unless a message's count of scalars or bits is a whole number from 0."""
    if not 0 <= count < math.inf or count != int(count):
        raise ValueError(f"a message carries a whole number of {unit}, not {count!r}")


@dataclass(frozen=True)
class Setting:
    """What is known before the first pull. Each class of yours gets one, as `self.setting`.

    Attributes
    ----------
    horizon : int
        `T`, the number of pulls by all the clients together.
    clients : int
        `M`, the number of clients.
    dim : int
        `d`, the length of a context.
    arms : int
        `K`, the most arms that any pull offers.
    rng : numpy.random.Generator
        Draw only from this, so that a seed fixes the run.
    noise_scale : float
        The standard deviation of the noise that an algorithm's widths should assume.
    delta : float
        The chance of failure that an algorithm's confidence intervals should allow.
    fixed_contexts : array of shape (arms, dim), or None
        The contexts of every pull, for an algorithm that sets `needs_fixed_arms`.

    Examples
    --------
    Make one yourself to try a class outside the simulator.

    >>> import fedbandits as fb
    >>> import numpy as np
    >>> setting = fb.Setting(horizon=100, clients=4, dim=3, arms=5, rng=np.random.default_rng(0))
    >>> setting.horizon // setting.clients
    25
    """

    horizon: int
    clients: int
    dim: int
    arms: int
    rng: Generator
    noise_scale: float = 0.0
    delta: float = 0.1
    fixed_contexts: Floats | None = None


class Statistics(NamedTuple):
    """The ridge regression that a client decides from, as a `ChoiceRule` is given it.

    The arrays are copies, so changing them does not affect the client.

    Attributes
    ----------
    gram : array of shape (dim, dim)
        `A = ridge I + sum of x x^T`, over the contexts `x` that were pulled.
    inverse : array of shape (dim, dim)
        `A^-1`.
    b : array of shape (dim,)
        The sum of `reward * x`.
    theta : array of shape (dim,)
        The estimate `A^-1 b`.

    Examples
    --------
    >>> import fedbandits as fb
    >>> import numpy as np
    >>> A, b = np.diag([2.0, 1.0]), np.array([1.0, 0.0])
    >>> statistics = fb.Statistics(A, np.linalg.inv(A), b, np.linalg.solve(A, b))
    >>> np.eye(2) @ statistics.theta  # the estimated reward of each of two arms
    array([0.5, 0. ])
    """

    gram: Floats
    inverse: Floats
    b: Floats
    theta: Floats


class Algorithm(ABC):
    """The base class of an algorithm that plays all the clients and the server in one object.

    It counts its own messages. To have them counted, lost and delayed for you, extend
    `FederatedAlgorithm` instead.

    Parameters
    ----------
    setting : Setting
        The problem's sizes, and a random generator.

    Attributes
    ----------
    ledger : Ledger
        Report here each message that the algorithm would send.
    protocol : str or None
        Set it to "synchronous" on the class to ask for clients that take turns, in whole rounds.

    Examples
    --------
    >>> import fedbandits as fb
    >>> class FirstArm(fb.Algorithm):
    ...     def choose(self, client, contexts):
    ...         return 0
    ...     def update(self, client, context, reward):
    ...         self.ledger.send(len(context) + 1)
    >>> fb.simulate(fb.Problem.generate(horizon=10, dim=3), FirstArm).totals["scalars"]
    40
    """

    protocol: ClassVar[str | None] = None

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.ledger = Ledger()

    @abstractmethod
    def choose(self, client: int, contexts: Floats) -> int:
        """Choose the arm that a client pulls.

        Parameters
        ----------
        client : int
            The client that is about to pull, from 0.
        contexts : array of shape (arms, dim)
            A row for each arm on offer.

        Returns
        -------
        int
            The row to pull.
        """

    @abstractmethod
    def update(self, client: int, context: Floats, reward: float) -> None:
        """Learn the reward of the arm just pulled.

        Parameters
        ----------
        client : int
            The client that pulled.
        context : array of shape (dim,)
            The context of the arm that it pulled.
        reward : float
            What the arm paid.
        """


class ChoiceRule(ABC):
    """The base class of a rule that chooses arms from a client's ridge regression.

    A built-in protocol keeps the regression, shares it among the clients, and counts the messages.

    Parameters
    ----------
    setting : Setting
        The problem's sizes, and a random generator.

    Attributes
    ----------
    protocol : str
        The protocol that the rule runs under unless another is given: "asynchronous" (the
        default), "synchronous", "push", "batched", "centralised" or "none". Set it on the class.

    Examples
    --------
    >>> import fedbandits as fb
    >>> import numpy as np
    >>> class Greedy(fb.ChoiceRule):
    ...     def choose(self, contexts, statistics):
    ...         return int(np.argmax(contexts @ statistics.theta))
    >>> run = fb.simulate(fb.Problem.generate(horizon=200, clients=2, dim=3), Greedy)
    >>> run.totals["regret"] < run.random_regret
    True
    """

    protocol: ClassVar[str] = "asynchronous"

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    @abstractmethod
    def choose(self, contexts: Floats, statistics: Statistics) -> int:
        """Choose the arm to pull.

        Parameters
        ----------
        contexts : array of shape (arms, dim)
            A row for each arm on offer.
        statistics : Statistics
            The regression of the client that is about to pull.

        Returns
        -------
        int
            The row to pull.
        """


class LayeredRule(ChoiceRule):
    """The base class of a choice rule that keeps several regressions, or weights its pulls.

    Parameters
    ----------
    setting : Setting
        The problem's sizes, and a random generator.

    Attributes
    ----------
    layers : int
        How many regressions each client keeps, from 1 to 1000. Set it on the class, or in
        `__init__`.

    Examples
    --------
    Explore at random into layer 0, and then exploit its estimate.

    >>> import fedbandits as fb
    >>> import numpy as np
    >>> class ExploreFirst(fb.LayeredRule):
    ...     layers = 2
    ...     pulls = 0
    ...     def choose(self, contexts, statistics):
    ...         self.pulls += 1
    ...         if self.pulls <= 20:
    ...             return int(self.setting.rng.integers(len(contexts))), 0
    ...         return int(np.argmax(contexts @ statistics[0].theta)), 1
    >>> fb.simulate(fb.Problem.generate(horizon=50, dim=3), ExploreFirst).layer_pulls
    [20, 30]
    """

    layers: int = 1

    @abstractmethod
    def choose(self, contexts: Floats, statistics: Sequence[Statistics]) -> tuple[int, int]:  # type: ignore[override]
        """Choose the arm to pull, and the layer that learns from it.

        Parameters
        ----------
        contexts : array of shape (arms, dim)
            A row for each arm on offer.
        statistics : sequence of Statistics
            The client's regression in each layer.

        Returns
        -------
        arm : int
            The row to pull.
        layer : int
            The layer that the pull is added to.
        """

    def weight(self, context: Floats, statistics: Statistics, noise_level: float | None) -> float:
        """Weight a pull before it is added to its layer. By default, every weight is 1.

        Parameters
        ----------
        context : array of shape (dim,)
            The context `x` that was pulled.
        statistics : Statistics
            The regression of the pull's layer, without this pull.
        noise_level : float or None
            The standard deviation of this reward's noise, if the problem tells it.

        Returns
        -------
        float
            The weight `u`, at least 0. The pull adds `u x x^T` to `A`, and `u reward x` to `b`.
        """
        return 1.0


class TriggerState(NamedTuple):
    """What a client knows just after a pull, as a `Trigger` is given it.

    Attributes
    ----------
    client : int
        The client that pulled.
    pull : int
        The pull's number, from 0. A simulation counts all the clients' pulls. A client from
        `federate` counts its own, unless `learn` is given `pull`.
    layer : int
        The layer that the pull was added to.
    gain : float
        `logdet(A + dA) - logdet(A)` in that layer, where `dA` holds the unsent pulls.
    unsent : int
        That layer's pulls since its last upload, this one included.
    round : int
        The round, from 1. Under a protocol without rounds, each of the client's pulls is a round.
    rounds_since_sync : int
        The rounds since that layer was last synchronised, this one included.

    Examples
    --------
    >>> import fedbandits as fb
    >>> state = fb.TriggerState(0, 7, 0, gain=0.4, unsent=3, round=3, rounds_since_sync=3)
    >>> state.rounds_since_sync * state.gain > 1  # the synchronous protocol's test, at D = 1
    True
    """

    client: int
    pull: int
    layer: int
    gain: float
    unsent: int
    round: int
    rounds_since_sync: int


class Trigger(ABC):
    """The base class of a test that decides when a client communicates.

    It replaces a built-in protocol's determinant test. One object serves all the clients.

    Parameters
    ----------
    setting : Setting
        The problem's sizes, and a random generator.

    Examples
    --------
    >>> import fedbandits as fb
    >>> class EveryTenth(fb.Trigger):
    ...     def fires(self, state):
    ...         return state.unsent >= 10
    >>> problem = fb.Problem.generate(horizon=50, clients=1, dim=3)
    >>> int(fb.simulate(problem, "fedlinucb", trigger=EveryTenth).totals["exchanges"])
    5
    """

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    @abstractmethod
    def fires(self, state: TriggerState) -> bool:
        """Decide whether the client that has just pulled communicates.

        Parameters
        ----------
        state : TriggerState
            What the client knows.

        Returns
        -------
        bool
            True to communicate.
        """


class Environment(ABC):
    """The base class of a generated problem: it draws `theta` and the contexts.

    Each has a norm of at most 1. An arm's mean is `context . theta`, and the simulator adds the
    noise. Only `contexts` must be defined.

    Parameters
    ----------
    setting : Setting
        The problem's sizes, and a random generator.

    Examples
    --------
    >>> import fedbandits as fb
    >>> import numpy as np
    >>> class TwoArms(fb.Environment):
    ...     def theta(self, rng):
    ...         return np.array([1.0, 0.0])
    ...     def contexts(self, pulls, clients):
    ...         return np.tile(np.eye(2), (len(pulls), 1, 1))
    >>> problem = fb.Problem.generate(TwoArms, horizon=100, dim=2, arms=2)
    >>> fb.simulate(problem, "linucb").random_regret
    50.0
    """

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    def theta(self, rng: Generator) -> Floats:
        """Draw the true model. By default, it is uniform on the unit sphere.

        Parameters
        ----------
        rng : numpy.random.Generator
            The generator to draw it from.

        Returns
        -------
        array of shape (dim,), or (clients, dim) to give each client a model
        """
        direction = rng.standard_normal(self.setting.dim)
        return direction / math.sqrt(math.fsum(direction**2))

    @abstractmethod
    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        """Draw the arms on offer at some consecutive pulls.

        Parameters
        ----------
        pulls : array of shape (n,)
            The pulls' numbers, counted from 0.
        clients : array of shape (n,)
            The client of each pull.

        Returns
        -------
        array of shape (n, arms, dim)
        """

    def fixed_contexts(self) -> Floats | None:
        """Declare that every pull offers the same arms, as some algorithms need.

        Returns
        -------
        array of shape (arms, dim), or None
            The contexts that every pull offers, in this order. None, the default, if they change.
        """
        return None

    def pull_means(self, pulls: Ints, clients: Ints, contexts: Floats, means: Floats) -> Floats:
        """Change the arms' true means, to make a problem that is not linear or not stationary.

        Parameters
        ----------
        pulls, clients : arrays of shape (n,)
            The pulls' numbers, and the client of each.
        contexts : array of shape (n, arms, dim)
            The arms on offer.
        means : array of shape (n, arms)
            The linear means, `context . theta`, which are returned by default.

        Returns
        -------
        array of shape (n, arms)
            The means that rewards and regret rest on.
        """
        return means

    def pull_noise(self, pulls: Ints, clients: Ints, levels: Floats) -> Floats:
        """Change the standard deviation of each pull's noise, which its client is told.

        Parameters
        ----------
        pulls, clients : arrays of shape (n,)
            The pulls' numbers, and the client of each.
        levels : array of shape (n,)
            The problem's usual levels, which are returned by default.

        Returns
        -------
        array of shape (n,)
        """
        return levels

    def pull_rewards(self, pulls: Ints, clients: Ints, means: Floats, noise: Floats) -> Floats:
        """Change what each arm pays. Regret is still measured on `means`.

        Parameters
        ----------
        pulls, clients : arrays of shape (n,)
            The pulls' numbers, and the client of each.
        means : array of shape (n, arms)
            The true means.
        noise : array
            The noise that the simulator drew, ready to be added to `means`.

        Returns
        -------
        array of shape (n, arms)
            The rewards; by default, `means + noise`.
        """
        return means + noise

    def observe(self, client: int, arm: int, reward: float) -> None:  # noqa: B027
        """React to a pull. If you define this, it is called before the next pull is drawn.

        Parameters
        ----------
        client : int
            The client that pulled.
        arm : int
            The arm that it pulled.
        reward : float
            What the arm paid.
        """
