"""Split delimited text into cells. Every cell stays text, so that no id is retyped."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
from pyarrow import csv as arrow_csv

from fedbandits.data.table.sheet import Column, Sheet, arrow_reader, empty_rows, without
from fedbandits.data.wording import counted, quoted
from fedbandits.errors import InputError

BLOCK_BYTES = 1 << 22


def lines_of(text: bytes) -> Iterator[str]:
    """The lines of UTF-8 text, each with the line ending that it has."""
    return io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")


@dataclass(frozen=True)
class Delimited:
    """UTF-8 text to be split into cells.

    Arrow splits tidy text fast. Python's `csv` splits untidy text, and finds a row's line.
    """

    label: str
    text: bytes
    separator: str
    headers: list[str]
    # The header and any title take this many lines above the first row.
    lines_above: int
    # Where the text is a part of a file, it starts at this line of the file.
    first_line: int = 1
    has_quoting: bool = True
    has_header: bool = True

    def sheet(self) -> Sheet:
        """Split the text into columns, leaving out blank rows."""
        start = sum(len(line.encode()) for line in islice(lines_of(self.text), self.lines_above))
        has_quotes = self.has_quoting and self.text.find(b'"', start) >= 0
        # Arrow takes a quote for text if a space comes before it.
        if has_quotes and re.search(f'[{self.separator}] +"'.encode(), self.text):
            table = self._split_slowly()
        else:
            try:
                table = self._split(memoryview(self.text)[start:], self.has_quoting)
            except pa.ArrowInvalid:
                table = self._split_slowly()
        columns = list(map(Column, self.headers, table.columns))
        if has_quotes and any(column.contains(end) for column in columns for end in "\n\r"):
            self._refuse_unclosed_quotes()
        if (empty := empty_rows(columns)) is not None:
            columns = without(columns, empty)
        return Sheet(self.label, columns, self._name_row, separator=self.separator)

    def _name_row(self, row: int) -> str:
        """Name a row, counted from 0, by the line on which an editor shows it."""
        line, _ = next(islice(self._records(), row, None))
        return f"row {line}"

    def _split(self, body: memoryview | bytes, has_quoting: bool = True) -> pa.Table:
        """Split the rows into columns of text with Arrow, which raises if they are uneven."""
        types = {str(position): pa.string() for position in range(len(self.headers))}
        if not len(body):
            return pa.schema(types).empty_table()
        return arrow_csv.read_csv(
            arrow_reader(body),
            arrow_csv.ReadOptions(column_names=list(types), block_size=BLOCK_BYTES),
            arrow_csv.ParseOptions(
                delimiter=self.separator, quote_char=has_quoting and '"', newlines_in_values=True
            ),
            arrow_csv.ConvertOptions(column_types=types, check_utf8=False),
        )

    def _split_slowly(self) -> pa.Table:
        """Split with `csv`, dropping blank lines and trailing separators. Refuse ragged rows."""
        width = len(self.headers)
        # A row may omit trailing columns that have no header, or add empty fields after the last.
        last_named = max(i for i, header in enumerate(self.headers, start=1) if header)
        body = io.StringIO()
        writer = csv.writer(body, delimiter=self.separator)
        for line, fields in self._records():
            if len(fields) < last_named or any(map(str.strip, fields[width:])):
                raise self._ragged(line, fields)
            writer.writerow((fields + [""] * width)[:width])
        try:
            return self._split(body.getvalue().encode())
        except pa.ArrowInvalid as error:
            raise InputError(f"{self.label}: cannot be split into rows ({error}).") from None

    def _ragged(self, line: int, fields: list[str]) -> InputError:
        """The error for a row with too few or too many fields."""
        if any("\n" in field.rstrip() for field in fields):
            self._refuse_unclosed_quotes()
        advice = (
            f"It ends before column {quoted(self.headers[len(fields)])}: complete it, or remove it."
            if len(fields) < len(self.headers)
            else f"A value that holds {self.separator!r} must be in quotes."
        )
        top = "header" if self.has_header else "first row"
        return InputError(
            f"{self.label}, row {line}: {quoted(self.separator.join(fields))} has "
            f"{counted(len(fields), 'field')}, and the {top} has {len(self.headers)}. {advice}"
        )

    def _refuse_unclosed_quotes(self) -> None:
        """Refuse a stray quote, which would make one cell of all the rows after it."""
        for _ in self._records(strict=True):
            pass

    def _records(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """The line number and the fields of each row that is not blank.

        With `strict`, a misplaced quote is refused.
        """
        reader = csv.reader(
            islice(lines_of(self.text), self.lines_above, None),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.has_quoting else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )
        top = self.first_line + self.lines_above
        line = top
        try:
            for fields in reader:
                if any(map(str.strip, fields)):
                    yield line, fields
                line = top + reader.line_num
        except csv.Error as error:
            raise InputError(
                f"{self.label}, row {line}: a quote is not closed where it should be ({error})."
            ) from None
