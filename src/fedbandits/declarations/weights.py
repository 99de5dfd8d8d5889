"""The weights of the paper's variance-adaptive and corruption-robust theorems."""

import math
from collections.abc import Sequence
from typing import Literal

from fedbandits.declarations.key import Key, Look, Size, Values, real
from fedbandits.declarations.rule import Rule
from fedbandits.errors import InputError


def _needs_levels(size: Size, values: Values) -> str | None:
    """Why variance weights cannot be used on this problem, or None if nothing is wrong."""
    if values["weights"] == "variance" and not size.tells_noise:
        return (
            "variance needs each pull's noise level: noise_levels for arrays, or in a table a "
            "noise column named through columns"
        )
    return None


def _needs_robust(_: Size, values: Values) -> str | None:
    """Why a key of robust weights does not apply, or None if the weights are robust."""
    return None if values["weights"] == "robust" else "it goes with weights: robust"


WEIGHT_KEYS = (
    Key(
        "weights",
        Literal["uniform", "variance", "robust"],
        "Weigh each pull by its noise level, or cap its weight against corruption.",
        default="uniform",
        legacy="uniform",
        why_inapplicable=_needs_levels,
        looks={"variance": Look((0, (4, 1, 1, 1)), "top"), "robust": Look((0, (6, 2)), "bottom")},
    ),
    Key(
        "corruption_bound",
        real(ge=0, le=1e15),
        "For robust weights: `C_p`, the most that the rewards are corrupted in all.",
        default=lambda size, _: size.corruption,
        default_in_words="`2 flipped`; required on data",
        why_inapplicable=_needs_robust,
    ),
    Key(
        "weight_cap",
        real(gt=0, le=1e9),
        "For robust weights: the largest weighted norm of a pull.",
        default_in_words="`alpha_s / C_p`",
        legacy=None,
        why_inapplicable=_needs_robust,
    ),
)


class WeightedRule(Rule):
    """A rule that takes the key `weights`, and adjusts its confidence widths to them."""

    def plain_alphas(self) -> Sequence[float]:
        """Each layer's `alpha`, the factor by which `sqrt(x . A^-1 x)` becomes an arm's width.

        Each subclass defines this. It is before any room for corruption, and before the key
        `width`.
        """
        raise NotImplementedError

    @property
    def by_variance(self) -> bool:
        """Whether each pull is weighted by the inverse of its noise variance."""
        return bool(self.values["weights"] == "variance")

    @property
    def corruption(self) -> float:
        """The bound `C_p` on the rewards' total corruption, on the scale that the learner sees."""
        return float(self.values.get("corruption_bound") or 0) / self.size.reward_unit

    @property
    def is_weighted(self) -> bool:
        """Whether pulls are weighted, either by their noise variance or against corruption."""
        return self.by_variance or min(self.weight_caps) < math.inf

    @property
    def sigma(self) -> float:
        """The noise level that the widths assume. Weighting by variance scales it to 1."""
        return 1.0 if self.by_variance else super().sigma  # weighted noise has level 1

    @property
    def noise_bound(self) -> float:
        """`R`, an upper bound on every pull's noise level."""
        # `super().sigma` is the level before weighting; variance weights make `self.sigma` 1.
        return max(super().sigma, self.least_noise_level)

    @property
    def least_noise_level(self) -> float:
        """The floor `1 / sqrt(T)` on noise levels under variance weights, and otherwise 0.

        A pull's weight is `1 / level^2`, so the floor keeps it at most `T`.
        """
        return 1 / math.sqrt(self.size.horizon) if self.by_variance else 0.0

    @property
    def heaviest(self) -> float:
        """An upper bound on a pull's weight: the horizon under variance weights, or else 1."""
        return float(self.size.horizon) if self.by_variance else 1.0

    @property
    def weight_caps(self) -> Sequence[float]:
        """For each layer, the `cap` in a pull's robust weight, `min(1, cap / sqrt(x . A^-1 x))`.

        It is the key `weight_cap` if that is given, and otherwise the layer's width multiplier
        divided by the bound on the corruption. With no corruption it is infinite.
        """
        if (given := self.values.get("weight_cap")) is not None:
            return [given] * self.layers
        if not self.corruption:
            return super().weight_caps
        return [alpha / self.corruption for alpha in self.plain_alphas()]

    def grown_alphas(self) -> list[float]:
        """Each layer's width multiplier with room for corruption: `alpha_s + cap_s C_p`.

        Corruption moves the estimate of an arm `x` by at most `cap_s C_p sqrt(x . A^-1 x)`. Here
        `C_p` bounds the total corruption, and `cap_s` is the layer's cap on a pull's weighted norm.
        """
        pairs = zip(self.plain_alphas(), self.weight_caps, strict=True)
        return [alpha + (cap * self.corruption if self.corruption else 0) for alpha, cap in pairs]

    @property
    def needs_corruption_bound(self) -> bool:
        """Whether the weights are robust, as only then is `corruption_bound` among the values."""
        return "corruption_bound" in self.values

    @classmethod
    def check(cls, size: Size, values: Values) -> None:
        """Refuse a ridge too small for float64, and robust weights with no `corruption_bound`."""
        super().check(size, values)
        if cls(size, values).needs_corruption_bound and values["corruption_bound"] is None:
            raise InputError(
                "corruption_bound: robust weights need it, as this problem's corruption is unknown"
            )
