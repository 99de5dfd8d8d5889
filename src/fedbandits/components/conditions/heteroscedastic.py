from fedbandits.declarations.component import Condition
from fedbandits.declarations.key import Key, real
from fedbandits.deferred import Floats, Ints, np

QUIET_SHARE = Key(
    "quiet_share",
    real(ge=0, le=1),
    "The chance that a pull's noise level is `noise / 100`.",
    default=0.0,
    legacy=0.0,
)


class Heteroscedastic(Condition):
    """Some pulls have a hundredth of the noise."""

    keys = (QUIET_SHARE,)
    stream = "quiet"

    def noise_levels(self, pulls: Ints, levels: Floats) -> Floats:
        """The pulls' noise `levels`, each divided by 100 with the chance `quiet_share`."""
        is_quiet = self.setting.rng.random(len(pulls)) < self.values["quiet_share"]
        return np.where(is_quiet, levels / 100, levels)
