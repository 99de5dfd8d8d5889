"""What every figure shares: its style, panels, legend and caption."""

import math
import textwrap
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import pandas as pd
from matplotlib import rc_context, style
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from fedbandits.results.naming import shared_options
from fedbandits.results.phrases import budget_words, option_words, shared_setting

Arguments = ParamSpec("Arguments")
Panel = TypeVar("Panel")

MOST_PANELS = 12
PUBLISHED: dict[str, Any] = {
    "label": "Published value",
    "color": "black",
    "marker": "o",
    "markersize": 10,
    "fillstyle": "none",
    "linestyle": "none",
    "clip_on": False,
}
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E6E6E6",
    "lines.linewidth": 1.3,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "legend.handlelength": 2.6,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.hashsalt": "fedbandits",
    "text.parse_math": False,  # names come from users, and `$` must stay text
}


class Canvas(Figure):
    """A figure that is saved in the style it was drawn in, and so never with Type 3 fonts."""

    def savefig(self, fname: Any, **options: Any) -> None:
        # Several pages embed their fonts when they are closed, under their owner's settings.
        with rc_context({} if isinstance(fname, PdfPages) else STYLE):
            super().savefig(fname, **options)


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    @wraps(draw)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with style.context(["default", STYLE]):
            return draw(*args, **kwargs)

    return in_style


def grid(rows: int, columns: int, height: float = 2.7) -> tuple[Figure, Any]:
    """A figure, and its panels by row and column."""
    size = 9.6 if columns > 1 else 7.2, rows * height + 1.2
    figure = Canvas(figsize=size, layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def column_count(panels: int) -> int:
    return 2 if panels == 4 else min(panels, 3)


def wrapped_grid(count: int, height: float = 3.4) -> tuple[Figure, list[Axes]]:
    columns = column_count(count)
    figure, panels = grid(math.ceil(count / columns), columns, height)
    for spare in panels.flat[count:]:
        spare.remove()
    return figure, list(panels.flat[:count])


def first_few(panels: Iterable[Panel]) -> tuple[list[Panel], str]:
    """The first `MOST_PANELS` panels, and a sentence for the caption if there are more."""
    listed = list(panels)
    note = f" Only the first {MOST_PANELS} of {len(listed)} problems are drawn."
    return listed[:MOST_PANELS], note if len(listed) > MOST_PANELS else ""


def setting_of(cells: pd.DataFrame) -> str:
    seeds = int(cells["seeds"].min())
    over = f"Means of {seeds} seeds, with 95% intervals." if seeds > 1 else "One seed."
    words = [shared_setting(cells), *option_words(shared_options(cells))]
    if cells.dropna(subset="budget_unit")["budget"].nunique() == 1:
        words.append(budget_words(cells))
    shared = ", ".join(filter(None, words))
    return f"Setting: {shared}. {over}" if shared else over


def finish(
    figure: Figure,
    cells: pd.DataFrame,
    caption: str,
    setting: bool = True,
    headings: Mapping[str, list[str]] | None = None,
) -> Figure:
    """Add one legend for all the panels, and a caption that gives the setting.

    `headings` has the labels of each of the legend's columns.
    """
    entries: dict[str, Any] = {}
    for panel in figure.axes:
        handles, labels = panel.get_legend_handles_labels()
        entries |= {
            label: h for h, label in zip(handles, labels, strict=True) if label not in entries
        }
    characters = int(figure.get_figwidth() * 15)
    columns = {heading: labels for heading, labels in (headings or {}).items() if labels}
    width = sum(max(map(len, [heading, *labels])) + 9 for heading, labels in columns.items())
    if len(columns) > 1 and width <= characters:
        _add_headed_legend(figure, entries, columns)
    elif entries:
        count = max(1, min(len(entries), characters // (max(map(len, entries)) + 9)))
        rows = math.ceil(len(entries) / count)
        _add_legend(figure, list(entries.items()), rows)
    if setting:
        caption = f"{caption} {setting_of(cells)}"
    caption = " ".join(caption.split())
    caption = caption.replace(" = ", "\xa0=\xa0")  # no line break inside `T = 40,000`
    figure.supxlabel(
        textwrap.fill(caption, characters + 10, break_on_hyphens=False), fontsize=8, color="#444444"
    )
    return figure


def _add_legend(
    figure: Figure, entries: list[tuple[str, Any]], rows: int, **options: Any
) -> Legend:
    figure.set_figheight(figure.get_figheight() + 0.18 * (rows - 1))
    labels, handles = zip(*entries, strict=True)
    columns = math.ceil(len(entries) / rows)
    return figure.legend(handles, labels, loc="outside upper center", ncols=columns, **options)


def _add_headed_legend(
    figure: Figure, entries: Mapping[str, Any], columns: Mapping[str, list[str]]
) -> None:
    """Entries that are under no heading join the last column."""
    listed = [[heading, *labels] for heading, labels in columns.items()]
    listed[-1] += [label for label in entries if not any(label in column for column in listed)]
    rows = max(map(len, listed))
    padded = [label for column in listed for label in [*column, *[""] * (rows - len(column))]]
    blank = Line2D([], [], linestyle="none")
    shown = [(label, entries.get(label, blank)) for label in padded]
    for heading in _add_legend(figure, shown, rows, fontsize=9.5).texts[::rows]:
        heading.set_fontweight("bold")
