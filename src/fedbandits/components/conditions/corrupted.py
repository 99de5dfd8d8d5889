from fedbandits.declarations.component import Condition
from fedbandits.declarations.key import Key, Values, whole
from fedbandits.deferred import Floats, Ints, np

FLIPPED = Key(
    "flipped",
    whole(0, 999_999_999),
    "For so many pulls at the start, every arm pays minus its mean, plus noise.",
    default=0,
    legacy=0,
)


class Corrupted(Condition):
    """The first rewards have their signs flipped (He, Zhou, Zhang and Gu 2022)."""

    keys = (FLIPPED,)

    @classmethod
    def corruption(cls, values: Values) -> float:
        """The total corruption `C_p`: flipping a mean in [-1, 1] moves it by at most 2."""
        return 2.0 * int(values["flipped"])

    def paid(self, pulls: Ints, means: Floats) -> Floats:
        """The mean rewards that the learner gets: negated in the first `flipped` pulls."""
        return np.where(pulls[:, None] < self.values["flipped"], -means, means)
