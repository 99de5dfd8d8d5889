"""Read the features of each decision's situation: numbers as they are, and text as codes."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fedbandits.data.records import Situations
from fedbandits.data.table.decimals import read_numbers
from fedbandits.data.table.feature_kinds import are_too_many, numbers_the_rows
from fedbandits.data.table.ids import read_categories
from fedbandits.data.table.sheet import Column, Sheet
from fedbandits.data.table.times import looks_like_times
from fedbandits.data.wording import LEAVE_IT_OUT, counted, listed, quoted
from fedbandits.errors import InputError

LARGEST_NUMBER = 1e300  # differences of larger ones overflow


@dataclass
class FeatureReader:
    """Takes columns one by one, so that the width is known before any matrix is built."""

    sheet: Sheet
    are_chosen: bool  # by the user, so that only constant columns are left out
    numbers: dict[str, NDArray[np.floating]] = field(default_factory=dict)
    codes: dict[str, NDArray[np.uint16]] = field(default_factory=dict)
    moments: list[tuple[float, float]] = field(default_factory=list)  # of `numbers`
    counts: list[NDArray[np.intp]] = field(default_factory=list)  # of `codes`
    constant: list[str] = field(default_factory=list)

    @property
    def count(self) -> int:
        return len(self.numbers) + sum(map(len, self.counts))

    def add_numbers(self, column: Column, decimal: str) -> None:
        try:
            values = read_numbers(self.sheet, column, decimal)
        except InputError as error:
            raise InputError(f"{error} {LEAVE_IT_OUT}") from None
        if (peak := np.abs(values).max()) > LARGEST_NUMBER:
            row = int(np.abs(values).argmax())
            raise self.sheet.refusal(row, column, f"{column.shown(row)} is too large.")
        sized = values / (peak or 1)  # squares of the values themselves may overflow
        if (spread := sized.std() * peak) == 0:
            self.constant.append(column.header)
        elif not self.are_chosen and numbers_the_rows(column.header, values):
            self.sheet.notes.append(
                f"Left out {quoted(column.header)}, which only numbers or dates the rows. "
                "The `features` option can list it."
            )
        else:
            with np.errstate(over="ignore"):
                short = values.astype(np.float32)  # counts and flags need no more
            self.numbers[column.header] = short if (short == values).all() else values
            self.moments.append((sized.mean() * peak, spread))

    def add_text(self, column: Column) -> None:
        header, rows = quoted(column.header), len(column.cells)
        codes, names = read_categories(self.sheet, column)
        is_id = are_too_many(len(names), rows)
        if len(names) == 1:
            self.constant.append(column.header)
        elif not self.are_chosen and (is_id or len(names) > rows / 2) and looks_like_times(column):
            self.sheet.notes.append(
                f"Left out {header}, which only dates the rows. "
                "To play them in its order, name it as the `time` in `columns`."
            )
        elif is_id:
            raise InputError(
                f"{self.sheet.label}, column {header}: has {len(names):,} different texts in "
                f"{rows:,} rows, such as {column.shown(0)}: too many for categories. {LEAVE_IT_OUT}"
            )
        else:
            self.codes[column.header] = codes.astype(np.uint16)
            self.counts.append(np.bincount(codes))

    def situations(self, order: NDArray[np.int64] | slice, rows: int) -> Situations:
        kind = np.result_type(np.float32, *{values.dtype for values in self.numbers.values()})
        numbers = np.empty((rows, len(self.numbers)), kind)
        for position, values in enumerate(self.numbers.values()):
            numbers[:, position] = values[order]
        indicators, first = np.empty((rows, len(self.codes)), np.uint16), 0
        for position, codes in enumerate(self.codes.values()):
            indicators[:, position] = codes[order] + first
            first += len(self.counts[position])
        centres, spreads = np.reshape(self.moments, (-1, 2)).T
        shares = np.concatenate([[], *self.counts]) / rows
        spreads = np.r_[spreads, np.sqrt(shares * (1 - shares))]
        return Situations(numbers, indicators, np.r_[centres, shares], spreads)

    def describe(self) -> list[str]:
        lines = []
        if self.numbers:
            lines.append(f"Numbers, standardised: {listed(list(self.numbers), most=30)}.")
        if self.codes:
            indicators = counted(sum(map(len, self.counts)), "standardised indicator")
            lines.append(f"Text, as {indicators}: {listed(list(self.codes), most=30)}.")
        if self.constant:
            lines.append(f"Left out as constant: {listed(self.constant)}.")
        return lines
