"""Decide which column plays which role, and which are features."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import pyarrow as pa
import pyarrow.compute as pc

from fedbandits.data.table.options import REQUIRED_ROLES, ROLES, Options
from fedbandits.data.table.sheet import Column, Sheet
from fedbandits.data.wording import listed, quoted
from fedbandits.errors import InputError

# What pandas calls a column that had no name.
_UNNAMED = re.compile(r"|unnamed: \d+")


@dataclass(frozen=True)
class Assignment:
    roles: dict[str, Column]
    features: list[Column]


def folded(header: str) -> str:
    """A header with letter case, spacing and Unicode form taken out."""
    return " ".join(unicodedata.normalize("NFKC", header).casefold().split())


def assign_columns(sheet: Sheet, options: Options) -> Assignment:
    wanted = [(role, options.header_of(role)) for role in ROLES if role in options.columns]
    wanted += [(role, role) for role in REQUIRED_ROLES if role not in options.columns]
    if options.features is not None:
        wanted += [("feature", str(header)) for header in options.features]
    uses: dict[int, str] = {}
    for use, header in wanted:
        position = _position_of(sheet, header)
        if position is None:
            headers = [column.header for column in sheet.columns]
            raise InputError(f"{sheet.label}: {no_such_column(use, header, headers)}")
        if position in uses:
            raise InputError(
                f"{sheet.label}: column {quoted(header)} is named twice, "
                f"as {uses[position]} and as {use}."
            )
        uses[position] = use
    for role in ROLES:
        if role not in uses.values() and (position := _position_of(sheet, role)) is not None:
            uses.setdefault(position, role)

    others = [position for position in range(len(sheet.columns)) if position not in uses]
    if options.features is None:
        uses |= {position: "feature" for position in others if _is_feature(sheet, position)}
    elif others:
        sheet.notes.append(f"Not used: {listed([sheet.columns[i].header for i in others])}.")
    features = [sheet.columns[position] for position, use in uses.items() if use == "feature"]
    _check_features(sheet, features)
    roles = {use: sheet.columns[position] for position, use in uses.items() if use != "feature"}
    return Assignment(roles, features)


def no_such_column(use: str, header: str, headers: Sequence[str]) -> str:
    by_fold = {folded(name): name for name in headers}
    nearest = get_close_matches(folded(header), by_fold, n=1, cutoff=0.7)
    message = f"there is no {use} column {quoted(header)}. The columns are {listed(headers)}."
    if nearest:
        message += f" Did you mean {quoted(by_fold[nearest[0]])}?"
    if use != "feature":
        message += f" The `columns` option says which header holds the {use}."
    return message


def _position_of(sheet: Sheet, header: str) -> int | None:
    headers = [column.header for column in sheet.columns]
    matches = [i for i, name in enumerate(headers) if name == header] or [
        i for i, name in enumerate(headers) if folded(name) == folded(header)
    ]
    if len(matches) > 1:
        raise InputError(
            f"{sheet.label}: columns {matches[0] + 1} and {matches[1] + 1} are both "
            f"called {quoted(header)}. Rename or remove one."
        )
    return matches[0] if matches else None


def _is_feature(sheet: Sheet, position: int) -> bool:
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
    try:
        numbers = pc.cast(column.cells, pa.int64())
    except pa.ArrowException:
        return False
    return len(pc.unique(numbers)) == len(numbers)


def _check_features(sheet: Sheet, features: list[Column]) -> None:
    if not features:
        raise InputError(f"{sheet.label}: has no feature column. Each arm needs at least one.")
    seen = set()
    for column in features:
        if column.header in seen:
            _position_of(sheet, column.header)  # refuses, naming both columns
        seen.add(column.header)
