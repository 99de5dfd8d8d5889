"""A message's fields as bytes.

Format 2 is `FBM2`, the length of a head in JSON, that head, each array's little-endian numbers, and
a CRC-32 of all that. Format 1, `FBM1`, held only built-in messages, and is still read.
"""

import json
import math
import struct
import zlib
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field, TypeAdapter

from fedbandits.deferred import Floats
from fedbandits.errors import MessageError

_WORD = struct.Struct("<I")
# After the magic: the federation, number, kind, sender, recipient, bits, layers and dimension.
_HEAD_1 = struct.Struct("<4sQQBqqqII")
_KINDS_1 = ("upload", "download", "flag", "request", "pass", "hello")

_Count = Annotated[int, Field(ge=0)]


class _Head(NamedTuple):
    """The JSON head of format 2: a message's fields, with each array's dtype and shape."""

    federation: _Count
    number: _Count
    kind: str
    sender: _Count | None
    to: _Count | None
    bits: _Count
    header: dict[str, tuple[int, ...]]
    symmetric: tuple[str, ...]
    is_signal: bool
    incarnation: _Count
    arrays: dict[str, tuple[Annotated[str, Field(pattern=r"^[<|][biufc]\d+$")], tuple[_Count, ...]]]


_HEAD = TypeAdapter(_Head)


def encode(fields: dict[str, Any]) -> bytes:
    """The bytes, in format 2, of the message that has these fields."""
    layouts = {}
    numbers = []
    for name, value in fields["arrays"].items():
        array = np.asarray(value)
        array = array.astype(array.dtype.newbyteorder("<"), copy=False)
        layouts[name] = array.dtype.str, array.shape
        numbers.append(_upper(name, array) if name in fields["symmetric"] else array)
    fields = fields | {"arrays": layouts, "bits": int(fields["bits"])}
    head = json.dumps([fields[name] for name in _Head._fields], default=int)
    body = b"".join(
        [b"FBM2", _WORD.pack(len(head)), head.encode(), *(n.tobytes() for n in numbers)]
    )
    return body + _WORD.pack(zlib.crc32(body))


def decode(data: bytes) -> dict[str, Any]:
    """Check bytes in either format, and return the arguments of the `Message` that they hold."""
    if not isinstance(data, bytes | bytearray | memoryview):
        raise MessageError(f"expected the bytes of a message, not {type(data).__name__}")
    body = bytes(data)[: -_WORD.size]
    if body[:4] not in (b"FBM1", b"FBM2"):
        raise MessageError("these bytes are cut short, or are no message of this fedbandits")
    damaged = MessageError("the message is damaged or cut short")
    if bytes(data)[-_WORD.size :] != _WORD.pack(zlib.crc32(body)):
        raise damaged
    try:
        return _format_2(body) if body.startswith(b"FBM2") else _format_1(body)
    except (ValueError, TypeError, IndexError, OverflowError, struct.error):
        raise damaged from None


def _format_2(body: bytes) -> dict[str, Any]:
    """The arguments of a `Message`, from bytes in format 2 without their checksum."""
    # Four bytes name the format, and four give the length of the head. The arrays follow the head.
    (length,) = _WORD.unpack_from(body, 4)
    head = _HEAD.validate_json(body[8 : 8 + length], strict=True)
    offset = 8 + length
    arrays = {}
    for name, (dtype, shape) in head.arrays.items():
        is_half = name in head.symmetric  # only the upper triangle was sent
        sent_shape = (*shape[:-2], shape[-1] * (shape[-1] + 1) // 2) if is_half else shape
        numbers = np.frombuffer(body, dtype, math.prod(sent_shape), offset).reshape(sent_shape)
        offset += numbers.nbytes
        array = _from_upper(numbers, shape[-1]) if is_half else numbers.copy()
        arrays[name] = array if shape else array.item()
    if offset != len(body):
        raise ValueError("there are bytes to spare")
    return head._asdict() | {"arrays": arrays}


def _format_1(body: bytes) -> dict[str, Any]:
    """The arguments of a `Message`, from bytes in format 1 without their checksum.

    After the head come the layers, their counts of pulls, and each layer's upper triangle of `A`
    with its `b`. A signal has a dimension of 0, and only the layers.
    """
    _, federation, number, kind, sender, to, bits, count, dim = _HEAD_1.unpack_from(body)
    listed = np.frombuffer(body, "<i8", 2 * count if dim else count, _HEAD_1.size)
    fields = {
        "federation": federation,
        "number": number,
        "kind": _KINDS_1[kind],
        "sender": None if sender < 0 else sender,
        "to": None if to < 0 else to,
        "layers": tuple(listed[:count].tolist()),
        "pulls": tuple(listed[count:].tolist()),
    }
    if not (dim and count):
        return fields
    numbers = np.frombuffer(body, "<f8", offset=_HEAD_1.size + listed.nbytes)
    numbers = numbers.reshape(count, dim * (dim + 1) // 2 + dim)
    A = _from_upper(numbers[:, :-dim], dim)
    return fields | {"A": A, "b": numbers[:, -dim:].copy(), "bits": bits}


def _upper(name: str, matrices: Floats) -> Floats:
    """The upper triangle of each matrix."""
    if matrices.ndim < 2 or matrices.shape[-2] != matrices.shape[-1]:
        raise MessageError(f"{name} must hold square matrices, but its shape is {matrices.shape}")
    rows, columns = np.triu_indices(matrices.shape[-1])
    return matrices[..., rows, columns]


def _from_upper(triangles: Floats, dim: int) -> Floats:
    """The symmetric matrices whose upper triangles lie along the last axis of `triangles`."""
    matrices = np.empty((*triangles.shape[:-1], dim, dim), triangles.dtype)
    rows, columns = np.triu_indices(dim)
    matrices[..., rows, columns] = triangles
    matrices[..., columns, rows] = triangles
    return matrices
