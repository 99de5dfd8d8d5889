"""What every figure shares: its style, panels, legend and caption."""

import math
import textwrap
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from fedbandits.figures.style import STYLE, drawing_style, font_size, user_parameters
from fedbandits.results.naming import shared_options
from fedbandits.results.phrases import (
    budget_words,
    comma_joined,
    listed,
    option_words,
    shared_setting,
)
from fedbandits.study.selecting import TUNED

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


class Canvas(Figure):
    """A figure that is saved in the style it was drawn in, and so never with Type 3 fonts."""

    def __init__(self, *args: Any, **options: Any) -> None:
        """Make a figure that remembers the user's current style, to be saved in it later."""
        super().__init__(*args, **options)
        self.user_parameters = user_parameters()

    def savefig(self, fname: Any, **options: Any) -> None:
        """Save the figure in the style that it was drawn in, whatever Matplotlib's is now."""
        # Several pages embed their fonts when they are closed, under their owner's settings.
        with rc_context({} if isinstance(fname, PdfPages) else STYLE | self.user_parameters):
            super().savefig(fname, **options)


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Make a function draw its figure in the project's style, with any of the user's on top."""

    @wraps(draw)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        """Call the drawing function in the project's style, and apply any size of the user's."""
        with drawing_style():
            figure = draw(*args, **kwargs)
        if size := user_parameters().get("figure.figsize"):
            figure.set_size_inches(size)
        return figure

    return in_style


def grid(rows: int, columns: int, height: float = 2.7) -> tuple[Figure, Any]:
    """A figure, and its panels by row and column. `height` is that of a row, in inches."""
    width = 9.6 if columns > 1 else 7.2
    legend_and_caption = 1.2
    figure = Canvas(figsize=(width, rows * height + legend_and_caption), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def column_count(panels: int) -> int:
    """How many of so many panels stand side by side."""
    return 2 if panels == 4 else min(panels, 3)


def wrapped_grid(count: int, height: float = 3.4) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels in rows of up to three, and those panels in reading order."""
    columns = column_count(count)
    figure, panels = grid(math.ceil(count / columns), columns, height)
    for spare in panels.flat[count:]:
        spare.remove()
    return figure, list(panels.flat[:count])


def first_few(panels: Iterable[Panel]) -> tuple[list[Panel], str]:
    """The first `MOST_PANELS` panels, and a sentence for the caption if there are more."""
    every = list(panels)
    note = f" Only the first {MOST_PANELS} of {len(every)} problems are drawn."
    return every[:MOST_PANELS], note if len(every) > MOST_PANELS else ""


def characters_across(figure: Figure) -> int:
    """About how many characters of a legend fit across the figure."""
    width = user_parameters().get("figure.figsize", figure.get_size_inches())[0]
    per_inch = 15  # at the project's own font size
    return int(width * per_inch * STYLE["font.size"] / font_size(STYLE["font.size"]))


def setting_of(cells: pd.DataFrame) -> str:
    """Sentences for a caption: what all the cells share, and how many seeds they have."""
    seeds = int(cells["seeds"].min())
    over = f"Means of {seeds} seeds, with 95% intervals." if seeds > 1 else "One seed."
    options = shared_options(cells)
    tuned = [key.replace("_", " ") for key, value in options.items() if value == TUNED]
    fixed = {key: value for key, value in options.items() if value != TUNED}
    words = [shared_setting(cells), *option_words(fixed), f"tuned {listed(tuned)}" if tuned else ""]
    if cells.dropna(subset="budget_unit")["budget"].nunique() == 1:
        words.append(budget_words(cells))
    shared = comma_joined(*words)
    if left_out := cells.loc[cells["over_budget"], "cell"].nunique():
        over += f" Not drawn, as unable to meet the budget: {left_out} of the cells."
    return f"Setting: {shared}. {over}" if shared else over


def finish(
    figure: Figure,
    cells: pd.DataFrame,
    caption: str,
    setting: bool = True,
    headings: Mapping[str, list[str]] | None = None,
) -> Figure:
    """Add one legend for all the panels, and the caption.

    With `setting`, the caption ends with what the cells share. `headings` maps a heading to the
    labels under it, for a legend in columns, which is used if it fits.
    """
    entries: dict[str, Any] = {}
    for panel in figure.axes:
        handles, labels = panel.get_legend_handles_labels()
        entries |= {
            label: h for h, label in zip(handles, labels, strict=True) if label not in entries
        }
    characters = characters_across(figure)
    columns = {heading: labels for heading, labels in (headings or {}).items() if labels}
    symbol = 9  # the room for an entry's line and marker, in characters
    width = sum(max(map(len, [heading, *labels])) + symbol for heading, labels in columns.items())
    if len(columns) > 1 and width <= characters:
        _add_headed_legend(figure, entries, columns)
    elif entries:
        count = max(1, min(len(entries), characters // (max(map(len, entries)) + symbol)))
        rows = math.ceil(len(entries) / count)
        _add_legend(figure, list(entries.items()), rows)
    if setting:
        caption = f"{caption} {setting_of(cells)}"
    caption = " ".join(caption.split())
    caption = caption.replace(" = ", "\xa0=\xa0")  # no line break inside `T = 40,000`
    figure.supxlabel(
        textwrap.fill(caption, characters + 10, break_on_hyphens=False),
        fontsize=font_size(8),
        color="#444444",
    )
    return figure


def _add_legend(
    figure: Figure, entries: list[tuple[str, Any]], rows: int, **options: Any
) -> Legend:
    """Add a legend of so many rows above the panels. Each entry is a label and its artist."""
    row_inches = 0.18
    figure.set_figheight(figure.get_figheight() + row_inches * (rows - 1))
    labels, handles = zip(*entries, strict=True)
    columns = math.ceil(len(entries) / rows)
    return figure.legend(handles, labels, loc="outside upper center", ncols=columns, **options)


def _add_headed_legend(
    figure: Figure, entries: Mapping[str, Any], columns: Mapping[str, list[str]]
) -> None:
    """Add a legend with a bold heading over each column. Other entries join the last column."""
    texts = [[heading, *labels] for heading, labels in columns.items()]
    texts[-1] += [label for label in entries if not any(label in column for column in texts)]
    rows = max(map(len, texts))
    padded = []  # Matplotlib fills a column at a time, so each must be as long as the others
    for column in texts:
        padded += column + [""] * (rows - len(column))
    blank = Line2D([], [], linestyle="none")
    shown = [(label, entries.get(label, blank)) for label in padded]
    for heading in _add_legend(figure, shown, rows, fontsize=font_size(9.5)).texts[::rows]:
        heading.set_fontweight("bold")
