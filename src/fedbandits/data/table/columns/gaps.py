"""Find the gaps in labelled rows and logs, and leave out or refuse the rows that have them."""

from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from fedbandits.data.table.columns.decimals import are_numbers, gaps_in
from fedbandits.data.table.columns.headers import Assignment
from fedbandits.data.table.sheet import Column, Sheet, first_true
from fedbandits.data.wording import NEEDS_EVERY_REWARD, counted, listed, quoted
from fedbandits.errors import InputError

# Programs write these for a missing value. Unlike `-` or `None`, they seldom name a class.
_NO_LABEL = r"(?i)^\s*(nan?|#?n/a|null|\?)\s*$"


def with_known_outcomes(table: Assignment) -> Assignment:
    """The table without the rows that have no label or reward."""
    if label := table.roles.get("label"):
        lacks_label = _missing_labels(table.sheet, label)
        return _without(table, lacks_label, f"no label in {quoted(label.header)}")
    columns = table.arm_rewards or [table.reward_or_cost]
    lacks_reward = reduce(pc.or_, map(gaps_in, columns))
    headers = listed([column.header for column in columns])
    if not table.arm_rewards:
        known = _without(table, lacks_reward, f"no reward in {headers}")
        if known is not table and len(pc.unique(known.reward_or_cost.cells)) == 1:
            table.sheet.notes.append(
                f"Warning: every reward that is left is {known.reward_or_cost.shown(0)}. "
                "If an empty cell means no reward, write 0 in it."
            )
        return known
    # If no row has more than one arm's reward, the table is really a log.
    filled = reduce(pc.add, (pc.invert(gaps_in(column)).cast(pa.int32()) for column in columns))
    if pc.max(filled).as_py() == 1:
        raise InputError(f"{table.sheet.label}: {NEEDS_EVERY_REWARD}")
    return _without(table, lacks_reward, f"no reward in one of {headers}")


def under_gap_policy(table: Assignment, numeric: list[Column], missing: str) -> Assignment:
    """Deal with empty cells in the `numeric` features, as the option `missing` says.

    `drop` leaves their rows out, and `refuse` raises. `mean` changes nothing here, as they are
    filled later.
    """
    if missing == "mean":
        return table
    gaps = {column.header: gaps_in(column) for column in numeric}
    # A column with no value at all is left out as constant, and costs no rows.
    gaps = {header: flags for header, flags in gaps.items() if 0 < _count(flags) < len(flags)}
    if not gaps:
        return table
    has_gap = reduce(pc.or_, gaps.values())
    if missing == "drop":
        return _without(table, has_gap, f"a gap in {listed(list(gaps), most=30)}")
    counts = ", ".join(f"{_count(flags):,} in {quoted(header)}" for header, flags in gaps.items())
    raise InputError(
        f"{table.sheet.label}: has gaps in its numeric features: {counts}. The first is at "
        f"{table.sheet.name_row(first_true(has_gap) or 0)}. Set the `missing` option to 'mean' "
        "to fill them, or to 'drop' to leave those rows out."
    )


def _missing_labels(sheet: Sheet, column: Column) -> pa.ChunkedArray:
    """Which rows have no label.

    An empty cell has no label. Nor has a placeholder such as `NA` if the other labels are numbers;
    among words it counts as a class, with a note that says so.
    """
    if not column.is_text:
        return column.empty()
    cells = column.cells.fill_null("")
    distinct = pc.unique(cells)
    is_empty = pc.equal(pc.utf8_trim_whitespace(distinct), "")
    is_placeholder = pc.match_substring_regex(distinct, _NO_LABEL)
    is_missing = pc.or_(is_empty, is_placeholder)
    if pc.all(pc.or_(is_missing, are_numbers(distinct))).as_py():
        return pc.is_in(cells, distinct.filter(is_missing))
    if placeholders := distinct.filter(is_placeholder).to_pylist():
        sheet.notes.append(
            f"In {quoted(column.header)}, {listed(placeholders)} counts as a class. "
            "If it stands for no label, leave those cells empty."
        )
    return pc.is_in(cells, distinct.filter(is_empty))


def _without(table: Assignment, is_left_out: pa.ChunkedArray, fault: str) -> Assignment:
    """The table without the flagged rows, and with a note for the user on why they went.

    `fault` completes "rows with ...", as in "no label". Leaving out every row is refused.
    """
    sheet = table.sheet
    count = _count(is_left_out)
    if count == 0:
        return table
    if count == sheet.rows:
        raise InputError(f"{sheet.label}: every row has {fault}, so none is left.")
    sheet.notes.append(f"Left out {counted(count, 'row')} with {fault}.")
    return Assignment(sheet.without(is_left_out), table.uses)


def _count(flags: pa.ChunkedArray) -> int:
    """How many of the flags are true."""
    return int(pc.sum(flags).as_py())
