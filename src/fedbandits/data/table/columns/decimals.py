"""Read cells as numbers, under the decimal mark that the table uses."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fedbandits.data.table.sheet import Column, Sheet, first_true
from fedbandits.data.wording import quoted
from fedbandits.errors import InputError

NO_VALUE = r"(?i)^\s*(nan?|n/a|#n/a|null|none|-|\?)?\s*$"
# Besides a point or a comma, these characters may separate thousands.
_SPACERS = " '\u00a0\u2009\u202f\u2019"
OTHER_MARK = {".": ",", ",": "."}
MARK_NAME = {".": "point", ",": "comma"}
SET_DECIMAL = "Set the `decimal` option to '.' or ','."


def number_pattern(decimal: str) -> str:
    """A regular expression for a number with this decimal mark, and any grouping of thousands."""
    grouped = rf"[1-9]\d{{0,2}}([{OTHER_MARK[decimal]}{_SPACERS}]\d{{3}})+"
    return rf"^[+-]?(({grouped}|\d+)([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?$"


_ANY_NUMBER = "|".join(map(number_pattern, ".,"))


def is_number(text: str) -> bool:
    """Whether the text is a number under either decimal mark."""
    return re.match(_ANY_NUMBER, text.replace("\N{MINUS SIGN}", "-")) is not None


def are_numbers(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Which texts are numbers under either decimal mark."""
    return pc.match_substring_regex(tidied(texts), _ANY_NUMBER)


def gaps_in(column: Column) -> pa.ChunkedArray:
    """Which cells of a column of numbers are empty, or hold a placeholder such as `NA` or `?`."""
    if not column.is_text:
        return column.empty()
    # Most columns hold only numbers, which a cast shows far sooner than a pattern does.
    with suppress(pa.ArrowInvalid):
        return pc.is_null(column.cells.cast(pa.float64()), nan_is_null=True)
    return pc.match_substring_regex(tidied(column.cells), NO_VALUE).fill_null(True)


def read_numbers(
    sheet: Sheet, column: Column, decimal: str, advice: str = "", allows_gaps: bool = False
) -> NDArray[np.float64]:
    """The column as finite numbers, with NaN for each gap if gaps are allowed.

    `advice` ends the refusal of a column whose first cell is no number.
    """
    kind = column.cells.type
    if column.is_text:
        numbers = _from_text(sheet, column, decimal, advice, allows_gaps)
    elif pa.types.is_boolean(kind):
        numbers = _from_truth_values(sheet, column, column.cells)
    elif pa.types.is_decimal(kind):
        # Going through text rounds each decimal to the nearest float.
        numbers = column.cells.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_integer(kind) or pa.types.is_floating(kind):
        numbers = column.cells.cast(pa.float64(), safe=False)
    else:
        raise InputError(
            f"{sheet.label}, column {quoted(column.header)}: holds {kind}, not numbers.{advice}"
        )
    values: NDArray[np.float64] = numbers.to_numpy()
    is_bad = np.isinf(values) if allows_gaps else ~np.isfinite(values)
    if is_bad.any():
        row = int(is_bad.argmax())
        shown = column.shown(row) if column.cells[row].is_valid else "an empty or NaN value"
        raise sheet.refusal(row, column, f"{shown} is not a finite number.")
    return values


def _from_text(
    sheet: Sheet, column: Column, decimal: str, advice: str, allows_gaps: bool
) -> pa.ChunkedArray:
    """Parse a text column as floats. `true` and `false` are 1 and 0; other words are refused."""
    if decimal == ".":
        with suppress(pa.ArrowInvalid):
            return column.cells.cast(pa.float64())
    cells = tidied(column.cells)
    if allows_gaps:
        cells = pc.if_else(gaps_in(column), None, cells)
    if not are_numbers(cells[:1])[0].as_py():
        words = pc.ascii_lower(cells)
        if pc.all(pc.is_in(words, pa.array(["true", "false"], cells.type))).as_py():
            return _from_truth_values(sheet, column, pc.equal(words, "true"))
    valid = pc.match_substring_regex(cells, number_pattern(decimal))
    if (row := first_true(pc.invert(valid))) is not None:
        raise sheet.refusal(row, column, _why_not(column, row, decimal, advice))
    separators = f"[{OTHER_MARK[decimal]}{_SPACERS}]"
    if (row := first_match(cells, separators)) is not None:
        sheet.notes.append(
            f"Read {quoted(column.header)} with separators between thousands, "
            f"as in {column.shown(row)}."
        )
        cells = pc.replace_substring_regex(cells, separators, "")
    return pc.replace_substring(cells, ",", ".").cast(pa.float64())


def _why_not(column: Column, row: int, decimal: str, advice: str) -> str:
    """Say why the cell in this row is not a number, and how to mend it."""
    cell = tidied(column.cells.slice(row, 1))
    (text,) = cell.to_pylist()
    shown = column.shown(row)
    if not text:
        return "is empty, and every row needs a number here."
    if first_match(cell, number_pattern(OTHER_MARK[decimal])) is not None:
        return f"{shown} is not a number with a decimal {MARK_NAME[decimal]}. {SET_DECIMAL}"
    cause = f"{shown} is not a finite number."
    if any(map(str.isdigit, text)):
        cause += f" Write it like -1{decimal}5, with no unit or other text."
    # `advice` is for a column that may not be numbers at all, as when its first cell fails.
    return cause + advice if row == 0 else cause


def _from_truth_values(sheet: Sheet, column: Column, truths: pa.ChunkedArray) -> pa.ChunkedArray:
    """Turn true and false into 1 and 0, with a note that says so."""
    sheet.notes.append(f"Read true and false in {quoted(column.header)} as 1 and 0.")
    return truths.cast(pa.float64())


def tidied(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The texts without surrounding spaces, and with a hyphen for each Unicode minus sign."""
    return pc.replace_substring(pc.utf8_trim_whitespace(cells), "\N{MINUS SIGN}", "-")


def first_match(cells: pa.ChunkedArray, pattern: str) -> int | None:
    """The position of the first cell that matches the regular expression, or None."""
    return first_true(pc.match_substring_regex(cells, pattern))
