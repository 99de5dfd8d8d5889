"""Write a table of estimates as LaTeX, Markdown or CSV. Users' text stays text in each."""

import math

import pandas as pd

from fedbandits.figures.mathematics import pieces
from fedbandits.report import markdown
from fedbandits.report.grid import Formula, Grid, Number, Row
from fedbandits.report.latex_table import latex
from fedbandits.results.csv_files import as_csv, rounded
from fedbandits.results.phrases import has_interval, in_digits


def _text_headers(grid: Grid) -> list[str]:
    """The headers of the columns before the numbers."""
    return ["Problem", "Method"] if grid.has_problems else ["Method"]


def _texts(grid: Grid, row: Row) -> list[str]:
    """The text cells that start a table's row: its setting if there are several, and its method."""
    return [row.problem, row.name.text] if grid.has_problems else [row.name.text]


def _markdown_text(text: str) -> str:
    """The text for a table's cell. The mathematics of a `Formula` is kept, and the rest escaped."""
    if not isinstance(text, Formula):
        return text
    # The pieces are plain text and formulas in turn, so the odd ones are formulas.
    parts = [
        piece.replace("|", r"\|") if place % 2 else _escaped_with_spaces(piece.replace(r"\$", "$"))
        for place, piece in enumerate(pieces(" ".join(text.split())))
    ]
    return markdown.Markdown("".join(parts))


def _escaped_with_spaces(text: str) -> str:
    """The text escaped word by word, which keeps the spaces at its ends."""
    return " ".join(map(markdown.escaped, text.split(" ")))


def _markdown_number(number: Number) -> str:
    """Such as `**12** (10 to 14)`."""
    if math.isnan(number.estimate.value):
        return number.if_blank
    value, *ends = in_digits(*number.estimate)
    shown = f"**{value}**" if number.is_best else value
    return markdown.Markdown(shown + (f" ({ends[0]} to {ends[1]})" if ends else ""))


def as_markdown(grid: Grid) -> str:
    """A table of results as Markdown, with the best means in bold and any note below it."""
    rows = [
        [*map(_markdown_text, _texts(grid, row)), *map(_markdown_number, row.numbers)]
        for row in grid.rows
    ]
    table = markdown.table(map(_markdown_text, [*_text_headers(grid), *grid.measures]), rows)
    return f"{table}\n\n{grid.note}\n" if grid.note else f"{table}\n"


def csv(grid: Grid) -> str:
    """The table as CSV, with each measure's mean, both ends, and whether it is best."""
    ends = ("", " low", " high", " is best")
    columns = [*_text_headers(grid), *(f"{name}{end}" for name in grid.measures for end in ends)]
    rows = []
    for row in grid.rows:
        fields: list[object] = [*_texts(grid, row)]
        for estimate, is_best, _ in row.numbers:
            shown = estimate if has_interval(*estimate) else (estimate.value, math.nan, math.nan)
            fields += [*map(rounded, shown), is_best]
        rows.append(fields)
    return as_csv(pd.DataFrame(rows, columns=columns))


FORMATS = {"latex": latex, "markdown": as_markdown, "csv": csv}
