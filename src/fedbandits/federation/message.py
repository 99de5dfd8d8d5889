"""All that a client and the server know of each other."""

import struct
import zlib
from dataclasses import dataclass, replace
from typing import Any

from fedbandits.deferred import Floats, np
from fedbandits.errors import MessageError
from fedbandits.interfaces import SCALAR_BITS

UPLOAD, DOWNLOAD, FLAG, REQUEST, PASS, HELLO = KINDS = (
    *("upload", "download"),  # these carry statistics, and are counted
    *("flag", "request", "pass", "hello"),
)
_MAGIC = b"FBM1"
# After the magic: the federation, number, kind, sender, recipient, bits, layers and dimension.
_HEAD = struct.Struct("<4sQQBqqqII")


@dataclass(frozen=True, slots=True, eq=False)
class Message:
    federation: int  # a digest of its settings and name
    number: int  # counted from 0 between each sender and recipient
    kind: str
    sender: int | None  # a client, or None for the server
    to: int | None
    layers: tuple[int, ...] = ()
    pulls: tuple[int, ...] = ()  # for each layer, how many the statistics hold
    A: Any = None  # (layers, d, d): an upload's dA, or a download's A
    b: Any = None  # (layers, d)
    bits: int = 0

    @property
    def scalars(self) -> int:
        """`A` is symmetric, so only half of it is sent."""
        return 0 if self.b is None else scalars_in(*self.b.shape)

    def changed(self, A: Any = None, b: Any = None, bits: int | None = None) -> "Message":
        """The same message with other statistics, or another count of bits."""
        return replace(
            self,
            A=self.A if A is None else np.asarray(A, np.float64),
            b=self.b if b is None else np.asarray(b, np.float64),
            bits=self.bits if bits is None else bits,
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and self.to_bytes() == other.to_bytes()

    def to_bytes(self) -> bytes:
        """Plain little-endian numbers, and then their CRC-32."""
        dim = 0 if self.b is None else self.b.shape[1]
        ends = [-1 if end is None else end for end in (self.sender, self.to)]
        head = self.federation, self.number, KINDS.index(self.kind), *ends, int(self.bits)
        body = _HEAD.pack(_MAGIC, *head, len(self.layers), dim)
        body += np.array([*self.layers, *self.pulls], "<i8").tobytes()
        if dim:
            rows, columns = np.triu_indices(dim)
            body += np.hstack([self.A[:, rows, columns], self.b]).astype("<f8").tobytes()
        return body + struct.pack("<I", zlib.crc32(body))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Message":
        body, check = bytes(data[:-4]), bytes(data[-4:])
        if len(body) < _HEAD.size or not body.startswith(_MAGIC):
            raise MessageError("these bytes are cut short, or are no message of fedbandits")
        _, federation, number, kind, sender, to, bits, count, dim = _HEAD.unpack_from(body)
        whole = 2 * count if dim else count
        is_sized = len(body) == _HEAD.size + 8 * (whole + scalars_in(count, dim))
        if check != struct.pack("<I", zlib.crc32(body)) or not is_sized or kind >= len(KINDS):
            raise MessageError("the message is damaged or cut short")
        listed = tuple(np.frombuffer(body, "<i8", whole, _HEAD.size).tolist())
        ends = [None if end < 0 else end for end in (sender, to)]
        head = federation, number, KINDS[kind], ends[0], ends[1], listed[:count], listed[count:]
        if not (dim and count):
            return cls(*head)
        numbers = np.frombuffer(body, "<f8", offset=_HEAD.size + 8 * whole).reshape(count, -1)
        return cls(*head, _symmetric(numbers[:, :-dim], dim), numbers[:, -dim:].copy(), bits)


def scalars_in(layers: int, dim: int) -> int:
    return layers * (dim * (dim + 1) // 2 + dim)


def usual_bits(layers: int, dim: int) -> int:
    return SCALAR_BITS * scalars_in(layers, dim)


def _symmetric(triangles: Floats, dim: int) -> Floats:
    A, (rows, columns) = np.empty((len(triangles), dim, dim)), np.triu_indices(dim)
    A[:, rows, columns] = A[:, columns, rows] = triangles
    return A
