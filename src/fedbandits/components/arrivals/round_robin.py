from collections.abc import Iterator

from fedbandits.declarations.component import Arrival, Turns, in_rounds
from fedbandits.declarations.key import Key, real
from fedbandits.deferred import Generator, Ints, np

PARTICIPATION = Key(
    "participation",
    real(gt=0, le=1),
    "The chance that a client joins a round: the slides' `I_t`.",
    default=1.0,
    legacy=1.0,
)


class RoundRobin(Arrival):
    """The clients take turns."""

    place = 2
    colour = "#56B4E9"
    marker = "<"
    dashes = "--"
    keys = (PARTICIPATION,)

    @property
    def takes_turns(self) -> bool:
        """Whether every client pulls in every round, as when `participation` is 1."""
        # The arrival marks the ends of rounds only if clients may sit some out.
        return not self.gives_rounds

    @property
    def gives_rounds(self) -> bool:
        """Whether clients may sit rounds out, so that the arrival must say where each ends."""
        return bool(self.values["participation"] < 1)

    def turns(self, chunks: Iterator[Ints], rng: Generator) -> Iterator[Turns]:
        """The clients of each chunk of pulls: 0, 1, ..., M - 1, and round again."""
        if self.gives_rounds:
            return self._partial_rounds(chunks, rng)
        return (Turns(pulls % self.values["clients"]) for pulls in chunks)

    def _partial_rounds(self, chunks: Iterator[Ints], rng: Generator) -> Iterator[Turns]:
        """The clients of each chunk of pulls, and which pulls end a round.

        Each client joins a round by chance, so the number of places from one client that pulls
        to the next is geometric.
        """
        M = self.values["clients"]
        chance = self.values["participation"]
        # Place `r M + i` is client `i`'s turn in round `r`. This is the first one that is taken.
        first = (rng.geometric(chance) - 1) % M
        for pulls in chunks:
            steps = rng.geometric(chance, len(pulls))
            steps = np.where(steps > M, M + steps % M, steps)  # empty rounds are skipped
            # One place more than the pulls, to see whether the chunk's last pull ends a round.
            places = first + np.concatenate([[0], np.cumsum(steps)])
            rounds, clients = np.divmod(places, M)
            is_last = pulls == self.values["horizon"] - 1
            ends_round = (np.diff(rounds) > 0) | is_last
            yield Turns(clients[:-1], ends_round.astype(np.int64))
            first = clients[-1]

    def order(self, clients: Ints, rng: Generator) -> Ints:
        """The indices that put a data set's rows into rounds, with one row a client in each."""
        return in_rounds(clients)
