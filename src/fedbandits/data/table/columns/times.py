"""Read cells as times. Only their order matters."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fedbandits.data.table.columns.decimals import are_numbers, read_numbers
from fedbandits.data.table.columns.ids import encoded
from fedbandits.data.table.sheet import Column, Sheet, first_true
from fedbandits.data.wording import quoted
from fedbandits.errors import InputError

ISO = "ISO8601"
_DATES = [
    *(
        mark.join(order)
        for mark in "/.-"
        for order in (
            ("%d", "%m", "%Y"),
            ("%m", "%d", "%Y"),
            ("%Y", "%m", "%d"),
            ("%d", "%m", "%y"),
            ("%m", "%d", "%y"),
            ("%y", "%m", "%d"),
        )
    ),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"),
]
_CLOCKS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%H:%M:%S%z", "%I:%M %p", "%I:%M:%S %p"]
_FORMATS = [
    *_DATES,
    *_CLOCKS,
    *(date + gap + clock for date in _DATES for gap in (" ", "T", ", ") for clock in _CLOCKS),
]
_ZONE = r"[T ]\d\d.*(Z|[+-]\d\d(:?\d\d)?)$"
_SET_FORMAT = "Set the `time_format` option"


def holds_dates(column: Column, time_format: str | None) -> bool:
    """Whether a time column must be parsed as dates, and not read as numbers."""
    if time_format:
        return column.is_text or pa.types.is_integer(column.cells.type)
    return column.is_text and not are_numbers(column.cells[:1])[0].as_py()


def looks_like_times(column: Column) -> bool:
    """Whether a column has a type of time, or its first filled cell reads as a date or time."""
    if not column.is_text:
        return bool(pa.types.is_temporal(column.cells.type))
    first = column.cells.filter(pc.invert(column.empty()))[0].as_py().strip()
    return bool(re.match(r"\d{4}-\d\d-\d\d\b", first) or any(_formats_of(first)))


def _formats_of(text: str) -> Iterator[str]:
    """Each of the known `strptime` formats that can read this text."""
    for form in _FORMATS:
        with suppress(ValueError):
            datetime.strptime(text, form)
            yield form


def read_times(sheet: Sheet, column: Column, decimal: str, time_format: str | None) -> NDArray[Any]:
    """Read a column of numbers or dates as an array that sorts in order of time."""
    sheet.refuse_empty_cells(column)
    cells = column.cells
    if holds_dates(column, time_format):
        codes, distinct = encoded(cells)
        texts = pc.utf8_trim_whitespace(distinct.cast(pa.large_string()))
        return _Dates(sheet, column, codes, texts).read(time_format)[codes]
    # Arrow stores a date or time as a count of units, and casts it only to an integer as wide.
    if pa.types.is_temporal(cells.type):
        return np.asarray(cells.cast(pa.int32() if cells.type.bit_width == 32 else pa.int64()))
    # Whole numbers stay integers, because times in nanoseconds would tie as floats.
    with suppress(pa.ArrowException):
        return np.asarray((pc.utf8_trim_whitespace(cells) if column.is_text else cells).cast("i8"))
    return read_numbers(sheet, column, decimal)


@dataclass(frozen=True)
class _Dates:
    """The distinct texts of a time column. Row `i` holds `texts[codes[i]]`."""

    sheet: Sheet
    column: Column
    codes: NDArray[np.int32]
    texts: pa.Array

    def read(self, time_format: str | None) -> NDArray[Any]:
        """The time of each distinct text, in `time_format` or else in any form that reads them all.

        Forms that would put the texts in different orders are refused as ambiguous.
        """
        if time_format:
            readings = {time_format: self._parsed(time_format)}
        elif pc.match_substring_regex(self.texts[0], r"^\d{4}-\d\d").as_py():
            # Arrow reads ISO 8601 faster than pandas does, and more strictly. The unit is the
            # microsecond, because the year 9999 would overflow in nanoseconds.
            kind = pa.timestamp("us", "UTC" if self._all_have_zones() else None)
            with suppress(pa.ArrowInvalid):
                return np.asarray(self.texts.cast(kind).cast(pa.int64()))
            readings = {ISO: self._parsed(ISO)}
        else:
            readings = {form: self._parsed(form) for form in _formats_of(self.texts[0].as_py())}
        complete = {form: times for form, times in readings.items() if not np.isnat(times).any()}
        if not complete:
            raise self._unreadable(readings)
        self._refuse_disagreement(complete)
        if not time_format and ISO not in complete:
            alike = ", which give the same order" if len(complete) > 1 else ""
            forms = " or ".join(map(repr, complete))
            self.sheet.notes.append(f"Read {quoted(self.column.header)} as {forms}{alike}.")
        return next(iter(complete.values()))

    def _parsed(self, form: str) -> NDArray[np.datetime64]:
        """The column's distinct texts as times in UTC, with NaT where the format does not fit."""
        if form != ISO and "%" not in form:
            raise InputError(f"time_format {form!r} has no field, such as %d, %m or %Y.")
        # pandas would read "now" and "today" off the clock.
        texts = pc.if_else(pc.match_substring_regex(self.texts, r"\d"), self.texts, None)
        try:
            times = pd.to_datetime(texts.to_pandas(), format=form, errors="coerce", utc=True)
        except (ValueError, re.error) as error:
            raise InputError(f"time_format {form!r} is not valid: {error}.") from None
        return np.asarray(times.dt.tz_localize(None))

    def _unreadable(self, readings: dict[str, NDArray[np.datetime64]]) -> InputError:
        """The error for texts that no format reads, at the one where the best format fails."""
        if not readings:
            return self._refusal(
                0, f"is not a number or a known form of time. {_SET_FORMAT}, as for `strptime`."
            )
        # NaT marks a text that a format cannot read. The best format is the last to meet one.
        first_failures = [(int(np.isnat(times).argmax()), form) for form, times in readings.items()]
        index, form = max(first_failures)
        return self._refusal(index, f"is not a time of the form {form!r}.")

    def _all_have_zones(self) -> bool:
        """Whether the ISO times have time zones. A mix of both kinds is refused."""
        zoned = pc.match_substring_regex(self.texts, _ZONE)
        if (index := first_true(pc.not_equal(zoned, zoned[0]))) is not None:
            raise self._refusal(
                index, f"and {quoted(self.texts[0])} cannot be ordered: only one has a time zone."
            )
        return bool(zoned[0].as_py())

    def _refuse_disagreement(self, readings: dict[str, NDArray[np.datetime64]]) -> None:
        """Refuse dates if two formats, such as day first and month first, sort them differently.

        `readings` has the times that each format gives.
        """
        (form, times), *others = readings.items()
        for other_form, other_times in others:
            if (np.argsort(times, kind="stable") != np.argsort(other_times, kind="stable")).any():
                raise self._refusal(
                    int((times != other_times).argmax()),
                    f"is ambiguous, and the order of events depends on it. "
                    f"{_SET_FORMAT} to {form!r} or {other_form!r}.",
                )

    def _refusal(self, index: int, cause: str) -> InputError:
        """An error at the first row that holds the distinct text number `index`."""
        row = int((self.codes == index).argmax())
        return self.sheet.refusal(row, self.column, f"{quoted(self.texts[index])} {cause}")
