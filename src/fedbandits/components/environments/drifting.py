from math import ceil

from fedbandits.declarations.subspaces import RANK, InSubspaces
from fedbandits.deferred import Floats, Ints


class Drifting(InSubspaces):
    """Contexts in a small subspace that moves to unseen axes."""

    place = 4
    keys = (RANK,)

    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        """Draw each pull's contexts in the subspace of its phase.

        The phases have equal lengths, and there are just enough of them to visit every axis.
        """
        phases = ceil(self.setting.dim / self.rank)
        return self.draw_in(pulls * phases // self.setting.horizon)
