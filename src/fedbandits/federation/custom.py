"""The classes that a user extends to write a federated algorithm of their own."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, Self

from fedbandits.deferred import Floats, np
from fedbandits.errors import InputError, MessageError
from fedbandits.federation import custom_state
from fedbandits.federation.learner import Decision, Learner
from fedbandits.federation.mailbox import Mailbox, name_of
from fedbandits.federation.message import Message, plain_copies, require_symmetry
from fedbandits.federation.party import Party
from fedbandits.federation.symmetric import Symmetric
from fedbandits.interfaces import SCALAR_BITS, Setting
from fedbandits.plugins import Guard
from fedbandits.plugins.guard import Plugin, checked_index

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_HOOKS = ("start", "round_end", "lost")  # `on_start` and the like, so no kind may have these names
# The attributes that the library sets on a user's party. All others are the user's state.
_LIBRARY_ATTRIBUTES = (
    *("setting", "algorithm", "_mailbox", "_guard"),
    *("_outbox", "_has_started", "_shape", "_open"),
)


class FederatedAlgorithm:
    """The base class of an algorithm with a client and a server of your own.

    Its messages are counted for you, and it runs under `loss`, `delay`, channels and `federate`.
    The keyword arguments of your `__init__` are its parameters, which a party reads from
    `self.algorithm`. Set the attributes below on the class.

    Parameters
    ----------
    setting : Setting
        The problem's sizes, and a random generator.

    Attributes
    ----------
    client : subclass of Client
    server : subclass of Server, or None
        None, the default, for peers with no server.
    protocol : str or None
        "synchronous" asks for clients that take turns, in whole rounds.
    needs_fixed_arms : bool
        Whether it needs the same arms at every pull, which are then `setting.fixed_contexts`.

    Examples
    --------
    >>> import fedbandits as fb
    >>> class Site(fb.Client):
    ...     def select(self, contexts):
    ...         return self.algorithm.arm
    ...     def update(self, arm, context, reward):
    ...         self.send("report", reward=reward)
    >>> class Hub(fb.Server):
    ...     def on_report(self, message):
    ...         pass
    >>> class Reporting(fb.FederatedAlgorithm):
    ...     client, server = Site, Hub
    ...     def __init__(self, setting, arm=0):
    ...         super().__init__(setting)
    ...         self.arm = arm
    >>> fb.simulate(fb.Problem.generate(horizon=10), Reporting, arm=1).totals["messages"]
    10
    """

    client: ClassVar[type[Client]]
    server: ClassVar[type[Server] | None] = None
    protocol: ClassVar[str | None] = None
    needs_fixed_arms: ClassVar[bool] = False

    def __init__(self, setting: Setting) -> None:
        self.setting = setting


class _CustomParty(Party):
    """A user's client or server. It takes a message of the kind `k` in its method `on_k`."""

    setting: Setting
    algorithm: Any  # the `FederatedAlgorithm`, from which the party reads its parameters
    _guard: Guard
    _outbox: list[Message] | None  # None unless a hook that may send is running
    _has_started: bool

    @classmethod
    def _new(cls, algorithm: FederatedAlgorithm, setting: Setting, mailbox: Mailbox) -> Self:
        """Make a party. The library's attributes are set first, so its `__init__` can use them."""
        party = object.__new__(cls)
        party.setting = setting
        party.algorithm = algorithm
        party._mailbox = mailbox
        party._guard = Guard.of(cls)
        party._outbox = None
        party._has_started = False
        party._guard(cls.__init__, party)
        return party

    def on_start(self) -> None:
        """Define this to set up the party's state before the first pull. It may send."""

    def on_round_end(self) -> None:
        """Define this to act after each round, under `protocol = "synchronous"`. It may send.

        It runs for the clients in order, and then for the server.
        """

    def on_lost(self, message: Message) -> None:
        """Define this to react when a message that this party sent is lost.

        In a simulation, anything that it sends waits for the next pull.

        Parameters
        ----------
        message : Message
            The lost message, as it was sent. Its arrays are plain, so mark a symmetric one with
            `fb.symmetric` again if you resend it.
        """

    def send(self, kind: str, to: int | None = None, **arrays: ArrayLike | Symmetric) -> None:
        """Send a message. Only `update` and the `on_` methods may call this.

        Parameters
        ----------
        kind : str
            The recipient handles the message in its method `on_<kind>`.
        to : int, optional
            The client to send it to. By default, it goes to the server.
        **arrays : numbers or arrays of numbers
            They are copied, and each number counts as one scalar. A matrix that is wrapped in
            `fb.symmetric` counts as its upper triangle.
        """
        if self._outbox is None:
            raise InputError("send: only update() and the on_ methods may send, and select() not")
        if "bits" in arrays:
            raise InputError("send: kind, to and bits cannot name an array")
        if not isinstance(kind, str) or kind in _HOOKS:
            raise InputError(f"send: the kind should be a text other than {', '.join(_HOOKS)}")
        recipient = self._recipient_type(to)
        if not hasattr(recipient, f"on_{kind}"):
            raise InputError(f"send: {recipient.__name__} has no method on_{kind}(message)")
        symmetric = tuple(name for name, value in arrays.items() if isinstance(value, Symmetric))
        peer = None if to is None else int(to)
        message = self._mailbox.write(kind, peer, plain_copies(arrays), symmetric=symmetric)
        message.bits = SCALAR_BITS * message.scalars
        self._outbox.append(message)

    def _recipient_type(self, to: object) -> type:
        """The class of the party that `send(to=to)` addresses. Refuses one that is not there."""
        algorithm: type[FederatedAlgorithm] = type(self.algorithm)
        clients = self.setting.clients
        if to is None:
            if self.index is None or algorithm.server is None:
                raise InputError("send: say which client with to=, as there is no server to go to")
            return algorithm.server
        if isinstance(to, bool) or not isinstance(to, Integral) or not 0 <= int(to) < clients:
            raise InputError(f"send: to should be a client from 0 to {clients - 1}, not {to!r:.60}")
        return algorithm.client

    def _run(self, hook: Callable[..., object], *arguments: object) -> list[Message]:
        """Call one of the user's hooks, and return the messages that it sent."""
        outbox: list[Message] = []
        self._outbox = outbox
        try:
            self._guard(hook, *arguments)
        finally:
            self._outbox = None
        return outbox

    def _start(self) -> list[Message]:
        """Run the user's `on_start`, which may happen only once, and return what it sent."""
        if self._has_started:
            raise InputError(
                f"start: {name_of(self.index)} has started, or loaded a state, already"
            )
        messages = self._run(self.on_start)
        self._refuse_hidden_methods()
        self._has_started = True
        return messages

    def _refuse_hidden_methods(self) -> None:
        """Refuse an attribute, such as `self.forget = 0.9`, that hides a method of the library."""
        base = Server if self.index is None else Client
        for name in vars(self):
            if callable(getattr(base, name, None)):
                raise InputError(
                    f"{type(self).__name__}: self.{name} hides the library's {name}(); "
                    "give it another name"
                )

    def __getstate__(self) -> object:
        """The attributes to pickle or copy. Arrays that share memory are refused."""
        custom_state.refuse_views(self)
        return super().__getstate__()

    def _require_started(self, call: str) -> None:
        """Refuse the method named `call` if the user defined `on_start` and it has not run."""
        if not self._has_started and type(self).on_start is not _CustomParty.on_start:
            raise InputError(
                f"{call}: {name_of(self.index)} has not started; call start() on every party "
                "before you carry any message"
            )

    def _check(self, message: Message) -> None:
        """Refuse a message that has no handler here, or whose symmetry or size is spoilt."""
        # `on_start` and the other hooks look like handlers, but no message may call them.
        if message.kind in _HOOKS or not hasattr(self, f"on_{message.kind}"):
            raise MessageError(f"{name_of(self.index)} takes no {message.kind}")
        require_symmetry(message)
        message.check_bits()

    def _receive(self, message: Message) -> list[Message]:
        """Pass the user's `on_<kind>` a copy of the message, as it may keep or change it."""
        return self._dispatch_received(message.changed())

    def _dispatch_received(self, message: Message) -> list[Message]:
        """Run the user's `on_<kind>` for this message, and return what it sent."""
        return self._run(getattr(self, f"on_{message.kind}"), message)

    def _end_round(self, pulled_by: Sequence[int] | None) -> list[Message]:
        """Run the user's `on_round_end`, and return the messages that it sent."""
        return self._run(self.on_round_end)

    def _handle_outgoing_loss(self, message: Message) -> list[Message]:
        """Tell the user's `on_lost` that this party's message was lost, and return what it sent."""
        return self._run(self.on_lost, message)

    def _state(self) -> dict[str, Any]:
        """The user's attributes, under the stored name `own`, and whether the party has started."""
        attributes = custom_state.users_state(self, self.setting, _LIBRARY_ATTRIBUTES)
        return {"own": attributes, "has_started": self._has_started}

    def _load(self, state: dict[str, Any]) -> None:
        """Restore the user's attributes from what `_state` returned."""
        plugin = Plugin(self, self.setting, self._guard)
        custom_state.load_users_states([plugin], [state["own"]], _LIBRARY_ATTRIBUTES)
        self._has_started = state["has_started"]

    def _plugins(self) -> list[type]:
        """The user's classes, whose files must be loaded before this party can be unpickled."""
        return [type(self), type(self.algorithm)]


class Server(_CustomParty):
    """The base class of the server of a `FederatedAlgorithm`.

    Set up its state in `on_start`, and define `on_<kind>(message)` for each kind of message that
    it receives. Those methods may call `send`.

    Attributes
    ----------
    setting : Setting
        The problem's sizes, and the server's random generator.
    algorithm : FederatedAlgorithm
        Read the algorithm's parameters from it, and keep no state there.
    index : None
        The server has no number.

    Examples
    --------
    >>> import fedbandits as fb
    >>> class Hub(fb.Server):
    ...     def on_start(self):
    ...         self.total = 0.0
    ...     def on_report(self, message):
    ...         self.total += message["reward"]
    >>> class Site(fb.Client):
    ...     def select(self, contexts):
    ...         return 0
    ...     def update(self, arm, context, reward):
    ...         self.send("report", reward=reward)
    >>> class Reporting(fb.FederatedAlgorithm):
    ...     client, server = Site, Hub
    >>> sizes = {"horizon": 9, "clients": 2, "dim": 2, "arms": 2}
    >>> server, clients = fb.federate(Reporting, **sizes, noise_scale=0.1)
    >>> server.start()
    []
    >>> server.receive(*clients[0].learn(0.5, context=[1, 0]))
    []
    >>> server.total
    0.5
    """


class Client(_CustomParty, Learner, ABC):
    """The base class of a client of a `FederatedAlgorithm`.

    Define `select` and `update`, set up its state in `on_start`, and define `on_<kind>(message)`
    for each kind of message that it receives. All of those but `select` may call `send`.

    Attributes
    ----------
    setting : Setting
        The problem's sizes, and this client's random generator.
    algorithm : FederatedAlgorithm
        Read the algorithm's parameters from it, and keep no state there.
    index : int
        The client's number, from 0.

    Examples
    --------
    >>> import fedbandits as fb
    >>> import numpy as np
    >>> class Site(fb.Client):
    ...     def on_start(self):
    ...         self.model = fb.Ridge(self.setting.dim)
    ...     def select(self, contexts):
    ...         return int(np.argmax(contexts @ self.model.theta + self.model.norms(contexts)))
    ...     def update(self, arm, context, reward):
    ...         self.model.add(context, reward)
    >>> class Alone(fb.FederatedAlgorithm):
    ...     client = Site
    >>> run = fb.simulate(fb.Problem.generate(horizon=200, clients=2, dim=3), Alone)
    >>> run.totals["regret"] < run.random_regret
    True
    """

    @classmethod
    def _new(cls, algorithm: FederatedAlgorithm, setting: Setting, mailbox: Mailbox) -> Self:
        """Make a user's client, with the shape of its contexts and no pull awaiting a reward."""
        client = super()._new(algorithm, setting, mailbox)
        client._shape = setting.arms, setting.dim
        client._open = {}
        return client

    @abstractmethod
    def select(self, contexts: Floats) -> int:
        """Define this to choose the arm to pull. It may not send.

        Parameters
        ----------
        contexts : array of shape (arms, dim)
            A row for each arm on offer.

        Returns
        -------
        int
            The row to pull.
        """

    @abstractmethod
    def update(self, arm: int | None, context: Floats, reward: float) -> None:
        """Define this to learn from a pull. It may send.

        Parameters
        ----------
        arm : int or None
            The row that was pulled, or None for a pull made elsewhere: `learn(context=...)`.
        context : array of shape (dim,)
            That arm's context.
        reward : float
            What it paid.
        """

    def _checked_contexts(self, given: ArrayLike) -> Floats:
        """Check the contexts, and that they are the fixed ones if the algorithm needs those."""
        contexts = super()._checked_contexts(given)
        fixed = self.setting.fixed_contexts
        if fixed is not None and not np.array_equal(contexts, fixed):
            raise InputError("contexts: this algorithm needs its fixed_contexts at every pull")
        return contexts

    def _select(self, contexts: Floats) -> tuple[int, int]:
        """Ask the user's `select` for an arm. The layer is always 0."""
        # `select` gets a copy of the contexts, since a view would expose later pulls.
        chosen = self._guard(self.select, contexts.copy())
        return checked_index(self._guard, chosen, len(contexts), "select() must return"), 0

    def _update(
        self, decision: Decision, reward: float, noise_level: float | None, pull: int | None
    ) -> list[Message]:
        """Run the user's `update` on a copy of the context, and return what it sent."""
        return self._run(self.update, decision.arm, decision.context.copy(), reward)

    def _state(self) -> dict[str, Any]:
        """The party's state, with the decisions that await a reward."""
        return super()._state() | {"decisions": self._saved_decisions()}

    def _load(self, state: dict[str, Any]) -> None:
        """Restore the party's state, and the decisions that await a reward."""
        super()._load(state)
        self._load_decisions(state["decisions"])
