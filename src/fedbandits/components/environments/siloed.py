from fedbandits.declarations.key import Key, real
from fedbandits.declarations.subspaces import RANK, InSubspaces
from fedbandits.deferred import Floats, Ints, np
from fedbandits.interfaces import Setting

LEAK = Key("leak", real(ge=0, le=1), "The chance of seeing another client's subspace.", 0.05)


class Siloed(InSubspaces):
    """Each client mostly sees its own few axes."""

    place = 5
    keys = (RANK, LEAK)

    def __init__(self, setting: Setting, rank: int, leak: float) -> None:
        """Give each client a subspace of `rank` axes. `leak` is the chance of seeing another's."""
        super().__init__(setting, rank)
        self.leak = leak

    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        """Draw each pull's contexts in its client's subspace, or by chance in another's."""
        M = self.setting.clients
        leak_draws, other_draws = self.setting.rng.random((len(pulls), 2)).T
        others = (clients + 1 + (other_draws * (M - 1)).astype(np.int64)) % M
        return self.draw_in(np.where(leak_draws < self.leak, others, clients))
