"""Which rows of an event table make up each event."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fedbandits.data.table.columns.ids import read_ids
from fedbandits.data.table.sheet import Column, Sheet
from fedbandits.data.wording import READ_IT_AS_A_LOG
from fedbandits.errors import InputError

# A table is taken for a log if less than this share of its events have several rows.
LEAST_SHARE_OF_CHOICES = 0.1


class Groups:
    """The rows of each event. Events are numbered in order of first appearance."""

    def __init__(self, sheet: Sheet, column: Column):
        """Group the sheet's rows by the event ids in `column`."""
        self.sheet = sheet
        self.column = column
        self.event_of_row = read_ids(sheet, column)
        self.sizes = np.bincount(self.event_of_row)
        # Events are numbered as they appear, so the running maximum rises at each first row.
        self.first_rows = np.searchsorted(
            np.maximum.accumulate(self.event_of_row), np.arange(len(self.sizes))
        )

    def refuse_a_log(self, has_arm_column: bool) -> None:
        """Refuse a table in which nearly every event has one row, as it is probably a log."""
        events = len(self.sizes)
        lone = np.count_nonzero(self.sizes == 1)
        # With an arm column the table already looks like a log, so fewer events are evidence
        # enough.
        is_enough_to_tell = events >= (2 if has_arm_column else 20)
        if is_enough_to_tell and events - lone < LEAST_SHARE_OF_CHOICES * events:
            raise InputError(
                f"{self.sheet.label}: {lone:,} of its {events:,} events have one row, and so offer "
                f"no choice. An event table has a row for each arm on offer. {READ_IT_AS_A_LOG}"
            )

    def shared(self, role: str, column: Column, values: NDArray[Any]) -> NDArray[Any]:
        """Each event's one value, such as its client, from the `values` of its rows.

        An event whose rows disagree is refused. `role` names the value in that message.
        """
        differs = self.differs_from_first(values)
        if differs.any():
            row = int(differs.argmax())
            first = int(self.first_rows[self.event_of_row[row]])
            raise self.sheet.refusal(
                row,
                column,
                f"event {self.column.shown(row)} has the {role} {column.shown(row)} here, but "
                f"{column.shown(first)} at {self.sheet.name_row(first)}. An event has one {role}, "
                "and different events need different ids.",
            )
        return values[self.first_rows]

    def differs_from_first(self, values: NDArray[Any]) -> NDArray[np.bool_]:
        """For each row, whether its value differs from that of its event's first row."""
        return np.asarray(values != values[self.first_rows][self.event_of_row])

    def refuse_repeated_arms(self, column: Column) -> None:
        """Refuse an event that offers the same arm in two rows."""
        arms = read_ids(self.sheet, column)
        # Each pair of an event and an arm becomes one number.
        offers = self.event_of_row * np.int64(arms.max() + 1) + arms
        ordered = np.sort(offers)
        repeated = ordered[1:][ordered[1:] == ordered[:-1]]
        if len(repeated):
            first, row, *_ = np.flatnonzero(offers == repeated.min()).tolist()
            raise self.sheet.refusal(
                row,
                column,
                f"event {self.column.shown(row)} already offers the arm {column.shown(row)}, "
                f"at {self.sheet.name_row(first)}.",
            )

    def rows_in(self, order: NDArray[np.int64]) -> NDArray[np.int64]:
        """All rows, event by event in `order`. Within an event they keep the table's order."""
        turn = np.empty_like(order)
        turn[order] = np.arange(len(order))
        return np.argsort(turn[self.event_of_row], kind="stable")
