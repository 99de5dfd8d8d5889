"""Choice rules: from a client's statistics and the contexts on offer to an arm and a layer."""

import math
from typing import NamedTuple

import numpy as np

from fedbandits.algorithms import matrices
from fedbandits.algorithms.arm_sets import (
    copy_above,
    fill_with_all,
    highest,
    keep_at_least,
    largest,
)
from fedbandits.algorithms.pool import Pool
from fedbandits.compiled.arrays import Floats, Ints
from fedbandits.compiled.jit import inlined

NAMES = ("s_lucb", "ucb", "suplinucb")
S_LUCB, UCB, SUPLINUCB = range(len(NAMES))
UNRECORDED = -1


class Rule(NamedTuple):
    kind: int
    alpha: Floats  # (layers,): the widths' multipliers
    wbar: Floats  # (layers,): the widths above which an arm is wide
    guided: bool
    accurate: float  # SupLinUCB stops exploring at this width


class Decision(NamedTuple):
    """A rule's working, left for the audit to read."""

    r: Floats  # (layers, arms): estimates
    w: Floats  # (layers, arms): widths
    upper: Floats  # r + w in the layer last bracketed
    lower: Floats
    kept: Ints
    wide: Ints
    scored: Ints  # (layers, arms): the arms that each layer scored
    scored_count: Ints


def new_decision(layers: int, arms: int) -> Decision:
    return Decision(
        r=np.zeros((layers, arms)),
        w=np.zeros((layers, arms)),
        upper=np.zeros(arms),
        lower=np.zeros(arms),
        kept=np.zeros(arms, np.int64),
        wide=np.zeros(arms, np.int64),
        scored=np.zeros((layers, arms), np.int64),
        scored_count=np.zeros(layers, np.int64),
    )


@inlined
def _score(
    rule: Rule, pool: Pool, holder: int, s: int, contexts: Floats, arms: Ints, work: Decision
) -> None:
    """`r_s(a) = x_a . A_s^-1 b_s` and `w_s(a) = alpha_s sqrt(x_a . A_s^-1 x_a)`."""
    inverse = pool.inverse[pool.slot[holder, s]]
    matrices.score(inverse, contexts, arms, rule.alpha[s], work.r[s], work.w[s])
    work.scored_count[s] = copy_above(work.w[s], -math.inf, arms, work.scored[s])


@inlined
def _bracket(work: Decision, s: int, arms: int) -> None:
    for arm in range(arms):
        work.upper[arm] = work.r[s, arm] + work.w[s, arm]
        work.lower[arm] = work.r[s, arm] - work.w[s, arm]


@inlined
def _s_lucb(
    rule: Rule, pool: Pool, holder: int, contexts: Floats, kept: Ints, work: Decision
) -> tuple[int, int, int]:
    """Algorithm 2. A layer is scored only when it is reached, and only for the kept arms."""
    r, w, wbar, last_layer = work.r, work.w, rule.wbar, len(rule.wbar) - 1

    # Initial screening: keep the arms with r_0 + w_0 >= max(r_0 - w_0).
    s = 0
    _score(rule, pool, holder, s, contexts, kept, work)
    _bracket(work, s, len(contexts))
    kept = kept[: keep_at_least(work.upper, largest(work.lower, kept), kept)]

    while True:
        # In the last layer any kept arm will do.
        if s == last_layer:
            return highest(r[s - 1], kept), s, len(kept)
        if s > 0:
            _score(rule, pool, holder, s, contexts, kept, work)

        # If no arm is wide, keep those within 2 wbar_s of the best and go a layer down.
        wide = work.wide[: copy_above(w[s], wbar[s], kept, work.wide)]
        if len(wide) == 0:
            kept = kept[: keep_at_least(r[s], largest(r[s], kept) - 2 * wbar[s], kept)]
            s += 1

        # Otherwise pull a wide arm: the widest or, if guided, the most promising.
        elif not rule.guided:
            return highest(w[s], wide), s, len(kept)
        else:
            return highest(r[s - 1] if s > 0 else work.upper, wide), s, len(kept)


@inlined
def _ucb(
    rule: Rule, pool: Pool, holder: int, contexts: Floats, arms: Ints, work: Decision
) -> tuple[int, int, int]:
    """The highest `r + beta sqrt(x . A^-1 x)`."""
    s = 0
    _score(rule, pool, holder, s, contexts, arms, work)
    _bracket(work, s, len(contexts))
    return highest(work.upper, arms), s, len(arms)


@inlined
def _suplinucb(
    rule: Rule, pool: Pool, holder: int, contexts: Floats, kept: Ints, work: Decision
) -> tuple[int, int, int]:
    """Chu et al. (2011). Layers count from 1; the last one's `wbar` is below `accurate`."""
    s = 1
    while True:
        _score(rule, pool, holder, s, contexts, kept, work)
        _bracket(work, s, len(contexts))
        if largest(work.w[s], kept) <= rule.accurate:
            return highest(work.upper, kept), UNRECORDED, len(kept)
        wide = work.wide[: copy_above(work.w[s], rule.wbar[s], kept, work.wide)]
        if len(wide) > 0:
            return highest(work.w[s], wide), s, len(kept)
        floor = largest(work.upper, kept) - 2 * rule.wbar[s]
        kept = kept[: keep_at_least(work.upper, floor, kept)]
        s += 1


@inlined
def choose(
    rule: Rule, pool: Pool, holder: int, contexts: Floats, work: Decision
) -> tuple[int, int, int]:
    """The arm, its layer, and how many arms at the front of `work.kept` survived."""
    arms = work.kept[: len(contexts)]
    fill_with_all(arms)
    if rule.kind == S_LUCB:
        return _s_lucb(rule, pool, holder, contexts, arms, work)
    if rule.kind == UCB:
        return _ucb(rule, pool, holder, contexts, arms, work)
    return _suplinucb(rule, pool, holder, contexts, arms, work)
