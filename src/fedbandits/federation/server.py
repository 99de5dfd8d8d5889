"""The server's side of Algorithm 1. Each protocol's file says when it acts."""

from collections.abc import Sequence

from fedbandits.declarations.protocol import Protocol
from fedbandits.deferred import Floats, np
from fedbandits.federation.message import DOWNLOAD, Message
from fedbandits.federation.party import Party
from fedbandits.interfaces import Ledger


class Server(Party):
    def __init__(self, protocol: Protocol, federation: int) -> None:
        super().__init__(protocol, federation, None)
        d = protocol.size.dim
        self.statistics = np.tile(protocol.ridge * np.eye(d + 1, d), (protocol.layers, 1, 1))
        self.A, self.b = self.statistics[:, :d], self.statistics[:, d]  # views, a row a layer
        self.pulls = [0] * protocol.layers
        self.ledger = Ledger()  # the uploads that it took, and the downloads that it sent

    def aggregate(self, upload: Message) -> None:
        """Line 4: `A_ser += dA` and `b_ser += db`."""
        self.ledger.send(upload.scalars, upload.bits)
        for place, (s, pulls) in enumerate(zip(upload.layers, upload.pulls, strict=True)):
            if pulls:
                self.A[s] += upload.A[place]
                self.b[s] += upload.b[place]
                self.pulls[s] += pulls

    def download(self, client: int | None, layers: Sequence[int]) -> Message:
        """Line 5: send `A_ser` and `b_ser` back."""
        pulls = [self.pulls[s] for s in layers]
        message = self.send(DOWNLOAD, client, layers, pulls, self.statistics.take(layers, axis=0))
        self.ledger.send(message.scalars)
        return message

    def end_round(self) -> list[Message]:
        """Under a protocol with rounds, call this when a round's messages have all arrived."""
        return []

    @property
    def theta(self) -> Floats:
        return pooled_estimate(self.statistics, self.protocol.ridge)

    def gram_after(self, message: Message) -> Floats:
        return np.asarray(self.A[list(message.layers)] + message.A)


def pooled_estimate(statistics: Floats, ridge: float) -> Floats:
    """One ridge regression on the pulls of all the layers."""
    d = statistics.shape[1] - 1
    total = statistics[:, :, :d].sum(axis=0)
    if not total[d].any():
        return np.zeros(d)
    return np.linalg.solve(total[:d] - (len(statistics) - 1) * ridge * np.eye(d), total[d])
