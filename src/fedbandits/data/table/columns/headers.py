"""Decide which column plays which role, and which are features."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import pyarrow as pa
import pyarrow.compute as pc

from fedbandits.data.limits import check_size
from fedbandits.data.table.options import LAST_COLUMN, Options
from fedbandits.data.table.sheet import Column, Sheet
from fedbandits.data.wording import READ_IT_AS_A_LOG, listed, quoted
from fedbandits.errors import InputError

# This matches no name at all, and the name that pandas gives to a column without one.
_UNNAMED = re.compile(r"|unnamed: \d+")


@dataclass(frozen=True)
class Assignment:
    """A sheet, and the use of each of its columns by position.

    A use is a role, `feature`, `rewards` (of one arm) or `ignored`.
    """

    sheet: Sheet
    uses: dict[int, str]

    @property
    def roles(self) -> dict[str, Column]:
        """The column of each role that the table has, such as `client` or `time`."""
        return {
            use: self.sheet.columns[position]
            for position, use in self.uses.items()
            if use not in ("feature", "rewards", "ignored")
        }

    @property
    def features(self) -> list[Column]:
        """The table's columns that are used as features."""
        return self.used_as("feature")

    @property
    def arm_rewards(self) -> list[Column]:
        """The columns that each hold the rewards of one arm."""
        return self.used_as("rewards")

    @property
    def reward_or_cost(self) -> Column:
        """The column of costs or of rewards, in an event table or a log."""
        return self.roles.get("cost") or self.roles["reward"]

    def used_as(self, wanted: str) -> list[Column]:
        """The columns that were given this use, such as `feature`, `rewards` or `ignored`."""
        return [
            self.sheet.columns[position] for position, use in self.uses.items() if use == wanted
        ]

    def without_features(self, headers: list[str]) -> "Assignment":
        """The same table, with the features that have these headers no longer used."""
        uses = {
            position: use
            for position, use in self.uses.items()
            if use != "feature" or self.sheet.columns[position].header not in headers
        }
        return Assignment(self.sheet, uses)


def folded(header: str) -> str:
    """A header with letter case, spacing and Unicode form taken out."""
    return " ".join(unicodedata.normalize("NFKC", header).casefold().split())


def assign_columns(sheet: Sheet, options: Options) -> Assignment:
    """Give each column its use: as the options say, else by its name, else as a feature."""
    uses = _named_uses(sheet, options)
    for role in options.shape.optional_roles:
        if role not in uses.values() and (position := _position_of(sheet, role)) is not None:
            uses.setdefault(position, role)
    if "cost" in options.columns and (position := _position_of(sheet, "reward")) is not None:
        # As a feature, the reward would give the answer away.
        uses.setdefault(position, "ignored")
    if options.rewards is not None and (position := _position_of(sheet, "label")) is not None:
        # The label would give away the best arm.
        uses.setdefault(position, "ignored")
    if options.time_format and "time" not in uses.values():
        raise InputError(
            f"{sheet.label}: time_format is set, but there is no time column. "
            "The `columns` option says which header holds the time."
        )
    if not sheet.rows:
        raise InputError(f"{sheet.label}: has a header but no rows.")
    check_size(sheet.label, sheet.rows, len(sheet.columns))
    _refuse_header_among_rows(sheet)

    for position in range(len(sheet.columns)):
        if position not in uses and options.features is not None:
            uses[position] = "ignored"
        elif position not in uses and _is_feature(sheet, position):
            uses[position] = "feature"
    assignment = Assignment(sheet, uses)
    if ignored := [column.header for column in assignment.used_as("ignored")]:
        sheet.notes.append(f"Not used: {listed(ignored)}.")
    _refuse_repeated_headers(sheet, assignment.features)
    return assignment


def listed_categories(table: Assignment, options: Options) -> set[str]:
    """The headers of the columns that the user's `categories` option says to read as categories.

    A name that is not a feature's is refused.
    """
    sheet = table.sheet
    headers = set()
    for name in map(str, () if options.categories is None else options.categories):
        position = _position_of(sheet, name)
        if position is None:
            present = [column.header for column in sheet.columns]
            raise InputError(f"{sheet.label}: {no_such_column('feature', name, present)}")
        if table.uses.get(position) != "feature":
            raise InputError(
                f"{sheet.label}: `categories` lists {quoted(name)}, which is no feature."
            )
        headers.add(sheet.columns[position].header)
    return headers


def _refuse_header_among_rows(sheet: Sheet) -> None:
    """Refuse rows that repeat the header, as they do in files that were joined end to end."""
    named = [column for column in sheet.columns if not _UNNAMED.fullmatch(folded(column.header))]
    # A row of data may well equal headers that are all numbers.
    if all(column.header.isdigit() for column in named):
        return
    if len(named) < 2 or not all(column.is_text for column in named):
        return
    # A quick look at one column clears nearly every table.
    rows = pc.indices_nonzero(pc.ends_with(named[-1].cells, named[-1].header))
    for column in named:
        if not len(rows):
            return
        cells = pc.utf8_trim(column.cells.take(rows), " \t\N{BYTE ORDER MARK}")
        rows = rows.filter(pc.equal(cells, column.header).combine_chunks())
    if len(rows):
        remedy = "this row" if len(rows) == 1 else f"all {len(rows):,} such rows"
        raise sheet.refusal(rows[0].as_py(), named[-1], f"repeats the header. Remove {remedy}.")


def _named_uses(sheet: Sheet, options: Options) -> dict[int, str]:
    """By position, the use of each column that is required or that an option names.

    A use is a role such as `client`, or `feature` or `ignored`. A column that is missing, or has
    two uses, is refused.
    """
    wanted = [(role, options.header_of(role)) for role in options.columns]
    wanted += [(use, header) for use, header in options.required if use not in options.columns]
    for use, headers in (("feature", options.features), ("ignored", options.ignore)):
        if headers is not None:
            wanted += [(use, str(header)) for header in headers]
    uses: dict[int, str] = {}
    for use, header in wanted:
        position = _position_of(sheet, header)
        # A label of -1 means the last column, unless some column has that header.
        if position is None and (use, header) == ("label", LAST_COLUMN):
            position = _last_position(sheet)
        if position is None:
            present = [column.header for column in sheet.columns]
            raise InputError(f"{sheet.label}: {no_such_column(use, header, present)}")
        # Listing a column twice is harmless only if it is ignored both times.
        if position in uses and (uses[position], use) != ("ignored", "ignored"):
            raise InputError(
                f"{sheet.label}: column {quoted(header)} is named twice, "
                f"as {uses[position]} and as {use}."
            )
        uses[position] = use
    return uses


def no_such_column(use: str, header: str, headers: Sequence[str]) -> str:
    """The message for a missing column: those that there are, the nearest, and what to set."""
    by_fold = {folded(name): name for name in headers}
    what = (
        f"column {quoted(header)} to ignore"
        if use == "ignored"
        else f"{use} column {quoted(header)}"
    )
    message = f"there is no {what}. The columns are {listed(headers)}."
    for nearest in get_close_matches(folded(header), by_fold, n=1, cutoff=0.7):
        message += f" Did you mean {quoted(by_fold[nearest])}?"
    if use not in ("feature", "rewards", "ignored"):
        option = "label" if use == "label" else "columns"
        message += f" The `{option}` option says which header holds the {use}."
    if use == "reward":
        message += " It can name a `cost` instead."
    if use == "event":
        message += f" {READ_IT_AS_A_LOG} For labelled rows, use --label (`from_labels`)."
    return message


def _position_of(sheet: Sheet, header: str) -> int | None:
    """Find a column by its exact header, or else in any case and spacing. It must be unique."""
    headers = [column.header for column in sheet.columns]
    matches = [i for i, name in enumerate(headers) if name == header] or [
        i for i, name in enumerate(headers) if folded(name) == folded(header)
    ]
    if not matches:
        return None
    first, *others = matches
    if others:
        raise InputError(
            f"{sheet.label}: columns {first + 1} and {min(others) + 1} are both "
            f"called {quoted(header)}. Rename or remove one."
        )
    return first


def _last_position(sheet: Sheet) -> int | None:
    """The last column, apart from the empty one that a separator after each row makes."""
    for position, column in reversed(list(enumerate(sheet.columns))):
        # A header of digits is no name, since the columns of a headerless file are numbered.
        has_name = bool(column.header) and not column.header.isdigit()
        if has_name or not pc.all(column.empty()).as_py():
            return position
    return None


def _is_feature(sheet: Sheet, position: int) -> bool:
    """Whether a column with no role is a feature, as any with a name is.

    One with no name is left out if it is empty or an index, and is otherwise refused.
    """
    column = sheet.columns[position]
    if not _UNNAMED.fullmatch(folded(column.header)):
        return True
    if pc.all(column.empty()).as_py():
        sheet.notes.append(f"Left out column {position + 1}, which has no name and no values.")
    elif position == 0 and _numbers_rows(column):
        sheet.notes.append(f"Left out column {position + 1}, an index with no name.")
    else:
        raise InputError(
            f"{sheet.label}: column {position + 1} has values but no name. "
            "Name it, or list the others in the `features` option."
        )
    return False


def _numbers_rows(column: Column) -> bool:
    """Whether the cells are distinct whole numbers, as those of an index are."""
    try:
        numbers = pc.cast(column.cells, pa.int64())
    except pa.ArrowException:
        return False
    return len(pc.unique(numbers)) == len(numbers)


def _refuse_repeated_headers(sheet: Sheet, features: list[Column]) -> None:
    """Refuse two feature columns with the same header."""
    seen = set()
    for column in features:
        if column.header in seen:
            # Looking up a repeated header refuses it, and names both columns.
            _position_of(sheet, column.header)
        seen.add(column.header)
