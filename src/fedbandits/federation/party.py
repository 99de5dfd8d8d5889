"""The interface of every client and server, whether built in or a user's.

The public methods check all that they are given before they change anything. Those with an
underscore trust their caller: the simulated network calls them, and they leave users' own classes
free to take any other name.
"""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from fedbandits.compat import with_current_names
from fedbandits.errors import InputError, MessageError
from fedbandits.federation import saving
from fedbandits.federation.mailbox import Mailbox, name_of
from fedbandits.federation.message import Message
from fedbandits.plugins.pickling import SourceFiles


class Party:
    _mailbox: Mailbox

    @property
    def index(self) -> int | None:
        """A client's number, or None for the server."""
        return self._mailbox.index

    def start(self) -> list[Message]:
        """Call this once, before anything else. Returns the messages to carry."""
        return self._start()

    def receive(self, message: Message) -> list[Message]:
        """Returns the messages to carry. A `MessageError` leaves the party as it was."""
        self._require_started("receive")
        mailbox = self._mailbox
        mailbox.check_federation(message)
        mailbox.check_incoming(message)
        self._check(message)
        self._check_effect(message)
        self._register_incarnation(message)
        answers = self._receive(message)
        mailbox.settle_incoming(message)
        return answers

    def end_round(self) -> list[Message]:
        """Call this when a round's messages have all arrived. Returns the messages to carry."""
        self._require_started("end_round")
        return self._end_round(None)

    def undelivered(self, message: Message) -> list[Message]:
        """Report that a message to or from this party was lost. Returns the messages to carry."""
        self._require_started("undelivered")
        mailbox = self._mailbox
        mailbox.check_federation(message)
        if self.index not in (message.sender, message.to):
            raise MessageError(
                f"this {message.kind} went from {name_of(message.sender)} to "
                f"{name_of(message.to)}, and is nothing to {name_of(self.index)}"
            )
        if message.sender == self.index:
            mailbox.check_outgoing(message)
            self._check_lost(message)
            answers = self._handle_outgoing_loss(message)
            mailbox.settle_outgoing(message.to, message.number)
        else:
            mailbox.check_incoming(message)
            self._register_incarnation(message)
            answers = self._handle_incoming_loss(message)
            mailbox.settle_incoming(message)
        return answers

    def state_dict(self) -> dict[str, Any]:
        """The party's whole state, as arrays for `np.savez(path, **state)`."""
        return saving.flattened({"mailbox": vars(self._mailbox), "party": self._state()})

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore a state that the same party saved, in a federation with the same arguments."""
        tree = saving.unflattened(state)
        mailbox = tree["mailbox"]
        if mailbox["federation"] != self._mailbox.federation:
            raise InputError(
                "load_state_dict: the state is of a federation with other settings or another name"
            )
        if mailbox["index"] != self.index:
            raise InputError(
                f"load_state_dict: the state is that of {name_of(mailbox['index'])}, not "
                f"{name_of(self.index)}"
            )
        self._load(tree["party"])
        vars(self._mailbox).update(with_current_names(self._mailbox, mailbox))

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        # Users' files are unpickled first, so that another process can find their classes.
        return _blank, (SourceFiles(self._plugins()), type(self)), self.__getstate__()

    def __copy__(self) -> Party:
        """A shallow copy would share its statistics and its numbering with the original."""
        return copy.deepcopy(self)

    def _start(self) -> list[Message]:
        return []

    def _require_started(self, call: str) -> None:
        pass

    def _check(self, message: Message) -> None:
        """Refuse a message of the wrong kind or form."""
        raise NotImplementedError

    def _check_effect(self, message: Message) -> None:
        """Refuse a well-formed message that would do harm."""

    def _check_lost(self, message: Message) -> None:
        """Refuse a message that this party cannot have sent."""

    def _register_incarnation(self, message: Message) -> None:
        """If this is a client's first message since it rejoined, restart the link's numbering."""
        if message.incarnation > self._mailbox.incarnations.get(message.sender, 0):
            self._mailbox.start_incarnation(message.sender, message.incarnation)

    def _receive(self, message: Message) -> list[Message]:
        """Dispatch a message, with any bookkeeping that only a real network needs."""
        return self._dispatch_received(message)

    def _dispatch_received(self, message: Message) -> list[Message]:
        raise NotImplementedError

    def _end_round(self, pulled_by: Sequence[int] | None) -> list[Message]:
        """`pulled_by` has the client of each of the round's pulls, if the caller knows them."""
        return []

    def _handle_outgoing_loss(self, message: Message) -> list[Message]:
        """A message from this party was lost."""
        return []

    def _handle_incoming_loss(self, message: Message) -> list[Message]:
        """A message to this party was lost."""
        return []

    def _before_pull(self, client: int) -> list[Message]:
        """The signals that a server owes a client which is about to pull."""
        return []

    def _can_be_lost(self, message: Message) -> bool:
        """Whether a simulated network may lose this message to the party."""
        return True

    def _expect(self, message: Message) -> None:
        """Note that the simulated network has delayed a message to this party."""

    def _state(self) -> dict[str, Any]:
        raise NotImplementedError

    def _load(self, state: dict[str, Any]) -> None:
        raise NotImplementedError

    def _plugins(self) -> list[type]:
        """The users' classes whose instances the party holds."""
        return []


def _blank(files: object, cls: type[Party]) -> Party:
    return object.__new__(cls)
