"""Write a table of estimates as LaTeX, Markdown or CSV. Users' text stays text in each."""

import math
from typing import NamedTuple

import pandas as pd

from fedbandits.analysis.csv_files import as_csv, rounded
from fedbandits.analysis.intervals import Estimate
from fedbandits.analysis.phrases import has_interval, in_digits
from fedbandits.figures.mathematics import pieces
from fedbandits.report import markdown
from fedbandits.report.latex import as_latex


class Number(NamedTuple):
    estimate: Estimate
    is_best: bool = False


class Grid(NamedTuple):
    texts: list[str]  # the headers of the columns of text
    measures: list[str]
    rows: list[tuple[list[str], list[Number]]]


class Formula(str):
    """A name in which the user has asked that `$...$` be mathematics."""


def _latex_text(text: str) -> str:
    return as_latex(text, math=isinstance(text, Formula))


def _markdown_text(text: str) -> str:
    if not isinstance(text, Formula):
        return text
    parts = [
        piece.replace("|", r"\|") if place % 2 else _escaped_with_spaces(piece.replace(r"\$", "$"))
        for place, piece in enumerate(pieces(" ".join(text.split())))
    ]
    return markdown.Markdown("".join(parts))


def _escaped_with_spaces(text: str) -> str:
    return " ".join(map(markdown.escaped, text.split(" ")))


def _latex_number(number: Number) -> str:
    if math.isnan(number.estimate.value):
        return "unknown"
    value, *ends = (_in_math(each) for each in in_digits(*number.estimate))
    shown = rf"$\mathbf{{{value}}}$" if number.is_best else f"${value}$"
    return shown + (rf" {{\scriptsize (${ends[0]}$ to ${ends[1]}$)}}" if ends else "")


def _in_math(text: str) -> str:
    text = text.replace(",", "{,}")
    mantissa, _, power = text.partition("e")
    return rf"{mantissa} \times 10^{{{int(power)}}}" if power[-1:].isdigit() else text


def latex(grid: Grid) -> str:
    header = " & ".join(map(_latex_text, [*grid.texts, *grid.measures]))
    has_math = any(isinstance(text, Formula) for texts, _ in grid.rows for text in texts)
    packages = "booktabs,amsmath,amssymb" if has_math else "booktabs"
    lines = [
        rf"% Needs \usepackage{{{packages}}}.",
        "% Means over seeds, with 95% intervals; the best is bold.",
        rf"\begin{{tabular}}{{{'l' * len(grid.texts)}{'r' * len(grid.measures)}}}",
        *(r"\toprule", rf"{header} \\"),
    ]
    problem = None
    for texts, numbers in grid.rows:
        lines += [r"\midrule"] if texts[:-1] != problem else []
        shown = texts if texts[:-1] != problem else [""] * (len(texts) - 1) + texts[-1:]
        lines.append(" & ".join([*map(_latex_text, shown), *map(_latex_number, numbers)]) + r" \\")
        problem = texts[:-1]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"]) + "\n"


def _markdown_number(number: Number) -> str:
    if math.isnan(number.estimate.value):
        return "unknown"
    value, *ends = in_digits(*number.estimate)
    shown = f"**{value}**" if number.is_best else value
    return markdown.Markdown(shown + (f" ({ends[0]} to {ends[1]})" if ends else ""))


def as_markdown(grid: Grid) -> str:
    rows = [
        [*map(_markdown_text, texts), *map(_markdown_number, numbers)]
        for texts, numbers in grid.rows
    ]
    return markdown.table(map(_markdown_text, [*grid.texts, *grid.measures]), rows) + "\n"


def csv(grid: Grid) -> str:
    ends = ("", " low", " high", " is best")
    columns = [*grid.texts, *(f"{name}{end}" for name in grid.measures for end in ends)]
    rows = []
    for texts, numbers in grid.rows:
        rows.append([*texts])
        for estimate, is_best in numbers:
            shown = estimate if has_interval(*estimate) else (estimate.value, math.nan, math.nan)
            rows[-1] += [*map(rounded, shown), is_best]  # type: ignore[list-item]
    return as_csv(pd.DataFrame(rows, columns=columns))


FORMATS = {"latex": latex, "markdown": as_markdown, "csv": csv}
