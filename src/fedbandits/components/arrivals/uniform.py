from collections.abc import Iterator

from fedbandits.declarations.component import Arrival, Turns
from fedbandits.deferred import Generator, Ints


class UniformDraws(Arrival):
    """Each pull's client is drawn uniformly."""

    place = 4
    colour = "#AA4499"
    marker = "p"
    dashes = "-."

    def turns(self, chunks: Iterator[Ints], rng: Generator) -> Iterator[Turns]:
        """The clients of each chunk of pulls, drawn independently and uniformly."""
        return (Turns(rng.integers(self.values["clients"], size=len(pulls))) for pulls in chunks)
