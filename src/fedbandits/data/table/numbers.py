"""Read cells as numbers, under the decimal mark that the table uses."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fedbandits.data.table.sheet import Column, Sheet, first_true
from fedbandits.data.wording import quoted
from fedbandits.errors import InputError

_SPACERS = " '\u00a0\u2009\u202f\u2019"  # between thousands
_OTHER_MARK = {".": ",", ",": "."}
_MARK_NAME = {".": "point", ",": "comma"}
_SET_DECIMAL = "Set the `decimal` option to '.' or ','."


def _number_pattern(decimal: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{_OTHER_MARK[decimal]}{_SPACERS}]\d{{3}})+"
    return rf"^[+-]?(({grouped}|\d+)([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?$"


def _ambiguous_pattern(mark: str) -> str:
    """Matches `1.234`, where the mark may be the decimal one or may separate thousands."""
    return rf"^[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}$"


def looks_numeric(column: Column) -> bool:
    first = _tidied(column.cells[:1])
    return any(_first_match(first, _number_pattern(mark)) is not None for mark in ".,")


def settle_decimal(sheet: Sheet, columns: list[Column]) -> str:
    """The decimal mark that the values prove. Where they prove none, refuse to guess."""
    columns = [column for column in columns if column.is_text]
    with_commas = [c for c in columns if pc.any(pc.match_substring(c.cells, ",")).as_py()]
    if not with_commas and sheet.separator != ";":
        return "."
    point, comma = _proof_of(".", columns), _proof_of(",", with_commas)
    if point and comma:
        raise sheet.refusal(
            *comma,
            f"{comma[1].shown(comma[0])} has a decimal comma, but {point[1].shown(point[0])} "
            f"at {sheet.place(*point)} has a decimal point. Use one mark throughout.",
        )
    decimal = "," if comma else "."
    for mark in _OTHER_MARK[decimal] if point or comma else ",.":
        for column in columns:
            if (row := _first_match(_tidied(column.cells), _ambiguous_pattern(mark))) is not None:
                raise sheet.refusal(
                    row,
                    column,
                    f"{column.shown(row)} is ambiguous: its {_MARK_NAME[mark]} may mark decimals "
                    f"or thousands. {_SET_DECIMAL}",
                )
    return decimal


def _proof_of(decimal: str, columns: list[Column]) -> tuple[int, Column] | None:
    """The first cell that is a number under `decimal` and not under the other mark."""
    for column in columns:
        start = 0
        for chunk in map(_tidied, column.cells.chunks):
            if pc.any(pc.match_substring(chunk, decimal)).as_py():
                under_this = pc.match_substring_regex(chunk, _number_pattern(decimal))
                under_other = pc.match_substring_regex(chunk, _number_pattern(_OTHER_MARK[decimal]))
                if (row := first_true(pc.and_not(under_this, under_other))) is not None:
                    return start + row, column
            start += len(chunk)
    return None


def read_numbers(
    sheet: Sheet, column: Column, decimal: str, advice: str = ""
) -> NDArray[np.float64]:
    """The column as finite numbers. `advice` is for a column that does not start with one."""
    kind = column.cells.type
    if column.is_text:
        numbers = _from_text(sheet, column, decimal, advice)
    elif pa.types.is_boolean(kind):
        numbers = _from_truth_values(sheet, column, column.cells)
    elif pa.types.is_decimal(kind):  # through text, which rounds to the nearest float
        numbers = column.cells.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_integer(kind) or pa.types.is_floating(kind):
        numbers = column.cells.cast(pa.float64(), safe=False)
    else:
        raise InputError(
            f"{sheet.label}, column {quoted(column.header)}: holds {kind}, not numbers.{advice}"
        )
    values: NDArray[np.float64] = numbers.to_numpy()
    finite = np.isfinite(values)
    if not finite.all():
        row = int(finite.argmin())
        shown = column.shown(row) if column.cells[row].is_valid else "an empty or NaN value"
        raise sheet.refusal(row, column, f"{shown} is not a finite number.")
    return values


def _from_text(sheet: Sheet, column: Column, decimal: str, advice: str) -> pa.ChunkedArray:
    if decimal == ".":
        try:
            return column.cells.cast(pa.float64())
        except pa.ArrowInvalid:
            pass
    cells = _tidied(column.cells)
    if not looks_numeric(column):
        words = pc.ascii_lower(cells)
        if pc.all(pc.is_in(words, pa.array(["true", "false"], cells.type))).as_py():
            return _from_truth_values(sheet, column, pc.equal(words, "true"))
    valid = pc.match_substring_regex(cells, _number_pattern(decimal))
    if (row := first_true(pc.invert(valid))) is not None:
        raise sheet.refusal(row, column, _why_not(column, row, decimal, advice))
    separators = f"[{_OTHER_MARK[decimal]}{_SPACERS}]"
    if (row := _first_match(cells, separators)) is not None:
        sheet.notes.append(
            f"Read {quoted(column.header)} with separators between thousands, "
            f"as in {column.shown(row)}."
        )
        cells = pc.replace_substring_regex(cells, separators, "")
    return pc.replace_substring(cells, ",", ".").cast(pa.float64())


def _why_not(column: Column, row: int, decimal: str, advice: str) -> str:
    cell, shown = _tidied(column.cells[row : row + 1]), column.shown(row)
    if not cell[0].as_py():
        return "is empty, and every row needs a number here."
    if _first_match(cell, _number_pattern(_OTHER_MARK[decimal])) is not None:
        return f"{shown} is not a number with a decimal {_MARK_NAME[decimal]}. {_SET_DECIMAL}"
    cause = f"{shown} is not a finite number."
    if any(map(str.isdigit, cell[0].as_py())):
        cause += f" Write it like -1{decimal}5, with no unit or other text."
    return cause + advice if row == 0 else cause


def _from_truth_values(sheet: Sheet, column: Column, truths: pa.ChunkedArray) -> pa.ChunkedArray:
    sheet.notes.append(f"Read true and false in {quoted(column.header)} as 1 and 0.")
    return truths.cast(pa.float64())


def _tidied(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring(pc.utf8_trim_whitespace(cells), "\N{MINUS SIGN}", "-")


def _first_match(cells: pa.ChunkedArray, pattern: str) -> int | None:
    return first_true(pc.match_substring_regex(cells, pattern))
