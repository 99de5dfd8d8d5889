"""A Sync among many clients: the server asks, waits for every answer, and then sends the sum."""

from __future__ import annotations

from fedbandits.declarations.protocol import Protocol
from fedbandits.federation.gram.client import GramClient
from fedbandits.federation.gram.party import UPLOAD
from fedbandits.federation.gram.server import GramServer
from fedbandits.federation.mailbox import Peer
from fedbandits.federation.message import Message


class RoundClient(GramClient):
    """A client that answers a request with an upload, or with a `pass` if it has none to give."""

    def _handle_outgoing_loss(self, message: Message) -> list[Message]:
        """Keep a lost upload's pulls, and tell the server by a `pass` not to wait for them."""
        super()._handle_outgoing_loss(message)
        return [self.signal("pass", layers=message.layers)] if message.kind == UPLOAD else []


class RoundServer(GramServer):
    """A server that sends no download until every client that it asked has answered."""

    def __init__(self, protocol: Protocol, federation: int) -> None:
        """Make a server with no Sync under way: it awaits no upload, and owes no download."""
        super().__init__(protocol, federation)
        self.unanswered: set[tuple[Peer, int]] = set()  # each is a client and a layer
        self.uploaded: list[tuple[Peer, tuple[int, ...], int]] = []  # sender, layers and number

    def on_upload(self, upload: Message) -> list[Message]:
        """Add an upload to the sums. Its download waits until every client has answered."""
        self.aggregate(upload)
        self.uploaded.append((upload.sender, upload.layers, upload.number))
        # Like a `pass`, an upload is this client's answer to the server's request.
        return self.on_pass(upload)

    def on_pass(self, answer: Message) -> list[Message]:
        """Note a client's answer. If it was the last one awaited, send the downloads."""
        self.unanswered -= {(answer.sender, s) for s in answer.layers}
        return [] if self.unanswered else self.owed_downloads()

    def owed_downloads(self) -> list[Message]:
        """Write a download in answer to each upload that has not had one yet."""
        uploaded = self.uploaded
        self.uploaded = []
        return [self.download(client, layers, (number,)) for client, layers, number in uploaded]

    def is_sent_on(self, upload: Message) -> bool:
        """Whether this upload completes its layers' sums, which then go to the clients.

        A partial sum need not be positive definite: a channel may add masks that cancel at the end.
        """
        return not any(
            client != upload.sender and s in upload.layers for client, s in self.unanswered
        )

    def forget_incarnation(self, client: Peer) -> None:
        """A client has rejoined, so neither await its answer nor answer its earlier uploads."""
        super().forget_incarnation(client)
        self.unanswered = {(asked, s) for asked, s in self.unanswered if asked != client}
        self.uploaded = [
            (sender, layers, number) for sender, layers, number in self.uploaded if sender != client
        ]

    def on_rejoin(self, rejoin: Message) -> list[Message]:
        """Send every layer to a client that has restarted, once any Sync under way has ended."""
        if self.unanswered:
            every_layer = tuple(range(self.protocol.layers))
            self.uploaded.append((rejoin.sender, every_layer, rejoin.number))
            return []
        return [*self.owed_downloads(), *super().on_rejoin(rejoin)]
