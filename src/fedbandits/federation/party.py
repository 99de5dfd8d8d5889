"""What a client and the server have in common: numbering messages, and refusing bad ones."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from fedbandits.declarations.protocol import Protocol
from fedbandits.deferred import Floats, np
from fedbandits.errors import MessageError
from fedbandits.federation.message import DOWNLOAD, UPLOAD, Message, usual_bits

# A message may be overtaken by so many others from its sender, and still be told from a repeat.
_WINDOW = 1024


class Party:
    """It takes a message of the kind `k` if it has a method `on_k`."""

    def __init__(self, protocol: Protocol, federation: int, index: int | None) -> None:
        self.protocol, self.federation, self.index = protocol, federation, index
        self._sent: Counter[int | None] = Counter()
        self._taken: dict[int | None, set[int]] = defaultdict(set)

    def receive(self, message: Message) -> list[Message]:
        """Returns the messages to send next. A `MessageError` leaves it as it was."""
        self.check(message)
        taken = self._taken[message.sender]
        if message.number in taken or (len(taken) >= _WINDOW and message.number < min(taken)):
            raise MessageError(f"this {message.kind} has been received already")
        taken.add(message.number)
        if len(taken) > _WINDOW:
            taken.remove(min(taken))
        return self.take(message)

    def take(self, message: Message) -> list[Message]:
        """`receive`, for a message that is known to be sound and new."""
        answers: list[Message] | None = getattr(self, f"on_{message.kind}")(message)
        return answers or []

    def undelivered(self, message: Message) -> list[Message]:
        """Tell it of an upload or download, to it or from it, that was lost."""
        return []

    def send(
        self,
        kind: str,
        to: int | None = None,
        layers: Sequence[int] = (),
        pulls: Sequence[int] = (),
        statistics: Any = None,
    ) -> Message:
        """`statistics` has each layer's `A` above its `b`."""
        number, self._sent[to] = self._sent[to], self._sent[to] + 1
        head = self.federation, number, kind, self.index, to, tuple(layers), tuple(pulls)
        if statistics is None:
            return Message(*head)
        d = self.protocol.size.dim
        A, b = statistics[:, :d, :d], statistics[:, d, :d]
        return Message(*head, A, b, usual_bits(len(layers), d))

    def check(self, message: Message) -> None:
        if not isinstance(message, Message):
            raise MessageError(f"expected a Message, not {type(message).__name__}")
        senders = range(self.protocol.size.clients) if self.index is None else [None]
        if message.federation != self.federation:
            raise MessageError(
                "the message is from a federation with other settings or another name"
            )
        if message.to != self.index or message.sender not in senders:
            raise MessageError(f"the message is for {_name(message.to)}, not {_name(self.index)}")
        if not hasattr(self, f"on_{message.kind}"):
            raise MessageError(f"{_name(self.index)} takes no {message.kind} under this protocol")
        layers = message.layers
        if len(set(layers) & set(range(self.protocol.layers))) < len(layers):
            raise MessageError(f"the message names the layers {layers}")
        if message.kind in (UPLOAD, DOWNLOAD):
            self._check_statistics(message)

    def _check_statistics(self, message: Message) -> None:
        A, b, count, d = message.A, message.b, len(message.layers), self.protocol.size.dim
        if (np.shape(A), np.shape(b), len(message.pulls)) != ((count, d, d), (count, d), count):
            raise MessageError(f"A and b must have the shapes {count, d, d} and {count, d}")
        if not (np.isfinite(A).all() and np.isfinite(b).all()):
            raise MessageError("A and b must be finite")
        rounding = 1e-11 * np.abs(A).max(initial=0)
        if np.abs(A - A.transpose(0, 2, 1)).max(initial=0) > rounding:
            raise MessageError("A must be symmetric")
        if not (message.bits >= 0 and message.bits == int(message.bits)):
            raise MessageError(f"bits must be a whole number, not {message.bits!r}")
        try:
            np.linalg.cholesky(self.gram_after(message) + rounding * np.eye(d))
        except np.linalg.LinAlgError:
            raise MessageError(
                f"the {message.kind} would leave {_name(self.index)} a matrix that is not "
                "positive definite"
            ) from None

    def gram_after(self, message: Message) -> Floats:
        return np.asarray(message.A)


def _name(party: int | None) -> str:
    return "the server" if party is None else f"client {party}"
