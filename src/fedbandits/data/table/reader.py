"""One function for each shape of table, and the choice of the reader that a source needs."""

import inspect
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from fedbandits.data.records import Decisions, Events
from fedbandits.data.table.decision_rows import build_decisions
from fedbandits.data.table.events import build_events
from fedbandits.data.table.npz import read_npz
from fedbandits.data.table.options import EVENT_ROLES, LABEL_ROLES, LOG_ROLES, Options
from fedbandits.data.table.sheet import Sheet
from fedbandits.data.table.text import read_text
from fedbandits.data.table.typed import read_frame, read_parquet
from fedbandits.data.table.unpack import unpacked
from fedbandits.errors import InputError, unknown

Source = str | os.PathLike[str] | pd.DataFrame
Record = TypeVar("Record", Events, Decisions)


def read_events(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    features: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    reward_unit: float | None = None,
    scale_columns: bool | None = None,
    decimal: str | None = None,
    time_format: str | None = None,
) -> Events:
    """Read events from a DataFrame, or a CSV, TSV, Parquet or `.npz` file, compressed or not.

    `columns` maps a role (event, client, reward or cost, arm, time, mean, noise) to the table's
    own header. `features` lists the feature headers, by default all others but those in `ignore`.
    `reward_unit` and `scale_columns` override the automatic scaling. `decimal` ('.' or ',') and
    `time_format` (as for `strptime`) settle how numbers and times written as text are read.
    The result's description says what was understood, and all that was changed or left out.
    """
    options = Options(
        roles=EVENT_ROLES,
        columns=columns or {},
        features=features,
        ignore=ignore,
        reward_unit=reward_unit,
        scale_columns=scale_columns,
        decimal=decimal,
        time_format=time_format,
    )
    content = _content_of(source, options)
    return _named(source, build_events(content, options) if isinstance(content, Sheet) else content)


def read_labels(
    source: Source,
    label: str = "label",
    *,
    columns: Mapping[str, str] | None = None,
    features: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    components: int | None = None,
    decimal: str | None = None,
    time_format: str | None = None,
) -> Decisions:
    """Read a classification table, whose classes are in the column `label`.

    The roles in `columns` are client and time. `components` reduces the features to that many,
    by PCA. The other options are those of `read_events`.
    """
    options = Options(
        roles=LABEL_ROLES,
        columns=columns or {},
        features=features,
        ignore=ignore,
        components=components,
        decimal=decimal,
        time_format=time_format,
    )
    return _decisions(source, replace(options, columns={"label": label, **options.columns}))


def read_log(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    features: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    components: int | None = None,
    reward_unit: float | None = None,
    decimal: str | None = None,
    time_format: str | None = None,
) -> Decisions:
    """Read the log of a policy: the arm that it pulled at each decision, and what that paid.

    The roles in `columns` are arm, reward or cost, propensity, client and time. The other
    options are those of `read_events` and `read_labels`.
    """
    options = Options(
        roles=LOG_ROLES,
        columns=columns or {},
        features=features,
        ignore=ignore,
        components=components,
        reward_unit=reward_unit,
        decimal=decimal,
        time_format=time_format,
    )
    return _decisions(source, options)


def read_shape(shape: str, source: Source, options: Mapping[str, Any]) -> Events | Decisions:
    """`shape` is events, labels or log. An option that is None is left out."""
    readers: dict[str, Any] = {"events": read_events, "labels": read_labels, "log": read_log}
    given = {key: value for key, value in options.items() if value is not None}
    valid = inspect.signature(readers[shape]).parameters.keys() - {"source"}
    for key in given.keys() - valid:
        raise InputError(unknown("option for this shape of table:", key, valid))
    record: Events | Decisions = readers[shape](source, **given)
    return record


def _decisions(source: Source, options: Options) -> Decisions:
    content = _content_of(source, options)
    assert isinstance(content, Sheet)  # `read_npz` refuses these roles
    return _named(source, build_decisions(content, options))


def _content_of(source: Source, options: Options) -> Sheet | Events:
    if isinstance(source, pd.DataFrame):
        return read_frame(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a table comes from a path or a DataFrame, not {type(source).__name__}.")
    with unpacked(Path(source).expanduser()) as content:
        if content.kind == "npz":
            return read_npz(content, options)
        if content.kind == "parquet":
            return read_parquet(content)
        may_be_too_wide = options.roles is not EVENT_ROLES and options.components is None
        rehearse = partial(build_decisions, options=options) if may_be_too_wide else None
        return read_text(content, options, rehearse)


def _named(source: Source, record: Record) -> Record:
    name = "DataFrame" if isinstance(source, pd.DataFrame) else Path(source).name
    return replace(record, description=f"{name}: {record.description}")
