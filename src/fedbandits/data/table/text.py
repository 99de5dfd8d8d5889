"""Read a text table, however it was saved."""

from collections.abc import Callable

from fedbandits.data.decoding import decoded
from fedbandits.data.limits import TooLargeError, check_size
from fedbandits.data.table.delimited import Delimited
from fedbandits.data.table.dialect import find_header
from fedbandits.data.table.options import Options
from fedbandits.data.table.sheet import Sheet
from fedbandits.data.table.unpack import Content
from fedbandits.data.wording import counted
from fedbandits.errors import InputError


def read_text(
    content: Content, options: Options, rehearse: Callable[[Sheet], object] | None = None
) -> Sheet:
    """`rehearse` gets a long file's first rows, from which it may refuse it as too large."""
    if content.size > len(content.head):
        _check_head(content, options, rehearse)
    return _sheet(content.label, *_utf8(content.read()), options)


def _sheet(label: str, text: bytes, guessed_encoding: str | None, options: Options) -> Sheet:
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


def _check_head(
    content: Content, options: Options, rehearse: Callable[[Sheet], object] | None
) -> None:
    """Judge the whole file by its first few megabytes, before the rest is read."""
    label, (sample, _) = content.label, _utf8(content.head)
    rows = max(sample.count(b"\n"), sample.count(b"\r")) * content.size // len(content.head)
    check_size(label, rows, 1)
    try:
        check_size(label, rows, len(find_header(label, sample, options).headers))
        if rehearse:
            rehearse(_sheet(label, sample[: max(map(sample.rfind, b"\r\n"))], None, options))
    except TooLargeError:
        raise
    except InputError:
        pass  # the sample may end within a character or a quote: the whole file decides
