"""A table in LaTeX, narrow enough for one column of a paper: it says shared words only once."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

from fedbandits.report.grid import Formula, Grid, Name, Number, Row
from fedbandits.report.latex import as_latex
from fedbandits.results.phrases import in_digits, number, words_for

_SHORT_HEADERS = {words_for("exchanges"): "Exchanges"}


def latex(grid: Grid) -> str:
    """The table as a `tabular`. A detail that every row shares is said once, under it."""
    headers = ["Method", *(_SHORT_HEADERS.get(each, each) for each in grid.measures)]
    has_math = any(isinstance(row.name.method, Formula) for row in grid.rows)
    packages = "booktabs,amsmath,amssymb" if has_math else "booktabs"
    lines = [
        rf"% Needs \usepackage{{{packages}}}.",
        "% Means over seeds, plus or minus half of their 95% intervals; the best is bold.",
        r"{\footnotesize\setlength{\tabcolsep}{4pt}%",
        rf"\begin{{tabular}}{{@{{}}l{'r' * len(grid.measures)}@{{}}}}",
        r"\toprule",
        _line([_text(header) for header in headers]),
    ]
    shared = _shared_details(grid.rows)
    for problem, rows in groupby(grid.rows, lambda row: row.problem):
        lines.append(r"\midrule")
        if grid.has_problems:
            lines.append(_across(rf"\emph{{{_text(problem)}}}", len(headers)))
        for _, of_method in groupby(rows, lambda row: row.name.method):
            lines += _method_lines([_without(row, shared) for row in of_method], len(headers))
    lines.append(r"\bottomrule")
    if shared:
        lines.append(_across(_text(f"All with {', '.join(shared)}."), len(headers)))
    if grid.note:
        lines.append(_across(_text(grid.note), len(headers)))
    return "\n".join([*lines, r"\end{tabular}}"]) + "\n"


def _method_lines(rows: list[Row], columns: int) -> Iterator[str]:
    """The lines of one method. If it has several rows, they stand indented under its name."""
    if len(rows) == 1:
        yield _line([_text(rows[0].name.text), *map(_number, rows[0].numbers)])
        return
    shared = _shared_details(rows)
    heading = _text(Name(rows[0].name.method, shared).text)
    rows = [_without(row, shared) for row in rows]
    if rows[0].name.details:
        yield _across(heading, columns)
    for row in rows:
        details = _text(", ".join(row.name.details))
        yield _line([rf"\quad {details}" if details else heading, *map(_number, row.numbers)])


def _shared_details(rows: Sequence[Row]) -> list[str]:
    """The details, such as `width 0.3`, that are in every row's name, and so can be said once.

    A single row shares none.
    """
    first, *others = (row.name.details for row in rows)
    return [each for each in first if others and all(each in other for other in others)]


def _without(row: Row, said: list[str]) -> Row:
    """The row with a name that leaves out the details `said`."""
    details = [each for each in row.name.details if each not in said]
    return row._replace(name=Name(row.name.method, details))


def _line(cells: list[str]) -> str:
    """Join cells into one row of a LaTeX table."""
    return " & ".join(cells) + r" \\"


def _across(text: str, columns: int) -> str:
    """A line whose one cell spans all the columns."""
    return _line([rf"\multicolumn{{{columns}}}{{@{{}}l@{{}}}}{{{text}}}"])


def _text(text: str) -> str:
    """Escape text for LaTeX. In a label marked as a `Formula`, `$...$` stays mathematics."""
    return as_latex(text, math=isinstance(text, Formula))


def _number(cell: Number) -> str:
    """The mean, plus or minus half of its interval, which is symmetric."""
    mean, low, high = cell.estimate
    if math.isnan(mean):
        return cell.if_blank
    digits, *ends = in_digits(mean, low, high)
    shown = rf"\mathbf{{{_in_math(digits)}}}" if cell.is_best else _in_math(digits)
    return rf"${shown} \pm {_in_math(number((high - low) / 2, 2))}$" if ends else f"${shown}$"


def _in_math(text: str) -> str:
    """A printed number, such as `1,200` or `3e-05`, for LaTeX's mathematics mode."""
    # Braces keep LaTeX from putting a space after the comma.
    text = text.replace(",", "{,}")
    mantissa, _, power = text.partition("e")
    # An `e` with no digits after it belongs to a word, such as `infinite`.
    return rf"{mantissa} \times 10^{{{int(power)}}}" if power[-1:].isdigit() else text
