"""Choice rules: from a client's statistics and the contexts on offer to an arm and a layer."""

from typing import NamedTuple

import numpy as np

from fedbandits.algorithms.arm_sets import (
    highest,
    largest,
    select_above,
    select_at_least,
    select_first,
)
from fedbandits.algorithms.pool import Pool
from fedbandits.algorithms.scoring import lay_out, score
from fedbandits.compiled.arrays import Floats, Ints, aligned_zeros, padded
from fedbandits.compiled.jit import inlined
from fedbandits.compiled.lanes import LANES, load, store

NAMES = ("s_lucb", "ucb", "suplinucb")
S_LUCB, UCB, SUPLINUCB = range(len(NAMES))
UNRECORDED = -1
# Without noise a width can equal wbar exactly, and rounding must not make that arm wide.
_ROUNDING = 1 + 1e-12


class Rule(NamedTuple):
    kind: int
    alpha: Floats  # (layers,): the widths' multipliers
    wbar: Floats  # (layers,): the widths above which an arm is wide
    guided: bool
    accurate: float  # SupLinUCB stops exploring at this width


class Decision(NamedTuple):
    """A rule's working, left for the audit to read."""

    columns: Floats  # the contexts, transposed
    r: Floats  # (layers, arms): estimates
    w: Floats  # (layers, arms): widths
    upper: Floats  # r + w in the layer last bracketed
    lower: Floats
    offered: Ints  # sets of arms, as in arm_sets.py
    kept: Ints  # one set a layer: the slides' action sets
    wide: Ints


def new_decision(layers: int, arms: int, dim: int) -> Decision:
    lanes = padded(arms)
    return Decision(
        columns=aligned_zeros(padded(dim), lanes),
        r=aligned_zeros(layers, lanes),
        w=aligned_zeros(layers, lanes),
        upper=aligned_zeros(lanes),
        lower=aligned_zeros(lanes),
        offered=np.zeros(lanes // LANES, np.int64),
        kept=np.zeros((layers, lanes // LANES), np.int64),
        wide=np.zeros(lanes // LANES, np.int64),
    )


@inlined
def _score(rule: Rule, pool: Pool, holder: int, s: int, arms: Ints, work: Decision) -> None:
    """`r_s(a) = x_a . A_s^-1 b_s` and `w_s(a) = alpha_s sqrt(x_a . A_s^-1 x_a)`."""
    inverse = pool.inverse[pool.slot[holder, s]]
    score(inverse, work.columns, arms, rule.alpha[s], work.r[s], work.w[s])


@inlined
def _bracket(work: Decision, s: int) -> None:
    for arm in range(0, len(work.upper), LANES):
        r, w = load(work.r[s], arm), load(work.w[s], arm)
        store(work.upper, arm, r + w)
        store(work.lower, arm, r - w)


@inlined
def _s_lucb(rule: Rule, pool: Pool, holder: int, work: Decision) -> tuple[int, int]:
    """Algorithm 2. A layer is scored only when it is reached."""
    r, w, kept, wide, wbar = work.r, work.w, work.kept, work.wide, rule.wbar

    # Initial screening: keep the arms with r_0 + w_0 >= max(r_0 - w_0).
    s = 0
    _score(rule, pool, holder, s, work.offered, work)
    _bracket(work, s)
    select_at_least(work.upper, largest(work.lower, work.offered), work.offered, kept[s])

    while True:
        # In the last layer any kept arm will do.
        if s == len(wbar) - 1:
            return highest(r[s - 1], kept[s]), s
        if s > 0:
            _score(rule, pool, holder, s, kept[s], work)

        # If no arm is wide, keep those within 2 wbar_s of the best and go a layer down.
        if not select_above(w[s], wbar[s] * _ROUNDING, kept[s], wide):
            select_at_least(r[s], largest(r[s], kept[s]) - 2 * wbar[s], kept[s], kept[s + 1])
            s += 1

        # Otherwise pull a wide arm: the widest or, if guided, the most promising.
        elif not rule.guided:
            return highest(w[s], wide), s
        else:
            return highest(r[s - 1] if s > 0 else work.upper, wide), s


@inlined
def _ucb(rule: Rule, pool: Pool, holder: int, work: Decision) -> tuple[int, int]:
    """The highest `r + beta sqrt(x . A^-1 x)`."""
    _score(rule, pool, holder, 0, work.offered, work)
    _bracket(work, 0)
    return highest(work.upper, work.offered), 0


@inlined
def _suplinucb(rule: Rule, pool: Pool, holder: int, work: Decision) -> tuple[int, int]:
    """Chu et al. (2011). Layers count from 1; the last one's `wbar` is below `accurate`."""
    kept = work.offered
    for s in range(1, len(rule.wbar)):
        _score(rule, pool, holder, s, kept, work)
        _bracket(work, s)
        if largest(work.w[s], kept) <= rule.accurate:
            break
        if select_above(work.w[s], rule.wbar[s], kept, work.wide):
            return highest(work.w[s], work.wide), s
        floor = largest(work.upper, kept) - 2 * rule.wbar[s]
        select_at_least(work.upper, floor, kept, work.kept[s])
        kept = work.kept[s]
    return highest(work.upper, kept), UNRECORDED


@inlined
def choose(
    rule: Rule, pool: Pool, holder: int, contexts: Floats, work: Decision
) -> tuple[int, int]:
    """The arm to pull, and the layer that the pull belongs to."""
    lay_out(contexts, work.columns)
    select_first(len(contexts), work.offered)
    if rule.kind == S_LUCB:
        return _s_lucb(rule, pool, holder, work)
    if rule.kind == UCB:
        return _ucb(rule, pool, holder, work)
    return _suplinucb(rule, pool, holder, work)
