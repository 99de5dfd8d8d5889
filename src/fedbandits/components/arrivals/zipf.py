from collections.abc import Iterator

from fedbandits.declarations.component import Arrival, Turns
from fedbandits.deferred import Generator, Ints, np


class Zipf(Arrival):
    """Each pull's client is drawn with weight `1 / rank`."""

    place = 5
    colour = "#DDCC77"
    marker = "h"
    dashes = (0, (5, 1, 1, 1, 1, 1))

    def turns(self, chunks: Iterator[Ints], rng: Generator) -> Iterator[Turns]:
        """The clients of each chunk of pulls. Client `i` is drawn with weight `1 / (i + 1)`."""
        weights = 1 / (np.arange(self.values["clients"]) + 1)
        for pulls in chunks:
            yield Turns(rng.choice(len(weights), size=len(pulls), p=weights / weights.sum()))
