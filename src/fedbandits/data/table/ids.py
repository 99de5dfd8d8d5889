"""Read cells as ids: any text, compared as written."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fedbandits.data.table.sheet import Column, Sheet
from fedbandits.data.wording import quoted
from fedbandits.errors import InputError


def read_ids(sheet: Sheet, column: Column) -> NDArray[np.int32]:
    """Each row's id, numbered in order of first appearance.

    Differences that nobody can see (spaces around an id, the Unicode form of its accents)
    do not make a second id.
    """
    if pa.types.is_nested(column.cells.type):
        raise InputError(
            f"{sheet.label}, column {quoted(column.header)}: holds {column.cells.type}, not ids."
        )
    sheet.refuse_empty_cells(column)
    codes, distinct = encoded(column.cells)
    if not column.is_text:
        return codes
    visible = pc.utf8_trim_whitespace(distinct)
    if not pc.all(pc.string_is_ascii(visible)).as_py():
        visible = pa.array([unicodedata.normalize("NFC", name) for name in visible.to_pylist()])
    if visible.cast(distinct.type).equals(distinct):
        return codes
    merged, names = encoded(pa.chunked_array([visible]))
    if len(names) < len(distinct):
        example = names[int(np.bincount(merged).argmax())]
        sheet.notes.append(
            f"Ids in {quoted(column.header)} that differ only in surrounding spaces or in how an "
            f"accent is encoded count as one, such as {quoted(example)}."
        )
    return merged[codes]


def note_lookalikes(sheet: Sheet, column: Column) -> None:
    """Say so if two ids differ only in letter case, which is often a slip."""
    if not column.is_text:
        return
    spellings: dict[str, str] = {}
    for name in pc.utf8_trim_whitespace(pc.unique(column.cells)).to_pylist():
        if (other := spellings.setdefault(name.casefold(), name)) != name:
            sheet.notes.append(
                f"{quoted(other)} and {quoted(name)} in {quoted(column.header)} are different ids."
            )
            return


def encoded(cells: pa.ChunkedArray) -> tuple[NDArray[np.int32], pa.Array]:
    """The distinct values in order of first appearance, and each cell's position among them."""
    if pa.types.is_string(cells.type):
        cells = cells.cast(pa.large_string())  # the distinct values may pass 2 GB
    chunks = pc.dictionary_encode(cells).chunks
    return np.concatenate([chunk.indices.to_numpy() for chunk in chunks]), chunks[-1].dictionary
