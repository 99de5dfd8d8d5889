"""The classes that a user extends to write a federated algorithm of their own."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

from fedbandits.deferred import Floats, np
from fedbandits.errors import InputError, MessageError
from fedbandits.federation import custom_state
from fedbandits.federation.learner import Decision, Learner
from fedbandits.federation.mailbox import Mailbox, name_of
from fedbandits.federation.message import Message, numeric_copy, usual_bits
from fedbandits.federation.party import Party
from fedbandits.federation.symmetric import Symmetric, asymmetry
from fedbandits.interfaces import Setting
from fedbandits.plugins import Guard
from fedbandits.plugins.guard import checked_index

_HOOKS = ("start", "round_end", "lost")  # `on_start` and the like, so no kind may have these names
_NOT_THE_USERS = (
    *("setting", "algorithm", "_mailbox", "_guard"),
    *("_outbox", "_has_started", "_shape", "_open"),
)


class FederatedAlgorithm:
    """Names its `client` and `server` classes. The arguments of `__init__` are its parameters."""

    client: ClassVar[type[Client]]
    server: ClassVar[type[Server] | None] = None  # None for peers with no server
    # "synchronous" asks for clients that take turns, in whole rounds.
    protocol: ClassVar[str | None] = None
    # Whether it needs the same arms at every pull, which are then `setting.fixed_contexts`.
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
        """Set up the party's state. This hook may send messages."""

    def on_round_end(self) -> None:
        """Runs after each round, for the clients in order and then the server. It may send."""

    def on_lost(self, message: Message) -> None:
        """A message that this party sent was lost. Anything sent here waits for the next pull."""

    def send(self, kind: str, to: int | None = None, **arrays: Any) -> None:
        """Send copies of these numbers and arrays to the client `to`, or else to the server."""
        if self._outbox is None:
            raise InputError("send: only update() and the on_ methods may send, and select() not")
        if "bits" in arrays:
            raise InputError("send: kind, to and bits cannot name an array")
        if not isinstance(kind, str) or kind in _HOOKS:
            raise InputError(f"send: the kind should be a text other than {', '.join(_HOOKS)}")
        recipient = self._recipient_type(to)
        if not hasattr(recipient, f"on_{kind}"):
            raise InputError(f"send: {recipient.__name__} has no method on_{kind}(message)")
        halved = tuple(name for name, value in arrays.items() if isinstance(value, Symmetric))
        arrays |= {name: arrays[name].matrices for name in halved}
        copies = {name: numeric_copy(name, value) for name, value in arrays.items()}
        message = self._mailbox.write(kind, None if to is None else int(to), copies, None, halved)
        message.bits = usual_bits(message)
        self._outbox.append(message)

    def _recipient_type(self, to: Any) -> type:
        algorithm: type[FederatedAlgorithm] = type(self.algorithm)
        clients = self.setting.clients
        if to is None:
            if self.index is None or algorithm.server is None:
                raise InputError("send: say which client with to=, as there is no server to go to")
            return algorithm.server
        if isinstance(to, bool) or not isinstance(to, Integral) or not 0 <= int(to) < clients:
            raise InputError(f"send: to should be a client from 0 to {clients - 1}, not {to!r:.60}")
        return algorithm.client

    def _run(self, hook: Callable[..., Any], *arguments: Any) -> list[Message]:
        """Call one of the user's hooks, and return the messages that it sent."""
        outbox: list[Message] = []
        self._outbox = outbox
        try:
            self._guard(hook, *arguments)
        finally:
            self._outbox = None
        return outbox

    def _start(self) -> list[Message]:
        if self._has_started:
            raise InputError(
                f"start: {name_of(self.index)} has started, or loaded a state, already"
            )
        messages = self._run(self.on_start)
        self._refuse_hidden_methods()
        self._has_started = True
        return messages

    def _refuse_hidden_methods(self) -> None:
        base = Server if self.index is None else Client
        for name in vars(self):
            if callable(getattr(base, name, None)):
                raise InputError(
                    f"{type(self).__name__}: self.{name} hides the library's {name}(); "
                    "give it another name"
                )

    def __getstate__(self) -> dict[str, Any]:
        custom_state.refuse_views(self)
        return vars(self)

    def _require_started(self, call: str) -> None:
        if not self._has_started and type(self).on_start is not _CustomParty.on_start:
            raise InputError(
                f"{call}: {name_of(self.index)} has not started; call start() on every party "
                "before you carry any message"
            )

    def _check(self, message: Message) -> None:
        if message.kind in _HOOKS or not hasattr(self, f"on_{message.kind}"):
            raise MessageError(f"{name_of(self.index)} takes no {message.kind}")
        for name in message.symmetric:
            if fault := asymmetry(message[name]):
                raise MessageError(f"{name} {fault}")
        message.check_bits()

    def _dispatch_received(self, message: Message) -> list[Message]:
        return self._run(getattr(self, f"on_{message.kind}"), message)

    def _end_round(self, pulled_by: Sequence[int] | None) -> list[Message]:
        return self._run(self.on_round_end)

    def _handle_outgoing_loss(self, message: Message) -> list[Message]:
        return self._run(self.on_lost, message)

    def _state(self) -> dict[str, Any]:
        own = custom_state.users_state(self, self.setting, _NOT_THE_USERS)
        return {"own": own, "has_started": self._has_started}

    def _load(self, state: dict[str, Any]) -> None:
        self._guard(custom_state.load_users_state, self, self.setting, state["own"], _NOT_THE_USERS)
        self._has_started = state["has_started"]

    def _plugins(self) -> list[type]:
        return [type(self), type(self.algorithm)]


class Server(_CustomParty):
    """The server of a `FederatedAlgorithm`. Its `index` is None."""


class Client(_CustomParty, Learner, ABC):
    """A client of a `FederatedAlgorithm`."""

    @classmethod
    def _new(cls, algorithm: FederatedAlgorithm, setting: Setting, mailbox: Mailbox) -> Self:
        client = super()._new(algorithm, setting, mailbox)
        client._shape = setting.arms, setting.dim
        client._open = {}
        return client

    @abstractmethod
    def select(self, contexts: Floats) -> int:
        """The row of `contexts`, of shape (arms, dim), to pull."""

    @abstractmethod
    def update(self, arm: int | None, context: Floats, reward: float) -> None:
        """Learn from a pull, whose `arm` is None if it was made elsewhere. It may send."""

    def _checked_contexts(self, given: Any) -> Floats:
        contexts = super()._checked_contexts(given)
        fixed = self.setting.fixed_contexts
        if fixed is not None and not np.array_equal(contexts, fixed):
            raise InputError("contexts: this algorithm needs its fixed_contexts at every pull")
        return contexts

    def _select(self, contexts: Floats) -> tuple[int, int]:
        # `select` gets a copy of the contexts, since a view would expose later pulls.
        chosen = self._guard(self.select, contexts.copy())
        return checked_index(self._guard, chosen, len(contexts), "select() must return"), 0

    def _update(
        self, decision: Decision, reward: float, noise_level: float | None, pull: int | None
    ) -> list[Message]:
        return self._run(self.update, decision.arm, decision.context.copy(), reward)

    def _state(self) -> dict[str, Any]:
        return super()._state() | {"decisions": self._saved_decisions()}

    def _load(self, state: dict[str, Any]) -> None:
        super()._load(state)
        self._load_decisions(state["decisions"])
