from fedbandits.declarations.component import Arrival
from fedbandits.deferred import Generator, Ints, np


class Recorded(Arrival):
    """The data's own order."""

    place = 0
    colour = "#44AA99"
    marker = "d"
    dashes = "-"

    def order(self, clients: Ints, rng: Generator) -> Ints:
        """The indices of a data set's rows, as they stand."""
        return np.arange(len(clients))
