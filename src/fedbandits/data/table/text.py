"""Read a text table, however it was saved."""

from contextlib import suppress

from fedbandits.data.decoding import decoded
from fedbandits.data.limits import check_size
from fedbandits.data.table.delimited import Delimited
from fedbandits.data.table.dialect import find_header
from fedbandits.data.table.options import Options
from fedbandits.data.table.sheet import Sheet
from fedbandits.data.table.unpack import Content
from fedbandits.data.wording import counted
from fedbandits.errors import InputError


def read_text(content: Content, options: Options) -> Sheet:
    label = content.label
    _check_estimated_size(content, options)
    text, guessed_encoding = _utf8(content.read())
    dialect = find_header(label, text, options)
    check_size(label, 0, len(dialect.headers))
    lines_above = dialect.title_lines + dialect.header_lines
    sheet = Delimited(label, text, dialect.separator, dialect.headers, lines_above).sheet()
    if guessed_encoding:
        sheet.notes.append(f"The file is not UTF-8, and was read as {guessed_encoding}.")
    if dialect.title_lines:
        sheet.notes.append(f"Skipped {counted(dialect.title_lines, 'line')} above the header.")
    return sheet


def _utf8(data: bytes) -> tuple[bytes, str | None]:
    text, guessed_encoding = decoded(data)
    return text.encode(), guessed_encoding


def _check_estimated_size(content: Content, options: Options) -> None:
    """Judge the whole file by its first few megabytes, before the rest is read."""
    head = content.head
    if content.size <= len(head):
        return
    sample, _ = _utf8(head)
    columns = 1
    with suppress(InputError):  # the sample may end within a character: the whole file decides
        columns = len(find_header(content.label, sample, options).headers)
    lines = max(sample.count(b"\n"), sample.count(b"\r"))
    check_size(content.label, lines * content.size // len(head), columns)
