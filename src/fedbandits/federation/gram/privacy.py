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
from fedbandits.federation import ranges
from fedbandits.federation.gram.client import GramClient
from fedbandits.federation.gram.party import UPLOAD, ranges_in
from fedbandits.federation.gram.server import GramServer
from fedbandits.federation.message import Message

# The most that replacing one pull moves `(dA, db)`, over all layers, in Frobenius norm.
SENSITIVITY = sqrt(4.5)
_SCOPE = "it needs the protocol batched, since a trigger gives data away by its timing"


def _needs_epsilon(_: Size, values: Values) -> str | None:
    """Why `privacy_delta` does not apply to these values, or None if it does."""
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
    """Refuse a rule under which the noise would not give the privacy guarantee."""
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
    """`tau`: the least standard deviation of noise that is (epsilon, delta)-private.

    It solves the exact condition for the Gaussian mechanism (Balle and Wang 2018).
    """
    from scipy.optimize import brentq  # slow to import, and only private runs need it
    from scipy.special import log_ndtr, ndtr

    def excess_delta(mu: float) -> float:
        """The delta that noise of scale `SENSITIVITY / mu` gives, minus the delta wanted."""
        tail = exp(epsilon + log_ndtr(-mu / 2 - epsilon / mu))
        return float(ndtr(mu / 2 - epsilon / mu) - tail - delta)

    # `SENSITIVITY` is the most that replacing one pull can move an upload.
    return SENSITIVITY / float(brentq(excess_delta, 1e-5, 1e4, xtol=1e-18))


def _tau(protocol: Protocol) -> float:
    """The standard deviation of the noise on an upload, under this protocol's privacy keys."""
    return noise_scale(protocol.values["privacy_epsilon"], protocol.values["privacy_delta"])


class PrivateClient(GramClient):
    """A client that releases each pull once, in an upload with noise.

    Where another client's header counts and numbers pulls, this one's has draws of noise. How many
    pulls were learnt is secret too: a caller may `learn` on a click, and `forget` otherwise.
    """

    def reset_session(self) -> None:
        """Start the bookkeeping afresh, as on joining, with no lost upload left to send again."""
        super().reset_session()
        self._forget_lost()

    def _forget_lost(self) -> None:
        """Clear the lost uploads and the count of clipped rewards, which each upload uses up."""
        d = self.protocol.size.dim
        self.lost_sums = np.zeros((self.protocol.layers, d + 1, d))  # with their noise
        self.lost_draws = 0
        self.clipped_rewards = 0  # since the last upload

    def add_pull(self, layer: int, x: Floats, reward: float) -> float:
        """Add a pull, with `x` cut to norm 1 and the reward to [-1, 1], as the noise assumes."""
        squared_norm = x.dot(x)
        if squared_norm > 1:
            x = x / sqrt(squared_norm)
        if abs(reward) > 1:
            self.clipped_rewards += 1
        return super().add_pull(layer, x, min(max(reward, -1.0), 1.0))

    def upload(self, layers: Sequence[int]) -> Message:
        """Send every layer with noise, whichever were asked for, so that none stands out.

        Lost uploads go with it, with the noise that they had. The count of pulls is secret, so the
        header counts and numbers the draws of noise instead.
        """
        layers = range(self.protocol.layers)
        self._warn_if_mostly_clipped()
        # One fresh draw of noise, and those that the lost uploads hold.
        draws = 1 + self.lost_draws
        sums = self.statistics.hand_over(layers)
        noisy = sums + self._noise() + self.lost_sums
        self._forget_lost()
        # A download will answer this upload.
        self.awaited += 1
        return self.send(
            UPLOAD,
            None,
            noisy,
            layers=(*layers,),
            pulls=(draws,) * len(layers),
            spans=tuple(number for s in layers for number in self.number_unsent(s, draws)),
            draws=(draws,),
        )

    def _warn_if_mostly_clipped(self) -> None:
        """Warn if most rewards since the last upload were cut to [-1, 1] for privacy's sake."""
        if self.clipped_rewards > 10 + sum(self.statistics.unsent) / 2:  # 10 allows for chance
            warnings.warn(
                "privacy_epsilon: most rewards are outside [-1, 1] and were clipped, so arms may "
                "look alike; scale the rewards into that range first",
                stacklevel=1,
            )

    def _noise(self) -> Floats:
        """Gaussian noise for each layer: a symmetric matrix for `dA`, above a row for `db`.

        Its scale, `tau`, is the least that gives the privacy asked for.
        """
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
        self.lost_draws += lost.header["draws"][0]

    def _load(self, state: dict[str, Any]) -> None:
        """Restore a state, without the pulls that the client which saved it may still release."""
        super()._load(state)
        self._discard_unreleased()

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copied or unpickled client drops its unsent pulls, as a loaded one does."""
        vars(self).update(state)
        self._discard_unreleased()

    def _discard_unreleased(self) -> None:
        """Drop unsent pulls and open decisions, since the original client may still send them."""
        count = sum(self.statistics.unsent) + len(self._open)
        self.statistics.discard_unsent()
        self._open = {}
        if count:
            warnings.warn(
                f"a restored or copied private client drops its unsent pulls and open decisions "
                f"({count:,} in all), so that none is released twice; save it just after a Sync",
                stacklevel=4,
            )


class PrivateServer(GramServer):
    """A server that keeps the noisy sums, and adds enough ridge to downloads to cover the noise."""

    def __init__(self, protocol: Protocol, federation: int) -> None:
        super().__init__(protocol, federation)
        self.draws = 0  # how many draws of noise the sums hold

    @property
    def theta(self) -> Floats:
        """The ridge estimate from the noisy sums, with the extra ridge that downloads have."""
        sent = self.statistics_to_send(range(self.protocol.layers))
        return pooled_estimate(sent, self.protocol.ridge)

    def aggregate(self, upload: Message) -> None:
        """Add an upload to the sums, and count the draws of noise in it."""
        super().aggregate(upload)
        self.draws += upload.header["draws"][0]

    def statistics_to_send(self, layers: Sequence[int]) -> Floats:
        """These layers' noisy statistics, with each `A` made safely positive definite.

        Noise can push its eigenvalues below the ridge. They are raised back to it, and then by `tau
        sqrt(2 d draws)`, which is about the norm of `draws` noise matrices of scale `tau`.
        """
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
        """Whether clients decide from the sums as this upload leaves them: never, under privacy.

        Each download is made positive definite first, so the noisy sums need not be.
        """
        return False

    def _check(self, message: Message) -> None:
        """Also refuse an upload whose count of draws disagrees with their numbers in its header."""
        super()._check(message)
        if message.kind == UPLOAD:
            # Every layer holds the same draws, so those of layer 0 are counted.
            draws = sum(stop - start for s, start, stop in ranges_in(message) if s == 0)
            if draws < 1 or message.header.get("draws") != (draws,):
                raise MessageError("the upload's count of its draws of noise is damaged")

    def _record_upload(self, upload: Message) -> None:
        """Record an upload. If it resends the client's last one, take that one out of the sums.

        `draws` counts the noise matrices in the sums, so it loses the replaced upload's too.
        """
        if self._repeated_layers(upload):
            # The numbers of the replaced upload's draws, which are the same in every layer.
            repeated, _, _ = self.last_upload[upload.sender, 0]
            self.draws -= ranges.count(repeated)
        super()._record_upload(upload)
