"""The figures of `fedbandits inspect`, each from the trace of one run."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter
from matplotlib.typing import ColorType

from fedbandits.analysis.run_trace import RunTrace
from fedbandits.deferred import Floats
from fedbandits.figures.canvas import grid, styled

_BLUE, _ORANGE, _GREY = "#0072B2", "#D55E00", "#9A9A9A"
EXPLOITS = "exploits"  # ends the name of a layer that pulls the best-looking arm
_MOST_NAMES = 25  # with more clients, an axis numbers them


def _layer_colours(names: Mapping[int, str]) -> dict[int, ColorType]:
    """Light for the first layer, and darker for each after it. One that exploits is grey."""
    shades = np.linspace(0.9, 0.1, len(names))
    return {
        layer: _GREY if name.endswith(EXPLOITS) else colormaps["viridis"](shade)
        for (layer, name), shade in zip(names.items(), shades, strict=True)
    }


def _along_pulls(panel: Axes, trace: RunTrace) -> None:
    """Make the panel's x axis count a run's pulls, from 0 to the last."""
    panel.set(xlabel="Pulls so far, by all clients", xlim=(0, trace.pulls))
    panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    panel.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def _from_zero(values: Floats) -> Floats:
    """Cumulative sums along the last axis, starting from 0 before the first pull."""
    return np.insert(np.cumsum(values, axis=-1), 0, 0, axis=-1)


@styled
def by_layer(trace: RunTrace, names: Mapping[int, str]) -> Figure:
    """The pulls so far, and any regret so far, stacked by the layer that chose the arm.

    `trace` has the run's counts in bins of consecutive pulls, and `names` labels the layers.
    """
    layers = sorted(trace.layer_pulls)
    colours = _layer_colours(names)
    measures = {"Regret so far": trace.layer_regret} if trace.knows_regret else {}
    measures["Pulls so far"] = trace.layer_pulls
    figure, (panels,) = grid(1, len(measures), height=2.2)
    pulls = _from_zero(trace.client_pulls.sum(axis=0))
    for panel, (label, sums) in zip(panels, measures.items(), strict=True):
        stacked = [_from_zero(sums[layer]) for layer in layers]
        shades = [colours[layer] for layer in layers]
        panel.stackplot(pulls, stacked, colors=shades, labels=[names[layer] for layer in layers])
        panel.set(ylabel=label, title=f"{label}, by layer")
        panel.yaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        _along_pulls(panel, trace)
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles[::-1], labels[::-1], loc="outside right center")
    return figure


@styled
def by_client(trace: RunTrace, names: Sequence[str]) -> Figure:
    """Each client's regret so far, or on a log its reward, with the worst client picked out."""
    word = "Regret" if trace.knows_regret else "Reward"
    curves = _from_zero(trace.regret if trace.knows_regret else trace.reward)
    totals = curves[:, -1]
    worst = int(totals.argmax() if trace.knows_regret else totals.argmin())
    pulls = _from_zero(trace.client_pulls.sum(axis=0))
    figure, ((over_time, in_all),) = grid(1, 2, height=2.0)

    lines = over_time.plot(pulls, curves.T, color=_GREY, linewidth=0.7, alpha=0.6)
    lines[0].set_label("Each client")
    over_time.plot(pulls, curves.mean(axis=0), color=_BLUE, linewidth=2, label="Their mean")
    over_time.plot(pulls, curves[worst], color=_ORANGE, label=f"Client {names[worst]:.30}")
    over_time.set(ylabel=f"{word} so far")
    figure.legend(loc="outside upper center", ncols=3)
    _along_pulls(over_time, trace)

    in_all.scatter(trace.client_pulls.sum(axis=1), totals, s=16, color=_GREY)
    in_all.scatter(trace.client_pulls[worst].sum(), totals[worst], s=24, color=_ORANGE)
    in_all.set(xlabel="The client's pulls", ylabel=f"{word} in all")
    in_all.update_datalim([(0, 0)])
    in_all.autoscale_view()
    return figure


@styled
def communication(trace: RunTrace, names: Sequence[str]) -> Figure:
    """Draw a heat map of each client's messages over one run, and another of any lost ones.

    A row is a client, labelled from `names`, and a column is a bin of consecutive pulls.
    """
    counts = {"Messages sent or received": (trace.messages, "Blues")}
    if trace.lost_messages:
        counts["Messages lost"] = trace.lost, "Oranges"
    figure, panels = grid(len(counts), 1, height=2.2)
    figure.set_figwidth(9.6)
    extent = 0, trace.bins * trace.bin_size, len(names) - 0.5, -0.5
    for (panel,), (title, (values, shades)) in zip(panels, counts.items(), strict=True):
        # The scale starts below 1, so that a single message is not nearly white.
        scale = LogNorm(0.3, max(values.max(), 2))
        shown = np.ma.masked_equal(values, 0)
        image = panel.imshow(shown, shades, scale, aspect="auto", extent=extent)
        image.set_interpolation("nearest")
        bar = figure.colorbar(image, label=f"in each {trace.bin_size:,} pulls", pad=0.01)
        ticks = [tick for tick in (1, 3, 10, 30, 100, 300, 1000) if tick <= max(values.max(), 2)]
        bar.set_ticks(ticks, labels=list(map(str, ticks)))
        bar.minorticks_off()
        panel.set(title=title, ylabel="Client")
        panel.grid(False)
        if len(names) <= _MOST_NAMES:
            panel.set_yticks(range(len(names)), [f"{name:.20}" for name in names], fontsize=7)
        _along_pulls(panel, trace)
    return figure


@styled
def estimates(trace: RunTrace, names: Mapping[int, str]) -> Figure:
    """Plot how far the clients' estimates are from the true model, as one run goes on.

    Each layer with pulls has a line for the median client, in a band from the best to the worst.
    `names` labels the layers, and is empty if the rule has only one.
    """
    pulls = list(trace.errors)
    errors = np.array(list(trace.errors.values()))  # by pull, client and layer
    figure, ((panel,),) = grid(1, 1, height=2.0)
    figure.set_figwidth(9.6)
    colours = _layer_colours(names)
    for layer in range(errors.shape[2]):
        if names and layer not in trace.layer_pulls:
            continue
        colour = colours.get(layer, _BLUE)
        least, median, most = np.percentile(errors[:, :, layer], [0, 50, 100], axis=1)
        panel.plot(pulls, median, color=colour, label=names.get(layer))
        panel.fill_between(pulls, least, most, color=colour, alpha=0.2, linewidth=0)
    panel.set(ylabel="Distance to the true model")
    if errors.min() > 0 and errors.max() > 20 * errors.min():
        panel.set_yscale("log")
        panel.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        panel.yaxis.set_minor_formatter(NullFormatter())
    _along_pulls(panel, trace)
    if names:
        figure.legend(loc="outside right center")
    return figure
