"""Tell what a decision's column holds: numbers, categories, or only a name for each row."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fedbandits.data.table.decimals import NO_VALUE, are_numbers
from fedbandits.data.table.ids import encoded
from fedbandits.data.table.sheet import Column

MAX_CATEGORIES = 1000
FEW = 20  # values or rows: too few to show a pattern
_NAMES_A_ROW = re.compile(r"(?i:index|row|event|(.*[ _.-])?(id|timestamp))|.*[a-z]I[dD]")


def holds_numbers(column: Column) -> bool:
    """Whether it is meant as numbers, so that a word or a gap in it is a bad cell."""
    if column.cells.null_count == len(column.cells):
        return False
    if not column.is_text:
        return not (pa.types.is_temporal(column.cells.type) or column.cells.type == pa.binary())
    with suppress(pa.ArrowInvalid):
        for cells in (column.cells[:100], column.cells):  # a failing cast is slow
            cells.cast(pa.float64())
        return True
    codes, distinct = encoded(column.cells.fill_null(""))
    if pc.all(pc.match_substring_regex(distinct, r"(?i)^\s*(true|false)\s*$")).as_py():
        return True
    counts = np.bincount(codes)
    is_number = np.asarray(are_numbers(pc.replace_substring_regex(distinct, "[$€£¥%]", "")))
    is_gap = np.asarray(pc.match_substring_regex(distinct, NO_VALUE))
    numbers, words = counts[is_number].sum(), counts[~is_number & ~is_gap].sum()
    # Among a few values such as 2, 3, 4 and "more", a frequent word is no slip.
    is_scale = len(distinct) <= FEW and words >= max(5, 0.1 * (numbers + words))
    return bool(numbers > 0 and numbers >= words and not is_scale)


def numbers_the_rows(header: str, values: NDArray[np.float64]) -> bool:
    """Whether the values are a run such as 1 to n, or nearly unique under a name such as `id`."""
    is_named = _NAMES_A_ROW.fullmatch(header)
    if not is_named and (len(values) < FEW or np.ptp(values) != len(values) - 1):
        return False
    distinct = np.unique(values)
    if is_named:
        return len(distinct) >= 0.9 * len(values)
    return bool((np.diff(distinct) == 1).all())


def are_too_many(values: int, rows: int) -> bool:
    """Whether so many distinct values are ids rather than categories."""
    return values > MAX_CATEGORIES or values > max(FEW, rows / 2)
