"""SupLinUCB's rule."""

from __future__ import annotations

from math import ceil, log, sqrt
from typing import Any, NamedTuple

from fedbandits.declarations.rule import DELTA, UNRECORDED, WIDTH, Rule
from fedbandits.kernels import arm_sets, workspace
from fedbandits.kernels.jit import inlined


class Constants(NamedTuple):
    alpha: float
    wbar: Any  # for each layer, the width above which an arm is wide
    accurate: float  # exploring stops at this width


class SupLinUCB(Rule):
    """Screen the arms in layers of halving width (Chu et al. 2011)."""

    label = "SupLinUCB"
    place = 3
    is_layered = True
    keys = (DELTA, WIDTH)

    @property
    def layers(self) -> int:
        """Enough layers for the target width, `2^-s` in layer `s`, to fall to `1/sqrt(T)`.

        Layer 0 is unused, as Chu et al. count from 1.
        """
        # Chu et al. take `ln T` layers, which is more than the `log2(sqrt(T))` needed.
        return 1 + max(1, ceil(log(self.size.horizon)))

    def constants(self) -> Constants:
        """Chu et al.'s multiplier `sqrt(ln(2 T K / delta) / 2)`, and their widths `2^-s`."""
        T, K = self.size.horizon, self.size.arms
        alpha = sqrt(log(2 * T * K / self.values["delta"]) / 2) * self.values["width"]
        # The last is `accurate`, the width at which exploring stops.
        return Constants(alpha, [2.0**-s for s in range(self.layers)], 1 / sqrt(T))

    @staticmethod
    @inlined
    def choose(rule: Constants, view: workspace.View, work: workspace.Workspace) -> tuple[int, int]:
        """Go down the layers, dropping clearly worse arms, and return an arm and its layer.

        It pulls the widest arm in the first layer where a width `w` is above the target `wbar`.
        If all widths are within `accurate`, it pulls the highest upper bound, and records it in
        no layer.
        """
        kept = work.offered
        for s in range(1, len(rule.wbar)):
            workspace.score(work, view, s, rule.alpha, kept)
            workspace.bracket(work, s)
            if arm_sets.largest(work.w[s], kept) <= rule.accurate:
                break
            if arm_sets.select_above(work.w[s], rule.wbar[s], kept, work.wide):
                return arm_sets.highest(work.w[s], work.wide), s
            floor = arm_sets.largest(work.upper, kept) - 2 * rule.wbar[s]
            arm_sets.select_at_least(work.upper, floor, kept, work.kept[s])
            kept = work.kept[s]
        return arm_sets.highest(work.upper, kept), UNRECORDED
