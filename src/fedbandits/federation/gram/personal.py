"""`personal`: each client decides, from its own data, how far to trust the others.

The symbols are those of docs/algorithms.md. Messages and triggers are untouched.
"""

from __future__ import annotations

from math import sqrt
from typing import Any, ClassVar

from fedbandits.compat import HasRenamedAttributes
from fedbandits.declarations.key import Key, Size, Values
from fedbandits.declarations.protocol import Protocol
from fedbandits.deferred import Floats, np
from fedbandits.errors import InputError
from fedbandits.federation.gram.client import GramClient
from fedbandits.federation.message import Message
from fedbandits.kernels import local_statistics, workspace

PERSONAL = Key(
    "personal",
    bool,
    "Each client decides from its own data how far to trust the others.",
    default=False,
    default_in_words="false",
    legacy=False,
    scope="it weighs a client's pulls against a download, under the asynchronous or synchronous "
    "protocol",
)
SPREADS = (0.0, 0.03, 0.1, 0.3, 0.6, 1.0)  # 0 pools everything, and 1 learns alone
_TIE = 1e-6  # spreads whose evidence is this close are tied, and the smallest wins


class WithPersonal(Protocol):
    """A protocol that takes the key `personal`."""

    personal_client_type: ClassVar[type[PersonalClient]]

    @classmethod
    def check_rule(cls, values: Values, is_built_in: bool) -> None:
        """Refuse `personal` on data whose noise level was not given."""
        if values.get("personal") and values.get("noise_scale", 0) is None:
            raise InputError(
                "noise_scale: personal needs it, to tell noise from a difference between clients; "
                "give the standard deviation of a reward around its mean, roughly"
            )

    @classmethod
    def pools_exactly(cls, values: Values) -> bool:
        """Whether clients decide from plain sums of pulls, which personal ones do not."""
        # The proved bounds and the confidence intervals assume such sums.
        return not values.get("personal")

    @classmethod
    def is_compiled(cls, values: Values) -> bool:
        """Whether the compiled loop can play these values. It has no personal clients."""
        return not values.get("personal")

    def classes(self) -> tuple[Any, Any]:
        """The classes of the server and of the clients.

        With the key `personal`, each client decides from its own data how far to trust the
        others.
        """
        if self.values.get("personal"):
            return self.server_type, self.personal_client_type
        return super().classes()


def _noise_variance(size: Size, values: Values) -> float:
    """The variance of a reward as the client sees it, after any scaling, and never quite 0."""
    if values.get("weights") == "variance":  # each reward is then divided by its noise level
        return 1.0
    sigma = float(values.get("noise_scale", 0)) / size.reward_unit
    return max(sigma**2, 1 / size.horizon)


class PersonalClient(HasRenamedAttributes, GramClient):
    """A client that decides from its own pulls, under a prior made from the others' pulls."""

    def __init__(self, *arguments: Any) -> None:
        """Make a client that learns from its own pulls, under a prior made from the others'.

        For each layer, `others` has the other clients' statistics, `A` above `b`, and `spreads`
        says how far to distrust them, from 0 (pool everything) to 1 (learn alone).
        """
        super().__init__(*arguments)
        layers = self.protocol.layers
        d = self.protocol.size.dim
        ridge = self.protocol.ridge
        # In `posterior`, `A` is the prior's precision and `b` is that times its mean. `dA` and `db`
        # sum all of this client's pulls, and are never uploaded.
        self.posterior = local_statistics.LocalStatistics(layers, d, ridge, is_lazy=False)
        self.others = np.tile(ridge * np.eye(d + 1, d), (layers, 1, 1))  # at first only the ridge
        self.spreads = [0.0] * layers
        self.needs_spread: set[int] = set()  # the layers whose pulls have doubled
        self.needs_prior: set[int] = set()  # the layers that a download has changed

    @property
    def view(self) -> workspace.StatisticsView:
        """The posterior, which this client decides from in place of the pooled statistics."""
        return self.posterior.view

    def _select(self, contexts: Floats) -> tuple[int, int]:
        """Choose an arm from the client's own pulls, under a prior made from the other clients'.

        A layer's prior (precision `L`, mean `m`) is first remade if a download has come, or if it
        is time to choose again its spread: how far to distrust the others.
        """
        if self.needs_spread or self.needs_prior:
            for layer in self.needs_spread | self.needs_prior:
                self.spreads[layer], L, m = self._updated_prior(layer)
                self.posterior.adopt(layer, L, L @ m)
            self.needs_spread = set()
            self.needs_prior = set()
        return super()._select(contexts)

    def estimate(self, layer: int) -> Floats:
        """A layer's estimate of the model, from the client's pulls and a prior from the others'.

        A prior that is out of date (precision `L`, mean `m`) is recomputed, but not stored: merely
        reading the estimate must not change later decisions.
        """
        if layer not in self.needs_spread | self.needs_prior:
            return super().estimate(layer)
        _, L, m = self._updated_prior(layer)
        # The posterior's "unsent" sums hold all this client's pulls: `A` above `b`.
        local = self.posterior.unsent_sums(layer)
        return np.linalg.solve(L + local[:-1], L @ m + local[-1])

    def add_pull(self, layer: int, x: Floats, reward: float) -> float:
        """Add a pull, both to the statistics to upload and to the posterior that decides.

        Each time a layer's pulls double, its spread (how far to distrust the others) is chosen
        again.
        """
        self.posterior.add(layer, x, reward)
        # The posterior never uploads, so this counts all the client's pulls in the layer.
        pulls = self.posterior.unsent[layer]
        if pulls.bit_count() == 1:  # a power of 2
            self.needs_spread.add(layer)
        return super().add_pull(layer, x, reward)

    def adopt(self, layer: int, A: Floats, b: Floats) -> None:
        """Take a download, and work out the other clients' share of it, to make the prior from.

        That share is the server's `A` and `b`, less all the pulls that this client has sent.
        """
        super().adopt(layer, A, b)
        # All its pulls (the posterior never uploads), less those that are still unsent.
        sent = self.posterior.unsent_sums(layer) - self.statistics.unsent_sums(layer)
        self.others[layer, :-1] = A - sent[:-1]
        self.others[layer, -1] = b - sent[-1]
        self.needs_prior.add(layer)

    def _updated_prior(self, layer: int) -> tuple[float, Floats, Floats]:
        """The prior that the other clients' pulls give: its spread `s`, precision `L` and mean `m`.

        The spread runs from 0, which trusts them fully, to 1, which ignores them. When it is due,
        the one that best explains this client's rewards is chosen. With the others' statistics `P`
        and `q`, `L = ((1 - s^2) P^-1 + s^2 I / lambda)^-1` and `m = sqrt(1 - s^2) P^-1 q`.
        """
        ridge = self.protocol.ridge
        eigenvalues, axes = np.linalg.eigh(self.others[layer, :-1])
        eigenvalues = np.maximum(eigenvalues, ridge)  # a channel may have lowered them
        estimate = axes @ (self.others[layer, -1] @ axes / eigenvalues)

        def prior(spread: float) -> tuple[Floats, Floats]:
            """The precision matrix and mean of a Gaussian prior made from other clients' pulls.

            A `spread` of 0 trusts their `estimate` fully, and 1 leaves only the ridge. `axes`
            and `eigenvalues` are those of their Gram matrix.
            """
            trust = 1 - spread**2
            precisions = 1 / (trust / eigenvalues + spread**2 / ridge)
            return (axes * precisions) @ axes.T, sqrt(trust) * estimate

        spread = self.spreads[layer]
        if layer in self.needs_spread:
            evidence = np.array([self._evidence(layer, *prior(s)) for s in SPREADS])
            # The smallest spread among those that tie for the best evidence.
            spread = SPREADS[int(np.argmax(evidence >= evidence.max() - _TIE))]
        return spread, *prior(spread)

    def _evidence(self, layer: int, L: Floats, m: Floats) -> float:
        """Twice the log-likelihood of the client's own rewards under a prior, less a constant.

        The prior has the precision `L` and the mean `m`. `local` is the client's Gram matrix, with
        its sum of contexts times rewards as a last row.
        """
        # The posterior never uploads, so its "unsent" sums hold all this client's pulls.
        local = self.posterior.unsent_sums(layer)
        A = L + local[:-1]
        b = L @ m + local[-1]
        fit = b @ np.linalg.solve(A, b) - m @ L @ m
        variance = _noise_variance(self.protocol.size, self.protocol.values)
        return float(fit / variance - np.linalg.slogdet(A)[1] + np.linalg.slogdet(L)[1])

    def rejoin(self) -> list[Message]:
        """Rejoin, and drop the unsent pulls from the posterior too: a download may hold them."""
        for layer, pulls in enumerate(self.statistics.unsent):
            negated = -self.statistics.unsent_sums(layer)  # `take_back` adds what it is given
            self.posterior.take_back(layer, -pulls, negated[:-1], negated[-1], is_in_A=False)
        return super().rejoin()

    def _state(self) -> dict[str, Any]:
        """The client's state, with its posterior as plain arrays."""
        state = super()._state()
        state["own"]["posterior"] = self.posterior.__getstate__()
        return state

    def _load(self, state: dict[str, Any]) -> None:
        """Restore the client's state, with its posterior."""
        posterior = state["own"].pop("posterior")
        super()._load(state)
        self.posterior.__setstate__(posterior)
