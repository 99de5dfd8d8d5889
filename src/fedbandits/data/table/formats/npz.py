"""Events from an `.npz` file with the arrays of `check_arrays`."""

import io
import math
from collections.abc import Sized
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from fedbandits.data.arrays import check_arrays
from fedbandits.data.limits import check_size
from fedbandits.data.records import Events
from fedbandits.data.table.formats.unpack import Content
from fedbandits.data.table.options import EVENTS, Options
from fedbandits.data.wording import listed
from fedbandits.errors import InputError

REQUIRED = ("contexts", "rewards", "clients")
ARRAYS = (*REQUIRED, "means", "noise_levels", "rounds")


def read_npz(content: Content, options: Options) -> Events:
    """Read and check the arrays in an `.npz` file. It takes none of the options of a table."""
    label = content.label
    if options.shape is not EVENTS:
        raise InputError(f"{label}: an `.npz` holds events. Labelled rows and logs are tables.")
    for option in EVENTS.options:
        value = getattr(options, option)
        if value is not None and not (isinstance(value, Sized) and len(value) == 0):
            raise InputError(f"{label}: options such as {option} are for tables, not `.npz`.")
    with np.load(content.plain_path or io.BytesIO(content.read())) as archive:
        names = archive.files
        if missing := [name for name in REQUIRED if name not in names]:
            raise InputError(f"{label}: has no array {listed(missing)}. It holds {listed(names)}.")
        arrays = {name: _array(label, archive, name) for name in ARRAYS if name in names}
    try:
        events = check_arrays(**arrays, copy=False)
    except InputError as error:
        raise InputError(f"{label}: {error}") from None
    if unused := [name for name in names if name not in ARRAYS]:
        return replace(events, description=f"{events.description}\nNot used: {listed(unused)}.")
    return events


def _array(label: str, archive: NpzFile, name: str) -> NDArray[Any]:
    """Load one array of the archive, unless its declared shape is too large."""
    try:
        shape = _declared_shape(archive, name)
        check_size(f"{label}, {name}", math.prod(shape[:2]), math.prod(shape[2:]))
        return archive[name]
    except InputError:
        raise
    except (KeyError, ValueError) as error:
        raise InputError(f"{label}: {name} is not a whole array of numbers ({error}).") from None


def _declared_shape(archive: NpzFile, name: str) -> tuple[int, ...]:
    """An array's shape, from its header alone."""
    assert archive.zip is not None
    with archive.zip.open(f"{name}.npy") as file:
        is_version_1 = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0
        shape, _is_fortran, _dtype = read_header(file)
        return shape
