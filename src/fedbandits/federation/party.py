"""The interface of every client and server, whether built in or a user's.

The public methods check all that they are given before they change anything. Those with an
underscore trust their caller, and the simulated network calls them directly. Users' classes inherit
them, so a new one needs a name that no user is likely to have given a method or an attribute.
"""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self, SupportsIndex

from fedbandits.compat import with_current_names
from fedbandits.errors import InputError, MessageError
from fedbandits.federation import saving
from fedbandits.federation.mailbox import Mailbox, name_of
from fedbandits.federation.message import Message
from fedbandits.plugins.pickling import SourceFiles


class Party:
    """A client or a server: it receives messages, answers them, and can be saved."""

    _mailbox: Mailbox

    @property
    def index(self) -> int | None:
        """A client's number, or None for the server."""
        return self._mailbox.index

    def start(self) -> list[Message]:
        """Start the party. Call this once on every party, before you carry any message.

        A built-in party does not need it, and nor does one that has loaded a state.

        Returns
        -------
        list of Message
            The messages to carry.
        """
        return self._start()

    def receive(self, message: Message) -> list[Message]:
        """Hand the party a message that has arrived for it.

        Parameters
        ----------
        message : Message

        Returns
        -------
        list of Message
            The answers to carry.

        Raises
        ------
        MessageError
            If the message is damaged, repeated, or meant for another party. Nothing has changed.

        Examples
        --------
        >>> import fedbandits as fb
        >>> server, clients = fb.federate("fedlinucb", horizon=9, clients=2, dim=2, arms=2, beta=1)
        >>> (upload,) = clients[0].learn(1.0, context=[1, 0])
        >>> (download,) = server.receive(upload)
        >>> clients[download.to].receive(download)
        []
        >>> clients[0].theta
        array([0.5, 0. ])
        """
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
        """End a round of a synchronous protocol, once its messages have all arrived.

        Call it on the clients in order and then on the server, and carry the messages after each.

        Returns
        -------
        list of Message
            The messages to carry.

        Examples
        --------
        >>> import fedbandits as fb
        >>> server, clients = fb.federate("dislinucb", horizon=8, clients=2, dim=2, arms=2, beta=1)
        >>> [(message.kind, message.to) for message in server.end_round()]
        [('request', 0), ('request', 1)]
        """
        self._require_started("end_round")
        return self._end_round(None)

    def undelivered(self, message: Message) -> list[Message]:
        """Report that a message to or from this party was lost. Call this at both of its ends.

        Parameters
        ----------
        message : Message
            The lost message, as it was sent.

        Returns
        -------
        list of Message
            The messages to carry.

        Raises
        ------
        MessageError
            If the message is another party's, has arrived, or was reported already.

        Examples
        --------
        The pulls of a lost upload go with the next one.

        >>> import fedbandits as fb
        >>> server, clients = fb.federate("fedlinucb", horizon=9, clients=2, dim=2, arms=2, beta=1)
        >>> (lost,) = clients[0].learn(1.0, context=[1, 0])
        >>> clients[0].undelivered(lost) + server.undelivered(lost)
        []
        >>> clients[0].learn(1.0, context=[0, 1])[0].pulls
        (2,)
        """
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
            answers = self._handle_outgoing_loss(message.changed())  # a hook may keep its arrays
            mailbox.settle_outgoing(message.to, message.number)
        else:
            mailbox.check_incoming(message)
            self._register_incarnation(message)
            answers = self._handle_incoming_loss(message)
            mailbox.settle_incoming(message)
        return answers

    def state_dict(self) -> dict[str, Any]:
        """Copy out the party's whole state, with its open decisions and its random stream.

        Returns
        -------
        dict of arrays
            It holds no pickle, and is ready for `np.savez(path, **state)`.

        Raises
        ------
        InputError
            If a class of yours has an attribute that is not a number, a text, an array or a
            `Ridge`, and does not define `own_state` and `load_own_state` to convert it.

        Examples
        --------
        >>> import fedbandits as fb
        >>> settings = {"horizon": 9, "clients": 2, "dim": 2, "arms": 2, "beta": 1}
        >>> server, clients = fb.federate("fedlinucb", **settings)
        >>> _ = server.receive(*clients[0].learn(1.0, context=[1, 0]))
        >>> restarted, _ = fb.federate("fedlinucb", **settings)
        >>> restarted.load_state_dict(server.state_dict())
        >>> restarted.theta
        array([0.5, 0. ])
        """
        return saving.flattened({"mailbox": vars(self._mailbox), "party": self._state()})

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore a saved state, in place of `start`. See `state_dict` for an example.

        Parameters
        ----------
        state : mapping of arrays
            What `state_dict` returned for the same party, in a federation with the same arguments.

        Raises
        ------
        InputError
            If the state is damaged, or is another party's. Nothing has changed.

        Warns
        -----
        UserWarning
            For each attribute of a class of yours that did not come back as it was.
        """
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

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        """Pickle the party together with the paths of the user's files that define its classes."""
        # Users' files are unpickled first, so that another process can find their classes.
        return _blank, (SourceFiles(self._plugins()), type(self)), self.__getstate__()

    def __copy__(self) -> Self:
        """Copy deeply: a shallow copy would share the original's statistics and mailbox."""
        return copy.deepcopy(self)

    def _start(self) -> list[Message]:
        """A hook to set the party up and return its first messages. By default there are none."""
        return []

    def _require_started(self, call: str) -> None:
        """A hook to refuse the public method named `call` before `start` has been called.

        Users' parties override it. Built-in ones need no start, so by default it does nothing.
        """

    def _check(self, message: Message) -> None:
        """Refuse a message of the wrong kind or form."""
        raise NotImplementedError

    def _check_effect(self, message: Message) -> None:
        """A hook to refuse a well-formed message that would spoil the party's state.

        The built-in server overrides it. By default it does nothing.
        """

    def _check_lost(self, message: Message) -> None:
        """A hook to refuse the report of a lost message that this party cannot have sent.

        Built-in parties override it. By default it does nothing.
        """

    def _register_incarnation(self, message: Message) -> None:
        """If this is a client's first message since it rejoined, restart the link's numbering.

        Its `incarnation`, a number that rises at each rejoining, is then higher than the one on
        record.
        """
        if message.incarnation > self._mailbox.incarnations.get(message.sender, 0):
            self._mailbox.start_incarnation(message.sender, message.incarnation)

    def _receive(self, message: Message) -> list[Message]:
        """Handle a message given to the public `receive`, and return the answers.

        Subclasses add the bookkeeping that a real network needs, and a simulated one skips.
        """
        return self._dispatch_received(message)

    def _dispatch_received(self, message: Message) -> list[Message]:
        """Pass a message to the party's method `on_<kind>`, and return the answers."""
        raise NotImplementedError

    def _end_round(self, pulled_by: Sequence[int] | None) -> list[Message]:
        """End a round. `pulled_by` has the client of each of its pulls, or is None if unknown.

        Subclasses override this to return the messages to send. By default there are none.
        """
        return []

    def _handle_outgoing_loss(self, message: Message) -> list[Message]:
        """React to the loss of a message from this party, and return any messages to send.

        Subclasses override this. By default it does nothing.
        """
        return []

    def _handle_incoming_loss(self, message: Message) -> list[Message]:
        """React to the loss of a message to this party, and return any messages to send.

        Subclasses override this. By default it does nothing.
        """
        return []

    def _before_pull(self, client: int) -> list[Message]:
        """A hook for a server to send messages to a client that is about to pull.

        By default there are none. The synchronous server tells a client that sat out the last round
        which round it is.
        """
        return []

    def _can_be_lost(self, message: Message) -> bool:
        """Whether a simulated network may lose this message to the party.

        By default any message may be lost. Built-in clients override this.
        """
        return True

    def _expect(self, message: Message) -> None:
        """A hook by which the simulated network says that it has delayed a message to here.

        Built-in clients override it, to upload nothing meanwhile. By default it does nothing.
        """

    def _state(self) -> dict[str, Any]:
        """All that must be saved of the party, except its mailbox."""
        raise NotImplementedError

    def _load(self, state: dict[str, Any]) -> None:
        """Restore what `_state` returned."""
        raise NotImplementedError

    def _plugins(self) -> list[type]:
        """The users' classes that the party uses, whose files must be loaded to unpickle it.

        Subclasses override this. By default there are none.
        """
        return []


def _blank(files: object, cls: type[Party]) -> Party:
    """An empty party for pickle to fill. Unpickling `files` has loaded the user's classes."""
    return object.__new__(cls)
