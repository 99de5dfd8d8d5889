from math import sqrt

from fedbandits.declarations.component import BuiltInEnvironment
from fedbandits.deferred import Floats, Generator, Ints, np


class Cube(BuiltInEnvironment):
    """Contexts uniform on a cube, and a flat `theta` (He et al. 2022)."""

    place = 2

    def theta(self, rng: Generator) -> Floats:
        """The model: a unit vector whose entries are all equal."""
        return np.full(self.setting.dim, 1 / sqrt(self.setting.dim))

    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        """Draw each pull's contexts uniformly from the largest cube inside the unit ball."""
        side = 1 / sqrt(self.setting.dim)
        shape = len(pulls), self.setting.arms, self.setting.dim
        return self.setting.rng.uniform(-side, side, shape)
