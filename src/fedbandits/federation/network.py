"""Carry a federation's messages in a simulation: through a user's channel, with loss and delay."""

from collections import deque
from collections.abc import Iterable

from fedbandits.deferred import Floats, Generator
from fedbandits.errors import MessageError
from fedbandits.federation.client import Client
from fedbandits.federation.message import DOWNLOAD, UPLOAD, Message
from fedbandits.federation.server import Server
from fedbandits.interfaces import Channel, Ledger
from fedbandits.plugins import Guard


class Network:
    """Flags and requests always arrive at once, and are not counted."""

    def __init__(
        self, server: Server, clients: list[Client], channel: Channel | None, rng: Generator
    ) -> None:
        self.server, self.clients, self.channel, self.rng = server, clients, channel, rng
        self.guard = Guard.of(type(channel)) if channel else None
        self.loss, self.delay = (server.protocol.values.get(key, 0) for key in ("loss", "delay"))
        self.pull, self.ledger = -1, Ledger()
        self.on_the_way: deque[tuple[int, Message]] = deque()  # downloads, by their first use

    def choose(self, client: int, contexts: Floats) -> tuple[int, int]:
        while self.on_the_way and self.on_the_way[0][0] <= self.pull + 1:
            download = self.on_the_way.popleft()[1]
            self._client_of(download).take(download)
        return self.clients[client].decide(contexts)

    def learn(self, client: int, reward: float, noise_level: float | None) -> None:
        self.pull += 1
        if messages := self.clients[client].learn(reward, noise_level, self.pull):
            self._route(messages)

    def end_round(self) -> None:
        self._route(self.server.end_round())

    def _route(self, messages: Iterable[Message]) -> None:
        waiting = deque(messages)
        while waiting:
            sent = waiting.popleft()
            client = self._client_of(sent)
            arrived = self._carried(sent, client) if sent.kind in (UPLOAD, DOWNLOAD) else sent
            if arrived is None:
                waiting += client.undelivered(sent)
                waiting += self.server.undelivered(sent)
            elif sent.kind == DOWNLOAD and self.delay:
                self.on_the_way.append((self.pull + self.delay + 1, arrived))
                client.awaited += not client.awaits_answers  # it did not ask, but it must wait
            else:
                waiting += (self.server if sent.to is None else client).take(arrived)

    def _carried(self, sent: Message, client: Client) -> Message | None:
        """An exchange is lost whole, with its upload. A pushed download is lost on its own."""
        arrived = self._through_channel(sent, client)
        self.ledger.send(sent.scalars, (arrived or sent).bits)
        can_be_lost = self.loss and (sent.kind == UPLOAD or not client.awaits_answers)
        return None if can_be_lost and self.rng.random() < self.loss else arrived

    def _through_channel(self, sent: Message, client: Client) -> Message | None:
        if not (self.channel and self.guard):
            return sent
        arrived = self.guard(self.channel.carry, sent.changed(sent.A.copy(), sent.b.copy()))
        if arrived is None:
            return None
        try:
            if not isinstance(arrived, Message):
                raise MessageError(f"carry() must return a Message or None, not {arrived!r:.40}")
            # Only what it may change is taken from it.
            arrived = sent.changed(arrived.A, arrived.b, arrived.bits)
            (self.server if sent.to is None else client).check(arrived)
        except MessageError as error:
            raise self.guard.failure(error) from None
        return arrived

    def _client_of(self, message: Message) -> Client:
        return self.clients[message.to if message.to is not None else message.sender or 0]
