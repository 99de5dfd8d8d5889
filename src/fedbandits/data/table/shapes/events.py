"""Give a meaning to an event table, and put its events in playing order."""

import numpy as np
from numpy.typing import NDArray

from fedbandits.data.records import Events
from fedbandits.data.table.columns.decimal_marks import decimal_mark
from fedbandits.data.table.columns.decimals import gaps_in, read_numbers
from fedbandits.data.table.columns.feature_kinds import numbers_the_rows
from fedbandits.data.table.columns.headers import Assignment, assign_columns
from fedbandits.data.table.columns.ids import in_order_of_play, read_named_ids
from fedbandits.data.table.columns.rewards import choose_unit, describe_rewards, read_rewards
from fedbandits.data.table.columns.scaling import scale_features
from fedbandits.data.table.columns.times import read_times
from fedbandits.data.table.options import Options
from fedbandits.data.table.shapes.grouping import Groups
from fedbandits.data.table.sheet import Column, Sheet
from fedbandits.data.wording import NEEDS_EVERY_REWARD, counted, listed, quoted
from fedbandits.errors import InputError

_FEATURE_ADVICE = (
    " If this column is no feature, put it in the `ignore` option, "
    "or list those that are in the `features` option."
)
_ARMS_LOOK_ALIKE = (
    "No feature tells an event's arms apart, so every algorithm plays at random. Cross the "
    "features with `arm`: make a column for each feature and arm, which holds the feature in "
    "that arm's rows and 0 in the others."
)


def build_events(sheet: Sheet, options: Options) -> Events:
    """Group a sheet's rows into events, read their numbers, and put them in order of play."""
    assignment = assign_columns(sheet, options)
    roles = assignment.roles
    groups = Groups(sheet, roles["event"])
    groups.refuse_a_log("arm" in roles)
    if not assignment.features:
        raise InputError(f"{sheet.label}: has no feature column. Each arm needs at least one.")
    decimal = decimal_mark(sheet, roles, assignment.features, options)

    client_codes, names = read_named_ids(sheet, roles["client"])
    client_codes = groups.shared("client", roles["client"], client_codes)
    if "arm" in roles:
        groups.refuse_repeated_arms(roles["arm"])
    order = np.arange(len(client_codes))
    if "time" in roles:
        times = read_times(sheet, roles["time"], decimal, options.time_format)
        order = np.argsort(groups.shared("time", roles["time"], times), kind="stable")
    rows = groups.rows_in(order)
    clients, client_names = in_order_of_play(client_codes[order], names)

    rewards = _rewards(groups, assignment.reward_or_cost, decimal, options)[rows]
    means = read_rewards(sheet, roles["mean"], decimal, options)[rows] if "mean" in roles else None
    levels = _noise_levels(groups, roles["noise"], decimal)[order] if "noise" in roles else None
    features = _features(groups, assignment.features, rows, decimal, options)
    unit = choose_unit(sheet, rewards, options)
    return Events(
        features=features,
        rewards=rewards,
        means=means,
        offsets=np.r_[0, np.cumsum(groups.sizes[order])],
        clients=clients,
        description=_describe(assignment, groups.sizes, len(client_names), rewards),
        reward_unit=unit,
        noise_levels=levels,
        # Ties between arms are broken at random, since the rows' order may give the best one away.
        ties_by_seed=True,
        client_names=client_names,
    )


def _rewards(groups: Groups, column: Column, decimal: str, options: Options) -> NDArray[np.float64]:
    """Each row's reward. If only one in each event is filled in, the refusal suggests a log."""
    try:
        return read_rewards(groups.sheet, column, decimal, options)
    except InputError as error:
        filled = np.bincount(groups.event_of_row, weights=~gaps_in(column).to_numpy())
        if filled.max() == 1 and groups.sizes.max() > 1:
            raise InputError(f"{error} {NEEDS_EVERY_REWARD}") from None
        raise


def _noise_levels(groups: Groups, column: Column, decimal: str) -> NDArray[np.float64]:
    """Each event's noise level, which must be at least 0 and the same in all its rows."""
    sheet = groups.sheet
    levels = read_numbers(sheet, column, decimal)
    if (is_negative := levels < 0).any():
        row = int(is_negative.argmax())
        raise sheet.refusal(row, column, f"{column.shown(row)} is below 0, and so no noise level.")
    value_range = f"from {levels.min():.4g} to {levels.max():.4g}"
    sheet.notes.append(f"Noise levels in {quoted(column.header)} run {value_range}.")
    return groups.shared("noise level", column, levels)


def _features(
    groups: Groups, columns: list[Column], rows: NDArray[np.int64], decimal: str, options: Options
) -> NDArray[np.float64]:
    """An event table's feature `columns` as a matrix, in the order `rows`, of norms at most 1.

    The user gets a note if every feature is the same for all the arms of each event, and for a
    column that they did not list and that looks like a row number.
    """
    sheet = groups.sheet
    features = np.empty((len(rows), len(columns)))
    peaks = np.empty(len(columns))
    advice = _FEATURE_ADVICE if options.features is None else ""
    arms_look_alike = groups.sizes.max() > 1
    for position, column in enumerate(columns):
        values = read_numbers(sheet, column, decimal, advice)
        features[:, position] = values[rows]
        peaks[position] = max(values.max(), -values.min())
        arms_look_alike = arms_look_alike and not groups.differs_from_first(values).any()
        if options.features is None and numbers_the_rows(column.header, values, sheet.rows):
            header = quoted(column.header)
            sheet.notes.append(f"{header} seems only to number or date the rows.{advice}")
    scale_features(sheet, features, peaks, columns, options.scale_columns)
    if arms_look_alike:
        sheet.notes.append(_ARMS_LOOK_ALIKE)
    return features


def _describe(
    assignment: Assignment, sizes: NDArray[np.int64], clients: int, rewards: NDArray[np.float64]
) -> str:
    """What was understood of an event table. `sizes` has each event's number of arms."""
    roles = assignment.roles
    fewest = int(sizes.min())
    most = int(sizes.max())
    arms = counted(most, "arm") if fewest == most else f"{fewest:,} to {most:,} arms"
    order = quoted(roles["time"].header) if "time" in roles else "first appearance"
    lines = [
        f"{counted(len(sizes), 'event')}, {counted(clients, 'client')}, "
        f"{counted(len(assignment.features), 'feature')}, {arms} per event, "
        f"played in order of {order}.",
        f"Features: {listed([column.header for column in assignment.features], most=30)}.",
        describe_rewards(roles, rewards),
        *assignment.sheet.notes,
    ]
    if most == 1:
        lines.append("No event offers a choice. A table needs a row for each arm on offer.")
    elif (lone := np.count_nonzero(sizes == 1)) > len(sizes) / 2:
        lines.append(f"{lone:,} of the events have one row, and so offer no choice.")
    return "\n".join(lines)
