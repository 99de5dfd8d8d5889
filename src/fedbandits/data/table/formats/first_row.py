"""Tell a header from the first row of a table that has none."""

import re

from fedbandits.data.table.columns.decimals import NO_VALUE, is_number

_ROWS_TO_SHOW_CATEGORIES = 10


def reads_as_data(first: list[str], below: list[list[str]]) -> bool:
    """Whether a table's first row looks like the rows `below` it, and so is no header.

    Words that come again in their columns suggest data, and so do numbers that could not be names.
    """
    numbers = []
    words = 0
    recurring_words = 0
    for cell, *values in zip(first, *below, strict=True):
        if is_number(cell):
            numbers.append(cell)
        elif re.match(NO_VALUE, cell):
            continue
        elif cell in values:
            words += 1
            recurring_words += 1
        elif _are_mostly_numbers(values):
            # A word above a column of numbers is its name.
            return False
        else:
            words += 1
    if not numbers:
        return recurring_words > words / 2
    return recurring_words > 0 or not _could_be_names(numbers, are_beside_words=words > 0)


def reads_as_names(first: list[str], below: list[list[str]]) -> bool:
    """Whether a table's first row is clearly a header, given the rows `below` it.

    It is if it reads 0, 1, 2 and so on, as pandas writes, or if it is mostly words that never come
    again, above columns of numbers or categories.
    """
    if len(below) < _ROWS_TO_SHOW_CATEGORIES:
        return False
    if len(first) > 2 and first == [str(position) for position in range(len(first))]:
        # If the rows below hold only whole numbers too, 0, 1, 2 could be one of them.
        return not all(cell.isdigit() for row in below for cell in row)
    names = 0
    for cell, *values in zip(first, *below, strict=True):
        if is_number(cell) or cell in values:
            return False
        holds_numbers = _are_mostly_numbers(values)
        holds_categories = len(set(values)) <= len(values) / 2
        if (holds_numbers or holds_categories) and not re.match(NO_VALUE, cell):
            names += 1
    return names > len(first) / 2


def is_sparse_row(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a line with one filled cell is a row of data with gaps, and not a padded title."""
    filled = [position for position, cell in enumerate(cells) if cell]
    if len(filled) != 1:
        return False
    (position,) = filled
    values = [row[position] for row in below]
    if _are_mostly_numbers([value for value in values if value]):
        return is_number(cells[position])
    # Titles stand in the first column, so a word there is data only if it recurs below.
    return position > 0 or cells[position] in values


def _are_mostly_numbers(values: list[str]) -> bool:
    return sum(map(is_number, values)) > len(values) / 2


def _could_be_names(numbers: list[str], are_beside_words: bool) -> bool:
    """Whether these numbers could name columns, as positions, years or wavelengths do.

    They must be distinct. Beside words they must be whole or in order; alone, they must be whole,
    and rise or count from 0.
    """
    try:
        values = [float(number.replace(",", ".")) for number in numbers]
    except ValueError:
        return False
    if len(set(values)) < len(values):
        return False
    ascending = sorted(values)
    are_whole = all(map(str.isdigit, numbers))
    if are_beside_words:
        return are_whole or values in (ascending, ascending[::-1])
    return are_whole and (values == ascending or ascending == list(range(len(values))))
