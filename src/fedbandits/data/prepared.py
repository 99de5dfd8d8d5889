"""Keep a reader's result in one versioned file: an uncompressed `.npz`, with no pickle."""

import zipfile
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any, TypeVar, get_args, overload

import numpy as np
from numpy.typing import NDArray

from fedbandits.data.damage import DAMAGE
from fedbandits.data.records import Decisions, Events, Films, Ratings
from fedbandits.errors import InputError
from fedbandits.files import atomic_path

FORMAT = 1

Record = Events | Decisions | Ratings | Films
Kind = TypeVar("Kind", bound=Record)
_KINDS: dict[str, type[Record]] = {kind.__name__: kind for kind in get_args(Record)}


def save(record: Record, path: str | Path) -> None:
    """Write `record` whole or not at all. The same record always gives the same bytes."""
    entries: dict[str, Any] = {"fedbandits_format": FORMAT, "kind": type(record).__name__}
    for field in fields(record):
        if (value := getattr(record, field.name)) is not None:
            entries[field.name] = np.asarray(value, order="C")
    with atomic_path(path) as partial, partial.open("wb") as file:
        np.savez(file, **entries)


@overload
def load(path: str | Path) -> Record: ...
@overload
def load(path: str | Path, kind: type[Kind]) -> Kind: ...
def load(path: str | Path, kind: type[Any] | None = None) -> Record:
    """Read what `save` wrote. With `kind`, refuse a record of any other kind."""
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as entries:
            version = int(entries["fedbandits_format"])
            record = _record_in(entries) if version == FORMAT else None
    except FileNotFoundError:
        raise InputError(f"{path}: no such file.") from None
    except (*DAMAGE, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path}: is truncated, damaged, or not data stored by fedbandits. "
            "Delete it, and it will be built again."
        ) from error
    if record is None:
        raise InputError(f"{path}: has format {version}, and this version reads format {FORMAT}.")
    if kind is not None and not isinstance(record, kind):
        raise InputError(f"{path}: holds {type(record).__name__}, not {kind.__name__}.")
    return record


def is_prepared(path: Path) -> bool:
    """Whether this file is a data set that fedbandits has read and stored, in any release."""
    try:
        with zipfile.ZipFile(path) as archive:
            return "fedbandits_format.npy" in archive.namelist()
    except DAMAGE:
        return False


def _record_in(entries: np.lib.npyio.NpzFile) -> Record:
    """Rebuild a record from the arrays of its open `.npz` file."""
    kind = _KINDS[str(entries["kind"])]
    values: dict[str, Any] = {}
    for field in fields(kind):
        if field.name in entries:
            value = entries[field.name]
            values[field.name] = _restored(value)
        # None is never stored, so it is the value of an absent optional field with no default.
        elif field.default is MISSING and type(None) in get_args(field.type):
            values[field.name] = None
    # A field that is newer than the file takes its default.
    return kind(**values)


def _restored(entry: NDArray[Any]) -> Any:
    """The field that was stored as this array: a single value, a tuple of names, or an array."""
    if entry.ndim == 0:
        return entry.item()
    return tuple(entry.tolist()) if entry.dtype.kind == "U" else entry
