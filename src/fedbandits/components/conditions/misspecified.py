from functools import cached_property

from fedbandits.declarations.component import Condition
from fedbandits.declarations.key import Key, real
from fedbandits.deferred import Floats, Ints, np
from fedbandits.kernels import directions

MISSPECIFICATION = Key(
    "misspecification",
    real(ge=0, le=1e6),
    "How far each true mean is from the linear model's.",
    default=0.0,
    legacy=0.0,
)


class Misspecified(Condition):
    """The true means are not linear in the contexts."""

    keys = (MISSPECIFICATION,)
    keeps_bounds = False

    @cached_property
    def normals(self) -> Floats:
        """The normals `u` and `v` of two random hyperplanes. Only their directions matter."""
        return self.setting.rng.standard_normal((2, self.setting.dim))

    def pull_means(self, pulls: Ints, clients: Ints, contexts: Floats, means: Floats) -> Floats:
        """The true means `theta . x + z sign(u . x) sign(v . x)`, for the misspecification `z`."""
        u, v = self.normals
        side_of_u = np.sign(directions.linear_means(contexts, u, clients))
        side_of_v = np.sign(directions.linear_means(contexts, v, clients))
        return np.asarray(means + self.values["misspecification"] * side_of_u * side_of_v)
