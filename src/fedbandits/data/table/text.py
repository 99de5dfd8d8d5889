"""Split a text table into cells. Every cell stays text, so that no id is retyped."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from fedbandits.data.limits import check_size
from fedbandits.data.table.dialect import Dialect, find_header, lines_of, to_utf8, wide_encoding
from fedbandits.data.table.options import Options
from fedbandits.data.table.sheet import Column, Sheet, empty_rows, without
from fedbandits.data.table.unpack import Content
from fedbandits.data.wording import counted, quoted
from fedbandits.errors import InputError

BLOCK_BYTES = 1 << 22


def read_text(content: Content, options: Options) -> Sheet:
    label = content.label
    _check_estimated_size(content, options)
    text, guessed_encoding = to_utf8(label, content.read())
    dialect = find_header(label, text, options)
    check_size(label, 0, len(dialect.headers))
    body = _Body(label, text, dialect)
    columns = body.columns()
    if (empty := empty_rows(columns)) is not None:
        columns = without(columns, empty)

    notes = []
    if guessed_encoding:
        notes.append(f"The file is not UTF-8, and was read as {guessed_encoding}.")
    if dialect.title_lines:
        notes.append(f"Skipped {counted(dialect.title_lines, 'line')} above the header.")
    return Sheet(label, columns, body.name_row, notes, dialect.separator)


def _check_estimated_size(content: Content, options: Options) -> None:
    """Judge the whole file by its first few megabytes, before the rest is read."""
    head = content.head
    if content.size <= len(head):
        return
    sample = head.decode(wide_encoding(head) or "utf-8-sig", errors="ignore").encode()
    try:
        columns = len(find_header(content.label, sample, options).headers)
    except InputError:
        columns = 1  # refused or accepted later, once the encoding is known
    lines = max(sample.count(b"\n"), sample.count(b"\r"))
    check_size(content.label, lines * content.size // len(head), columns)


@dataclass(frozen=True)
class _Body:
    """The rows below the header. Arrow splits them fast; `csv` knows their line numbers."""

    label: str
    text: bytes
    dialect: Dialect

    @property
    def lines_above(self) -> int:
        return self.dialect.title_lines + self.dialect.header_lines

    def columns(self) -> list[Column]:
        start = sum(len(line.encode()) for line in islice(lines_of(self.text), self.lines_above))
        has_quotes = self.text.find(b'"', start) >= 0
        # Arrow takes a quote for text if a space comes before it.
        if has_quotes and re.search(f'[{self.dialect.separator}] +"'.encode(), self.text):
            table = self._split_slowly()
        else:
            try:
                table = self._split(pa.py_buffer(self.text)[start:])
            except pa.ArrowInvalid:
                table = self._split_slowly()
        if has_quotes and any(map(_holds_line_break, table.columns)):
            self._refuse_unclosed_quotes()
        return list(map(Column, self.dialect.headers, table.columns))

    def name_row(self, row: int) -> str:
        line, _ = next(islice(self._records(), row, None))
        return f"row {line}"

    def _split(self, body: pa.Buffer | bytes) -> pa.Table:
        types = {str(position): pa.string() for position in range(len(self.dialect.headers))}
        if not len(body):
            return pa.schema(types).empty_table()
        return arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(column_names=list(types), block_size=BLOCK_BYTES),
            arrow_csv.ParseOptions(delimiter=self.dialect.separator, newlines_in_values=True),
            arrow_csv.ConvertOptions(column_types=types, check_utf8=False),
        )

    def _split_slowly(self) -> pa.Table:
        try:
            return self._split(self._rewritten())
        except pa.ArrowInvalid as error:
            raise InputError(f"{self.label}: cannot be split into rows ({error}).") from None

    def _rewritten(self) -> bytes:
        """The body without blank lines or trailing separators. Other ragged rows are refused."""
        width, separator = len(self.dialect.headers), self.dialect.separator
        named = max(i for i, header in enumerate(self.dialect.headers, start=1) if header)
        body = io.StringIO()
        writer = csv.writer(body, delimiter=separator)
        for line, fields in self._records():
            if len(fields) < named or any(map(str.strip, fields[width:])):
                raise self._ragged(line, fields)
            writer.writerow((fields + [""] * width)[:width])
        return body.getvalue().encode()

    def _ragged(self, line: int, fields: list[str]) -> InputError:
        headers, separator = self.dialect.headers, self.dialect.separator
        if any("\n" in field.rstrip() for field in fields):
            self._refuse_unclosed_quotes()
        advice = (
            f"It ends before column {quoted(headers[len(fields)])}: complete it, or remove it."
            if len(fields) < len(headers)
            else f"A value that holds {separator!r} must be in quotes."
        )
        return InputError(
            f"{self.label}, row {line}: {quoted(separator.join(fields))} has "
            f"{counted(len(fields), 'field')}, and the header has {len(headers)}. {advice}"
        )

    def _refuse_unclosed_quotes(self) -> None:
        """A stray quote makes one cell of all the rows after it, and would lose them."""
        for _ in self._records(strict=True):
            pass

    def _records(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """The first line and the fields of each row that is not blank."""
        reader = csv.reader(
            islice(lines_of(self.text), self.lines_above, None),
            delimiter=self.dialect.separator,
            skipinitialspace=True,
            strict=strict,
        )
        line = self.lines_above + 1
        try:
            for fields in reader:
                if any(map(str.strip, fields)):
                    yield line, fields
                line = self.lines_above + reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{self.label}, row {line}: a quote is not closed where it should be ({error})."
            ) from None


def _holds_line_break(cells: pa.ChunkedArray) -> bool:
    return any(pc.any(pc.match_substring(cells, end)).as_py() for end in "\n\r")
