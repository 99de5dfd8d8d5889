"""S-LUCB: Algorithm 2 of Fan, Zhou, Tian and Shen, compiled. `paper.py` has it plainly."""

from __future__ import annotations

from math import ceil, inf, log, log2, sqrt
from typing import Any, Literal, NamedTuple

from fedbandits.declarations.key import Key, Look
from fedbandits.declarations.rule import DELTA, NOISE_SCALE, RIDGE, WIDTH, Limit
from fedbandits.declarations.weights import WEIGHT_KEYS, WeightedRule
from fedbandits.kernels import arm_sets, workspace
from fedbandits.kernels.jit import inlined

EXPLORE = Key(
    "explore",
    Literal["widest", "guided", "lenient"],
    "Which arm S-LUCB pulls in a layer that has a wide one.",
    default="widest",
    looks={"widest": None, "guided": Look("--", "none"), "lenient": Look("-.", "right")},
)
# Without noise a width can equal wbar exactly, and rounding must not make that arm wide.
_ROUNDING = 1 + 1e-12


class Constants(NamedTuple):
    alpha: Any  # for each layer, the widths' multiplier
    wbar: Any  # for each layer, the width above which an arm is wide
    widest: bool  # whether to pull the widest arm, as the slides do
    candidacy: float  # unless `widest`, an arm may be pulled if its width is above candidacy * wbar


class SLUCB(WeightedRule):
    """Screen the arms layer by layer, and pull one that is still uncertain (Fan et al. 2023)."""

    label = "S-LUCB"
    place = 1
    is_layered = True
    keys = (NOISE_SCALE, DELTA, EXPLORE, *WEIGHT_KEYS, RIDGE, WIDTH)

    @property
    def layers(self) -> int:
        """How many layers S-LUCB keeps, with the target width halving from each to the next.

        This is `S + 1` in line 1 of the paper's Algorithm 2. `by_variance` means that pulls are
        weighted by their noise.
        """
        # The ratio of the first layer's wbar to the last one's.
        span = self.noise_bound**2 * self.size.horizon if self.by_variance else self.size.dim
        return 1 + max(1, ceil(log2(span)))

    def wbars(self) -> list[float]:
        """Each layer's target width, which halves from one to the next (Algorithm 2, line 1).

        An arm that is wider than a layer's target is still explored in that layer.
        """
        T, d = self.size.horizon, self.size.dim
        wbar_0 = d * self.noise_bound**2 if self.by_variance else d**1.5 / sqrt(T)
        return [wbar_0 / 2**s for s in range(self.layers)]

    def plain_alphas(self) -> list[float]:
        """Each layer's multiplier of the width, before any allowance for corrupted rewards.

        This is `alpha_s` in line 2 of Algorithm 2, with its confidence term scaled by the noise
        level `sigma`. `W` is the largest weight that a pull can have.
        """
        (T, M, d, K) = self.size[:4]
        delta = self.values["delta"]
        sigma = self.sigma
        ridge = self.ridge
        W = self.heaviest
        root_0 = sqrt(d * (log(2 * M**2 * T * W) - log(delta) - log(min(ridge, 1))))
        root_s = sqrt(2 * (log(2 * K * M * T * log(max(d, 2))) - log(delta)))
        roots = [root_0] + [root_s] * (self.layers - 1)
        return [sqrt(ridge) + sigma * root for root in roots]

    def constants(self) -> Constants:
        """What `choose` reads: each layer's multiplier and target width, and how to explore.

        An arm may be explored if its width is above `candidacy` times the layer's target.
        """
        alphas = [alpha * self.values["width"] for alpha in self.grown_alphas()]
        explore = self.values["explore"]
        candidacy = 0.5 if explore == "lenient" else 1.0
        return Constants(alphas, self.wbars(), explore == "widest", candidacy)

    @staticmethod
    @inlined
    def choose(rule: Constants, view: workspace.View, work: workspace.Workspace) -> tuple[int, int]:
        """Go down the layers, dropping clearly worse arms, and return an arm and its layer.

        It stops at the first layer where a remaining arm is wide: its width `w` is above the
        layer's target `wbar`. `r` has the estimated rewards. These are lines 5 to 15 of
        Algorithm 2.
        """
        r = work.r
        w = work.w
        kept = work.kept
        wide = work.wide
        wbar = rule.wbar

        # Lines 5 and 6, the initial screening: keep the arms with r_0 + w_0 >= max(r_0 - w_0).
        s = 0
        workspace.score(work, view, s, rule.alpha[s], work.offered)
        workspace.bracket(work, s)
        floor = arm_sets.largest(work.lower, work.offered)
        arm_sets.select_at_least(work.upper, floor, work.offered, kept[s])

        while True:  # line 7
            # Lines 8 and 9: in the last layer any arm will do, so pull the previous layer's best.
            if s == len(wbar) - 1:
                return arm_sets.highest(r[s - 1], kept[s]), s
            if s > 0:  # line 5, for this layer
                workspace.score(work, view, s, rule.alpha[s], kept[s])

            # Lines 10 and 11: if no arm is wide, keep those within 2 wbar_s of the best, and go on.
            if not arm_sets.select_above(w[s], wbar[s] * _ROUNDING, kept[s], wide):
                floor = arm_sets.largest(r[s], kept[s]) - 2 * wbar[s]
                arm_sets.select_at_least(r[s], floor, kept[s], kept[s + 1])
                s += 1

            # Lines 12 and 13: pull the widest arm.
            elif rule.widest:
                return arm_sets.highest(w[s], wide), s
            # Our variants, guided and lenient, pull the most promising wide arm instead.
            else:
                arm_sets.select_above(w[s], rule.candidacy * wbar[s] * _ROUNDING, kept[s], wide)
                return arm_sets.highest(r[s - 1] if s > 0 else work.upper, wide), s

    def limits(self) -> list[Limit]:
        """Each layer's bounds on the regret of one pull, for the audit (docs/theory.md).

        A pull costs at most `per_width` times its width plus `fixed`, and at most `per_norm`
        times `sqrt(x' A^-1 x)`. The last layer lacks the second bound, as its pulls need not be
        wide.
        """
        alpha, wbar, _, candidacy = self.constants()
        # In layer 0, regret is at most twice the pulled arm's width plus twice the best arm's. An
        # arm that reaches layer `s` is within `4 wbar[s - 1] = 8 wbar[s]` of the best, and is
        # pulled there only if its width is above `candidacy * wbar[s]`.
        first = Limit(per_width=4, fixed=0, per_norm=4 * alpha[0])
        middle = [
            Limit(per_width=0, fixed=8 * wbar[s], per_norm=8 / candidacy * alpha[s])
            for s in range(1, len(wbar) - 1)
        ]
        last = Limit(per_width=0, fixed=8 * wbar[-1], per_norm=None)
        return [first, *middle, last]

    def least_norms(self) -> list[float]:
        """For each layer but the last, the value of `sqrt(x' A^-1 x)` that all its pulls exceed.

        An arm is pulled there only if its width, `alpha` times that norm, is above `candidacy`
        times the layer's target width `wbar`.
        """
        alpha, wbar, _, candidacy = self.constants()
        return [candidacy * wbar[s] / alpha[s] if alpha[s] else inf for s in range(len(wbar) - 1)]
