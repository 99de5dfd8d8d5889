"""Draw a mean in its interval, and give an axis the scale that suits what was drawn."""

import math
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.collections import Collection

REACHES_ZERO = "Interval that reaches 0"
_SHADED: dict[str, Any] = {"alpha": 0.18, "linewidth": 0}


class _Band(NamedTuple):
    """An interval that was drawn, kept so that a log axis can redraw it."""

    drawn: Collection
    x: Any
    low: Any
    high: Any
    colour: str


_BANDS: WeakKeyDictionary[Axes, list[_Band]] = WeakKeyDictionary()


def spans_decades(values: Any, factor: float = 30) -> bool:
    """Whether a log axis suits: no value is negative, and the positive ones span this factor."""
    values = np.asarray(values, float)
    positive = values[values > 0]
    return bool(
        len(positive) and positive.max() > factor * positive.min() and not (values < 0).any()
    )


def band(panel: Axes, x: Any, cells: pd.DataFrame, measure: str, **look: Any) -> None:
    """Draw the cells' mean of a measure against `x`, with its 95% interval.

    `look` has Matplotlib's arguments for the line, such as its colour and label.

    The legend says if values are missing.
    """
    x = np.asarray(x, float)
    mean, low, high = (cells[f"{measure}_{end}"].to_numpy(float) for end in ("mean", "low", "high"))
    drawn: Collection
    if len(set(x)) == 1 or look.get("linestyle") == "none":
        drawn = panel.vlines(x, low, high, color=look["color"], alpha=0.5)
    else:
        drawn = panel.fill_between(x, low, high, color=look["color"], **_SHADED)
    _BANDS.setdefault(panel, []).append(_Band(drawn, x, low, high, look["color"]))
    is_missing = np.isnan(mean) | np.isnan(x)
    if is_missing.any() and "label" in look:
        look["label"] += " (no value)" if is_missing.all() else " (some values missing)"
    panel.plot(x, mean, **look)


def _redraw_bands_that_reach_zero(panel: Axes) -> None:
    """Redraw each confidence interval that reaches 0 as a dotted bar.

    On a log axis, its shading would otherwise fill the panel down to the bottom.
    """
    bottom = panel.get_ylim()[0]
    has_bars = False
    for drawn, x, low, high, colour in _BANDS.pop(panel, []):
        reaches = (low <= 0) & (high > 0)
        if not reaches.any():
            continue
        drawn.remove()
        if len(x) > 20:  # a curve over time
            panel.fill_between(x, low, high, where=low > 0, color=colour, **_SHADED)
            reaches &= reaches.cumsum() % 10 == 1  # a bar at every tenth point is enough
        else:
            panel.vlines(x[~reaches], low[~reaches], high[~reaches], color=colour, alpha=0.5)
        ends = np.maximum(low[reaches], bottom), high[reaches]
        panel.vlines(x[reaches], *ends, color=colour, linestyle=":", linewidth=1)
        has_bars = True
    if has_bars:  # an empty set of bars gives the legend its entry
        panel.vlines([], [], [], color="#555555", linestyle=":", linewidth=1, label=REACHES_ZERO)


def short_number(value: float, _: Any = None) -> str:
    """A tick's label, such as `40k`. Matplotlib also passes the tick's place."""
    for unit, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= unit:
            return f"{value / unit:.4g}{suffix}"
    return f"{value:.4g}"


def scale(
    panel: Axes,
    which: str,
    label: str,
    log: bool = False,
    ticks: Any = None,
    also: Any = (),
    insist: bool = False,
) -> None:
    """Label and scale the axis `which` (x or y), once the panel's lines are drawn.

    With `log`, values within a factor of 3 still get a linear axis unless `insist` is set, and a
    0 keeps a place. `ticks` are used if they are few. The axis also has room for the values `also`.
    """
    axis = getattr(panel, f"{which}axis")
    axis.set_label_text(label)
    drawn = [np.ravel(getattr(line, f"get_{which}data")()) for line in panel.lines]
    values = np.concatenate([also, *drawn]).astype(float)
    values = values[np.isfinite(values)]
    if log and values.any():
        _make_logarithmic(panel, which, values, insist)
    elif (values >= 0).all():
        getattr(panel, f"set_{which}lim")(0, None)
    if which == "y" and panel.get_yscale() != "linear":
        _redraw_bands_that_reach_zero(panel)
    if ticks is not None and 0 < len(set(ticks)) <= 7:
        axis.set_major_locator(ticker.FixedLocator(_well_apart(axis, sorted(set(ticks)))))
    axis.set_major_formatter(ticker.FuncFormatter(short_number))
    axis.set_minor_locator(ticker.NullLocator())


def _well_apart(axis: Any, ticks: list[float]) -> list[float]:
    """The rising ticks, without any whose label would run into its neighbour's."""
    positions = axis.get_transform().transform(np.array(ticks, float))
    label_width = 0.09 * np.ptp(positions)  # a label takes about 9% of the axis
    kept = [0]
    for index in range(1, len(ticks)):
        if positions[index] - positions[kept[-1]] > label_width:
            kept.append(index)
    return [ticks[index] for index in kept]


def _make_logarithmic(panel: Axes, which: str, values: Any, insist: bool) -> None:
    """Give the axis `which` (x or y) a log scale that fits the values.

    If any is 0 or less, the scale is linear around 0. Values within a factor of 3 keep a linear
    axis, unless `insist` is set.
    """
    axis = getattr(panel, f"{which}axis")
    set_scale = getattr(panel, f"set_{which}scale")
    set_limits = getattr(panel, f"set_{which}lim")
    sizes = np.abs(values[values != 0])
    least, most = sizes.min(), sizes.max()
    margin = max((most / least) ** 0.05, 1.1)  # a factor: 5% of the axis, and at least 1.1
    if (values <= 0).any():
        start = math.floor(math.log10(least))
        set_scale("symlog", linthresh=10.0**start, linscale=0.6)
        set_limits(min(-0.35 * 10.0**start, values.min() * margin), most * margin * 1.1)
        powers = range(start, math.floor(math.log10(most)) + 1)
        step = 1 + len(powers) // 8  # at most eight ticks on each side of 0
        ticks = [10.0**power for power in powers[::step]]
        axis.set_ticks([*(-tick for tick in ticks if -tick >= values.min()), 0, *ticks])
    elif most / least > 3 or insist:
        set_scale("log")
        lowest, highest = _with_bands(panel, least, most) if which == "y" else (least, most)
        set_limits(min(least / margin, lowest), max(most * margin, highest))
        axis.set_major_locator(_log_ticks(most / least))


def _with_bands(panel: Axes, least: float, most: float) -> tuple[float, float]:
    """Widen the range of a panel's means to take in their confidence intervals.

    `least` and `most` each move by at most a factor of 2.
    """
    edges = [edge for each in _BANDS.get(panel, []) for edge in (each.low, each.high)]
    ends = np.concatenate([[least, most], *edges])
    ends = ends[ends > 0].clip(least / 2, most * 2)
    return ends.min(), ends.max()


def _log_ticks(ratio: float) -> ticker.Locator:
    """The ticks for a log axis whose largest value is `ratio` times its least."""
    if ratio <= 3:
        return ticker.MaxNLocator(5)
    # The ticks in each decade: the more decades there are, the fewer.
    steps = (1, 2, 5) if ratio < 40 else (1, 3) if ratio < 500 else (1,)
    return ticker.LogLocator(subs=steps, numticks=12)
