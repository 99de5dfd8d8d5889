"""Read a text table, however it was saved."""

import re
from collections.abc import Callable

from fedbandits.data.decoding import decoded
from fedbandits.data.limits import TooLargeError, check_size
from fedbandits.data.table.formats.delimited import Delimited
from fedbandits.data.table.formats.dialect import SPACE, find_dialect
from fedbandits.data.table.formats.unpack import Content
from fedbandits.data.table.options import Options
from fedbandits.data.table.sheet import Sheet
from fedbandits.data.wording import counted
from fedbandits.errors import InputError

# These are the spaces that only align columns: all but one of a run, and any at a line's ends.
_PADDING = re.compile(rb"(?<![^ \r\n]) +| +(?![^\r\n])")


def read_text(
    content: Content, options: Options, check_width: Callable[[Sheet], object] | None = None
) -> Sheet:
    """Read delimited text into a sheet.

    For a long file, `check_width` is first called on its opening rows, so that it can refuse a
    table that is too wide before the rest is read.
    """
    if content.size > len(content.head):
        _check_head(content, options, check_width)
    return _sheet(content.label, *_utf8(content.read()), options)


def _sheet(label: str, text: bytes, guessed_encoding: str | None, options: Options) -> Sheet:
    """Split UTF-8 text into a sheet, with notes on a guessed encoding and on skipped titles."""
    dialect = find_dialect(label, text, options)
    # The rows are not counted yet, so this checks only the number of columns.
    check_size(label, 0, len(dialect.headers))
    if dialect.separator == SPACE:
        text = _PADDING.sub(b"", text.replace(b"\t", b" "))
    sheet = Delimited(
        label,
        text,
        dialect.separator,
        dialect.headers,
        lines_above=dialect.title_lines + dialect.header_lines,
        has_header=options.has_header,
    ).sheet()
    if guessed_encoding:
        sheet.notes.append(f"The file is not UTF-8, and was read as {guessed_encoding}.")
    if dialect.title_lines:
        top = "header" if options.has_header else "first row"
        sheet.notes.append(f"Skipped {counted(dialect.title_lines, 'line')} above the {top}.")
    return sheet


def _utf8(data: bytes) -> tuple[bytes, str | None]:
    """The text as UTF-8, and the name of its former encoding if that was a guess."""
    text, guessed_encoding = decoded(data)
    # Plain ASCII is UTF-8 already, and a copy of a large file takes time.
    is_unchanged = text.isascii() and len(text) == len(data)
    return data if is_unchanged else text.encode(), guessed_encoding


def _check_head(
    content: Content, options: Options, check_width: Callable[[Sheet], object] | None
) -> None:
    """Refuse a file that its first few megabytes show to be too large, before reading the rest.

    `check_width`, if given, gets the opening rows, and raises if they have too many features.
    """
    label = content.label
    sample, _ = _utf8(content.head)
    rows = max(sample.count(b"\n"), sample.count(b"\r")) * content.size // len(content.head)
    check_size(label, rows, 1)
    try:
        check_size(label, rows, len(find_dialect(label, sample, options).headers))
        if check_width:
            last_line_end = max(sample.rfind(b"\r"), sample.rfind(b"\n"))
            check_width(_sheet(label, sample[:last_line_end], None, options))
    except TooLargeError:
        raise
    except InputError:
        # The sample may end within a character or a quote, so only the whole file can be refused.
        pass
