"""LinUCB's rule."""

from __future__ import annotations

from math import isclose, log, sqrt
from typing import NamedTuple

from fedbandits.declarations.key import Key, Size, Values, real
from fedbandits.declarations.rule import DELTA, NOISE_SCALE, RIDGE, WIDTH
from fedbandits.declarations.weights import WEIGHT_KEYS, WeightedRule
from fedbandits.kernels import arm_sets, workspace
from fedbandits.kernels.jit import inlined


def _default_beta(size: Size, values: Values) -> float | None:
    """The default multiplier of UCB's width, or None if a value that it needs is unknown.

    It is Abbasi-Yadkori et al.'s confidence radius, with any allowance for corrupted rewards.
    """
    if None in (values["noise_scale"], values.get("corruption_bound", 0)):
        return None
    return UCB(size, {**values, "beta": None}).grown_alphas()[0]


BETA = Key(
    "beta",
    real(ge=0, le=1e9),
    "The multiplier of UCB's width.",
    default=_default_beta,
    default_in_words="from `noise_scale` and `delta`",
)


class Constants(NamedTuple):
    beta: float


class UCB(WeightedRule):
    """Pull the arm with the highest upper confidence bound (Abbasi-Yadkori et al. 2011)."""

    label = "UCB"
    place = 2
    keys = (NOISE_SCALE, DELTA, *WEIGHT_KEYS, RIDGE, WIDTH, BETA)

    @property
    def has_custom_beta(self) -> bool:
        """Whether the user set `beta`, the multiplier of the width, to other than its default."""
        beta = self.values["beta"]
        # If the default is unknown, -1 stands for it, which no `beta` can equal.
        return beta is not None and not isclose(beta, _default_beta(self.size, self.values) or -1)

    @property
    def needs_noise_scale(self) -> bool:
        """Whether the noise level is needed, to work out the width's multiplier or the ridge."""
        return self.values["beta"] is None or self.values["ridge"] == "noise"

    @property
    def needs_corruption_bound(self) -> bool:
        """Whether the user must say how much the rewards may be corrupted in all.

        Robust weights need that to work out `beta` and `weight_cap`, unless both were given.
        """
        has_both = self.has_custom_beta and self.values.get("weight_cap") is not None
        return super().needs_corruption_bound and not has_both

    def plain_alphas(self) -> list[float]:
        """The width's multiplier for the one layer, before any allowance for corrupted rewards.

        It is the user's `beta`, or else the radius of Abbasi-Yadkori et al.'s confidence set.
        `heaviest` is the largest weight that a pull can have, and `sigma` is the noise level.
        """
        if self.has_custom_beta:
            return [self.values["beta"]]
        T = self.size.horizon
        d = self.size.dim
        ridge = self.ridge
        log_terms = d * log(1 + T * self.heaviest / (d * ridge)) - 2 * log(self.values["delta"])
        return [sqrt(ridge) + self.sigma * sqrt(log_terms)]

    def constants(self) -> Constants:
        """The one number that `choose` reads: the multiplier of each arm's width."""
        return Constants(float(self.values["beta"] * self.values["width"]))

    @staticmethod
    @inlined
    def choose(rule: Constants, view: workspace.View, work: workspace.Workspace) -> tuple[int, int]:
        """Pull the arm with the highest `x . A^-1 b + beta sqrt(x . A^-1 x)`."""
        workspace.score(work, view, 0, rule.beta, work.offered)
        workspace.bracket(work, 0)
        return arm_sets.highest(work.upper, work.offered), 0
