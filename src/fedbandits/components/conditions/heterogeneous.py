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
        return self.setting.rng.standard_normal((self.setting.clients, self.setting.dim))

    def theta(self, theta: Floats) -> Floats:
        """`theta + h u_i` at the length of `theta`, with `u_i` uniform on the sphere."""
        own = theta + self.values["heterogeneity"] * self.pushes / _lengths(self.pushes)
        # In one dimension a push can cancel theta exactly, which leaves no direction to scale.
        own *= _lengths(theta) / np.where(_lengths(own) > 0, _lengths(own), 1)
        return np.asarray(own)


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt((vectors**2).sum(axis=-1, keepdims=True)))
