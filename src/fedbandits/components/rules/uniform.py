"""Random play."""

from fedbandits.declarations.rule import Rule
from fedbandits.deferred import Generator, Ints, np


class Uniform(Rule):
    """Pull a uniformly random arm."""

    label = "Random play"
    place = 4
    is_blind = True
    keys = ()

    def draw(self, rng: Generator, offered: Ints) -> Ints:
        """A random arm for each pull, given each pull's number of arms in `offered`."""
        return (rng.random(len(offered)) * offered).astype(np.int64)
