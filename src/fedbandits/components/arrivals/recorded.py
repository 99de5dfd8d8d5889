from fedbandits.declarations.component import Arrival
from fedbandits.deferred import Generator, Ints, np


class Recorded(Arrival):
    """The data's own order."""

    place, colour, marker, dashes = 0, "#44AA99", "d", "-"

    def order(self, clients: Ints, rng: Generator) -> Ints:
        return np.arange(len(clients))
