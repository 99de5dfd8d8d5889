from functools import cached_property

from fedbandits.declarations.component import Condition
from fedbandits.declarations.key import Key, real
from fedbandits.deferred import Floats, np

HETEROGENEITY = Key(
    "heterogeneity",
    real(ge=0, le=1e6),
    "How far each client's own `theta` is pushed from the shared one.",
    default=0.0,
    legacy=0.0,
)


class Heterogeneous(Condition):
    """Each client has a `theta` of its own, and its regret is on that."""

    keys = (HETEROGENEITY,)
    keeps_bounds = False
    stream = "unlike"

    @cached_property
    def pushes(self) -> Floats:
        """A Gaussian vector for each client, in whose direction its `theta` is pushed."""
        return self.setting.rng.standard_normal((self.setting.clients, self.setting.dim))

    def theta(self, theta: Floats) -> Floats:
        """Each client's model: `theta + h u_i`, scaled back to the length of `theta`.

        `h` is the heterogeneity, and `u_i` is uniform on the sphere.
        """
        pushed = theta + self.values["heterogeneity"] * self.pushes / _lengths(self.pushes)
        # In one dimension a push can cancel theta exactly, which leaves no direction to scale.
        pushed *= _lengths(theta) / np.where(_lengths(pushed) > 0, _lengths(pushed), 1)
        return np.asarray(pushed)


def _lengths(vectors: Floats) -> Floats:
    """The Euclidean norms along the last axis, which is kept for broadcasting."""
    return np.asarray(np.sqrt((vectors**2).sum(axis=-1, keepdims=True)))
