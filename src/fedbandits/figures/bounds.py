"""Every run against its explicit bounds."""

from typing import Any

import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure

from fedbandits.analysis.checks import against_bound
from fedbandits.figures.canvas import finish, grid, styled
from fedbandits.figures.palette import Palette
from fedbandits.figures.style import font_size
from fedbandits.results.phrases import number

_WORDS = {
    "regret_bound": "Regret, closed form",
    "certificate": "Regret, sum of the pulls' limits",
    "exchange_bound": "Exchanges",
}
_LEAST_SHARE_DRAWN = 1e-4


@styled
def against_bounds(runs: pd.DataFrame) -> Figure:
    """Draw how much of each explicit bound the runs used, and how often it is not vacuous.

    Parameters
    ----------
    runs : DataFrame
        Each run once, from `Tables.distinct_runs`.

    Returns
    -------
    Figure
        With a row for each bound and algorithm.

    Examples
    --------
    >>> import fedbandits as fb
    >>> tables = fb.Tables("paper_results")
    >>> figure = against_bounds(tables.runs_of("arrivals"))
    >>> figure.axes[0].get_xlabel()
    'Measured, as a share of the bound'
    """
    runs = runs.assign(method=runs["algorithm"], method_options="{}")
    palette = Palette(runs, ())
    rows = [
        (f"{words}: {look['label']}", bounded, look["color"])
        for bound, words in _WORDS.items()
        for bounded, look in palette.lines(against_bound(runs, bound))
    ]
    figure, ((obeyed, useful),) = grid(1, 2, height=0.3 + 0.3 * len(rows))
    for place, (_, bounded, colour) in enumerate(rows):
        least, low, middle, high, most = (
            bounded["used"].clip(lower=_LEAST_SHARE_DRAWN).quantile([0, 0.25, 0.5, 0.75, 1])
        )
        obeyed.hlines(place, least, most, colour, linewidth=1.2)
        obeyed.hlines(place, low, high, colour, linewidth=7)
        # The median has an outline, as the bars have no length where all runs are alike.
        obeyed.plot(middle, place, "o", color=colour, markerfacecolor="white", markersize=6)
        share = 100 * bounded["says_anything"].mean()
        useful.barh(place, 100, 0.6, color="#EEEEEE")
        useful.barh(place, share, 0.6, color=colour)
        useful.text(
            102,
            place,
            f"{number(share, 2)}% of {len(bounded):,}",
            va="center",
            fontsize=font_size(8),
        )
    broken: dict[str, Any] = {"color": "#FBDCC8", "linewidth": 0}
    obeyed.axvspan(1, 3, **broken)
    obeyed.text(
        3**0.5,
        0.5,
        "broken",
        ha="center",
        va="center",
        rotation=90,
        transform=obeyed.get_xaxis_transform(),
    )
    obeyed.set(
        xscale="log", xlim=(_LEAST_SHARE_DRAWN / 1.5, 3), xlabel="Measured, as a share of the bound"
    )
    obeyed.xaxis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{100 * value:g}%"))
    obeyed.xaxis.set_minor_locator(ticker.NullLocator())
    obeyed.set_title("Is the bound obeyed?" if rows else "No bound is proved for these runs.")
    useful.set(
        xlim=(0, 140), xticks=[0, 50, 100], xlabel="Runs in which it beats the trivial bound (%)"
    )
    useful.set_title("Does it say anything?")
    for panel, labels in ((obeyed, [label for label, _, _ in rows]), (useful, [""] * len(rows))):
        panel.set_yticks(range(len(rows)), labels)
        panel.set_ylim(max(len(rows), 1) - 0.5, -0.5)
        panel.grid(False)
    caption = (
        "Left: the range over the runs, with their middle half and median. Right: the trivial "
        "bounds are one exchange a pull, and the regret of random play. The regret rows are for "
        "the runs whose confidence intervals held."
    )
    return finish(figure, runs, caption, setting=False)
