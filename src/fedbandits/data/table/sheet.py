"""A table's cells before they are given a meaning, and the way to point at one of them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fedbandits.data.wording import quoted
from fedbandits.errors import InputError


@dataclass(frozen=True)
class Column:
    """A column's header and its cells, as Arrow holds them."""

    header: str
    cells: pa.ChunkedArray
    # This is true of pandas' `category` type, in a DataFrame or as Parquet saves it.
    is_categorical: bool = False

    @property
    def is_text(self) -> bool:
        return bool(pa.types.is_string(self.cells.type) or self.cells.type == pa.large_string())

    def shown(self, row: int) -> str:
        """One cell in quotes, for a message."""
        return quoted(self.cells[int(row)])

    def contains(self, character: str) -> bool:
        """Whether any cell of a text column holds this ASCII character."""
        for chunk in self.cells.chunks:
            # Scanning the raw bytes is much faster, but they may include cells outside the chunk.
            _validity, _offsets, data = chunk.buffers()
            may_hold_it = ord(character) in np.frombuffer(data or b"", np.uint8)
            if may_hold_it and pc.any(pc.match_substring(chunk, character)).as_py():
                return True
        return False

    def empty(self) -> pa.ChunkedArray:
        """Which cells hold nothing: null, NaN, or only spaces."""
        if self.is_text:
            return pc.fill_null(pc.equal(pc.utf8_trim_whitespace(self.cells), ""), True)
        return pc.is_null(self.cells, nan_is_null=True)


@dataclass(frozen=True)
class Sheet:
    """A table's columns. `label` is its name in messages."""

    label: str
    columns: list[Column]
    # Naming a row may be slow, so only refusals do it.
    name_row: Callable[[int], str]
    # The notes tell the user what was assumed, changed or left out.
    notes: list[str] = field(default_factory=list)
    separator: str | None = None

    @property
    def rows(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0

    def without(self, is_left_out: pa.ChunkedArray) -> "Sheet":
        """The sheet without the flagged rows. The rest keep their names, and notes are shared."""
        kept = pc.indices_nonzero(pc.invert(is_left_out))
        return replace(
            self,
            columns=without(self.columns, is_left_out),
            name_row=lambda row: self.name_row(kept[row].as_py()),
        )

    def place(self, row: int, column: Column) -> str:
        """A cell's place for a message, as in `row 3, column 'price'`."""
        return f"{self.name_row(int(row))}, column {quoted(column.header)}"

    def refusal(self, row: int, column: Column, cause: str) -> InputError:
        """An error that names the file and the cell, and then gives `cause`."""
        return InputError(f"{self.label}, {self.place(row, column)}: {cause}")

    def refuse_empty_cells(self, column: Column) -> None:
        if (row := first_true(column.empty())) is not None:
            raise self.refusal(
                row, column, "is empty. Fill it in, or remove a row of units or totals."
            )


def arrow_reader(data: bytes | memoryview) -> pa.BufferReader:
    """A file for Arrow to read, over a copy of the bytes in Arrow's own memory.

    Arrow's threads may release their input after a read has returned. If Python owned that memory
    and was exiting by then, the process would abort.
    """
    buffer = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(buffer).write(data)
    return pa.BufferReader(buffer)


def first_true(flags: pa.ChunkedArray) -> int | None:
    """The position of the first true flag, or None if there is none."""
    row = pc.index(flags, True).as_py()
    return None if row < 0 else int(row)


def empty_rows(columns: list[Column]) -> pa.ChunkedArray | None:
    """Which rows hold nothing at all, or None if there are no such rows."""
    empty = None
    for column in columns:
        empty = column.empty() if empty is None else pc.and_(empty, column.empty())
        if not pc.any(empty).as_py():
            return None
    return empty


def without(columns: list[Column], rows: pa.ChunkedArray) -> list[Column]:
    """The columns without the rows whose flag is true."""
    kept = pc.invert(rows)
    return [replace(column, cells=column.cells.filter(kept)) for column in columns]
