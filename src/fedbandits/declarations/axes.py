"""Environments that are `d` two-armed bandits in a row, one on each axis."""

from collections.abc import Callable
from math import sqrt
from typing import ClassVar

from fedbandits.declarations.component import BuiltInEnvironment
from fedbandits.declarations.key import Key, Size, Values, real
from fedbandits.deferred import Ints
from fedbandits.errors import InputError
from fedbandits.interfaces import Setting

_GAP = real(gt=0, le=2)
_RUNG = real(ge=0, le=60)


def gap_keys(span: int, default: Callable[[Size], float], in_words: str) -> tuple[Key, Key]:
    """The two keys that set the gap between the arms' means: `gap` itself, or `rung`.

    The widest gap is `span / sqrt(d)`, and `rung` halves it so many times. `default` gives the
    default gap for a problem's size, and `in_words` describes it for the manual.
    """
    gap = Key(
        "gap",
        _GAP,
        "The difference between the two arms' means.",
        default=lambda size, _: default(size),
        default_in_words=in_words,
    )
    rung = Key(
        "rung",
        _RUNG,
        "Instead of `gap`: the widest gap, halved so many times. It need not be whole.",
        sets=("gap", lambda size, rung: span / sqrt(size.dim) / 2**rung),
    )
    return gap, rung


class OnAxes(BuiltInEnvironment):
    """An environment whose two arms lie on one axis at a time."""

    arms = 2
    span: ClassVar[int]  # the distance between the two arms

    def __init__(self, setting: Setting, gap: float) -> None:
        super().__init__(setting)
        self.gap = gap

    @classmethod
    def check(cls, size: Size, values: Values) -> None:
        """Refuse a gap so wide that `theta` would be longer than 1.

        `span` is the distance between the two arms' contexts.
        """
        if values["gap"] > (widest := cls.span / sqrt(size.dim)) * (1 + 1e-9):
            raise InputError(
                f"gap: {values['gap']} is above {cls.span} / sqrt(dim) = {widest:.4g}, "
                "so |theta| > 1"
            )

    def axes(self, pulls: Ints) -> Ints:
        """The coordinate axis on which each pull's arms lie. It moves on every `T / d` pulls."""
        return pulls * self.setting.dim // self.setting.horizon
