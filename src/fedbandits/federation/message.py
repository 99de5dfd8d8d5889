"""The message, which is the only way for the parties of a federation to communicate."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from fedbandits.deferred import np
from fedbandits.errors import MessageError
from fedbandits.interfaces import SCALAR_BITS

MAX_BITS = 2**48


@dataclass(slots=True, eq=False, init=False)
class Message:
    """Named numbers and arrays, from one party to another."""

    federation: int  # a digest of the federation's settings and name
    number: int  # counted from 0 for each sender and recipient
    kind: str
    sender: int | None  # a client, or None for the server
    to: int | None
    bits: int
    arrays: dict[str, Any]
    header: dict[str, tuple[int, ...]]  # a protocol's bookkeeping, which is not counted
    symmetric: tuple[str, ...]  # the arrays of symmetric matrices, of which half is sent
    is_signal: bool  # a signal is not counted, is never lost, and is unseen by channels
    incarnation: int  # tells a client's restarts apart: it rises each time that it rejoins

    def __init__(
        self,
        federation: int,
        number: int,
        kind: str,
        sender: int | None,
        to: int | None,
        layers: tuple[int, ...] | None = None,
        pulls: tuple[int, ...] | None = None,
        A: Any = None,
        b: Any = None,
        bits: int = 0,
        arrays: dict[str, Any] | None = None,
        header: dict[str, tuple[int, ...]] | None = None,
        symmetric: tuple[str, ...] = (),
        is_signal: bool = False,
        life: int = 0,
        incarnation: int = 0,
    ) -> None:
        """`layers`, `pulls`, `A` and `b` are a short way to write a built-in protocol's message."""
        self.federation = federation
        self.number = number
        self.kind = kind
        self.sender = sender
        self.to = to
        self.bits = bits
        self.arrays = arrays or {}
        self.header = header or {}
        self.symmetric = ("A",) if arrays is None and A is not None else symmetric
        self.is_signal = A is None if arrays is None else is_signal
        self.incarnation = life or incarnation
        if layers is not None or pulls is not None:
            self.header = self.header | _given(layers=layers, pulls=pulls)
        if A is not None or b is not None:
            self.arrays = self.arrays | _given(A=A, b=b)

    def __getitem__(self, name: str) -> Any:
        if name not in self.arrays:
            raise KeyError(f"this {self.kind} has no {name!r}, only {', '.join(self.arrays)}")
        return self.arrays[name]

    def __contains__(self, name: str) -> bool:
        return name in self.arrays

    @property
    def life(self) -> int:
        """The released name of `incarnation`."""
        return self.incarnation

    @property
    def A(self) -> Any:
        """Under a built-in protocol, an upload's `dA` or a download's `A`: (layers, d, d)."""
        return self.arrays.get("A")

    @property
    def b(self) -> Any:
        return self.arrays.get("b")

    @property
    def layers(self) -> Any:
        return self.header.get("layers", self.arrays.get("layers", ()))

    @property
    def pulls(self) -> Any:
        """For each layer, how many pulls the statistics hold."""
        return self.header.get("pulls", self.arrays.get("pulls", ()))

    @property
    def scalars(self) -> int:
        count = 0
        for name, value in self.arrays.items():
            size = getattr(value, "size", 1)
            if name in self.symmetric:
                size = (size + size // value.shape[-1]) // 2
            count += size
        return count

    def changed(
        self, /, A: Any = None, b: Any = None, bits: int | None = None, **arrays: Any
    ) -> Message:
        """The same message with other values for some of its arrays, or another count of bits."""
        given = _given(A=A, b=b) | arrays
        for name in sorted(given.keys() - self.arrays.keys()):
            raise MessageError(f"this {self.kind} has no {name!r}, only {', '.join(self.arrays)}")
        new = {name: numeric_copy(name, value) for name, value in given.items()}
        if (
            "layers" in self.header
        ):  # a built-in protocol's statistics are never held as whole numbers
            new = {name: value * np.float64(1) for name, value in new.items()}
        return replace(self, arrays=self.arrays | new, bits=self.bits if bits is None else bits)

    def check_bits(self) -> None:
        bits: Any = self.bits
        if not (isinstance(bits, Real) and 0 <= float(bits) <= MAX_BITS and bits % 1 == 0):
            raise MessageError(f"bits must be a whole number from 0 to 2^48, not {bits!r}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and self.to_bytes() == other.to_bytes()

    def to_bytes(self) -> bytes:
        """Plain numbers with a checksum, and no pickle."""
        from fedbandits.federation import wire

        self.check_bits()
        return wire.encode({name: getattr(self, name) for name in self.__dataclass_fields__})

    @classmethod
    def from_bytes(cls, data: bytes) -> Message:
        from fedbandits.federation import wire

        return cls(**wire.decode(data))

    def __reduce__(self) -> tuple[Any, ...]:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return object.__new__, (Message,), fields

    def __setstate__(self, state: dict[str, Any] | list[Any]) -> None:
        """A pickle from version 1.0.0 holds a list of the first ten arguments."""
        if isinstance(state, list):
            Message.__init__(self, *state)
        else:
            Message.__init__(self, **state)


def usual_bits(message: Message) -> int:
    return SCALAR_BITS * message.scalars


def numeric_copy(name: str, value: Any) -> Any:
    """A copy of an array of numbers, or a plain number."""
    try:
        array = np.array(value, order="C")
    except (TypeError, ValueError):
        array = np.array(None)
    if array.dtype.kind not in "biufc":
        raise MessageError(f"{name} must be a number or an array of numbers, not {value!r:.60}")
    return array if array.ndim else array.item()


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
