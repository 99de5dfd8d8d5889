"""One function for each shape of table, and the choice of the reader that a source needs.

A source is a DataFrame, or a text, Parquet or `.npz` file, compressed or not. The options are in
docs/data-reference.md. A result's description says what was understood, changed and left out.
"""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from fedbandits.data.records import Decisions, Events
from fedbandits.data.table.formats.npz import read_npz
from fedbandits.data.table.formats.text import read_text
from fedbandits.data.table.formats.typed import read_frame, read_parquet
from fedbandits.data.table.formats.unpack import unpacked
from fedbandits.data.table.options import EVENTS, LABELS, LOG, REWARD_COLUMNS, Options
from fedbandits.data.table.shapes.decision_rows import build_decisions
from fedbandits.data.table.shapes.events import build_events
from fedbandits.data.table.sheet import Sheet
from fedbandits.errors import InputError

Source = str | os.PathLike[str] | pd.DataFrame
Record = TypeVar("Record", Events, Decisions)


def read_events(source: Source, **options: Any) -> Events:
    """Read a table with one row for each arm on offer at each event."""
    checked = Options.of(EVENTS, options)
    content = _content_of(source, checked)
    return _named(source, build_events(content, checked) if isinstance(content, Sheet) else content)


def read_labels(source: Source, label: str | int = "label", **options: Any) -> Decisions:
    """Read rows whose class is in `label`, or which have a column of `rewards` for each arm."""
    if options.get("rewards") is None:
        return _decisions(source, Options.of(LABELS, {"label": label, **options}))
    if label != "label":
        raise InputError("give label or rewards, not both.")
    return _decisions(source, Options.of(REWARD_COLUMNS, options))


def read_log(source: Source, **options: Any) -> Decisions:
    """Read the log of a policy: the arm that it pulled at each decision, and what that paid."""
    return _decisions(source, Options.of(LOG, options))


def read_shape(shape: str, source: Source, options: Mapping[str, Any]) -> Events | Decisions:
    """Read a table of `events`, `labels` or a `log`. An option that is None takes its default."""
    readers: dict[str, Callable[..., Events | Decisions]] = {
        "events": read_events,
        "labels": read_labels,
        "log": read_log,
    }
    given = {name: value for name, value in options.items() if value is not None}
    return readers[shape](source, **given)


def _decisions(source: Source, options: Options) -> Decisions:
    """Read labelled rows or a log: a table with one row for each pull."""
    content = _content_of(source, options)
    # Only an `.npz` gives events, and `read_npz` refuses every other shape.
    assert isinstance(content, Sheet)
    return _named(source, build_decisions(content, options))


def _content_of(source: Source, options: Options) -> Sheet | Events:
    """A source's cells, by the reader of its format. An `.npz` gives finished events instead."""
    if isinstance(source, pd.DataFrame):
        return read_frame(source, options)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a table comes from a path or a DataFrame, not {type(source).__name__}.")
    with unpacked(Path(source).expanduser()) as content:
        if content.kind == "npz":
            return read_npz(content, options)
        if content.kind == "parquet":
            return read_parquet(content, options)
        # Without PCA, labelled rows or a log may give too large a `d`. Building decisions from the
        # opening rows refuses such a file before all of it is read.
        may_be_too_wide = options.shape is not EVENTS and options.components is None
        check_width = partial(build_decisions, options=options) if may_be_too_wide else None
        return read_text(content, options, check_width)


def _named(source: Source, record: Record) -> Record:
    """The record, with its source's name at the start of its description."""
    name = "DataFrame" if isinstance(source, pd.DataFrame) else Path(source).name
    return replace(record, description=f"{name}: {record.description}")
