"""A figure for a paper: the user's methods and axes, at a journal's size."""

import math
import textwrap
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib import style, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fedbandits.analysis.grouping import PROBLEM, groups
from fedbandits.analysis.labels import unnamed
from fedbandits.analysis.phrases import describe, varying, words_for
from fedbandits.analysis.selection import Methods, picked, usual_measure
from fedbandits.analysis.tables import Tables
from fedbandits.errors import InputError, unknown
from fedbandits.figures.canvas import STYLE, band, scale, setting_of, spans_decades
from fedbandits.figures.output import save
from fedbandits.figures.palette import Palette
from fedbandits.figures.sweep import swept_key

INCHES = {"column": 3.25, "page": 6.75}
_MOST_PANELS = 6
_SMALL: dict[Any, Any] = {"font.size": 8, "axes.titlesize": 8, "legend.fontsize": 7}
_SMALL |= {
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "lines.markersize": 4,
    "lines.linewidth": 1.1,
}
_SMALL |= {"legend.columnspacing": 1, "legend.handlelength": 3, "legend.borderpad": 0.1}


def figure(
    results: str | Path,
    experiment: str,
    *,
    x: str | None = None,
    y: str | None = None,
    methods: Methods = (),
    where: Mapping[str, Any] | None = None,
    size: str = "column",
    caption: bool = False,
    output: str | Path | None = None,
) -> Figure:
    """Draw a measure `y` against `x`: a key, a parameter, another measure, or `pull`.

    `methods` lists them in order, or maps each to its label. `output` is a .pdf, .svg or .png.
    """
    if size not in INCHES:
        raise InputError(f"size: {unknown('size', size, INCHES)}")
    tables = Tables(results)
    cells = picked(unnamed(tables.cells(experiment), x or ""), methods, where or {})
    x, y = _axes(tables, cells, x, y)
    if x == "pull":
        cells = tables.curves(experiment).merge(cells[["cell", "pick", "given_label"]])
        if cells.empty:
            raise InputError(f"x: {results} keeps no curves of {experiment}; choose another axis")
    along = x if x not in tables.measures else _along_a_line(cells)
    cells = unnamed(cells, along)
    with style.context(["default", STYLE, _SMALL]):
        drawn = _draw(cells, along, f"{x}_mean" if x in tables.measures else x, y, size)
        if caption:
            _add_caption(drawn, setting_of(cells))
    if output is not None:
        save(drawn, output)
    return drawn


def _axes(tables: Tables, cells: pd.DataFrame, x: str | None, y: str | None) -> tuple[str, str]:
    measures = [name for name in tables.measures if cells[f"{name}_mean"].notna().any()]
    keys = [key for key in cells.columns[: list(cells).index("task")] if cells[key].notna().any()]
    if x is None:
        sizes = varying(cells, ["clients", "horizon", "dim", "arms", "noise"])
        if _along_a_line(cells) == "threshold" and _sweeps_thresholds(cells):
            x = "exchanges"
        else:
            x = next(iter(sizes), None) or swept_key(cells, "pull")
    y = y or usual_measure(cells)
    for name, given, valid in (("x", x, [*keys[2:], *measures, "pull"]), ("y", y, measures)):
        if given not in valid:
            raise InputError(f"{name}: {unknown('axis', given, valid)}")
    if x == "pull" and f"{y}_mean" not in tables.table("curves") and y not in ("bits", "bits_sent"):
        raise InputError(f"x: {y} is measured only at the end of a run, so it has no curve")
    return x, y


def _sweeps_thresholds(cells: pd.DataFrame) -> bool:
    return bool((cells.groupby("method")["tuned_threshold"].nunique(dropna=False) > 1).any())


def _along_a_line(cells: pd.DataFrame) -> str:
    """Between two measures, a line follows the threshold, or else the option that is swept."""
    return "threshold" if _sweeps_thresholds(cells) else swept_key(cells, "threshold")


def _draw(cells: pd.DataFrame, along: str, x: str, y: str, size: str) -> Figure:
    follows = {along, "gap", *(["horizon"] if along == "clients" else [])}
    keys = [key for key in PROBLEM if key not in follows] + (
        [] if along == "gap" else ["tuned_gap"]
    )
    if along == "clients" and cells.groupby(["method", along])["horizon"].nunique().max() > 1:
        keys.append("horizon")
    problems = list(groups(cells.sort_values(keys), keys))
    if len(problems) > _MOST_PANELS:
        raise InputError(
            f"where: these are {len(problems)} problems, which differ in "
            f"{', '.join(key.removeprefix('tuned_') for key in varying(cells, keys))}; keep at "
            f"most {_MOST_PANELS}"
        )
    columns = 1 if size == "column" else min(len(problems), 3 - (len(problems) == 4))
    rows, height = (
        math.ceil(len(problems) / columns),
        2.1 if size == "column" or columns > 1 else 2.9,
    )
    drawn = Figure(figsize=(INCHES[size], rows * height), layout="constrained")
    palette = Palette(cells, tuple(k for k in ("arrival", "tuned_threshold") if along not in k))
    for place, problem in enumerate(problems):
        panel = drawn.add_subplot(rows, columns, place + 1)
        _draw_panel(panel, problem.sort_values(along), x, y, palette)
        title = describe(problem.iloc[0], varying(cells, keys))
        panel.set_title(textwrap.fill(title, 36 if size == "column" else 80 // columns))
    _add_legend(drawn)
    return drawn


def _draw_panel(panel: Axes, cells: pd.DataFrame, x: str, y: str, palette: Palette) -> None:
    name, values = x.removesuffix("_mean"), cells[x].dropna()
    categories = [] if pd.api.types.is_numeric_dtype(values) else list(values.unique())
    if categories:
        cells = cells.assign(**{x: cells[x].map({each: n for n, each in enumerate(categories)})})
    lines = sorted(palette.lines(cells), key=lambda line: line[0]["pick"].iloc[0])
    for line, look in lines:
        first = line.iloc[0]
        siblings = sum(other["pick"].iloc[0] == first["pick"] for other, _ in lines)
        if label := first["given_label"]:
            look["label"] = (
                label if siblings == 1 else ", ".join([label, *look["label"].split(", ")[1:]])
            )
        if line[x].isna().all():  # it does not take this key
            line, look["marker"] = (
                line.iloc[[0, 0]].assign(**{x: [cells[x].min(), cells[x].max()]}),
                "",
            )
        band(panel, line[x], line, y, markevery=0.2 if x == "pull" else None, **look)
    ends = cells.groupby("cell")[f"{y}_mean"].last()
    is_log = x != "pull" and not categories and spans_decades(values, 7)
    scale(
        panel,
        "x",
        words_for(name),
        log=is_log,
        ticks=None if x != name or x == "pull" else cells[x].dropna(),
    )
    scale(panel, "y", words_for(y), log=spans_decades(ends))
    if categories:
        panel.set_xticks(range(len(categories)), map(str, categories))
        panel.set_xlim(-0.4, len(categories) - 0.6)
    elif x == "pull":
        panel.xaxis.set_major_locator(ticker.MaxNLocator(5))


def _fitted(drawn: Figure, make: Callable[[int], Artist], choices: range) -> None:
    """Add the first of `make`'s artists that is not too wide, and make room for it."""
    for choice in choices:
        artist = make(choice)
        box = artist.get_window_extent()
        if box.width < drawn.bbox.width - 0.1 * drawn.dpi or choice == choices[-1]:
            drawn.set_figheight(drawn.get_figheight() + box.height / drawn.dpi)
            return
        if artist in drawn.legends:
            artist.remove()


def _add_legend(drawn: Figure) -> None:
    entries = {line.get_label(): line for panel in drawn.axes for line in panel.lines}
    widest = int(drawn.get_figwidth() * 15)

    def legend(choice: int) -> Artist:
        """Fewer columns, and then shorter lines."""
        labels = [textwrap.fill(str(label), widest + 4 * min(choice, 0)) for label in entries]
        columns = min(max(choice, 1), len(labels))
        return drawn.legend(entries.values(), labels, loc="outside upper center", ncols=columns)

    _fitted(drawn, legend, range(5, -8, -1))


def _add_caption(drawn: Figure, text: str) -> None:
    def caption(characters: int) -> Artist:
        return drawn.supxlabel(textwrap.fill(text, characters), fontsize=7, color="#444444")

    _fitted(drawn, caption, range(int(drawn.get_figwidth() * 20), 15, -4))
