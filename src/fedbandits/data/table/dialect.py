"""Work out how a text table was saved: its separator, and where its header is."""

import csv
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from fedbandits.data.table.delimited import lines_of
from fedbandits.data.table.foreign import refuse_other_text
from fedbandits.data.table.headers import folded, no_such_column
from fedbandits.data.table.options import Options
from fedbandits.errors import InputError

SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 100


@dataclass(frozen=True)
class Dialect:
    separator: str
    headers: list[str]
    title_lines: int  # above the header
    header_lines: int  # more than 1 where a quoted header holds a line break


def find_header(label: str, text: bytes, options: Options) -> Dialect:
    """The first line that names all the required columns, under any separator."""
    lines = list(islice(lines_of(text), MAX_TITLE_LINES + 1))
    if not any(line.strip() for line in lines):
        raise InputError(f"{label}: is empty.")
    wanted = {role: folded(options.header_of(role)) for role in options.required}

    def missing(dialect: Dialect) -> list[str]:
        present = set(map(folded, dialect.headers))
        return [role for role, header in wanted.items() if header not in present]

    candidates = []
    for dialect in _candidates(lines):
        if not missing(dialect):
            return dialect
        candidates.append(dialect)
    refuse_other_text(label, "".join(lines))
    if not candidates or "\0" in "".join(lines):
        raise InputError(
            f"{label}: is not a CSV, TSV, Parquet or `.npz` file, or is truncated or damaged text."
        )
    # The likeliest header is the first of the most lines that split into as many fields.
    alike = Counter((each.separator, len(each.headers)) for each in candidates)
    best = min(
        candidates,
        key=lambda each: (
            len(missing(each)),
            len(each.headers) == 1,
            -alike[each.separator, len(each.headers)],
        ),
    )
    role = missing(best)[0]
    message = no_such_column(role, options.header_of(role), best.headers)
    if len(best.headers) == 1:
        message += " Columns must be separated by commas, semicolons, tabs or pipes."
    raise InputError(f"{label}, row {best.title_lines + 1}: {message}")


def _candidates(lines: list[str]) -> Iterator[Dialect]:
    for start, line in enumerate(lines):
        for separator in SEPARATORS if line.strip() else "":
            reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
            try:
                headers = [header.strip() for header in next(reader)]
            except csv.Error:
                continue
            yield Dialect(separator, headers, start, reader.line_num)
