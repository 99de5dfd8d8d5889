"""The asynchronous protocol (Algorithm 3): its client and server, its kernels, and its bounds."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, log, log1p, sqrt
from typing import Literal, NamedTuple

from fedbandits.declarations.key import Key, Look
from fedbandits.declarations.protocol import NETWORK, THRESHOLD, Layer, Protocol, gain_limit
from fedbandits.declarations.rule import Rule
from fedbandits.deferred import Floats
from fedbandits.federation.gram.client import GramClient
from fedbandits.federation.gram.personal import PERSONAL, PersonalClient, WithPersonal
from fedbandits.federation.gram.server import GramServer
from fedbandits.federation.message import Message
from fedbandits.kernels import statistics
from fedbandits.kernels.jit import inlined

SYNC_LAYERS = Key(
    "sync_layers",
    Literal["all", "triggering"],
    "Which layers an asynchronous trigger sends.",
    default="all",
    looks={"all": None, "triggering": Look(":", "left")},
)


class AsynchronousClient(GramClient):
    is_lazy = True  # Algorithm 3, line 6: the client decides from A, without its unsent pulls

    def is_due(self, layer: int, gain: float) -> bool:
        """Whether to upload now: `det(A + dA) / det(A) > 1 + C`, for the threshold `C`.

        This is line 7 of the paper's Algorithm 3.
        """
        return gain > gain_limit(self.protocol.values["threshold"])

    def after_pull(self, layer: int, is_triggered: bool) -> list[Message]:
        """Algorithm 3, line 8: this client alone Syncs every layer, or only the triggering one."""
        if not is_triggered:
            return []
        layers = range(self.protocol.layers) if _all_layers(self.protocol) else [layer]
        return [self.upload(layers)]


class PersonalAsynchronousClient(PersonalClient, AsynchronousClient):
    """An asynchronous client that decides how far to trust the others' pulls."""


class AsynchronousServer(GramServer):
    def on_upload(self, upload: Message) -> list[Message]:
        """Algorithm 1 with one client: add its upload, and send back the same layers."""
        self.aggregate(upload)
        return [self.download(upload.sender, upload.layers, answers=(upload.number,))]


def _all_layers(protocol: Protocol) -> bool:
    """Whether a trigger sends every layer, as in the slides, or only the one that fired."""
    return protocol.values.get("sync_layers") != "triggering"


class State(NamedTuple):
    limit: float  # ln(1 + C)
    all_layers: bool


class Asynchronous(WithPersonal):
    """A client that has learnt enough exchanges with the server alone (He et al. 2022)."""

    place = 1
    keys = (THRESHOLD, SYNC_LAYERS, PERSONAL, *NETWORK)
    client_type = AsynchronousClient
    server_type = AsynchronousServer
    personal_client_type = PersonalAsynchronousClient

    @classmethod
    def keys_for(cls, rule: type[Rule]) -> tuple[Key, ...]:
        """The protocol's keys under this rule. `sync_layers` needs a rule with layers."""
        # The tuple is `cls.keys` without `SYNC_LAYERS`.
        return cls.keys if rule.is_layered else (THRESHOLD, PERSONAL, *NETWORK)

    def state(self) -> State:
        """The compiled loop's constants: the gain that triggers, and whether all layers Sync."""
        return State(gain_limit(self.values["threshold"]), _all_layers(self))

    @staticmethod
    @inlined
    def owner(client: int) -> int:
        """The compiled loop's number for the statistics that this client decides from.

        They are those of its last download, without its unsent pulls (Algorithm 3, line 6).
        """
        return statistics.synced(client)

    @staticmethod
    @inlined
    def learn(
        state: State,
        stats: statistics.AllStatistics,
        client: int,
        layer: int,
        x: Floats,
        reward: float,
    ) -> None:
        """Record a pull of the context `x`, and Sync if the gain passes the limit.

        This is the compiled form of Algorithm 3's lines 7 to 9. The Sync counts as two messages.
        """
        # Line 7: is det(A + dA) / det(A) above 1 + C, once this pull is in dA?
        if statistics.gain_with(stats, client, layer, x) <= state.limit:
            statistics.record(stats, client, layer, x, reward)  # Algorithm 2, line 17
            return
        # Line 8: Sync each layer with this client. The new pull goes straight to the server.
        # The range of layers to send: all of them, or only this pull's.
        first, stop = (0, stats.unsent.shape[1]) if state.all_layers else (layer, layer + 1)
        statistics.record_at_server(stats, layer, x, reward)
        for s in range(first, stop):
            statistics.upload(stats, client, s)
            statistics.download(stats, client, s)
        statistics.count(stats, 2, stop - first)

    def exchange_bound(self, doublings: Sequence[float]) -> float:
        """The most exchanges of any run, as derived in docs/theory.md.

        `doublings` has, for each layer, the most times `L` that its determinant can double.
        """
        M, C = self.size.clients, self.values["threshold"]
        return sum((1 + L) * (M + 1 + 2 * log(2) / log1p(C)) for L in doublings) if C else inf

    def norm_bound(self, L: float, exchanges: float) -> tuple[float, float]:
        """Bound the sum of `x' A^-1 x` over a layer's pulls, as derived in docs/theory.md.

        `L` is the most times that the layer's determinant can double. Returns the bound, and how
        many pulls it leaves out: triggers from an outdated `A` and, under a ridge below 1, norms
        above 1.
        """
        M = self.size.clients
        C = self.values["threshold"]
        exceptions = M * (1 + L) + (L if self.ridge < 1 else 0)
        return C * (exchanges + M) + 2 * L, exceptions

    def pull_bound(self, L: float, least_norm: float, exchanges: float) -> float:
        """The most pulls in a layer, if each has `sqrt(x' A^-1 x)` above `least_norm`.

        `L` is the most times that the layer's determinant can double. See docs/theory.md.
        """
        # A bound on the sum of `x' A^-1 x`, and how many pulls that sum leaves out.
        squared_norms, exceptions = self.norm_bound(L, exchanges)
        return squared_norms / least_norm**2 + exceptions

    def regret_bound(self, layer: Layer, exchanges: float) -> float:
        """The most regret in one layer of a run with so many exchanges (docs/theory.md).

        The layer has `n` pulls, and its determinant doubles at most `L` times. A pull's regret
        is at most `scale * sqrt(x' A^-1 x)`, and never above `rho`.
        """
        (n, L, scale, rho) = layer
        squared_norms, exceptions = self.norm_bound(L, exchanges)
        # Cauchy-Schwarz on the summed `x' A^-1 x`, and `rho` for each pull that it leaves out.
        return scale * sqrt(n * squared_norms) + exceptions * rho
