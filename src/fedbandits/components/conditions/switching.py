from fedbandits.declarations.component import Condition
from fedbandits.declarations.key import Key, Size, Values, whole
from fedbandits.errors import InputError

SWITCHES = Key(
    "switches",
    whole(0, 1_000_000),
    "How many times `theta` is drawn afresh, at even intervals.",
    default=0,
    legacy=0,
)


class Switching(Condition):
    """The reward model changes abruptly, and nobody is told."""

    keys = (SWITCHES,)
    keeps_bounds = False

    @classmethod
    def check(cls, size: Size, values: Values) -> None:
        """Refuse more changes of the model (`switches`) than the horizon has room for."""
        if values["switches"] >= size.horizon:
            raise InputError(
                f"switches: should be below the horizon, {size.horizon}, as each needs its own pull"
            )

    def redraws(self) -> list[int]:
        """The evenly spaced pulls at which `theta` is drawn afresh."""
        n = self.values["switches"]
        return [k * self.setting.horizon // (n + 1) for k in range(1, n + 1)]
