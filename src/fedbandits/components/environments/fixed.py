from fedbandits.declarations.component import BuiltInEnvironment
from fedbandits.deferred import Floats, Ints, np
from fedbandits.interfaces import Setting
from fedbandits.kernels import directions


class Fixed(BuiltInEnvironment):
    """The same arms at every pull, drawn once from the unit sphere."""

    place = 7

    def __init__(self, setting: Setting) -> None:
        """Draw, from the unit sphere, the contexts that every pull will offer."""
        super().__init__(setting)
        draws = directions.Directions(setting.rng, setting.dim)
        self.offered: Floats = draws.draw(1, setting.arms)[0]

    def fixed_contexts(self) -> Floats:
        return self.offered

    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        return np.tile(self.offered, (len(pulls), 1, 1))
