"""Read the features of labelled rows and logs: numbers as they are, and text as codes."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fedbandits.data.records import Features
from fedbandits.data.table.columns.decimals import is_number, read_numbers
from fedbandits.data.table.columns.feature_kinds import are_too_many, names_an_id, numbers_the_rows
from fedbandits.data.table.columns.ids import read_categories
from fedbandits.data.table.columns.times import looks_like_times
from fedbandits.data.table.sheet import Column, Sheet
from fedbandits.data.wording import (
    LEAVE_IT_OUT,
    READ_IT_AS_CATEGORIES,
    counted,
    joined,
    listed,
    quoted,
)
from fedbandits.errors import InputError

# The difference of two numbers beyond this size could overflow.
LARGEST_NUMBER = 1e300
# A matrix is filled this many rows at a time, so that they stay in cache between columns.
_CACHED_ROWS = 4096


class NumericFeature(NamedTuple):
    """A column of numbers, with the mean and standard deviation that will standardise it."""

    header: str
    values: NDArray[np.floating]
    mean: float
    deviation: float
    # If this is true, the values are not the column's own, but 1 where it has a gap and else 0.
    marks_gaps: bool = False


class TextFeature(NamedTuple):
    """A column of categories: each row's category by number, and each category's count of rows."""

    header: str
    codes: NDArray[np.uint16]
    counts: NDArray[np.intp]


@dataclass
class FeatureReader:
    """Takes columns one by one, so that the width is known before any matrix is built."""

    sheet: Sheet
    # If the user listed the features, only the constant ones are left out.
    are_chosen: bool
    # The table had this many rows before any were left out for their gaps.
    rows_as_given: int
    numbers: list[NumericFeature] = field(default_factory=list)
    texts: list[TextFeature] = field(default_factory=list)
    constant: list[str] = field(default_factory=list)
    gap_counts: dict[str, int] = field(default_factory=dict)

    @property
    def indicator_count(self) -> int:
        """How many 0-or-1 features the text columns make: one for each category of each."""
        return sum(len(text.counts) for text in self.texts)

    @property
    def count(self) -> int:
        """The number of features so far, with one for each category of a text column."""
        return len(self.numbers) + self.indicator_count

    def add_numbers(self, column: Column, decimal: str) -> None:
        """Add a numeric column, unless it is constant or only numbers the rows.

        Its gaps are filled with its mean, and an indicator of them is added as a further feature.
        """
        try:
            values = read_numbers(self.sheet, column, decimal, allows_gaps=True)
        except InputError as error:
            raise InputError(f"{error} {READ_IT_AS_CATEGORIES} {LEAVE_IT_OUT}") from None
        is_gap = np.isnan(values)
        known = values[~is_gap] if is_gap.any() else values
        if not len(known):
            self.constant.append(column.header)
            return
        if max(known.max(), -known.min()) > LARGEST_NUMBER:
            row = int(np.nanargmax(np.abs(values)))
            raise self.sheet.refusal(row, column, f"{column.shown(row)} is too large.")

        feature = _numeric_feature(column.header, known)
        # `are_chosen` says that the user listed the features, so even row numbers are kept.
        may_be_left_out = feature.deviation > 0 and not self.are_chosen
        if may_be_left_out and numbers_the_rows(column.header, known, self.rows_as_given):
            self.sheet.notes.append(
                f"Left out {quoted(column.header)}, which only numbers or dates the rows. "
                "The `features` option can list it."
            )
            return
        if feature.deviation == 0:
            self.constant.append(column.header)
        elif is_gap.any():
            filled = np.where(is_gap, feature.mean, values)
            self.numbers.append(_numeric_feature(column.header, filled))
        else:
            self.numbers.append(feature)
        if is_gap.any():
            indicator = _numeric_feature(column.header, is_gap.astype(np.float64))
            self.numbers.append(indicator._replace(marks_gaps=True))
            self.gap_counts[column.header] = len(values) - len(known)

    def add_text(self, column: Column) -> None:
        """Add a column as categories, unless it is constant, or holds dates or ids.

        Any other column with too many different values is refused.
        """
        header = quoted(column.header)
        rows = self.sheet.rows
        codes, names = read_categories(self.sheet, column)
        has_too_many = are_too_many(len(names), rows)
        is_mostly_distinct = has_too_many or len(names) > rows / 2
        # `are_chosen` says that the user listed the features, so dates and ids are not left out.
        if len(names) == 1:
            self.constant.append(column.header)
        elif not self.are_chosen and is_mostly_distinct and looks_like_times(column):
            self.sheet.notes.append(
                f"Left out {header}, which only dates the rows. "
                "To play them in its order, name it as the `time` in `columns`."
            )
        elif not self.are_chosen and has_too_many and names_an_id(column.header):
            self.sheet.notes.append(f"Left out {header}, an id with {len(names):,} values.")
        elif has_too_many:
            # Among numbers, the example is a cell that kept the column from being read as them.
            words = (name for name in names if name and not is_number(name))
            example = quoted(next(words, max(names)))
            raise InputError(
                f"{self.sheet.label}, column {header}: has {len(names):,} different texts in "
                f"{rows:,} rows, such as {example}: too many for categories. {LEAVE_IT_OUT}"
            )
        else:
            counts = np.bincount(codes)
            self.texts.append(TextFeature(column.header, codes.astype(np.uint16), counts))

    def in_order(self, order: NDArray[np.int64] | slice) -> Features:
        """All the features that were added, as matrices whose rows are in this order."""
        rows = self.sheet.rows
        kind = np.result_type(np.float32, *{feature.values.dtype for feature in self.numbers})
        numbers = _side_by_side([feature.values for feature in self.numbers], rows, kind, order)
        indicators = _side_by_side([text.codes for text in self.texts], rows, np.uint16, order)
        sizes = np.array([len(text.counts) for text in self.texts], np.uint16)
        # Each category has a 0-or-1 feature (an indicator). Number them across all the columns.
        first_indicators = np.cumsum(sizes, dtype=np.uint16) - sizes
        indicators += first_indicators

        # An indicator's mean is its category's share of the rows.
        shares = np.concatenate([[], *(text.counts for text in self.texts)]) / rows
        means = [feature.mean for feature in self.numbers]
        deviations = [feature.deviation for feature in self.numbers]
        return Features(
            numbers,
            indicators,
            centres=np.r_[means, shares],
            spreads=np.r_[deviations, np.sqrt(shares * (1 - shares))],
        )

    def describe(self) -> list[str]:
        """Lines that say which columns became features, and what was filled in or left out."""
        lines = []
        if headers := [feature.header for feature in self.numbers if not feature.marks_gaps]:
            lines.append(f"Numbers, standardised: {listed(headers, most=30)}.")
        if self.gap_counts:
            counts = [f"{count:,} in {quoted(name)}" for name, count in self.gap_counts.items()]
            lines.append(
                f"Filled {counted(sum(self.gap_counts.values()), 'gap')} with the column's mean, "
                f"and added an indicator of each column's gaps: {joined(counts, most=30)}."
            )
        if headers := [text.header for text in self.texts]:
            indicators = counted(self.indicator_count, "standardised indicator")
            lines.append(f"Text, as {indicators}: {listed(headers, most=30)}.")
        if self.constant:
            lines.append(f"Left out as constant: {listed(self.constant)}.")
        return lines


def _side_by_side(
    columns: list[NDArray[Any]], rows: int, kind: DTypeLike, order: NDArray[np.int64] | slice
) -> NDArray[Any]:
    """The columns as a matrix of type `kind`, with its rows in `order`; a slice keeps them all."""
    matrix = np.empty((rows, len(columns)), kind)
    for start in range(0, rows, _CACHED_ROWS):
        block = slice(start, start + _CACHED_ROWS)
        chosen = block if isinstance(order, slice) else order[block]
        for position, column in enumerate(columns):
            matrix[block, position] = column[chosen]
    return matrix


def _numeric_feature(header: str, values: NDArray[np.float64]) -> NumericFeature:
    """A feature with its mean and deviation, stored in single precision if that loses nothing."""
    # The moments come from scaled values, because squares of the values themselves may overflow.
    peak = max(values.max(), -values.min())
    scaled = values / (peak or 1)
    # Counts and flags lose nothing in single precision, which halves their memory.
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    stored = single if (single == values).all() else values
    return NumericFeature(header, stored, scaled.mean() * peak, scaled.std() * peak)
