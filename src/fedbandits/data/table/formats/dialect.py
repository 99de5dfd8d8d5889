"""Work out how a text table was saved: its separator, its header, and where its rows start."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from fedbandits.data.table.columns.decimals import is_number
from fedbandits.data.table.columns.headers import folded, no_such_column
from fedbandits.data.table.formats.delimited import lines_of
from fedbandits.data.table.formats.first_row import is_sparse_row, reads_as_data, reads_as_names
from fedbandits.data.table.formats.other_formats import refuse_arff, refuse_other_text
from fedbandits.data.table.options import LAST_COLUMN, Options
from fedbandits.data.wording import listed
from fedbandits.errors import InputError

# Where two separators fit a file equally well, the earlier one wins.
SEPARATORS = "\t;|,"
SPACE = " "
MAX_TITLE_LINES = 100
_COMMENT = re.compile(r"\s*[#%]\s")
_SPACED_NUMBERS = re.compile(r"(^|\s)[-+.\d]+\s+[-+.\d]+(\s|$)")
_SAY_NO_HEADER = "If the file has no header, set the `header` option to false (--no-header)."


@dataclass(frozen=True)
class Dialect:
    """One line of a text, split by one separator, as a candidate for the top of the table."""

    separator: str
    headers: list[str]
    title_lines: int
    # A header takes several lines if a name in quotes holds a line break, and 0 if there is none.
    header_lines: int

    @property
    def layout(self) -> tuple[str, int]:
        """This line's separator and its number of fields, which all rows of one table share."""
        return self.separator, len(self.headers)


def find_dialect(label: str, text: bytes, options: Options) -> Dialect:
    """Find the separator and the header from the text's first lines.

    Without a header, columns are called 1, 2 and so on.
    """
    refuse_arff(label, text)
    lines = list(islice(lines_of(text), MAX_TITLE_LINES + 1))
    if not any(line.strip() for line in lines):
        raise InputError(f"{label}: is empty.")
    if not options.has_header:
        first_row = _top_of_table(_candidates_of_any_table(label, lines), lines)
        if reads_as_names(first_row.headers, _rows_below(first_row, lines)):
            raise InputError(
                f"{label}, row {first_row.title_lines + 1}: reads as the names of columns: "
                f"{listed(first_row.headers)}. Leave out the `header` option (--no-header)."
            )
        first_row = _with_sparse_rows_above(first_row, lines)
        numbers = [str(number) for number, _ in enumerate(first_row.headers, start=1)]
        return replace(first_row, headers=numbers, header_lines=0)
    header = _find_header(label, lines, options)
    # A row that holds a role's own name, such as `label`, is surely the header.
    names_a_role = any(use == folded(name) for use, name in options.required)
    if options.header is None and not names_a_role and _reads_as_data(header, lines):
        raise InputError(
            f"{label}, row {header.title_lines + 1}: reads as data, not as the names of columns: "
            f"{listed(header.headers)}. {_SAY_NO_HEADER} If these are names, set it to true."
        )
    return header


def _find_header(label: str, lines: list[str], options: Options) -> Dialect:
    """The first line that names all the required columns. If none does, say what is missing."""
    # A label given as the last column has no name to look for, so take the table's first line.
    if ("label", LAST_COLUMN) in options.required:
        return _top_of_table(_candidates_of_any_table(label, lines), lines)

    def absent(dialect: Dialect) -> list[tuple[str, str]]:
        """The use and the header of each required column that this line lacks."""
        present = set(map(folded, dialect.headers))
        return [(use, header) for use, header in options.required if folded(header) not in present]

    for dialect in _candidates(lines, SEPARATORS):
        if not absent(dialect):
            return dialect

    # Titles and cells hold spaces too, so spaces separate columns only if the rows bear that out.
    candidates = _candidates_of_any_table(label, lines)
    top = _top_of_table(candidates, lines)
    # These lines compete to be the header.
    rivals = [line for line in candidates if line.separator != SPACE or top.separator == SPACE]
    # The best line lacks the fewest columns. Ties go to the table's layout, and then to its top.
    best = min(rivals, key=lambda line: (len(absent(line)), line.layout != top.layout, line != top))
    if not absent(best):
        return best
    (use, header), *_ = absent(best)
    message = no_such_column(use, header, best.headers)
    if len(best.headers) == 1:
        message += " Columns must be separated by commas, semicolons, tabs, pipes or spaces."
    elif _reads_as_data(best, lines):
        message += f" This row reads as data. {_SAY_NO_HEADER}"
    raise InputError(f"{label}, row {best.title_lines + 1}: {message}")


def _top_of_table(candidates: list[Dialect], lines: list[str]) -> Dialect:
    """The line at which the table starts, below any titles or comments.

    `candidates` are the `lines` split by each possible separator. It is the first of them with the
    separator and the number of fields that most lines share.
    """
    rows = [line for line in candidates if not _is_title(line, lines)] or candidates
    counts = Counter(line.layout for line in rows)
    last_rows = {line.layout: line.headers for line in rows}

    def fit(layout: tuple[str, int]) -> tuple[bool, int, bool, float]:
        """Score a separator and a number of fields as the table's layout, as a key for `max`.

        In order, it prefers several columns, more lines with that layout, a separator other than
        spaces, and a larger share of numbers in the last such line.
        """
        separator, width = layout
        fields = last_rows[layout]
        # Cells hold spaces too, so another separator wins a tie with them, unless it leaves a field
        # such as "1.5 2.5", which should have been split.
        beats_spaces = separator != SPACE and not any(map(_SPACED_NUMBERS.search, fields))
        share_of_numbers = sum(map(is_number, fields)) / width
        return width > 1, counts[layout], beats_spaces, share_of_numbers

    best = max(counts, key=fit)
    return next(line for line in rows if line.layout == best)


def _with_sparse_rows_above(first_row: Dialect, lines: list[str]) -> Dialect:
    """Move the start of a headerless table up, over rows so empty that they looked like titles.

    `first_row.headers` are the fields of the supposed first row, and `title_lines` is its index
    in `lines`. The true first row is returned.
    """
    below = [first_row.headers, *_rows_below(first_row, lines)]
    for row in reversed(list(_candidates(lines[: first_row.title_lines], first_row.separator))):
        if not any(row.headers):
            continue
        if row.layout != first_row.layout or not is_sparse_row(row.headers, below):
            break
        first_row = row
    return first_row


def _is_title(line: Dialect, lines: list[str]) -> bool:
    """Whether a line is blank, a comment, or a title that a spreadsheet padded with separators.

    `line.headers` are its fields, and `line.title_lines` is its index in `lines`.
    """
    filled = [field for field in line.headers if field]
    is_padded = len(filled) <= 1 and len(line.headers) > 2
    return not filled or is_padded or bool(_COMMENT.match(lines[line.title_lines]))


def _reads_as_data(header: Dialect, lines: list[str]) -> bool:
    """Whether a supposed header looks like the rows below it."""
    return reads_as_data(header.headers, _rows_below(header, lines))


def _rows_below(header: Dialect, lines: list[str]) -> list[list[str]]:
    """The fields of each line below `header` that splits into as many, apart from its copies."""
    return [
        row.headers
        for row in _candidates(lines[header.title_lines + header.header_lines :], header.separator)
        if row.layout == header.layout and row.headers != header.headers
    ]


def _candidates_of_any_table(label: str, lines: list[str]) -> list[Dialect]:
    """Each line split by each separator, even spaces. Text that is no table is refused."""
    start = "".join(lines)
    refuse_other_text(label, start)
    candidates = list(_candidates(lines, SEPARATORS + SPACE))
    if not candidates or "\0" in start:
        raise InputError(
            f"{label}: is not a CSV, TSV, Parquet or `.npz` file, or is truncated or damaged text."
        )
    return candidates


def _candidates(lines: list[str], separators: str) -> Iterator[Dialect]:
    """Split each line by each separator, to give every possible reading of the table's header.

    Each has the separator, the fields, the line's index, and how many lines those fields span.
    """
    for start, line in enumerate(lines):
        if not line.strip():
            continue
        for separator in separators:
            rest = [_spaced(line)] if separator == SPACE else lines[start:]
            reader = csv.reader(rest, delimiter=separator, skipinitialspace=True)
            try:
                headers = [header.strip() for header in next(reader)]
            except csv.Error:
                continue
            yield Dialect(separator, headers, start, reader.line_num)


def _spaced(line: str) -> str:
    """Prepare a line to be split at spaces: tabs become spaces, and NumPy's leading `#` goes."""
    return line.replace("\t", SPACE).strip().removeprefix("# ")
