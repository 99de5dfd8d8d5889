"""What every figure shares: its panels, axes, bands, legend and caption."""

import math
import textwrap
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd
from matplotlib import style, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fedbandits.analysis.phrases import shared_options, shared_setting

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
    "svg.hashsalt": "fedbandits",
    "text.parse_math": False,  # names come from users, and `$` must stay text
}


def spans_decades(values: Any, factor: float = 30) -> bool:
    values = np.asarray(values, float)
    positive = values[values > 0]
    return bool(
        len(positive) and positive.max() > factor * positive.min() and not (values < 0).any()
    )


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    @wraps(draw)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with style.context(["default", STYLE]):
            return draw(*args, **kwargs)

    return in_style


def grid(rows: int, columns: int, height: float = 2.7) -> tuple[Figure, Any]:
    """A figure, and its panels by row and column."""
    size = 9.6 if columns > 1 else 7.2, rows * height + 1.2
    figure = Figure(figsize=size, layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def wrapped_grid(count: int, height: float = 3.4) -> tuple[Figure, list[Axes]]:
    columns = 2 if count == 4 else min(count, 3)
    figure, panels = grid(math.ceil(count / columns), columns, height)
    for spare in panels.flat[count:]:
        spare.remove()
    return figure, list(panels.flat[:count])


def first_few(panels: Iterable[Panel]) -> tuple[list[Panel], str]:
    """As many as can be read, and a sentence for the caption if that is not all."""
    listed = list(panels)
    note = f" Only the first {MOST_PANELS} of {len(listed)} problems are drawn."
    return listed[:MOST_PANELS], note if len(listed) > MOST_PANELS else ""


def band(panel: Axes, x: Any, cells: pd.DataFrame, measure: str, **look: Any) -> None:
    """A measure's mean against `x`, in its 95% interval."""
    low, high = cells[f"{measure}_low"], cells[f"{measure}_high"]
    if np.ndim(x) and len(set(x)) == 1:
        panel.vlines(x, low, high, color=look["color"], alpha=0.5)
    else:
        panel.fill_between(x, low, high, color=look["color"], alpha=0.18, linewidth=0)
    panel.plot(x, cells[f"{measure}_mean"], **look)


def short_number(value: float, _: Any = None) -> str:
    for unit, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= unit:
            return f"{value / unit:.4g}{suffix}"
    return f"{value:.4g}"


def scale(
    panel: Axes, which: str, label: str, log: bool = False, ticks: Any = None, also: Any = ()
) -> None:
    """Label an axis once its lines are drawn. A log axis keeps a place for 0 if one is drawn."""
    axis = getattr(panel, f"{which}axis")
    axis.set_label_text(label)
    drawn = [np.ravel(getattr(line, f"get_{which}data")()) for line in panel.lines]
    values = np.concatenate([also, *drawn]).astype(float)
    positive = values[np.isfinite(values) & (values > 0)]
    if log and len(positive):
        _make_logarithmic(panel, which, positive.min(), positive.max(), bool((values <= 0).any()))
    elif (values[np.isfinite(values)] >= 0).all():
        getattr(panel, f"set_{which}lim")(0, None)
    if ticks is not None and len(set(ticks)) <= 7:
        axis.set_major_locator(ticker.FixedLocator(_well_apart(axis, sorted(set(ticks)))))
    axis.set_major_formatter(ticker.FuncFormatter(short_number))
    axis.set_minor_locator(ticker.NullLocator())


def _well_apart(axis: Any, ticks: list[float]) -> list[float]:
    """Without those whose label would run into the one before."""
    places = axis.get_transform().transform(np.array(ticks, float))
    kept = [0] if ticks else []
    for place in range(1, len(ticks)):
        if places[place] - places[kept[-1]] > 0.09 * np.ptp(places):
            kept.append(place)
    return [ticks[place] for place in kept]


def _make_logarithmic(panel: Axes, which: str, least: float, most: float, has_zero: bool) -> None:
    axis, set_scale = getattr(panel, f"{which}axis"), getattr(panel, f"set_{which}scale")
    set_limits = getattr(panel, f"set_{which}lim")
    margin = max((most / least) ** 0.05, 1.1)
    if has_zero:
        start = math.floor(math.log10(least))
        set_scale("symlog", linthresh=10.0**start, linscale=0.6)
        set_limits(-0.35 * 10.0**start, most * margin * 1.1)
        powers = range(start, math.floor(math.log10(most)) + 1)
        axis.set_ticks([0, *(10.0**k for k in powers[:: 1 + len(powers) // 8])])
    elif most / least > 3:
        set_scale("log")
        set_limits(least / margin, most * margin)
        steps = (1, 2, 5) if most / least < 150 else (1,)
        axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=12))


def setting_of(cells: pd.DataFrame) -> str:
    seeds = int(cells["seeds"].min())
    over = f"Means of {seeds} seeds, with 95% intervals." if seeds > 1 else "One seed."
    shared = ", ".join(filter(None, [shared_setting(cells), *shared_options(cells)]))
    return f"Setting: {shared}. {over}" if shared else over


def finish(figure: Figure, cells: pd.DataFrame, caption: str, setting: bool = True) -> Figure:
    """Add one legend for all the panels, and a caption that gives the setting."""
    entries: dict[str, Any] = {}
    for panel in figure.axes:
        handles, labels = panel.get_legend_handles_labels()
        entries |= {
            label: h for h, label in zip(handles, labels, strict=True) if label not in entries
        }
    characters = int(figure.get_figwidth() * 15)
    if entries:
        columns = max(1, min(len(entries), characters // (max(map(len, entries)) + 9)))
        rows = math.ceil(len(entries) / columns)
        figure.set_figheight(figure.get_figheight() + 0.18 * (rows - 1))
        figure.legend(
            entries.values(),
            entries,
            loc="outside upper center",
            ncols=math.ceil(len(entries) / rows),
        )
    if setting:
        caption = f"{caption} {setting_of(cells)}"
    caption = caption.replace(" = ", "\xa0=\xa0")  # no line break inside `T = 40,000`
    figure.supxlabel(
        textwrap.fill(caption, characters + 10, break_on_hyphens=False), fontsize=8, color="#444444"
    )
    return figure
