"""Li and Wang's protocol: its client and server, and its kernels."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from fedbandits.declarations.key import Key
from fedbandits.declarations.protocol import NETWORK, THRESHOLD, Protocol, gain_limit
from fedbandits.deferred import Floats, np
from fedbandits.federation.gram.client import GramClient
from fedbandits.federation.gram.party import UPLOAD
from fedbandits.federation.gram.server import GramServer
from fedbandits.federation.mailbox import Peer
from fedbandits.federation.message import Message
from fedbandits.kernels import statistics
from fedbandits.kernels.jit import inlined

PUSH_TO = Key(
    "push_to",
    Literal["all", "seen"],
    "Whether the server pushes to every client, or to those that have pulled.",
    default="all",
    legacy="all",
)


class PushClient(GramClient):
    awaits_answers = False

    def is_due(self, layer: int, gain: float) -> bool:
        """Whether the unsent pulls have raised the determinant by a factor above `1 + C`."""
        return gain > gain_limit(self.protocol.values["threshold"])

    def after_pull(self, layer: int, is_triggered: bool) -> list[Message]:
        """Announce the client at its first pull, and upload the layer if its trigger fired."""
        hello = [] if self.pulls else [self.signal("hello")]
        return [*hello, self.upload([layer])] if is_triggered else hello


class PushServer(GramServer):
    def __init__(self, protocol: Protocol, federation: int) -> None:
        """Make a server that tracks each client's `A`, to send a download when one falls behind.

        `listeners` are the clients that it may send to: all, or those that have pulled so far.
        """
        super().__init__(protocol, federation)
        everyone = range(protocol.size.clients)
        self.listeners = set(everyone if protocol.values["push_to"] == "all" else ())
        self.initial = _with_logdet(self.A[0])
        # By client and layer, (A, logdet A) as that client has it: `theirs` now, and `before` its
        # last download, in case that is lost.
        self.theirs: dict[tuple[Peer, int], tuple[Floats, float]] = {}
        self.before: dict[tuple[Peer, int], tuple[Floats, float]] = {}

    def on_hello(self, hello: Message) -> None:
        """Add the sender to the clients that get a download, unasked, whenever they fall behind."""
        # The sender is a client, and so never None; `or 0` is for the type checker.
        self.listeners.add(hello.sender or 0)

    def on_upload(self, upload: Message) -> list[Message]:
        """Add the upload, and push to each client with `det(A_ser) / det(A) > 1 + C`."""
        # Like a `hello`, an upload shows that its sender is there to be pushed to.
        self.on_hello(upload)
        self.aggregate(upload)
        limit = gain_limit(self.protocol.values["threshold"])
        downloads = []
        for s, dA in zip(upload.layers, upload.A, strict=True):
            # `theirs` has (A, ln det A) as each client has it. The sender's now holds its upload.
            sender_A, _ = self.theirs.get((upload.sender, s), self.initial)
            self.theirs[upload.sender, s] = _with_logdet(sender_A + dA)
            A, logdet = _with_logdet(self.A[s])
            for client in sorted(self.listeners):
                client_A, client_logdet = self.theirs.get((client, s), self.initial)
                if logdet - client_logdet > limit:
                    # Kept to go back to, if this download is lost.
                    self.before[client, s] = client_A, client_logdet
                    self.theirs[client, s] = A, logdet
                    downloads.append(self.download(client, [s]))
        return downloads

    def on_rejoin(self, rejoin: Message) -> list[Message]:
        """Send a restarted client every layer, and note that it now has the server's `A`."""
        self.on_hello(rejoin)
        for s in range(self.protocol.layers):
            self.before[rejoin.sender, s] = self.initial
            self.theirs[rejoin.sender, s] = _with_logdet(self.A[s])
        return super().on_rejoin(rejoin)

    def _check(self, message: Message) -> None:
        """The server's trigger takes determinants, so its `A` must stay positive definite."""
        super()._check(message)
        if message.kind == UPLOAD:
            self.require_positive_definite(self.A[list(message.layers)] + message.A, message)

    def _check_lost(self, message: Message) -> None:
        """Check only the form of a lost message, since its statistics are never added."""
        self.check_form(message)

    def _handle_outgoing_loss(self, message: Message) -> list[Message]:
        """After a lost download, go back to the `A` that the client had before it.

        After a second loss in a row that `A` may never have arrived, so assume that none did.
        """
        for s in message.layers:
            self.theirs[message.to, s] = self.before.pop((message.to, s), self.initial)
        return []


def _with_logdet(A: Floats) -> tuple[Floats, float]:
    return A, float(np.linalg.slogdet(A)[1])


class State(NamedTuple):
    limit: float  # ln(1 + C)
    listens: Any  # for each client, whether the server pushes to it


class Push(Protocol):
    """Uploads and downloads have separate triggers (Li and Wang 2022)."""

    place = 3
    visits_every_client = True
    threshold_is_for_trigger = False
    keys = (THRESHOLD, PUSH_TO, *NETWORK)
    client_type = PushClient
    server_type = PushServer

    def state(self) -> State:
        """The compiled loop's state: the gain that triggers, and which clients get downloads.

        Unless `push_to` is "all", a client gets none until its first pull.
        """
        listens = [int(self.values["push_to"] == "all")] * self.size.clients
        return State(gain_limit(self.values["threshold"]), listens)

    @staticmethod
    @inlined
    def learn(
        state: State,
        stats: statistics.AllStatistics,
        client: int,
        layer: int,
        x: Floats,
        reward: float,
    ) -> None:
        """Add the pull. If the trigger fires, upload, and push to each client that lags."""
        state.listens[client] = 1
        statistics.record(stats, client, layer, x, reward)
        if statistics.gain(stats, client, layer) <= state.limit:
            return
        statistics.upload(stats, client, layer)
        # One message, with one layer.
        statistics.count(stats, 1, 1)
        for other in range(len(state.listens)):
            # A client's lag is the server's `ln det A` less its own.
            if state.listens[other] and statistics.lag(stats, other, layer) > state.limit:
                statistics.download(stats, other, layer)
                statistics.count(stats, 1, 1)
