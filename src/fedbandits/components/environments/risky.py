from math import sqrt

from fedbandits.declarations.axes import OnAxes, gap_keys
from fedbandits.deferred import Floats, Generator, Ints, np


class Risky(OnAxes):
    """One axis at a time against an arm that pays nothing, so optimism has a price."""

    place = 6
    span = 1
    keys = gap_keys(span, lambda size: 1 / sqrt(size.dim), "on `risky`, `1/sqrt(d)`")

    def theta(self, rng: Generator) -> Floats:
        """`+gap` on a random half of the axes, rounded down, and `-gap` on the others."""
        dim = self.setting.dim
        return rng.permutation(np.where(np.arange(dim) < dim // 2, self.gap, -self.gap))

    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        """The two arms `e_j`, on each pull's axis `j`, and the zero vector, in random order."""
        risky_arm = (self.setting.rng.random(len(pulls)) < 0.5).astype(np.int64)
        contexts = np.zeros((len(pulls), 2, self.setting.dim))
        contexts[np.arange(len(pulls)), risky_arm, self.axes(pulls)] = 1.0
        return contexts
