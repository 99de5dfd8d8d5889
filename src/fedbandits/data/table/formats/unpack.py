"""Open a file whatever its compression. Its first bytes decide, never its extension."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

import filetype
import pyarrow as pa

from fedbandits.data.damage import reading, refuse_web_page
from fedbandits.data.limits import check_bytes
from fedbandits.data.table.formats.other_formats import other_format, refuse_other_binary
from fedbandits.data.wording import counted, listed
from fedbandits.errors import InputError

HEAD_BYTES = 1 << 22
_DECOMPRESSORS: dict[str | None, Callable[[IO[bytes]], Any]] = {
    "gz": gzip.open,
    "bz2": bz2.open,
    "xz": lzma.open,
    "zst": lambda file: pa.CompressedInputStream(file, "zstd"),
    "lz4": lambda file: pa.CompressedInputStream(file, "lz4"),
}


@dataclass(frozen=True)
class Content:
    """A file's uncompressed bytes, of which only `head` has been read."""

    label: str
    kind: Literal["text", "parquet", "npz"]
    head: bytes
    # The size of a compressed stream is an estimate.
    size: int
    rest: IO[bytes]
    # If the same bytes lie uncompressed on disk, this is their path.
    plain_path: Path | None

    def read(self) -> bytes:
        """All the uncompressed bytes. A file is refused as soon as it passes the size limit."""
        whole = io.BytesIO()
        whole.write(self.head)
        while chunk := self.rest.read(HEAD_BYTES):
            whole.write(chunk)
            check_bytes(self.label, whole.tell())
        return whole.getvalue()


@contextmanager
def unpacked(path: Path) -> Iterator[Content]:
    """Open a file, decompress it if need be, and tell its format from its first bytes."""
    label = str(path)
    with reading(label), ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(path.open("rb"))
        # A pipe cannot seek, so it is read whole.
        if not file.seekable():
            file = io.BytesIO(file.read())
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        stream = file
        packing = _packing(file)
        if packing == "zip":
            archive = stack.enter_context(zipfile.ZipFile(file))
            if member := _table_in(label, archive):
                stream = stack.enter_context(archive.open(member))
                size = member.file_size
            else:
                file.seek(0)
        if decompress := _DECOMPRESSORS.get(packing):
            stream = stack.enter_context(decompress(file))
        head = stream.read(HEAD_BYTES)
        if decompress:  # estimate the whole size from how far the first bytes expanded
            size = size * len(head) // file.tell()
        check_bytes(label, size)
        plain_path = path if stream is file and path.is_file() else None
        yield Content(label, _kind_of(label, head), head, size, stream, plain_path)


def _table_in(label: str, archive: zipfile.ZipFile) -> zipfile.ZipInfo | None:
    """The zip's one file, or None if the zip is an `.npz`."""
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not Path(member.filename).name.startswith(("._", ".DS_Store"))
    ]
    names = [member.filename for member in members]
    if names and all(name.endswith(".npy") for name in names):
        return None
    # Excel's and OpenDocument's workbooks are zips too, known by these members.
    if {"[Content_Types].xml", "content.xml"} & set(names):
        raise other_format(label, "a workbook")
    if len(members) != 1:
        raise InputError(
            f"{label}: a zip must hold one table, and this holds {counted(len(names), 'file')} "
            f"({listed(names)})."
        )
    return members[0]


def _packing(start: IO[bytes] | bytes) -> str | None:
    """The kind of archive that begins with these bytes, such as `zip` or `gz`, or None."""
    return getattr(filetype.archive_match(start), "extension", None)


def _kind_of(label: str, head: bytes) -> Literal["text", "parquet", "npz"]:
    """The format that begins with these uncompressed bytes. One that we cannot read is refused."""
    refuse_web_page(label, head)
    # Parquet's signature, with the byte that follows it, since a text could begin with PAR1.
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    # A zipped table has been unpacked by now, so a zip here is taken for NumPy's.
    if _packing(head) == "zip":
        return "npz"
    refuse_other_binary(label, head)
    return "text"
