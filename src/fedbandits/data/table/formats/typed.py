"""Tables whose columns already have types: Parquet files and DataFrames."""

from collections.abc import Callable

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from fedbandits.data.limits import check_size
from fedbandits.data.table.formats.unpack import Content
from fedbandits.data.table.options import Options
from fedbandits.data.table.sheet import Column, Sheet, arrow_reader, empty_rows
from fedbandits.errors import InputError


def read_parquet(content: Content, options: Options) -> Sheet:
    """A Parquet file's columns, without the unnamed index that pandas may have saved."""
    _refuse_no_header(content.label, options)
    try:
        with parquet.ParquetFile(
            content.plain_path or arrow_reader(content.read()),
            page_checksum_verification=True,
            # In nanoseconds, the year 9999 would overflow.
            coerce_int96_timestamp_unit="us",
        ) as file:
            check_size(content.label, file.metadata.num_rows, file.metadata.num_columns)
            table = file.read()
        # Parquet's reader does not check that text is UTF-8.
        table.validate(full=True)
    except (pa.ArrowException, UnicodeDecodeError) as error:
        raise InputError(
            f"{content.label}: is a truncated or damaged Parquet file ({error})."
        ) from error
    index = [name for name in table.column_names if name.startswith("__index_level_")]
    table = table.drop_columns(index)
    sheet = _sheet(content.label, table.column_names, table.columns, lambda row: f"row {row + 1}")
    if index:
        sheet.notes.append("Left out the index with no name that pandas saved.")
    return sheet


def read_frame(frame: pd.DataFrame, options: Options) -> Sheet:
    """A DataFrame's columns. Named levels of its index count as columns too."""
    _refuse_no_header("DataFrame", options)
    check_size("DataFrame", *frame.shape)
    index = frame.index
    named = [
        (name, pd.Series(index.get_level_values(level)))
        for level, name in enumerate(index.names)
        if name is not None and name not in frame.columns
    ]
    columns = [*named, *frame.items()]
    return _sheet(
        "DataFrame",
        [str(name) for name, _ in columns],
        [_cells_of(values) for _, values in columns],
        lambda row: f"row {row + 1} (index {index[row : row + 1].tolist()[0]!r})",
    )


def _refuse_no_header(label: str, options: Options) -> None:
    """Refuse `header=False`, which has no meaning for a table that names its own columns."""
    if not options.has_header:
        raise InputError(f"{label}: names its own columns. The `header` option is for text files.")


def _cells_of(values: pd.Series) -> pa.ChunkedArray:
    """A pandas column as Arrow cells, with NaN as null."""
    try:
        cells = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        # A column of mixed types is read as text.
        cells = pa.array(list(map(str, values)), pa.large_string(), mask=values.isna().to_numpy())
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def _sheet(
    label: str, headers: list[str], cells: list[pa.ChunkedArray], name_row: Callable[[int], str]
) -> Sheet:
    """A sheet of typed columns, without its empty rows."""
    # Arrow's dictionary type is pandas' `category`, so it marks a column as categorical.
    columns = [
        Column(header.strip(), _plain(values), pa.types.is_dictionary(values.type))
        for header, values in zip(headers, cells, strict=True)
    ]
    sheet = Sheet(label, columns, name_row)
    empty = empty_rows(columns)
    return sheet if empty is None else sheet.without(empty)


def _plain(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The same values, in a type that Arrow's functions accept."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        chunks = [chunk.dictionary_decode() for chunk in cells.chunks]
        return _plain(pa.chunked_array(chunks, kind.value_type))
    # Extension types include UUIDs and pandas' periods.
    if isinstance(kind, pa.BaseExtensionType):
        chunks = [chunk.storage for chunk in cells.chunks]
        return _plain(pa.chunked_array(chunks, kind.storage_type))
    if pa.types.is_float16(kind):
        return cells.cast(pa.float64())
    if pa.types.is_string_view(kind) or pa.types.is_null(kind):
        return cells.cast(pa.large_string())
    return cells
