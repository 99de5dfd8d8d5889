"""A built-in server: its side of Algorithm 1. Each protocol's subclass says when it acts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from fedbandits.declarations.protocol import Protocol, pooled_estimate
from fedbandits.deferred import Floats, np
from fedbandits.errors import MessageError
from fedbandits.federation import ranges
from fedbandits.federation.gram.party import DOWNLOAD, UPLOAD, GramParty, ranges_in
from fedbandits.federation.mailbox import Peer
from fedbandits.federation.message import Message
from fedbandits.interfaces import SCALAR_BITS, Ledger


class GramServer(GramParty):
    """A built-in server. It sums the uploads in each layer, and counts no pull twice."""

    def __init__(self, protocol: Protocol, federation: int) -> None:
        """Make a server whose statistics hold only the ridge, and which has counted no pull."""
        super().__init__(protocol, federation, None)
        d = protocol.size.dim
        # Each layer has d + 1 rows: the d rows of A, and then b.
        self.statistics = np.tile(protocol.ridge * np.eye(d + 1, d), (protocol.layers, 1, 1))
        self.pulls = [0] * protocol.layers
        self.ledger = Ledger()  # the uploads that it took, and the downloads that it sent
        # By client and layer: the numbers of the pulls counted so far.
        self.counted: dict[tuple[Peer, int], ranges.Ranges] = {}
        # By client and layer: the last upload's pull numbers, its count, and its dA above db.
        self.last_upload: dict[tuple[Peer, int], tuple[ranges.Ranges, int, Floats]] = {}

    @property
    def A(self) -> Floats:
        """A copy of each layer's `A`, with the ridge: shape (layers, dim, dim)."""
        return self.statistics[:, :-1].copy()

    @property
    def b(self) -> Floats:
        """A copy of each layer's `b`: shape (layers, dim)."""
        return self.statistics[:, -1].copy()

    @property
    def theta(self) -> Floats:
        """The ridge estimate from the uploads to all the layers together: shape (dim,).

        Examples
        --------
        >>> import fedbandits as fb
        >>> server, clients = fb.federate("fedlinucb", horizon=9, clients=2, dim=2, arms=2, beta=1)
        >>> _ = server.receive(*clients[0].learn(1.0, context=[1, 0]))
        >>> server.theta
        array([0.5, 0. ])
        """
        return pooled_estimate(self.statistics, self.protocol.ridge)

    def aggregate(self, upload: Message) -> None:
        """Add an upload's statistics to the server's, layer by layer, and count the message.

        This is line 4 of the paper's Algorithm 1.
        """
        self.ledger.send(upload.scalars, upload.bits)
        dA = upload.A
        db = upload.b
        pulls = upload.pulls
        for place, s in enumerate(upload.layers):
            A, b = self.statistics[s, :-1], self.statistics[s, -1]
            A += dA[place]
            b += db[place]
            self.pulls[s] += pulls[place]

    def download(
        self, client: Peer, layers: Sequence[int], answers: tuple[int, ...] = ()
    ) -> Message:
        """Write and count a message that gives a client the server's statistics of these layers.

        `answers` has the number of the upload that it replies to, if any. This is line 5 of the
        paper's Algorithm 1.
        """
        pulls = tuple([self.pulls[s] for s in layers])
        stacked = self.statistics_to_send(layers)
        message = self.send(
            DOWNLOAD, client, stacked, layers=(*layers,), pulls=pulls, answers=answers
        )
        self.ledger.send(message.bits // SCALAR_BITS)
        return message

    def statistics_to_send(self, layers: Sequence[int]) -> Floats:
        """A copy of these layers' statistics for a download, each with `A` above `b`."""
        return self.statistics.take(layers, axis=0)

    def on_rejoin(self, rejoin: Message) -> list[Message]:
        """Send every layer to a client that has restarted."""
        return [self.download(rejoin.sender, range(self.protocol.layers))]

    def is_sent_on(self, upload: Message) -> bool:
        """Whether clients are to decide from the server's statistics straight after this upload.

        If so, they must stay positive definite. Servers that wait for more uploads override
        this.
        """
        return True

    def _check_effect(self, message: Message) -> None:
        """Refuse an upload that repeats pulls, or would leave `A` not positive definite.

        A resend of the last upload is allowed. It replaces that upload, which is so left out of the
        test.
        """
        if message.kind != UPLOAD:
            return
        repeated = self._repeated_layers(message)
        # Only an `A` that clients will decide from is tested, and not a partial sum.
        if self.is_sent_on(message):
            A = self.A[list(message.layers)] + message.A
            for s in repeated:
                _, _, replaced_sums = self.last_upload[message.sender, s]
                A[message.layers.index(s)] -= replaced_sums[:-1]
            self.require_positive_definite(A, message)

    def _repeated_layers(self, upload: Message) -> list[int]:
        """The layers in which an upload resends its client's last one, wrongly thought lost.

        Clients number their pulls, so the server can tell. Any other pull that comes twice is
        refused. A client that has just rejoined (a new `incarnation`) starts afresh, and repeats
        nothing.
        """
        if upload.incarnation != self._mailbox.incarnations.get(upload.sender, 0):
            return []
        repeated = []
        for s, numbers in _numbers_by_layer(upload).items():
            counted = self.counted.get((upload.sender, s), [])
            repeats = ranges.count_common(counted, numbers)
            if not repeats:
                continue
            last_numbers, _, _ = self.last_upload[upload.sender, s]
            # The repeated pulls must be all of the last upload's, and no others.
            if (
                not repeats
                == ranges.count_common(last_numbers, numbers)
                == ranges.count(last_numbers)
            ):
                raise MessageError(
                    "this upload holds pulls that the server has counted already; if it is not "
                    "merely late, its client should rejoin()"
                )
            repeated.append(s)
        return repeated

    def _register_incarnation(self, message: Message) -> None:
        """If this is a client's first message since it rejoined, forget its earlier numbering."""
        if message.incarnation > self._mailbox.incarnations.get(message.sender, 0):
            super()._register_incarnation(message)
            self.forget_incarnation(message.sender)

    def forget_incarnation(self, client: Peer) -> None:
        """The client has rejoined, and numbers its pulls from 0 again."""
        for s in range(self.protocol.layers):
            self.counted.pop((client, s), None)
            self.last_upload.pop((client, s), None)

    def _receive(self, message: Message) -> list[Message]:
        """Record which pulls an upload holds, so that none counts twice, and then handle it."""
        if message.kind == UPLOAD:
            self._record_upload(message)
        return self._dispatch_received(message)

    def _record_upload(self, upload: Message) -> None:
        """Record which pulls an upload holds. If it repeats the last one, take that one out."""
        for s in self._repeated_layers(upload):
            _, pulls, stacked = self.last_upload[upload.sender, s]
            self.statistics[s] -= stacked
            self.pulls[s] -= pulls
        for s, numbers in _numbers_by_layer(upload).items():
            for start, stop in numbers:
                ranges.add(self.counted.setdefault((upload.sender, s), []), start, stop)
            place = upload.layers.index(s)
            stacked = np.vstack([upload.A[place], upload.b[place]])
            self.last_upload[upload.sender, s] = numbers, upload.pulls[place], stacked

    def _state(self) -> dict[str, Any]:
        """The server's attributes for saving, with its counts of communication as a plain dict."""
        return self.attributes_except("ledger") | {"ledger": vars(self.ledger)}

    def _load(self, state: dict[str, Any]) -> None:
        """Restore the saved attributes, and rebuild the `Ledger` that counts communication."""
        vars(self).update(state, ledger=Ledger(**state["ledger"]))


def _numbers_by_layer(upload: Message) -> dict[int, ranges.Ranges]:
    """For each layer of an upload, the numbers that its client gave to the pulls in it."""
    numbers: dict[int, ranges.Ranges] = {}
    for s, start, stop in ranges_in(upload):
        if s in upload.layers:
            ranges.add(numbers.setdefault(s, []), start, stop)
    return numbers
