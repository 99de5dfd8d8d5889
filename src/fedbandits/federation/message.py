"""The message, which is the only way for the parties of a federation to communicate."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

from fedbandits.deferred import Floats, np
from fedbandits.errors import MessageError
from fedbandits.federation.arrays import numeric_copy
from fedbandits.federation.symmetric import Symmetric, asymmetry

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

MAX_BITS = 2**48


@dataclass(slots=True, eq=False, init=False)
class Message:
    """Named numbers and arrays, from one party to another.

    Parties make messages, and you carry them. Read an array as `message[name]`.

    Attributes
    ----------
    kind : str
        What it is, such as "upload". The recipient handles it in its method `on_<kind>`.
    sender, to : int or None
        A client's index, or None for the server.
    arrays : dict
        The numbers and arrays that it carries, by name.
    bits : int
        Its size as counted: 64 for each scalar, unless a channel says otherwise.
    symmetric : tuple of str
        The names of the arrays of symmetric matrices, of which only the upper triangle is sent.
    header : dict
        A built-in protocol's bookkeeping, which is not counted.
    is_signal : bool
        A signal, such as a request to upload, is not counted, and a simulated network neither
        loses it nor shows it to a channel.
    federation : int
        A digest of the federation's settings and name.
    number : int
        Its place among the messages from this sender to this recipient, from 0.
    incarnation : int
        Tells a client's restarts apart: it rises each time that the client rejoins.

    Examples
    --------
    >>> import fedbandits as fb
    >>> server, clients = fb.federate("fedlinucb", horizon=9, clients=2, dim=2, arms=2, beta=1)
    >>> (upload,) = clients[1].learn(0.5, context=[1, 0])
    >>> upload.kind, upload.sender, upload.to, upload.scalars
    ('upload', 1, None, 5)
    >>> upload["b"]
    array([[0.5, 0. ]])
    >>> upload.changed(b=-upload["b"], bits=40).bits
    40
    >>> fb.Message.from_bytes(upload.to_bytes()) == upload
    True
    """

    federation: int
    number: int
    kind: str
    sender: int | None
    to: int | None
    bits: int
    arrays: dict[str, Any]
    header: dict[str, tuple[int, ...]]
    symmetric: tuple[str, ...]
    is_signal: bool
    incarnation: int

    def __init__(
        self,
        federation: int,
        number: int,
        kind: str,
        sender: int | None,
        to: int | None,
        layers: tuple[int, ...] | None = None,
        pulls: tuple[int, ...] | None = None,
        A: Floats | None = None,
        b: Floats | None = None,
        bits: int = 0,
        arrays: dict[str, Any] | None = None,
        header: dict[str, tuple[int, ...]] | None = None,
        symmetric: tuple[str, ...] = (),
        is_signal: bool = False,
        life: int = 0,
        incarnation: int = 0,
    ) -> None:
        """Make the `number`-th message from `sender` to `to`, where None is the server.

        `federation` is a digest of the settings. `arrays` is the data, of which those named in
        `symmetric` count as triangles. Neither the `header` nor a signal, which has no data, is
        counted. `incarnation`, formerly `life`, tells a client's restarts apart.

        `layers`, `pulls`, `A` and `b` are a short way to write a built-in protocol's header and
        arrays.
        """
        self.federation = federation
        self.number = number
        self.kind = kind
        self.sender = sender
        self.to = to
        self.bits = bits
        self.arrays = arrays or {}
        self.header = header or {}
        # Written the short way, with no `arrays`, `A` is symmetric and a message without one is a
        # signal.
        self.symmetric = ("A",) if arrays is None and A is not None else symmetric
        self.is_signal = A is None if arrays is None else is_signal
        self.incarnation = life or incarnation
        if layers is not None or pulls is not None:
            self.header = self.header | _without_none(layers=layers, pulls=pulls)
        if A is not None or b is not None:
            self.arrays = self.arrays | _without_none(A=A, b=b)

    def __getitem__(self, name: str) -> Any:
        if name not in self.arrays:
            raise KeyError(f"this {self.kind} has no {name!r}, only {', '.join(self.arrays)}")
        return self.arrays[name]

    def __contains__(self, name: str) -> bool:
        return name in self.arrays

    @property
    def life(self) -> int:
        """An older name for `incarnation`, the number that rises each time a client restarts."""
        return self.incarnation

    @property
    def A(self) -> Any:
        """Under a built-in protocol, an upload's `dA` or a download's `A`, or else None.

        Its shape is (layers, dim, dim).
        """
        return self.arrays.get("A")

    @property
    def b(self) -> Any:
        """The `db` or `b` that goes with `A`, of shape (layers, dim), or else None."""
        return self.arrays.get("b")

    @property
    def layers(self) -> Any:
        """Under a built-in protocol, the layer that each row of `A` and `b` belongs to."""
        return self.header.get("layers", self.arrays.get("layers", ()))

    @property
    def pulls(self) -> Any:
        """Under a built-in protocol, how many pulls each row of `A` and `b` holds.

        With `privacy_epsilon` that is secret, and this counts the draws of noise instead.
        """
        return self.header.get("pulls", self.arrays.get("pulls", ()))

    @property
    def scalars(self) -> int:
        """How many numbers it carries. A symmetric matrix counts as its upper triangle."""
        count = 0
        for name, value in self.arrays.items():
            size = getattr(value, "size", 1)
            if name in self.symmetric:
                on_diagonals = size // value.shape[-1]
                size = (size + on_diagonals) // 2
            count += size
        return count

    def changed(
        self,
        /,
        A: ArrayLike | Symmetric | None = None,
        b: ArrayLike | Symmetric | None = None,
        bits: int | None = None,
        **arrays: ArrayLike | Symmetric,
    ) -> Message:
        """Copy the message, with new values for some of its arrays or a new size in bits.

        Parameters
        ----------
        A, b, **arrays : array-like, optional
            New values, by name, for arrays that the message has. One that was sent as symmetric
            must stay so, or its recipient refuses it.
        bits : int, optional
            The size to count for it. By default, the size stays as it is.

        Returns
        -------
        Message
            It shares no array with this message, or with the arguments.
        """
        given = _without_none(A=A, b=b) | arrays
        for name in sorted(given.keys() - self.arrays.keys()):
            raise MessageError(f"this {self.kind} has no {name!r}, only {', '.join(self.arrays)}")
        copies = plain_copies(self.arrays | given)
        if _is_built_in(self):  # its statistics are always held in double precision
            copies = {name: value * np.float64(1) for name, value in copies.items()}
        bits = self.bits if bits is None else bits
        return replace(self, arrays=copies, header=dict(self.header), bits=bits)

    def check_bits(self) -> None:
        """Raise `MessageError` unless `bits` is a whole number from 0 to 2^48."""
        bits: Any = self.bits
        if not (isinstance(bits, Real) and 0 <= float(bits) <= MAX_BITS and bits % 1 == 0):
            raise MessageError(f"bits must be a whole number from 0 to 2^48, not {bits!r}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and _encoded(self) == _encoded(other)

    def to_bytes(self) -> bytes:
        """Encode the message, to send it over a real network.

        Returns
        -------
        bytes
            Plain numbers with a checksum, and no pickle. They are neither signed nor encrypted.

        Raises
        ------
        MessageError
            If an array that was sent with `fb.symmetric` is no longer symmetric.
        """
        if not _is_built_in(self):
            require_symmetry(self)  # or the lower triangle would be silently lost
        return _encoded(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Message:
        """Decode a message.

        Parameters
        ----------
        data : bytes
            What `to_bytes` returned, in this release or an earlier one.

        Returns
        -------
        Message

        Raises
        ------
        MessageError
            If the bytes are damaged or cut short.
        """
        from fedbandits.federation import wire

        return cls(**wire.decode(data))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the message as its fields by name, which `__setstate__` restores."""
        return object.__new__, (Message,), _fields(self)

    def __setstate__(self, state: dict[str, Any] | list[Any]) -> None:
        """Restore a pickled message. Version 1.0.0 stored a list of arguments, and not a dict."""
        if isinstance(state, list):
            Message.__init__(self, *state)
        else:
            Message.__init__(self, **state)


def plain_copies(arrays: dict[str, Any]) -> dict[str, Any]:
    """Copy each number or array, and unwrap those that `fb.symmetric` has marked."""
    return {
        name: numeric_copy(name, value.matrices if isinstance(value, Symmetric) else value)
        for name, value in arrays.items()
    }


def require_symmetry(message: Message) -> None:
    """Raise `MessageError` if an array that the message lists as symmetric is not."""
    for name in message.symmetric:
        if fault := asymmetry(message[name]):
            raise MessageError(f"{name} was sent with fb.symmetric, and now {fault}")


def _is_built_in(message: Message) -> bool:
    """Whether a built-in protocol wrote the message. A user's party writes no header."""
    return "layers" in message.header


def _encoded(message: Message) -> bytes:
    """The message as bytes, with no check that its symmetric arrays are still symmetric."""
    from fedbandits.federation import wire  # it loads NumPy and pydantic

    message.check_bits()
    return wire.encode(_fields(message))


def _fields(message: Message) -> dict[str, Any]:
    return {name: getattr(message, name) for name in message.__dataclass_fields__}


def _without_none(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
