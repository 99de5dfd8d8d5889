"""What a choice rule may see at a pull, and the workspace for its estimates and sets of arms."""

from typing import NamedTuple

import numpy as np

from fedbandits.deferred import Floats, Ints
from fedbandits.kernels import scoring
from fedbandits.kernels.alignment import aligned_zeros, padded
from fedbandits.kernels.arm_sets import select_first
from fedbandits.kernels.jit import at_every_pull, inlined
from fedbandits.kernels.lanes import LANES, load, store


class View(NamedTuple):
    """The statistics that a client decides from. Layer `s` has `inverses[places[s]]`."""

    inverses: Floats  # each is A^-1 above the estimate A^-1 b, as in matrices.py
    places: Ints


class StatisticsView(NamedTuple):
    """A `View` that also has each `A` above its `b`, for code in Python."""

    grams: Floats
    inverses: Floats
    places: Ints


class Workspace(NamedTuple):
    """A rule's intermediate results at one pull. The audit reads them after it has chosen."""

    columns: Floats  # the contexts, transposed
    span: Ints  # the rows of `columns` outside span[0]:span[1] are all 0
    r: Floats  # (layers, arms): estimates
    w: Floats  # (layers, arms): widths
    upper: Floats  # r + w in the layer of the last call of `bracket`
    lower: Floats
    offered: Ints  # sets of arms, as in arm_sets.py
    kept: Ints  # one set a layer: the slides' action sets
    wide: Ints


def new_workspace(layers: int, arms: int, dim: int) -> Workspace:
    """Zeroed scratch arrays for a rule's work at one pull, padded to whole SIMD vectors.

    `columns` is for the transposed contexts, `r` and `w` for the estimates and widths, and `upper`
    and `lower` for the confidence bounds. `offered`, `kept` and `wide` are sets of arms, as bit
    masks.
    """
    lanes = padded(arms)
    return Workspace(
        columns=aligned_zeros(padded(dim), lanes),
        span=np.zeros(2, np.int64),
        r=aligned_zeros(layers, lanes),
        w=aligned_zeros(layers, lanes),
        upper=aligned_zeros(lanes),
        lower=aligned_zeros(lanes),
        offered=np.zeros(lanes // LANES, np.int64),
        kept=np.zeros((layers, lanes // LANES), np.int64),
        wide=np.zeros(lanes // LANES, np.int64),
    )


@inlined
def offer(work: Workspace, contexts: Floats) -> None:
    """Load a pull's contexts into the workspace, and set `work.offered` to all of its arms."""
    scoring.lay_out(contexts, work.columns, work.span)
    select_first(len(contexts), work.offered)


@inlined
def score(work: Workspace, view: View, s: int, alpha: float, arms: Ints) -> None:
    """Set the estimates `work.r[s]` and widths `work.w[s]` of the set `arms`, in layer `s`.

    `r_s(a) = x_a . A_s^-1 b_s` and `w_s(a) = alpha sqrt(x_a . A_s^-1 x_a)`.
    """
    inverse = view.inverses[view.places[s]]
    scoring.score(inverse, work.columns, work.span, arms, alpha, work.r[s], work.w[s])


@inlined
def bracket(work: Workspace, s: int) -> None:
    """Set each arm's confidence bounds in layer `s`: `upper = r_s + w_s`, `lower = r_s - w_s`."""
    for arm in range(0, len(work.upper), LANES):
        r, w = load(work.r[s], arm), load(work.w[s], arm)
        store(work.upper, arm, r + w)
        store(work.lower, arm, r - w)


@at_every_pull
def copy_out(grams: Floats, inverses: Floats, places: Ints, layer: int, copy: Floats) -> None:
    """Fill `copy` with a layer's `A`, `b`, `A^-1` and estimate, one above another and unpadded.

    `places[layer]` is the layer's index in `grams`, which has each `A` above its `b`, and in
    `inverses`, which has each `A^-1` above its estimate.
    """
    place = places[layer]
    d = copy.shape[1]
    for row in range(d + 1):
        for column in range(d):
            copy[row, column] = grams[place, row, column]
        for column in range(d):
            copy[d + 1 + row, column] = inverses[place, row, column]
