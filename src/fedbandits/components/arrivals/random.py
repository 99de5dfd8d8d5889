from collections.abc import Iterator

from fedbandits.declarations.component import Arrival, Turns, equal_shares
from fedbandits.deferred import Generator, Ints, np


class Shuffled(Arrival):
    """A uniform shuffle of `round_robin`."""

    place = 1
    colour = "#332288"
    marker = "o"
    dashes = "-"

    def turns(self, chunks: Iterator[Ints], rng: Generator) -> Iterator[Turns]:
        left = equal_shares(self.values)
        for pulls in chunks:
            # The next part of a uniform shuffle is a draw without replacement.
            drawn = rng.multivariate_hypergeometric(left, len(pulls))
            left = left - drawn
            yield Turns(rng.permutation(np.repeat(np.arange(len(left)), drawn)))

    def order(self, clients: Ints, rng: Generator) -> Ints:
        return rng.permutation(len(clients))
