from fedbandits.declarations.component import BuiltInEnvironment
from fedbandits.deferred import Floats, Ints
from fedbandits.interfaces import Setting
from fedbandits.kernels import directions


class Sphere(BuiltInEnvironment):
    """`theta` and the contexts are uniform on the unit sphere."""

    place = 1

    def __init__(self, setting: Setting) -> None:
        """Prepare to draw contexts uniformly from the unit sphere."""
        super().__init__(setting)
        self.directions = directions.Directions(setting.rng, setting.dim)

    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        """Draw a random unit vector for each arm of each pull."""
        return self.directions.draw(len(pulls), self.setting.arms)
