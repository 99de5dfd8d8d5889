"""Li and Wang's protocol as messages, and the same compiled."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from fedbandits.declarations.key import Key
from fedbandits.declarations.protocol import NETWORK, THRESHOLD, Protocol, gain_limit
from fedbandits.deferred import Floats, np
from fedbandits.federation.client import Client
from fedbandits.federation.message import DOWNLOAD, HELLO, Message
from fedbandits.federation.server import Server
from fedbandits.kernels import knowledge
from fedbandits.kernels.jit import inlined

PUSH_TO = Key(
    "push_to",
    Literal["all", "seen"],
    "Whether the server pushes to every client, or to those that have pulled.",
    default="all",
    legacy="all",
)


class PushClient(Client):
    awaits_answers = False

    def is_due(self, layer: int, gain: float) -> bool:
        return gain > gain_limit(self.protocol.values["threshold"])

    def after_pull(self, layer: int, is_triggered: bool) -> list[Message]:
        hello = [] if self.pulls else [self.send(HELLO)]
        return [*hello, self.upload([layer])] if is_triggered else hello


class PushServer(Server):
    def __init__(self, protocol: Protocol, federation: int) -> None:
        super().__init__(protocol, federation)
        everyone = range(protocol.size.clients)
        self.listeners = set(everyone if protocol.values["push_to"] == "all" else ())
        # By client and layer: its A and log-determinant, now and before its last download.
        self.start = _with_logdet(self.A[0].copy())
        self.theirs: dict[Any, tuple[Floats, float]] = {}
        self.before: dict[Any, tuple[Floats, float]] = {}

    def on_hello(self, hello: Message) -> None:
        self.listeners.add(hello.sender or 0)

    def on_upload(self, upload: Message) -> list[Message]:
        """Push to each client that now lacks enough."""
        self.on_hello(upload)
        self.aggregate(upload)
        (s,), limit = upload.layers, gain_limit(self.protocol.values["threshold"])
        had = self.theirs.get((upload.sender, s), self.start)[0]
        self.theirs[upload.sender, s] = _with_logdet(had + upload.A[0])
        own, downloads = _with_logdet(self.A[s].copy()), []
        for client in sorted(self.listeners):
            if own[1] - (held := self.theirs.get((client, s), self.start))[1] > limit:
                self.before[client, s], self.theirs[client, s] = held, own
                downloads.append(self.download(client, [s]))
        return downloads

    def undelivered(self, message: Message) -> list[Message]:
        if message.kind == DOWNLOAD:
            self.theirs[message.to, message.layers[0]] = self.before[message.to, message.layers[0]]
        return []


def _with_logdet(A: Floats) -> tuple[Floats, float]:
    return A, float(np.linalg.slogdet(A)[1])


class State(NamedTuple):
    limit: float  # ln(1 + C)
    listens: Any  # for each client, whether the server pushes to it


class Push(Protocol):
    """Uploads and downloads have separate triggers (Li and Wang 2022)."""

    place, visits_every_client, threshold_is_for_trigger = 3, True, False
    keys = (THRESHOLD, PUSH_TO, *NETWORK)
    client_type, server_type = PushClient, PushServer

    def state(self) -> State:
        listens = [int(self.values["push_to"] == "all")] * self.size.clients
        return State(gain_limit(self.values["threshold"]), listens)

    @staticmethod
    @inlined
    def learn(
        state: State, known: knowledge.Knowledge, client: int, layer: int, x: Floats, reward: float
    ) -> None:
        state.listens[client] = 1
        knowledge.record(known, client, layer, x, reward)
        if knowledge.gain(known, client, layer) <= state.limit:
            return
        knowledge.upload(known, client, layer)
        knowledge.count(known, 1, 1)
        for each in range(len(state.listens)):
            if state.listens[each] and knowledge.lag(known, each, layer) > state.limit:
                knowledge.download(known, each, layer)
                knowledge.count(known, 1, 1)
