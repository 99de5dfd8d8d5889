from collections.abc import Iterator

from fedbandits.declarations.component import Arrival, Turns, equal_shares
from fedbandits.deferred import Generator, Ints, np


class ClickLeave(Arrival):
    """All of one client's pulls, then the next client's."""

    place = 3
    colour = "#117733"
    marker = ">"
    dashes = ":"

    def turns(self, chunks: Iterator[Ints], rng: Generator) -> Iterator[Turns]:
        """For each chunk of pull numbers, the client whose block of pulls each falls in."""
        block_ends = np.cumsum(equal_shares(self.values))
        return (Turns(np.searchsorted(block_ends, pulls, side="right")) for pulls in chunks)

    def order(self, clients: Ints, rng: Generator) -> Ints:
        """The indices that sort a data set's rows by their `clients`."""
        return np.argsort(clients, kind="stable")
