"""The classes that a user's own code extends.

Keyword arguments of a subclass's `__init__`, with defaults, are its parameters: a study can
sweep them, and they become columns of the tables.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

if TYPE_CHECKING:
    from fedbandits.deferred import Floats, Generator, Ints

SCALAR_BITS = 64


@dataclass
class Ledger:
    """All that an algorithm has sent. An exchange is two messages."""

    messages: int = 0
    scalars: int = 0
    bits_saved: int = 0  # compared with sending 64 bits for each scalar

    def send(self, scalars: int, bits: int | None = None) -> None:
        """Count one message, to or from the server, that carries this many numbers."""
        _require_whole("scalars", scalars)
        if bits is not None:
            _require_whole("bits", bits)
            self.bits_saved += SCALAR_BITS * int(scalars) - int(bits)
        self.messages += 1
        self.scalars += int(scalars)

    def exchange(self, up: int, down: int) -> None:
        """Count an upload with its download."""
        self.send(up)
        self.send(down)


def _require_whole(unit: str, count: int) -> None:
    if count < 0 or count != int(count):
        raise ValueError(f"a message carries a whole number of {unit}, not {count!r}")


@dataclass(frozen=True)
class Setting:
    """What is known before the first pull. Draw only from `rng`, so that a seed fixes the run."""

    horizon: int
    clients: int
    dim: int
    arms: int  # the most that any pull offers
    rng: Generator
    noise_scale: float = 0.0  # the noise level that an algorithm's widths should assume
    delta: float = 0.1
    fixed_contexts: Floats | None = None  # (arms, dim), for an algorithm that needs fixed arms


class Statistics(NamedTuple):
    """The ridge regression that a client decides from. The arrays are copies."""

    gram: Floats  # A = ridge I + sum of x x^T
    inverse: Floats
    b: Floats  # sum of reward * x
    theta: Floats  # A^-1 b


class Algorithm(ABC):
    """Plays all the clients and the server, and reports what they send to `self.ledger`."""

    # "synchronous" asks for clients that take turns, in whole rounds.
    protocol: ClassVar[str | None] = None

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.ledger = Ledger()

    @abstractmethod
    def choose(self, client: int, contexts: Floats) -> int:
        """The row of `contexts`, of shape (arms, dim), to pull."""

    @abstractmethod
    def update(self, client: int, context: Floats, reward: float) -> None:
        """Learn the reward of the arm just pulled."""


class ChoiceRule(ABC):
    """Chooses arms, while a built-in protocol keeps the statistics and the ledger."""

    # One of "asynchronous", "synchronous", "push", "batched", "centralised" and "none".
    protocol: ClassVar[str] = "asynchronous"

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    @abstractmethod
    def choose(self, contexts: Floats, statistics: Statistics) -> int:
        """The row of `contexts`, of shape (arms, dim), to pull."""


class LayeredRule(ChoiceRule):
    """A choice rule that keeps several regressions, or weights its pulls, or both."""

    layers: int = 1  # may be set in __init__

    @abstractmethod
    def choose(self, contexts: Floats, statistics: Sequence[Statistics]) -> tuple[int, int]:  # type: ignore[override]
        """The row of `contexts` to pull, and the layer that the pull is added to."""

    def weight(self, context: Floats, statistics: Statistics, noise_level: float | None) -> float:
        """The weight `u`: the pull adds `u x x^T` and `u reward x` to its layer's `statistics`."""
        return 1.0


class TriggerState(NamedTuple):
    """What a client knows just after a pull."""

    client: int
    pull: int  # from 0: anyone's pulls in a simulation, and otherwise this client's
    layer: int
    gain: float  # logdet(A + dA) - logdet(A), in that layer
    unsent: int  # that layer's pulls since its last upload, this one included
    round: int  # from 1; under a protocol without rounds, each of the client's pulls is one
    rounds_since_sync: int  # rounds since that layer's last Sync, this one included


class Trigger(ABC):
    """Replaces a protocol's determinant test. One object serves all the clients."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    @abstractmethod
    def fires(self, state: TriggerState) -> bool:
        """Whether the client is to communicate."""


class Environment(ABC):
    """Draws `theta` and the contexts, each of norm at most 1. The simulator adds the noise."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    def theta(self, rng: Generator) -> Floats:
        """By default, uniform on the unit sphere. It may have a row for each client."""
        direction = rng.standard_normal(self.setting.dim)
        return direction / math.sqrt(math.fsum(direction**2))

    @abstractmethod
    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        """An array (len(pulls), arms, dim) for these consecutive pulls, counted from 0."""

    def fixed_contexts(self) -> Floats | None:
        """If you define this, every pull must offer its (arms, dim) array, in this order."""
        return None

    def pull_means(self, pulls: Ints, clients: Ints, contexts: Floats, means: Floats) -> Floats:
        """The true means, given the linear ones of shape (len(pulls), arms)."""
        return means

    def pull_noise(self, pulls: Ints, clients: Ints, levels: Floats) -> Floats:
        """Each pull's noise level, which its client is told. `levels` are the usual ones."""
        return levels

    def pull_rewards(self, pulls: Ints, clients: Ints, means: Floats, noise: Floats) -> Floats:
        """What each arm pays, of shape (len(pulls), arms). Regret stays on `means`."""
        return means + noise

    def observe(self, client: int, arm: int, reward: float) -> None:  # noqa: B027
        """If you define this, you hear of each pull before you are asked for the next."""
