"""Read cells as ids: any text, compared as written."""

import unicodedata
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fedbandits.data.records import Names
from fedbandits.data.table.sheet import Column, Sheet
from fedbandits.data.wording import quoted
from fedbandits.errors import InputError

_NO_BREAK_SPACE = "\xa0"


def read_ids(sheet: Sheet, column: Column) -> NDArray[np.int32]:
    """Each row's id, numbered in order of first appearance."""
    sheet.refuse_empty_cells(column)
    codes, _ = _distinct_ids(sheet, column)
    return codes


def read_named_ids(sheet: Sheet, column: Column) -> tuple[NDArray[np.int32], list[str]]:
    """Each row's id, numbered in order of first appearance, and the ids as text."""
    sheet.refuse_empty_cells(column)
    codes, distinct = _distinct_ids(sheet, column)
    return codes, _as_text(distinct)


def in_order_of_play(codes: NDArray[np.int32], names: list[str]) -> tuple[NDArray[np.int64], Names]:
    """Renumber `codes` and their names, so that the first to appear is 0, the next 1, and so on."""
    numbers, old_codes = pd.factorize(codes)
    return numbers.astype(np.int64, copy=False), tuple(names[code] for code in old_codes)


def read_categories(sheet: Sheet, column: Column) -> tuple[NDArray[np.int32], list[str]]:
    """Each row's value, numbered in sorted order, and the values. An empty cell is one too."""
    codes, distinct = _distinct_ids(sheet, column, space=" ")
    names = _as_text(distinct)
    order = sorted(range(len(names)), key=names.__getitem__)
    # Names that are all numbers are sorted as numbers, so that 9 comes before 10.
    with suppress(ValueError):
        order = sorted(order, key=lambda position: float(names[position]))
    return np.argsort(order).astype(np.int32)[codes], [names[position] for position in order]


def _as_text(values: pa.Array) -> list[str]:
    """The values as strings, with an empty one for each null."""
    return ["" if value is None else str(value) for value in values.to_pylist()]


def _distinct_ids(
    sheet: Sheet, column: Column, space: str = _NO_BREAK_SPACE
) -> tuple[NDArray[np.int32], pa.Array]:
    """Each row's position among the distinct ids, and those ids in order of first appearance.

    Spaces around an id and the Unicode form of its accents do not count. `space` replaces each
    no-break space. Event tables keep no-break spaces, because released results depend on that.
    """
    if pa.types.is_nested(column.cells.type):
        raise InputError(
            f"{sheet.label}, column {quoted(column.header)}: holds {column.cells.type}, not ids."
        )
    if not column.is_text:
        return encoded(column.cells)
    codes, distinct = encoded(column.cells.fill_null(""))
    visible = pc.utf8_trim_whitespace(distinct)
    if not pc.all(pc.string_is_ascii(visible)).as_py():
        composed = [unicodedata.normalize("NFC", name) for name in visible.to_pylist()]
        visible = pc.replace_substring(pa.array(composed, distinct.type), _NO_BREAK_SPACE, space)
    # Tidying may have made two ids equal, so number them again.
    if not visible.equals(distinct):
        merged, visible = encoded(pa.chunked_array([visible]))
        codes = merged[codes]
        if len(visible) < len(distinct):
            example = visible[int(np.bincount(merged).argmax())]
            sheet.notes.append(
                f"Ids in {quoted(column.header)} that differ only in spaces or in "
                f"how an accent is encoded count as one, such as {quoted(example)}."
            )
    _note_lookalikes(sheet, column, visible)
    return codes, visible


def _note_lookalikes(sheet: Sheet, column: Column, ids: pa.Array) -> None:
    """Add a note if two ids look like one mistyped: `Paris` and `paris`, or `7` and `007`."""
    plain = ids if pc.all(pc.string_is_ascii(ids)).as_py() else pc.utf8_normalize(ids, "NFKC")
    # Take out letter case, a final point with any zeros after it, and leading zeros.
    plain = pc.replace_substring_regex(pc.utf8_lower(plain), r"\.0*$", "")
    plain = pc.utf8_ltrim(plain, "0")
    if plain.equals(ids):
        return
    codes, distinct = encoded(pa.chunked_array([plain]))
    if len(distinct) < len(ids):
        first, second = ids.filter(codes == np.bincount(codes).argmax())[:2]
        sheet.notes.append(
            f"{quoted(first)} and {quoted(second)} in {quoted(column.header)} are different ids."
        )


def encoded(cells: pa.ChunkedArray) -> tuple[NDArray[np.int32], pa.Array]:
    """Each cell's position among the distinct values, and those in order of first appearance."""
    if pa.types.is_string(cells.type):
        # The distinct values may exceed the 2 GB that a plain string array holds.
        cells = cells.cast(pa.large_string())
    chunks = pc.dictionary_encode(cells, null_encoding="encode").chunks
    return np.concatenate([chunk.indices.to_numpy() for chunk in chunks]), chunks[-1].dictionary
