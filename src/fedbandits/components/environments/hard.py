from math import sqrt

from fedbandits.declarations.axes import OnAxes, gap_keys
from fedbandits.declarations.key import Size
from fedbandits.deferred import Floats, Generator, Ints, np


def _default_gap(size: Size) -> float:
    """`sqrt(d/T)`, the gap of the minimax lower bound, if that keeps `|theta|` at most 1."""
    return min(sqrt(size.dim / size.horizon), 2 / sqrt(size.dim))


class Hard(OnAxes):
    """Two opposite arms on one axis at a time, a small gap apart."""

    place = 3
    span = 2
    keys = gap_keys(span, _default_gap, "`min(sqrt(d/T), 2/sqrt(d))`")

    def theta(self, rng: Generator) -> Floats:
        """Each entry is `gap / 2` with a random sign, so that `e_j` and `-e_j` differ by `gap`."""
        return np.where(rng.random(self.setting.dim) < 0.5, -self.gap / 2, self.gap / 2)

    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        """The two arms `+e_j` and `-e_j` on each pull's axis `j`, in random order."""
        dim = self.setting.dim
        signs = np.copysign(1.0, self.setting.rng.random(len(pulls)) - 0.5)
        # Where each first arm's one nonzero entry is in the flattened array, which fills faster.
        first_arm = np.arange(len(pulls)) * 2 * dim + self.axes(pulls)
        contexts = np.zeros(len(pulls) * 2 * dim)
        contexts[first_arm] = signs
        contexts[first_arm + dim] = -signs
        return contexts.reshape(len(pulls), 2, dim)
