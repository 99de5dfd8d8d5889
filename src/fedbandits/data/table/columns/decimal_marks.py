"""Decide whether a table's numbers have a decimal point or a decimal comma."""

from typing import NamedTuple

import pyarrow.compute as pc

from fedbandits.data.table.columns.decimals import (
    MARK_NAME,
    OTHER_MARK,
    SET_DECIMAL,
    first_match,
    number_pattern,
    tidied,
)
from fedbandits.data.table.columns.times import holds_dates
from fedbandits.data.table.options import Options
from fedbandits.data.table.sheet import Column, Sheet, first_true
from fedbandits.data.wording import READ_IT_AS_CATEGORIES

_NUMERIC_ROLES = ("reward", "cost", "mean", "noise", "propensity")


class _Cell(NamedTuple):
    row: int
    column: Column

    def shown(self) -> str:
        """This cell's text in quotes, for an error message."""
        return self.column.shown(self.row)


def decimal_mark(
    sheet: Sheet, roles: dict[str, Column], numeric_features: list[Column], options: Options
) -> str:
    """Whether the table's decimals follow "." or ",": as the user says, or as its numbers prove.

    `roles` has the columns with a fixed meaning, such as `reward` and `time`.
    """
    columns = [roles[role] for role in _NUMERIC_ROLES if role in roles] + numeric_features
    if "time" in roles and not holds_dates(roles["time"], options.time_format):
        columns.append(roles["time"])
    may_hold_codes = numeric_features and "categories" in options.shape.options
    advice = f" {READ_IT_AS_CATEGORIES}" if may_hold_codes else ""
    decimal = options.decimal or _proved_mark(sheet, columns, advice)
    if decimal == ",":
        sheet.notes.append("Read numbers with a decimal comma.")
    return decimal


def _proved_mark(sheet: Sheet, columns: list[Column], advice: str) -> str:
    """The decimal mark that the values prove.

    Values that prove both marks, or that could be read either way, are refused, and `advice` ends
    that message.
    """
    columns = [column for column in columns if column.is_text]
    with_commas = [column for column in columns if column.contains(",")]
    # Semicolons suggest a locale in which 1.234 means 1234, so such a file is checked anyway.
    if not with_commas and sheet.separator != ";":
        return "."
    # Each is the first cell that is a number only under that mark, or None.
    point = _proof_of(".", columns)
    comma = _proof_of(",", with_commas)
    if point and comma:
        raise sheet.refusal(
            *comma,
            f"{comma.shown()} has a decimal comma, but {point.shown()} "
            f"at {sheet.place(*point)} has a decimal point. Use one mark throughout.{advice}",
        )
    decimal = "," if comma else "."
    # A number such as 1,234 is trusted only if some cell proves that its mark is the decimal one.
    unproved_marks = [OTHER_MARK[decimal]] if point or comma else [",", "."]
    for mark in unproved_marks:
        for column in columns:
            if (row := first_match(tidied(column.cells), _ambiguous_pattern(mark))) is not None:
                raise sheet.refusal(
                    row,
                    column,
                    f"{column.shown(row)} is ambiguous: its {MARK_NAME[mark]} may mark decimals "
                    f"or thousands. {SET_DECIMAL}{advice}",
                )
    return decimal


def _proof_of(decimal: str, columns: list[Column]) -> _Cell | None:
    """The first cell that is a number under `decimal` and not under the other mark."""
    for column in columns:
        start = 0
        for chunk in map(tidied, column.cells.chunks):
            if pc.any(pc.match_substring(chunk, decimal)).as_py():
                under_this = pc.match_substring_regex(chunk, number_pattern(decimal))
                under_other = pc.match_substring_regex(chunk, number_pattern(OTHER_MARK[decimal]))
                if (row := first_true(pc.and_not(under_this, under_other))) is not None:
                    return _Cell(start + row, column)
            start += len(chunk)
    return None


def _ambiguous_pattern(mark: str) -> str:
    """The pattern of a number such as `1.234`, whose mark may be for decimals or thousands."""
    return rf"^[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}$"
