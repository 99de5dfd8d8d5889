"""Phased elimination, written with the classes that any user has."""

from __future__ import annotations

from math import log

from fedbandits.deferred import Floats, Ints, np
from fedbandits.federation.custom import Client, FederatedAlgorithm, Server
from fedbandits.federation.message import Message
from fedbandits.kernels.design import near_optimal_design

_MOST_PULLS = 1e12  # caps one arm's pulls in a phase, so that the count cannot overflow


class EliminationClient(Client):
    """A client that makes the pulls in the server's plan, and reports each arm's sum of rewards."""

    def on_start(self) -> None:
        """Begin with an empty plan. The server will send the arms to pull, and how often."""
        self.arm = 0  # the arm to pull; the client repeats it until a plan comes
        self.arms = np.zeros(0, np.int64)
        self.counts = np.zeros(0, np.int64)  # each planned arm's remaining pulls
        self.sums = np.zeros(0)
        self.place = 0  # the index of the current arm in `arms`
        self.owes_sums = False  # whether the sums were lost, and must be sent again

    def on_plan(self, message: Message) -> None:
        """Start on a new plan: `counts[i]` pulls of each `arms[i]`, in order."""
        self.arms = message["arms"]
        self.counts = message["counts"].copy()
        self.sums = np.zeros(len(self.arms))
        self.place = 0
        self.arm = int(self.arms[0])

    def on_winner(self, message: Message) -> None:
        """Pull the one arm that is left from now on."""
        self.arm = int(message["arm"])

    def select(self, contexts: Floats) -> int:
        """Pull the arm that the server's plan has reached, whatever the contexts."""
        return self.arm

    def update(self, arm: int | None, context: Floats, reward: float) -> None:
        """Count a planned pull, and send the sums of rewards once the plan is done."""
        if self.place == len(self.arms) or arm != self.arm:
            return
        self.sums[self.place] += reward
        self.counts[self.place] -= 1
        if self.counts[self.place] > 0:
            return
        self.place += 1
        if self.place < len(self.arms):
            self.arm = int(self.arms[self.place])
        else:
            self.send("sums", sums=self.sums)

    def on_lost(self, message: Message) -> None:
        """Note that the sums did not arrive, to send them again when the round ends."""
        self.owes_sums = True

    def on_round_end(self) -> None:
        """Send the sums again if they were lost."""
        if self.owes_sums:
            self.owes_sums = False
            self.send("sums", sums=self.sums)


class EliminationServer(Server):
    """A server that plans each phase, and drops the arms that the phase shows to be worse."""

    def on_start(self) -> None:
        """Merge arms with equal contexts, and begin the first phase with all the others."""
        _, first_occurrences = np.unique(self._contexts(), axis=0, return_index=True)
        self.active = np.sort(first_occurrences)
        self.distinct_arms = len(self.active)
        self.phase = 0
        self.is_untold = np.zeros(self.setting.clients, bool)  # whose last message was lost
        self._begin_phase()

    def _contexts(self) -> Floats:
        """The arms' contexts, which this algorithm needs to be the same at every pull."""
        assert self.setting.fixed_contexts is not None
        return self.setting.fixed_contexts

    def _begin_phase(self) -> None:
        """Plan the next phase, and send each client its share of the pulls."""
        self.phase += 1
        self.sums = np.zeros(len(self.active))
        self.has_reported = np.zeros(self.setting.clients, bool)
        if len(self.active) > 1:
            self.counts = _padded(self._pulls_needed(), self.setting.clients)
        for client in range(self.setting.clients):
            self._send_plan(client)

    def _pulls_needed(self) -> Ints:
        """How often phase `l` must pull each remaining arm `x`, to know its mean within `2^-l`.

        That is `ceil(2 sigma^2 g pi(x) 4^l ln(2 K l (l + 1) / delta))`, where `pi` is the design
        and `g` is the largest variance of a prediction under it.
        """
        setting = self.setting
        phase = self.phase
        weights, g = near_optimal_design(self._contexts()[self.active])
        variance = max(setting.noise_scale**2, 1 / setting.horizon)
        confidence = log(2 * self.distinct_arms * phase * (phase + 1) / setting.delta)
        pulls = np.ceil(2 * variance * g * weights * 4.0**phase * confidence)
        return np.asarray(np.minimum(pulls, _MOST_PULLS), np.int64)

    def _share_of(self, client: int) -> Ints:
        """How often this client pulls each active arm.

        The phase's pulls are listed arm by arm, and the list is cut into one equal slice a client.
        """
        ends: Ints = np.cumsum(self.counts)
        length = int(ends[-1]) // self.setting.clients
        ends_in_share = np.clip(ends - client * length, 0, length)
        return np.asarray(np.diff(ends_in_share, prepend=0))

    def _send_plan(self, client: int) -> None:
        """Send the client its share of this phase's pulls, or the winner if one arm is left."""
        if len(self.active) == 1:
            self.send("winner", to=client, arm=self.active[0])
            return
        share = self._share_of(client)
        self.send("plan", to=client, arms=self.active[share > 0], counts=share[share > 0])

    def on_sums(self, message: Message) -> None:
        """Add a client's sums of rewards, and end the phase once every client has reported."""
        assert message.sender is not None
        self.sums[self._share_of(message.sender) > 0] += message["sums"]
        self.has_reported[message.sender] = True
        if self.has_reported.all():
            self._eliminate()
            self._begin_phase()

    def _eliminate(self) -> None:
        """Fit least squares to this phase alone, and drop arms over `2 * 2^-l` below the best."""
        contexts = self._contexts()[self.active]
        # An arm pulled n times is one row of weight sqrt(n), whose target is its mean reward.
        roots = np.sqrt(self.counts)
        targets = self.sums / np.maximum(roots, 1)
        theta = np.linalg.lstsq(contexts * roots[:, None], targets, rcond=None)[0]
        estimates = contexts @ theta
        self.active = self.active[estimates >= estimates.max() - 2 * 2.0**-self.phase]

    def on_lost(self, message: Message) -> None:
        """Note that a plan did not arrive, to send it again when the round ends."""
        self.is_untold[message.to] = True

    def on_round_end(self) -> None:
        """Send each lost plan again."""
        for client in np.flatnonzero(self.is_untold):
            self._send_plan(int(client))
        self.is_untold[:] = False


def _padded(counts: Ints, clients: int) -> Ints:
    """Add pulls to the arms' `counts` until their total is a multiple of `clients`.

    The extra pulls repeat the list of pulls from its start.
    """
    total = int(counts.sum())
    missing = -total % clients
    whole_repeats, remainder = divmod(missing, total)
    partial_repeat = np.diff(np.minimum(np.cumsum(counts), remainder), prepend=0)
    return (1 + whole_repeats) * counts + partial_repeat


class PhasedElimination(FederatedAlgorithm):
    """Phased elimination of fixed arms, after DELB (Wang et al. 2019)."""

    client = EliminationClient
    server = EliminationServer
    protocol = "synchronous"
    needs_fixed_arms = True
    label = "Phased elimination"
    place = 58
    colour = "#332288"
    marker = ">"
