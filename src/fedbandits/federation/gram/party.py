"""The messages of the protocols that sum ridge statistics: `A` and `b` for each of some layers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from fedbandits.declarations.protocol import Protocol
from fedbandits.deferred import Floats, np
from fedbandits.errors import MessageError
from fedbandits.federation.mailbox import Mailbox, Peer, name_of
from fedbandits.federation.message import Message
from fedbandits.federation.party import Party
from fedbandits.interfaces import SCALAR_BITS

UPLOAD = "upload"
DOWNLOAD = "download"
REJOIN = "rejoin"
_LARGEST = 1e200  # entries up to this size cannot overflow when they are added up


class GramParty(Party):
    """A party of a built-in protocol. It takes a message of the kind `k` in its method `on_k`."""

    def __init__(self, protocol: Protocol, federation: int, index: Peer) -> None:
        """Make client number `index`, or the server if that is None, with an empty mailbox.

        `federation` is the digest of the settings, which every message carries.
        """
        self.protocol = protocol
        self._mailbox = Mailbox(federation, index, protocol.size.clients)

    @property
    def federation(self) -> int:
        """The digest of the federation's settings and name, which its messages carry."""
        return self._mailbox.federation

    def signal(self, kind: str, to: Peer = None, **header: tuple[int, ...]) -> Message:
        """Write a message with no statistics, such as a request, which is not counted.

        `to` is a client, or None for the server.
        """
        return self._mailbox.write(kind, to, {}, header, is_signal=True)

    def send(self, kind: str, to: Peer, stacked: Floats, **header: tuple[int, ...]) -> Message:
        """Write a message of statistics. `stacked` has each layer's `A` above its `b`."""
        d = self.protocol.size.dim
        arrays = {"A": stacked[:, :d], "b": stacked[:, d]}
        message = self._mailbox.write(kind, to, arrays, header, ("A",))
        scalars_per_layer = d * (d + 1) // 2 + d
        message.bits = SCALAR_BITS * len(stacked) * scalars_per_layer
        return message

    def _dispatch_received(self, message: Message) -> list[Message]:
        """Pass a message to the method `on_<kind>`, and return its answers, if it has any."""
        answers: list[Message] | None = getattr(self, f"on_{message.kind}")(message)
        return answers or []

    def _check(self, message: Message) -> None:
        """Refuse a message between two clients, of a kind not handled here, or of a wrong form."""
        is_between_clients = None not in (message.sender, message.to)
        if is_between_clients or not hasattr(self, f"on_{message.kind}"):
            raise MessageError(f"{name_of(self.index)} takes no {message.kind} under this protocol")
        self.check_form(message)

    def check_form(self, message: Message) -> None:
        """Refuse a message whose layers, statistics or counts no built-in party could send."""
        layers = message.layers
        distinct_valid_layers = set(layers) & set(range(self.protocol.layers))
        if len(distinct_valid_layers) < len(layers):
            raise MessageError(f"the message names the layers {layers}")
        if message.kind not in (UPLOAD, DOWNLOAD):
            return
        A, b = message.A, message.b
        count = len(layers)
        d = self.protocol.size.dim
        if (np.shape(A), np.shape(b), len(message.pulls)) != ((count, d, d), (count, d), count):
            raise MessageError(f"A and b must have the shapes {count, d, d} and {count, d}")
        for values in (A, b):
            if np.iscomplexobj(values) or not np.abs(values).max(initial=0) <= _LARGEST:
                raise MessageError(f"A and b must be real and finite, and at most {_LARGEST:g}")
        if np.abs(A - A.transpose(0, 2, 1)).max(initial=0) > _rounding(A):
            raise MessageError("A must be symmetric")
        # `spans` numbers the pulls in the message, as (layer, start, stop) triples.
        if len(message.header.get("spans", ())) % 3 or min(message.pulls, default=0) < 0:
            raise MessageError("the message's count of its pulls is damaged")
        message.check_bits()

    def require_positive_definite(self, A: Floats, message: Message) -> None:
        """Refuse the message unless `A`, which a client would decide from, is positive definite."""
        try:
            np.linalg.cholesky(A + _rounding(message.A) * np.eye(A.shape[-1]))
        except np.linalg.LinAlgError:
            raise MessageError(
                f"the {message.kind} would leave {name_of(self.index)} a matrix that is not "
                "positive definite"
            ) from None

    def attributes_except(self, *names: str) -> dict[str, Any]:
        """The attributes to save, without these names, the protocol and the mailbox."""
        skipped = {"protocol", "_mailbox", *names}
        return {name: value for name, value in vars(self).items() if name not in skipped}


def ranges_in(upload: Message) -> Iterator[tuple[int, int, int]]:
    """The pulls that an upload holds, as (layer, start, stop) in the client's numbering.

    The header has those triples one after another, under the name `spans`.
    """
    flat = upload.header.get("spans", ())
    return zip(flat[::3], flat[1::3], flat[2::3], strict=True)


def _rounding(A: Floats) -> float:
    """The largest error in an entry of `A` that is put down to rounding."""
    return float(1e-11 * np.abs(A).max(initial=0))
