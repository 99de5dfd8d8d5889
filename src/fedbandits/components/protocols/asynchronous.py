"""The asynchronous protocol: Algorithm 3, and its bounds."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, log, log1p, sqrt
from typing import Literal, NamedTuple

from fedbandits.declarations.key import Key, Look
from fedbandits.declarations.protocol import THRESHOLD, Layer, Protocol, gain_limit
from fedbandits.declarations.rule import Rule
from fedbandits.deferred import Floats
from fedbandits.kernels import knowledge
from fedbandits.kernels.jit import inlined

SYNC_LAYERS = Key(
    "sync_layers",
    Literal["all", "triggering"],
    "Which layers an asynchronous trigger sends.",
    default="all",
    looks={"all": None, "triggering": Look(":", "left")},
)


class State(NamedTuple):
    limit: float  # ln(1 + C)
    all_layers: bool


class Asynchronous(Protocol):
    """A client that has learnt enough exchanges with the server alone (He et al. 2022)."""

    place = 1
    keys = (THRESHOLD, SYNC_LAYERS)

    @classmethod
    def keys_for(cls, rule: type[Rule]) -> tuple[Key, ...]:
        return cls.keys if rule.is_layered else (THRESHOLD,)

    def state(self) -> State:
        all_layers = self.values.get("sync_layers") != "triggering"
        return State(gain_limit(self.values["threshold"]), all_layers)

    @staticmethod
    @inlined
    def holder(client: int) -> int:
        """The lazy update: a client decides from `A`, without its unsent pulls."""
        return knowledge.synced(client)

    @staticmethod
    @inlined
    def learn(
        state: State, known: knowledge.Knowledge, client: int, layer: int, x: Floats, reward: float
    ) -> None:
        """If `det(A + dA) / det(A) > 1 + C`, Sync this client."""
        if knowledge.gain_with(known, client, layer, x) <= state.limit:
            knowledge.record(known, client, layer, x, reward)
            return
        first, stop = (0, known.unsent.shape[1]) if state.all_layers else (layer, layer + 1)
        knowledge.record_at_server(known, layer, x, reward)
        for s in range(first, stop):
            knowledge.upload(known, client, s)
            knowledge.download(known, client, s)
        knowledge.count(known, 2, stop - first)

    def exchange_bound(self, doublings: Sequence[float]) -> float:
        M, C = self.size.clients, self.values["threshold"]
        return sum((1 + L) * (M + 1 + 2 * log(2) / log1p(C)) for L in doublings) if C else inf

    def regret_bound(self, layer: Layer, exchanges: float) -> float:
        (n, L, scale, rho), M, C = layer, self.size.clients, self.values["threshold"]
        # Under a ridge below 1, at most L pulls have a squared norm above 1.
        costly = M * (1 + L) + (L if self.ridge < 1 else 0)
        return scale * sqrt(n * (C * (exchanges + M) + 2 * L)) + costly * rho
