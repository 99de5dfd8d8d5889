"""`privacy_epsilon`: Gaussian noise on every upload. docs/theory.md has the argument."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from functools import cache
from math import exp, sqrt
from typing import Any

from fedbandits.declarations.key import Key, Size, Values, real
from fedbandits.declarations.protocol import Protocol, pooled_estimate
from fedbandits.deferred import Floats, np
from fedbandits.errors import InputError, MessageError
from fedbandits.federation.gram.client import GramClient
from fedbandits.federation.gram.party import UPLOAD, ranges_in
from fedbandits.federation.gram.server import GramServer
from fedbandits.federation.message import Message

# The most that replacing one pull moves `(dA, db)`, over all layers, in Frobenius norm.
SENSITIVITY = sqrt(4.5)
_SCOPE = "it needs the protocol batched, since a trigger gives data away by its timing"


def _needs_epsilon(_: Size, values: Values) -> str | None:
    return "it goes with privacy_epsilon" if values["privacy_epsilon"] is None else None


PRIVACY_KEYS = (
    Key(
        "privacy_epsilon",
        real(ge=1e-3, le=1e6),
        "Makes all that a client sends differentially private. Lower is more private.",
        default_in_words="no privacy",
        legacy=None,
        is_tunable=False,
        scope=_SCOPE,
    ),
    Key(
        "privacy_delta",
        real(ge=1e-12, le=0.5),
        "The `delta` of `(epsilon, delta)`-differential privacy.",
        default=1e-5,
        why_inapplicable=_needs_epsilon,
        is_tunable=False,
        scope=_SCOPE,
    ),
)


def refuse_leaky_rule(values: Values, is_built_in: bool) -> None:
    if not is_built_in:
        raise InputError(
            "privacy_epsilon: it needs a built-in rule, since your own could remember a context "
            "and give it away through later pulls"
        )
    if values.get("weights", "uniform") != "uniform":
        raise InputError(
            "privacy_epsilon: it cannot go with weights, since the noise is sized for pulls of "
            "weight 1"
        )


@cache
def noise_scale(epsilon: float, delta: float) -> float:
    """`tau`: the least noise that gives the guarantee (Balle and Wang 2018)."""
    from scipy.optimize import brentq  # slow to import, and only private runs need it
    from scipy.special import log_ndtr, ndtr

    def excess_delta(mu: float) -> float:
        tail = exp(epsilon + log_ndtr(-mu / 2 - epsilon / mu))
        return float(ndtr(mu / 2 - epsilon / mu) - tail - delta)

    return SENSITIVITY / float(brentq(excess_delta, 1e-5, 1e4, xtol=1e-18))


def _tau(protocol: Protocol) -> float:
    return noise_scale(protocol.values["privacy_epsilon"], protocol.values["privacy_delta"])


class PrivateClient(GramClient):
    """A client that adds noise to each pull once. Its spans number draws of noise, not pulls."""

    def reset_session(self) -> None:
        super().reset_session()
        self._forget_lost()

    def _forget_lost(self) -> None:
        d = self.protocol.size.dim
        self.lost_sums = np.zeros((self.protocol.layers, d + 1, d))  # with their noise
        self.lost_pulls = 0
        self.lost_draws = 0
        self.clipped_rewards = 0  # since the last upload

    def add_pull(self, layer: int, x: Floats, reward: float) -> float:
        squared_norm = x.dot(x)
        if squared_norm > 1:
            x = x / sqrt(squared_norm)
        if abs(reward) > 1:
            self.clipped_rewards += 1
        return super().add_pull(layer, x, min(max(reward, -1.0), 1.0))

    def upload(self, layers: Sequence[int]) -> Message:
        """Send every layer with the same count, so that no count reveals the pulls' layers."""
        layers = range(self.protocol.layers)
        self._warn_if_mostly_clipped()
        pulls = sum(self.statistics.unsent) + self.lost_pulls
        draws = 1 + self.lost_draws
        sums = self.statistics.hand_over(layers)
        noisy = sums + self._noise() + self.lost_sums
        self._forget_lost()
        self.awaited += 1
        return self.send(
            UPLOAD,
            None,
            noisy,
            layers=(*layers,),
            pulls=(pulls,) * len(layers),
            spans=tuple(number for s in layers for number in self.number_unsent(s, draws)),
            draws=(draws,),
        )

    def _warn_if_mostly_clipped(self) -> None:
        if self.clipped_rewards > 10 + sum(self.statistics.unsent) / 2:  # 10 allows for chance
            warnings.warn(
                "privacy_epsilon: most rewards are outside [-1, 1] and were clipped, so arms may "
                "look alike; scale the rewards into that range first",
                stacklevel=1,
            )

    def _noise(self) -> Floats:
        """Each layer's noise: `tau (Z + Z^T) / 2` for `dA`, stacked above `tau z` for `db`."""
        # A real client does not use the seed, which the server knows. It makes a new generator
        # each time, so that no saved or copied client repeats its noise.
        rng = self.protocol.simulated_rng or np.random.default_rng()
        noise = rng.standard_normal(self.lost_sums.shape)
        noise[:, :-1] = (noise[:, :-1] + noise[:, :-1].transpose(0, 2, 1)) / 2
        return _tau(self.protocol) * noise

    def keep_for_next_upload(self, lost: Message) -> None:
        """Resend a lost upload with the same noise, since a second draw would reveal more."""
        self.lost_sums[:, :-1] += lost.A
        self.lost_sums[:, -1] += lost.b
        self.lost_pulls += lost.pulls[0]
        self.lost_draws += lost.header["draws"][0]

    def _load(self, state: dict[str, Any]) -> None:
        super()._load(state)
        self._discard_unreleased()

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copied or unpickled client drops its unsent pulls, as a loaded one does."""
        vars(self).update(state)
        self._discard_unreleased()

    def _discard_unreleased(self) -> None:
        """Drop unsent pulls and open decisions, since the original client may still send them."""
        if count := sum(self.statistics.unsent) + len(self._open):
            warnings.warn(
                f"a restored or copied private client drops its unsent pulls and open decisions "
                f"({count:,} in all), so that none is released twice; save it just after a Sync",
                stacklevel=4,
            )
        self.statistics.discard_unsent()
        self._open = {}


class PrivateServer(GramServer):
    """A server that keeps the noisy sums, and adds enough ridge to downloads to cover the noise."""

    def __init__(self, protocol: Protocol, federation: int) -> None:
        super().__init__(protocol, federation)
        self.draws = 0

    @property
    def theta(self) -> Floats:
        sent = self.statistics_to_send(range(self.protocol.layers))
        return pooled_estimate(sent, self.protocol.ridge)

    def aggregate(self, upload: Message) -> None:
        super().aggregate(upload)
        self.draws += upload.header["draws"][0]

    def statistics_to_send(self, layers: Sequence[int]) -> Floats:
        """Raise the eigenvalues of `A` to at least `lambda`, and add `tau sqrt(2 d draws) I`."""
        d = self.protocol.size.dim
        ridge = self.protocol.ridge
        stacked = super().statistics_to_send(layers)
        eigenvalues, axes = np.linalg.eigh(stacked[:, :-1])
        shift = _tau(self.protocol) * sqrt(2 * d * self.draws)
        raised = np.maximum(eigenvalues, ridge) + shift
        A = (axes * raised[:, None]) @ axes.transpose(0, 2, 1)
        stacked[:, :-1] = (A + A.transpose(0, 2, 1)) / 2
        return stacked

    def is_sent_on(self, upload: Message) -> bool:
        return False

    def _check(self, message: Message) -> None:
        super()._check(message)
        if message.kind == UPLOAD:
            draws = sum(stop - start for s, start, stop in ranges_in(message) if s == 0)
            if draws < 1 or message.header.get("draws") != (draws,):
                raise MessageError("the upload's count of its draws of noise is damaged")

    def _count(self, upload: Message) -> None:
        if self._repeated_layers(upload):
            repeated, _, _ = self.last_upload[upload.sender, 0]
            self.draws -= sum(stop - start for start, stop in repeated)
        super()._count(upload)
