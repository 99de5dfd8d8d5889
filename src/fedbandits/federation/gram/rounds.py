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
        super()._handle_outgoing_loss(message)
        return [self.signal("pass", layers=message.layers)] if message.kind == UPLOAD else []


class RoundServer(GramServer):
    def __init__(self, protocol: Protocol, federation: int) -> None:
        super().__init__(protocol, federation)
        self.unanswered: set[tuple[Peer, int]] = set()  # each is a client and a layer
        self.uploaded: list[tuple[Peer, tuple[int, ...], int]] = []  # sender, layers and number

    def on_upload(self, upload: Message) -> list[Message]:
        self.aggregate(upload)
        self.uploaded.append((upload.sender, upload.layers, upload.number))
        return self.on_pass(upload)

    def on_pass(self, answer: Message) -> list[Message]:
        self.unanswered -= {(answer.sender, s) for s in answer.layers}
        return [] if self.unanswered else self.owed_downloads()

    def owed_downloads(self) -> list[Message]:
        uploaded = self.uploaded
        self.uploaded = []
        return [self.download(client, layers, (number,)) for client, layers, number in uploaded]

    def is_sent_on(self, upload: Message) -> bool:
        """Only a whole Sync's sum is sent on, so a partial sum may hold a channel's masks."""
        return not any(
            client != upload.sender and s in upload.layers for client, s in self.unanswered
        )

    def forget_incarnation(self, client: Peer) -> None:
        super().forget_incarnation(client)
        self.unanswered = {each for each in self.unanswered if each[0] != client}
        self.uploaded = [each for each in self.uploaded if each[0] != client]

    def on_rejoin(self, rejoin: Message) -> list[Message]:
        if self.unanswered:  # the sum is incomplete, so the download waits for this Sync's end
            self.uploaded.append((rejoin.sender, (*range(self.protocol.layers),), rejoin.number))
            return []
        return [*self.owed_downloads(), *super().on_rejoin(rejoin)]
