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
        """The clients of each chunk of pulls, in random order, with equal totals in the end."""
        remaining = equal_shares(self.values)
        for pulls in chunks:
            # The next chunk of a uniform shuffle is a draw without replacement.
            drawn = rng.multivariate_hypergeometric(remaining, len(pulls))
            remaining = remaining - drawn
            clients = np.repeat(np.arange(len(drawn)), drawn)
            yield Turns(rng.permutation(clients))

    def order(self, clients: Ints, rng: Generator) -> Ints:
        """The indices of a data set's rows, shuffled."""
        return rng.permutation(len(clients))
