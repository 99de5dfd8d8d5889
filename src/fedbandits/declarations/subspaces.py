"""Environments whose contexts lie in a few axes at a time."""

from fedbandits.declarations.component import BuiltInEnvironment
from fedbandits.declarations.key import Key, Size, Values, whole
from fedbandits.deferred import Floats, Ints, np
from fedbandits.errors import InputError
from fedbandits.interfaces import Setting
from fedbandits.kernels import directions

RANK = Key(
    "rank",
    whole(1, 10_000),
    "The dimension of a subspace.",
    default=lambda size, _: min(3, size.dim),
    default_in_words="3, or `d` if less",
)


class InSubspaces(BuiltInEnvironment):
    """Subspace `n` is spanned by the `rank` axes from `n * rank` on, wrapping around at `d`."""

    def __init__(self, setting: Setting, rank: int) -> None:
        """Prepare to draw random unit vectors in subspaces of dimension `rank`."""
        super().__init__(setting)
        self.rank = rank
        self.directions = directions.Directions(setting.rng, rank)

    @classmethod
    def check(cls, size: Size, values: Values) -> None:
        """Refuse subspaces of more dimensions than a context has."""
        if values["rank"] > size.dim:
            raise InputError(f"rank: {values['rank']} is more than dim, {size.dim}")

    def draw_in(self, subspaces: Ints) -> Floats:
        """Draw unit contexts of shape (pulls, arms, dim), given each pull's subspace.

        Subspace `n` is spanned by the `rank` axes from `n * rank` on, wrapping around at `dim`.
        """
        count = len(subspaces)
        arms = self.setting.arms
        dim = self.setting.dim
        drawn = self.directions.draw(count, arms)
        contexts = np.zeros((count, arms, dim))
        for place in range(self.rank):
            axes = (subspaces * self.rank + place) % dim
            contexts[np.arange(count), :, axes] = drawn[:, :, place]
        return contexts
