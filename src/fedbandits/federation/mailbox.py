"""Number a party's messages, and refuse any that are misdirected, repeated or out of date."""

from __future__ import annotations

from typing import Any

from fedbandits.compat import HasRenamedAttributes
from fedbandits.errors import MessageError
from fedbandits.federation import ranges
from fedbandits.federation.message import Message

Peer = int | None  # a client, or None for the server


def name_of(party: Peer) -> str:
    """What an error calls a party: "the server", or such as "client 3"."""
    return "the server" if party is None else f"client {party}"


class Mailbox(HasRenamedAttributes):
    """One party's record of the messages that it has exchanged with each peer."""

    def __init__(self, federation: int, index: Peer, clients: int) -> None:
        """Start an empty record of the messages of client `index`, or of the server if None.

        `federation` is the digest of the settings, and `clients` is how many clients there are.
        """
        self.federation = federation
        self.index = index
        self.clients = clients
        self.sent: dict[Peer, int] = {}  # how many messages have gone to each peer
        # The numbers of the messages whose fate is known: they arrived, or were reported lost.
        self.settled_from: dict[Peer, ranges.Ranges] = {}
        self.settled_to: dict[Peer, ranges.Ranges] = {}
        # For each peer, a number that rises when the client on that link rejoins.
        self.incarnations: dict[Peer, int] = {}

    def write(
        self,
        kind: str,
        to: Peer,
        arrays: dict[str, Any],
        header: dict[str, tuple[int, ...]] | None = None,
        symmetric: tuple[str, ...] = (),
        is_signal: bool = False,
    ) -> Message:
        """Make the next numbered message to the peer `to`. The caller sets its bits.

        `symmetric` names the arrays that are symmetric matrices. A signal carries no data, and
        is not counted. The incarnation tells a client's restarts apart.
        """
        number = self.sent.get(to, 0)
        self.sent[to] = number + 1
        return Message(
            self.federation,
            number,
            kind,
            self.index,
            to,
            arrays=arrays,
            header=header,
            symmetric=symmetric,
            is_signal=is_signal,
            incarnation=self.incarnations.get(to, 0),
        )

    def check_federation(self, message: Message) -> None:
        """Refuse anything but a message of this party's federation."""
        if not isinstance(message, Message):
            raise MessageError(f"expected a Message, not {type(message).__name__}")
        if message.federation != self.federation:
            raise MessageError(
                "the message is from a federation with other settings or another name"
            )

    def check_incoming(self, message: Message) -> None:
        """Refuse a message unless it is for this party, from a peer, current, and not yet seen.

        A client's incarnation is a number that rises each time it rejoins after a restart. Only the
        server accepts a higher one than it knows, which is how it learns of the restart.
        """
        sender = message.sender
        if message.to != self.index:
            raise MessageError(
                f"the message is for {name_of(message.to)}, not {name_of(self.index)}"
            )
        is_server_to_client = sender is None and self.index is not None
        if sender not in range(self.clients) and not is_server_to_client:
            raise MessageError(f"the message is from {name_of(sender)}, which cannot write here")
        incarnation = self.incarnations.get(sender, 0)
        if message.incarnation < incarnation:
            raise MessageError(f"this {message.kind} is from before its client last rejoined")
        if message.incarnation > incarnation and self.index is not None:
            raise MessageError(
                f"this {message.kind} is for a later incarnation of this client: rejoin()"
            )
        is_settled = ranges.contains(self.settled_from.get(sender, []), message.number)
        if message.incarnation == incarnation and is_settled:
            raise MessageError(
                f"this {message.kind} has been received already, or was reported lost; if a party "
                "has restarted from an older state, a built-in client can rejoin()"
            )

    def check_outgoing(self, message: Message) -> None:
        """Refuse a report that a message was lost, unless this party sent it and its fate is open.

        It must have been sent since the client last rejoined, which its `incarnation` shows.
        """
        is_current = message.incarnation == self.incarnations.get(message.to, 0)
        if not is_current or not 0 <= message.number < self.sent.get(message.to, 0):
            raise MessageError(
                f"{name_of(self.index)} has not sent this {message.kind} since it last joined"
            )
        if ranges.contains(self.settled_to.get(message.to, []), message.number):
            raise MessageError(f"this {message.kind} has arrived, or was reported lost already")

    def settle_incoming(self, message: Message) -> None:
        """Record that a message to this party arrived or was lost, so that a repeat is refused."""
        settled = self.settled_from.setdefault(message.sender, [])
        ranges.add(settled, message.number, message.number + 1)

    def settle_outgoing(self, to: Peer, number: int) -> None:
        """Record that this party's message with this number arrived at `to`, or was lost."""
        ranges.add(self.settled_to.setdefault(to, []), number, number + 1)

    def start_incarnation(self, peer: Peer, incarnation: int) -> None:
        """A client has rejoined, so both ends of its link number their messages from 0 again."""
        self.incarnations[peer] = incarnation
        self.sent.pop(peer, None)
        self.settled_from.pop(peer, None)
        self.settled_to.pop(peer, None)
