"""Estimates and widths for many arms in one pass over a matrix, with an arm in each lane."""

from fedbandits.deferred import Floats, Ints
from fedbandits.kernels.jit import inlined, kernel
from fedbandits.kernels.lanes import (
    LANES,
    WIDE,
    WIDE_FITS,
    Lanes,
    broadcast,
    fma,
    load,
    prefetch,
    roots,
    splat,
    store,
    transposed,
    wide_splat,
)
from fedbandits.kernels.matrices import nonzero_span

_PREFETCHED = 1024  # prefetching more numbers would evict the matrices from the first-level cache


@kernel
def lay_out(contexts: Floats, columns: Floats, span: Ints) -> None:
    """Transpose the contexts into `columns`, so that each vector holds a feature of several arms.

    `span` is set to the range of features that are not 0 in every arm. Only those are written.
    """
    (arms, d) = contexts.shape
    stride = columns.shape[1]
    span[0], span[1] = nonzero_span(contexts, arms, d)
    for arm in range(0, arms, LANES):
        for row in range(span[0] & -LANES, span[1], LANES):  # start rounded down to a vector
            block = transposed(contexts, arm * d + row, d, arms - arm, d - row)
            for offset in range(LANES):
                store(columns, (row + offset) * stride + arm, block[offset])
    # The next pull's contexts follow these in memory, and can arrive while these are scored.
    for place in range(0, min(contexts.size, _PREFETCHED), LANES):
        prefetch(contexts, contexts.size + place)


@kernel
def score(
    inverse: Floats, columns: Floats, span: Ints, arms: Ints, alpha: float, r: Floats, w: Floats
) -> None:
    """Set the estimates `r = x . A^-1 b` and widths `w = alpha sqrt(x . A^-1 x)` of `arms`.

    `columns` has the contexts transposed, and `span` the range of their features that are not all
    0. `arms` has a bit mask for each group of `LANES` arms. A group is scored whole if any of its
    bits is set, and three groups at once where the processor has the registers (`WIDE_FITS`).
    """
    group = 0
    while group < len(arms):
        if arms[group] == 0:
            group += 1
        elif WIDE_FITS and group + 2 < len(arms) and arms[group + 1] | arms[group + 2]:
            _score_lanes(inverse, columns, span, group * LANES, alpha, r, w, wide_splat(0.0))
            group += WIDE // LANES
        else:
            _score_lanes(inverse, columns, span, group * LANES, alpha, r, w, splat(0.0))
            group += 1


@inlined
def _score_lanes(
    inverse: Floats,
    columns: Floats,
    span: Ints,
    first: int,
    alpha: float,
    r: Floats,
    w: Floats,
    zero: Lanes,
) -> None:
    """Set the estimates `r` and widths `w` of a group of arms, from the arm `first` on.

    The group has as many arms as `zero` has lanes. `P = A^-1` is symmetric, so half is enough:
    `x . P x / 2 = sum_i x_i (P_ii x_i / 2 + sum_{j > i} P_ji x_j)`. The inner sums `y` are found
    for four values of `i` at once, so that each `x_j` is loaded less often. `inverse` has `A^-1`
    above the estimate of the model, `columns` has the contexts transposed, and `span` is the range
    of their features that are not all 0.
    """
    d = inverse.shape[0] - 1
    stride = inverse.shape[1]
    step = columns.shape[1]
    # As a last argument below, `zero` only tells an operation how many lanes to use.
    half_square = estimate = zero
    stop = span[1]
    for start in range(span[0] & -4, stop, 4):  # `& -4` rounds down to a multiple of 4
        y0 = y1 = y2 = y3 = zero
        for j in range(start + 4, stop):
            x = load(columns, j * step + first, zero)
            place = j * stride + start
            y0 = fma(broadcast(inverse, place, zero), x, y0)
            y1 = fma(broadcast(inverse, place + 1, zero), x, y1)
            y2 = fma(broadcast(inverse, place + 2, zero), x, y2)
            y3 = fma(broadcast(inverse, place + 3, zero), x, y3)
        for offset in range(4):
            i, y = start + offset, (y0, y1, y2, y3)[offset]
            if i < stop:
                for later in range(offset + 1, 4):
                    x = load(columns, (start + later) * step + first, zero)
                    y = fma(broadcast(inverse, i * stride + start + later, zero), x, y)
                x = load(columns, i * step + first, zero)
                y = fma(broadcast(inverse, i * stride + i, zero) * splat(0.5, zero), x, y)
                half_square = fma(y, x, half_square)
                estimate = fma(broadcast(inverse, d * stride + i, zero), x, estimate)
    store(r, first, estimate)
    store(w, first, roots(half_square + half_square) * splat(alpha, zero))
