"""Choose the reader that a source needs."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from fedbandits.data.records import Events
from fedbandits.data.table.events import build_events
from fedbandits.data.table.npz import read_npz
from fedbandits.data.table.options import Options
from fedbandits.data.table.text import read_text
from fedbandits.data.table.typed import read_frame, read_parquet
from fedbandits.data.table.unpack import unpacked
from fedbandits.errors import InputError


def read_events(
    source: str | os.PathLike[str] | pd.DataFrame,
    *,
    columns: Mapping[str, str] | None = None,
    features: Sequence[str] | None = None,
    decimal: str | None = None,
    time_format: str | None = None,
) -> Events:
    """Read events from a DataFrame, or a CSV, TSV, Parquet or `.npz` file, compressed or not.

    `columns` maps a role (event, client, reward, arm, time, mean) to the table's own header.
    `features` lists the feature headers, by default all the others. `decimal` ('.' or ',') and
    `time_format` (as for `strptime`) settle how numbers and times written as text are read.
    The result's description says what was understood, and all that was changed or left out.
    """
    options = Options(columns or {}, features, decimal, time_format)
    if isinstance(source, pd.DataFrame):
        name, events = "DataFrame", build_events(read_frame(source), options)
    elif isinstance(source, str | os.PathLike):
        name, events = Path(source).name, _read_file(Path(source).expanduser(), options)
    else:
        raise InputError(f"events come from a path or a DataFrame, not {type(source).__name__}.")
    return replace(events, description=f"{name}: {events.description}")


def _read_file(path: Path, options: Options) -> Events:
    with unpacked(path) as content:
        if content.kind == "npz":
            return read_npz(content, options)
        sheet = read_parquet(content) if content.kind == "parquet" else read_text(content, options)
    return build_events(sheet, options)
