"""Work out how a text table was saved: its encoding, its separator, and where its header is."""

import codecs
import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from fedbandits.data.table.headers import folded, no_such_column
from fedbandits.data.table.options import REQUIRED_ROLES, Options
from fedbandits.errors import InputError

SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 100
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16, whose mark begins this one
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


@dataclass(frozen=True)
class Dialect:
    separator: str
    headers: list[str]
    title_lines: int  # above the header
    header_lines: int  # more than 1 where a quoted header holds a line break


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, from a byte-order mark or from a zero in every other byte."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    for encoding, high_bytes in (("utf-16-le", head[1:16:2]), ("utf-16-be", head[0:16:2])):
        if high_bytes == bytes(8):
            return encoding
    return None


def to_utf8(label: str, data: bytes) -> tuple[bytes, str | None]:
    """`data` in UTF-8 with no byte-order mark, and the encoding if that had to be guessed."""
    if encoding := wide_encoding(data):
        try:
            return data.decode(encoding).encode(), None
        except UnicodeDecodeError as error:
            raise InputError(f"{label}: is truncated or damaged text ({error}).") from None
    data = data.removeprefix(codecs.BOM_UTF8)
    if data.isascii() or _decodes(data, "utf-8"):
        return data, None
    encoding = "Windows-1252" if _decodes(data, "Windows-1252") else "Latin-1"
    return data.decode(encoding).encode(), encoding


def _decodes(data: bytes, encoding: str) -> bool:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for start in range(0, len(data), 1 << 24):
            decoder.decode(data[start : start + (1 << 24)])
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def lines_of(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")


def find_header(label: str, text: bytes, options: Options) -> Dialect:
    """The first line that names all the required columns, under any separator."""
    lines = list(islice(lines_of(text), MAX_TITLE_LINES + 1))
    if not any(line.strip() for line in lines):
        raise InputError(f"{label}: is empty.")
    wanted = {role: folded(options.header_of(role)) for role in REQUIRED_ROLES}

    def missing(dialect: Dialect) -> list[str]:
        present = set(map(folded, dialect.headers))
        return [role for role, header in wanted.items() if header not in present]

    candidates = []
    for dialect in _candidates(lines):
        if not missing(dialect):
            return dialect
        candidates.append(dialect)
    if not candidates or "\0" in "".join(lines):
        raise InputError(f"{label}: is not a CSV, TSV, Parquet or `.npz` file.")
    best = min(candidates, key=lambda dialect: (len(missing(dialect)), -len(dialect.headers)))
    role = missing(best)[0]
    message = no_such_column(role, options.header_of(role), best.headers)
    if len(best.headers) == 1:
        message += " Columns must be separated by commas, semicolons, tabs or pipes."
    raise InputError(f"{label}, row {best.title_lines + 1}: {message}")


def _candidates(lines: list[str]) -> Iterator[Dialect]:
    for start, line in enumerate(lines):
        for separator in SEPARATORS if line.strip() else "":
            reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
            try:
                headers = [header.strip() for header in next(reader)]
            except csv.Error:
                continue
            yield Dialect(separator, headers, start, reader.line_num)
