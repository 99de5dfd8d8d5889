"""What a choice rule declares, and the keys that rules share."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import WrapValidator

from fedbandits.declarations.component import Component
from fedbandits.declarations.key import Key, Size, Values, real
from fedbandits.deferred import Floats, Generator, Ints
from fedbandits.errors import InputError
from fedbandits.kernels import workspace
from fedbandits.plugins.guard import Plugin

UNRECORDED = -1  # stands for the layer of a pull that updates no statistics
# Beyond this ratio of T W to the ridge, contexts of low rank make A singular in float64.
MAX_CONDITION = 1e12


def _number_or_noise(value: Any, validate: Callable[[Any], Any]) -> Any:
    """Validate the key `ridge`, a number or `noise`, with one error in place of pydantic's two."""
    try:
        return validate(value)
    except ValueError:
        raise ValueError("should be a number from 1e-8 to 1e6, or noise") from None


NOISE_SCALE = Key(
    "noise_scale",
    real(ge=0, le=1e6),
    "The noise level that confidence widths assume.",
    default=lambda size, _: size.noise,
    default_in_words="`noise`; required on data",
)
DELTA = Key("delta", real(gt=0, lt=1), "The allowed chance that a confidence interval fails.", 0.1)
RIDGE = Key(
    "ridge",
    Annotated[real(ge=1e-8, le=1e6) | Literal["noise"], WrapValidator(_number_or_noise)],
    "Every `A` starts at `ridge I`. `noise` stands for `max(noise_scale^2, 1/T)`.",
    default=1.0,
    legacy=1.0,
)
WIDTH = Key(
    "width",
    real(ge=0, le=1e6),
    "Multiplies every confidence width. Below 1 the intervals may often fail.",
    default=1.0,
    legacy=1.0,
)


class Limit(NamedTuple):
    """A bound on the regret of one pull in a layer, while the confidence intervals hold."""

    per_width: float  # the audit's limit is min(2, per_width * w_0 + fixed)
    fixed: float
    per_norm: float | None  # the regret is also at most this times sqrt(x . A^-1 x)


class Screening(NamedTuple):
    """The working behind one decision of a layered rule, with a row for each layer scored."""

    estimates: Floats  # (layers, arms)
    widths: Floats  # (layers, arms)
    kept: Ints  # the arms that were not eliminated, as sets of kernels/arm_sets.py
    wbar: Floats  # (layers,): the width above which an arm is wide


class Rule(Component):
    """A built-in choice rule with its keys' values, on a problem of one size."""

    keys: ClassVar[tuple[Key, ...]] = (NOISE_SCALE, DELTA, RIDGE)
    is_layered: ClassVar[bool] = False

    # A kernel of (constants, view, work), which returns the arm to pull and the pull's layer.
    choose: ClassVar[Any]
    # A rule that reads no contexts or statistics sets this, and defines `draw`, not `choose`.
    is_blind: ClassVar[bool] = False

    def __init__(self, size: Size, values: Values) -> None:
        self.size = size
        self.values = values

    @property
    def layers(self) -> int:
        """How many ridge regressions the rule keeps."""
        return 1

    def constants(self) -> Any:
        """The numbers that the kernel `choose` needs, as a NamedTuple. Its lists become arrays."""
        raise NotImplementedError

    def draw(self, rng: Generator, offered: Ints) -> Ints:
        """Draw an arm for each pull, given the number of arms `offered` at each.

        Only a rule that reads no contexts, such as random play, defines this.
        """
        raise NotImplementedError

    def limits(self) -> Sequence[Limit]:
        """For each layer, the bound on one pull's regret that the audit checks.

        By default there are none, and so no audit. A rule that eliminates arms as S-LUCB does
        overrides this.
        """
        return ()

    @cached_property
    def screens_arms(self) -> bool:
        """Whether the rule eliminates arms layer by layer as S-LUCB does, and so has `limits`."""
        return bool(self.limits())

    @property
    def sigma(self) -> float:
        """The noise level that the widths assume, on the scale of the learner's rewards."""
        return float(self.values.get("noise_scale") or 0) / self.size.reward_unit

    @cached_property
    def ridge(self) -> float:
        """The ridge as a number. `noise` stands for the noise variance, but at least `1 / T`."""
        given = self.values.get("ridge", 1.0)
        return max(self.sigma**2, 1 / self.size.horizon) if given == "noise" else float(given)

    @property
    def is_weighted(self) -> bool:
        """Whether any pull may have a weight other than 1."""
        return False

    @property
    def heaviest(self) -> float:
        """An upper bound on a pull's weight in the regression, which is 1 without weights."""
        return 1.0

    @property
    def weight_caps(self) -> Sequence[float]:
        """For each layer, the `cap` in a pull's robust weight, `min(1, cap / sqrt(x . A^-1 x))`.

        By default it is infinite, so that every weight is 1.
        """
        return [math.inf] * self.layers

    @property
    def least_noise_level(self) -> float:
        """The floor on noise levels, for a rule that weighs each pull by `1 / level^2`.

        The default, 0, means that the rule does not.
        """
        return 0.0

    @property
    def needs_noise_scale(self) -> bool:
        """Whether the rule cannot run without a value for the key `noise_scale`.

        By default, any rule that takes that key needs it.
        """
        return "noise_scale" in self.values

    @classmethod
    def check(cls, size: Size, values: Values) -> None:
        """Refuse a ridge so small, beside the horizon, that float64 would round it away."""
        rule = cls(size, values)
        # About the largest condition number that the Gram matrix `A` can reach.
        condition = size.horizon * rule.heaviest / rule.ridge
        if condition > MAX_CONDITION * (1 + 1e-9):
            raise InputError(
                f"ridge: the horizon times the largest weight is {condition:.3g} times the ridge, "
                f"and beyond {MAX_CONDITION:.0e} float64 loses it; raise ridge, or lower horizon"
            )


class Chooser:
    """Asks a rule, built in or a user's, for one pull's arm, layer and weight."""

    layers = 1
    largest_weight: float | None = None  # None unless the rule weighs its pulls
    plugin: Plugin | None = None  # the object whose state is saved with a client's, if any

    def choose(self, view: workspace.StatisticsView, contexts: Floats) -> tuple[int, int]:
        """The row of `contexts` to pull, and the layer that the pull is added to."""
        raise NotImplementedError

    def screening(self, layer: int) -> Screening | None:
        """Each layer's estimates, widths and kept arms in the last choice, which ended in `layer`.

        By default it is None. The chooser of a rule that eliminates arms overrides this.
        """
        return None

    def check_noise_level(self, noise_level: float | None) -> None:
        """A hook that raises `InputError` if the rule's weights need a noise level, and it is None.

        By default it does nothing.
        """

    def weigh(
        self, view: workspace.StatisticsView, layer: int, x: Floats, noise_level: float | None
    ) -> tuple[Floats, float]:
        """Find the weight `u` of a pull of `x`, and return `sqrt(u) x` and `sqrt(u)`.

        By default every weight is 1. The chooser of a rule with weights overrides this.
        """
        return x, 1.0
