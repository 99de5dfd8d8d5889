"""Tell what a decision's column holds: numbers, categories, or only a name for each row."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fedbandits.data.table.columns.decimals import NO_VALUE, are_numbers, is_number
from fedbandits.data.table.sheet import Column

MAX_CATEGORIES = 1000
# This many values or rows are too few to show a pattern.
FEW = 20
_NAMES_A_ROW = re.compile(r"(?i)index|row|event|(.*[ _.-])?timestamp")
# Words such as `paid` and `lipid` end in `id` too, so only these may run into it in one case.
_THINGS_WITH_IDS = (
    "user|customer|client|member|visitor|person|patient|subject|student|employee|passenger|account"
    "|device|session|order|transaction|item|product|movie|article|row|record|sample|case|uu|gu"
)
_NAMES_AN_ID = re.compile(rf"(?i:(.*[\s_.-])?({_THINGS_WITH_IDS})?id)|.*[a-z]I[dD]")


def holds_numbers(column: Column) -> bool:
    """Whether a column is meant as numbers, and not as categories.

    A text column counts if at least half of its filled cells are numbers, or all are true or false.
    A word among the numbers is then refused as a typing mistake when the column is read.
    """
    if column.cells.null_count == len(column.cells):
        return False
    if pa.types.is_boolean(column.cells.type):
        # True, false and empty are three categories, as they are in a text file.
        return bool(column.cells.null_count == 0)
    if not column.is_text:
        return not (pa.types.is_temporal(column.cells.type) or column.cells.type == pa.binary())
    with suppress(pa.ArrowInvalid):
        # A cast that fails is slow, so the first cells are tried alone.
        column.cells[:100].cast(pa.float64())
        column.cells.cast(pa.float64())
        return True
    # The distinct values may exceed the 2 GB that a plain string array holds.
    tally = pc.value_counts(column.cells.fill_null("").cast(pa.large_string()))
    distinct = tally.field("values")
    if pc.all(pc.match_substring_regex(distinct, r"(?i)^\s*(true|false)\s*$")).as_py():
        return True
    counts = np.asarray(tally.field("counts"))
    is_numeric = np.asarray(are_numbers(pc.replace_substring_regex(distinct, "[$€£¥%]", "")))
    is_gap = np.asarray(pc.match_substring_regex(distinct, NO_VALUE))
    numbers = counts[is_numeric].sum()
    words = counts[~is_numeric & ~is_gap].sum()
    if column.is_categorical and words:
        return False
    # Among a few values such as 2, 3, 4 and "more", words are categories and not mistakes if they
    # fill at least 5 cells and a tenth of the column.
    is_scale = len(distinct) <= FEW and words >= max(5, 0.1 * (numbers + words))
    return bool(numbers > 0 and numbers >= words and not is_scale)


def names_an_id(header: str) -> bool:
    """Whether the header ends in the word `id`, like `user_id` or `userid` but not `paid`."""
    return _NAMES_AN_ID.fullmatch(header) is not None


def numbers_the_rows(header: str, values: NDArray[np.float64], rows: int) -> bool:
    """Whether a numeric column only numbers the rows, and so is no feature.

    It does if it is a run such as 1 to n, or is nearly unique under a name such as `index`. The
    table was given with `rows` rows, so a run may have a hole for each row that was left out.
    """
    if _NAMES_A_ROW.fullmatch(header):
        return len(np.unique(values)) >= 0.9 * len(values)  # a few may repeat, as times do
    # A run of row numbers spans at least its own length, and at most that of the table as given.
    if len(values) < FEW or not len(values) - 1 <= np.ptp(values) <= rows - 1:
        return False
    steps = np.diff(np.sort(values))
    return bool((steps >= 1).all() and (steps % 1 == 0).all())


def are_quantities(names: list[str]) -> bool:
    """Whether a label's distinct values look like measurements, such as doses, and not classes.

    They do if they are many numbers, and either have fractions or lie too far apart to be a
    numbering.
    """
    if len(names) <= FEW or not all(map(is_number, names)):
        return False
    if not all(map(str.isdigit, (name.removesuffix(".0") for name in names))):
        return True
    return bool(np.ptp([float(name) for name in names]) > 2 * len(names))


def are_too_many(values: int, rows: int) -> bool:
    """Whether so many distinct values are ids rather than categories."""
    return values > MAX_CATEGORIES or values > max(FEW, rows / 2)
