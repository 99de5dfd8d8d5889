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
    """OFUL's confidence radius for one learner, or None if a value that it needs is unknown."""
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
        """Whether the user gave a `beta` other than the default one."""
        beta = self.values["beta"]
        return beta is not None and not isclose(beta, _default_beta(self.size, self.values) or -1)

    @property
    def needs_noise_scale(self) -> bool:
        return self.values["beta"] is None or self.values["ridge"] == "noise"

    @property
    def needs_corruption_bound(self) -> bool:
        """Robust weights need `C_p`, unless the user gave both `beta` and `weight_cap`."""
        has_both = self.has_custom_beta and self.values.get("weight_cap") is not None
        return super().needs_corruption_bound and not has_both

    def plain_alphas(self) -> list[float]:
        """The user's `beta`, or else the radius of Abbasi-Yadkori et al.'s confidence set."""
        if self.has_custom_beta:
            return [self.values["beta"]]
        T = self.size.horizon
        d = self.size.dim
        ridge = self.ridge
        log_terms = d * log(1 + T * self.heaviest / (d * ridge)) - 2 * log(self.values["delta"])
        return [sqrt(ridge) + self.sigma * sqrt(log_terms)]

    def constants(self) -> Constants:
        return Constants(float(self.values["beta"] * self.values["width"]))

    @staticmethod
    @inlined
    def choose(rule: Constants, view: workspace.View, work: workspace.Workspace) -> tuple[int, int]:
        """Pull the arm with the highest `x . A^-1 b + beta sqrt(x . A^-1 x)`."""
        workspace.score(work, view, 0, rule.beta, work.offered)
        workspace.bracket(work, 0)
        return arm_sets.highest(work.upper, work.offered), 0
