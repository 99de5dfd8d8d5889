"""Group a table's rows into events, and put those in playing order."""

from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from fedbandits.data.limits import check_size
from fedbandits.data.numbering import by_first_appearance
from fedbandits.data.records import Events
from fedbandits.data.table.headers import Assignment, assign_columns
from fedbandits.data.table.ids import read_ids
from fedbandits.data.table.numbers import read_numbers, settle_decimal
from fedbandits.data.table.options import Options
from fedbandits.data.table.sheet import Column, Sheet
from fedbandits.data.table.times import holds_dates, read_times
from fedbandits.data.wording import NEEDS_EVERY_REWARD, counted, listed, quoted
from fedbandits.errors import InputError

# Unit vectors stored as float32 are not worth rescaling.
ROUNDING = 1e-6
_FEATURE_ADVICE = " If this column is no feature, list those that are in the `features` option."
_NO_VALUE = r"(?i)^\s*(nan?|n/a|#n/a|null|none|-|\?)?\s*$"


def build_events(sheet: Sheet, options: Options) -> Events:
    assignment = assign_columns(sheet, options)
    roles = assignment.roles
    row_count = len(roles["event"].cells)
    if row_count == 0:
        raise InputError(f"{sheet.label}: has a header but no rows.")
    check_size(sheet.label, row_count, len(sheet.columns))
    if options.time_format and "time" not in roles:
        raise InputError(
            f"{sheet.label}: time_format is set, but there is no time column. "
            "The `columns` option says which header holds the time."
        )
    decimal = options.decimal or settle_decimal(sheet, _numeric_columns(assignment, options))
    if decimal == ",":
        sheet.notes.append("Read numbers with a decimal comma.")

    groups = _Groups(sheet, roles["event"])
    clients = groups.shared("client", roles["client"], read_ids(sheet, roles["client"]))
    if "arm" in roles:
        groups.refuse_repeated_arms(roles["arm"])
    order = np.arange(len(clients))
    if "time" in roles:
        times = read_times(sheet, roles["time"], decimal, options.time_format)
        order = np.argsort(groups.shared("time", roles["time"], times), kind="stable")
    rows = groups.rows_in(order)

    rewards = _rewards(sheet, roles["reward"], groups, decimal)[rows]
    means = read_numbers(sheet, roles["mean"], decimal)[rows] if "mean" in roles else None
    features = np.empty((row_count, len(assignment.features)))
    advice = _FEATURE_ADVICE if options.features is None else ""
    for position, column in enumerate(assignment.features):
        features[:, position] = read_numbers(sheet, column, decimal, advice)[rows]
    _scale_into_unit_ball(sheet, features, assignment.features)

    return Events(
        features=features,
        rewards=rewards,
        means=means,
        offsets=np.r_[0, np.cumsum(groups.sizes[order])],
        clients=by_first_appearance(clients[order]),
        description=_describe(sheet, assignment, groups.sizes, int(clients.max()) + 1, rewards),
    )


class _Groups:
    """Which rows make up each event. Events are numbered in order of first appearance."""

    def __init__(self, sheet: Sheet, column: Column):
        self.sheet, self.column = sheet, column
        self.event_of_row = read_ids(sheet, column)
        self.sizes = np.bincount(self.event_of_row)
        self.first_rows = np.searchsorted(
            np.maximum.accumulate(self.event_of_row), np.arange(len(self.sizes))
        )

    def shared(self, role: str, column: Column, values: NDArray[Any]) -> NDArray[Any]:
        """Each event's value, on which all of its rows must agree."""
        of_event = values[self.first_rows]
        differs = values != of_event[self.event_of_row]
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
        return of_event

    def refuse_repeated_arms(self, column: Column) -> None:
        arms = read_ids(self.sheet, column)
        offers = self.event_of_row * np.int64(arms.max() + 1) + arms
        ordered = np.sort(offers)
        repeated = ordered[1:][ordered[1:] == ordered[:-1]]
        if len(repeated):
            first, row = np.flatnonzero(offers == repeated[0])[:2].tolist()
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


def _numeric_columns(assignment: Assignment, options: Options) -> list[Column]:
    roles = assignment.roles
    columns = [roles[role] for role in ("reward", "mean") if role in roles] + assignment.features
    if "time" in roles and not holds_dates(roles["time"], options.time_format):
        columns.append(roles["time"])
    return columns


def _rewards(sheet: Sheet, column: Column, groups: _Groups, decimal: str) -> NDArray[np.float64]:
    try:
        return read_numbers(sheet, column, decimal)
    except InputError as error:
        absent = column.empty()
        if column.is_text:
            absent = pc.or_kleene(absent, pc.match_substring_regex(column.cells, _NO_VALUE))
        filled = np.bincount(groups.event_of_row, weights=~absent.to_numpy())
        if filled.max() == 1 and groups.sizes.max() > 1:
            raise InputError(f"{error} {NEEDS_EVERY_REWARD}") from None
        raise


def _scale_into_unit_ball(
    sheet: Sheet, features: NDArray[np.float64], columns: list[Column]
) -> None:
    """One factor for all features keeps a linear reward linear."""
    largest = np.sqrt(np.einsum("ij,ij->i", features, features).max())
    if largest <= 1 + ROUNDING:
        return
    peaks = np.maximum(features.max(axis=0), -features.min(axis=0))
    header = quoted(columns[int(peaks.argmax())].header)
    if np.isinf(largest):
        raise InputError(
            f"{sheet.label}, column {header}: reaches {peaks.max():.6g}, too large to square."
        )
    features /= largest
    sheet.notes.append(
        f"Scaled all features by one factor, 1/{largest:.7g}, so that the largest norm is 1. "
        f"The largest values were in {header}."
    )


def _describe(
    sheet: Sheet,
    assignment: Assignment,
    sizes: NDArray[np.int64],
    clients: int,
    rewards: NDArray[np.float64],
) -> str:
    roles, fewest, most = assignment.roles, int(sizes.min()), int(sizes.max())
    arms = counted(most, "arm") if fewest == most else f"{fewest:,} to {most:,} arms"
    order = quoted(roles["time"].header) if "time" in roles else "first appearance"
    means = f", with their means in {quoted(roles['mean'].header)}" if "mean" in roles else ""
    lines = [
        f"{counted(len(sizes), 'event')}, {counted(clients, 'client')}, "
        f"{counted(len(assignment.features), 'feature')}, {arms} per event, "
        f"played in order of {order}.",
        f"Features: {listed([column.header for column in assignment.features], most=30)}.",
        f"Rewards run from {rewards.min():.4g} to {rewards.max():.4g}{means}.",
        *sheet.notes,
    ]
    if most == 1:
        lines.append("No event offers a choice. A table needs a row for each arm on offer.")
    return "\n".join(lines)
