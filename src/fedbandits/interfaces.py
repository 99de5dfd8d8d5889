"""The classes that a user's own algorithm or environment extends.

Keyword arguments of a subclass's `__init__`, with defaults, are its parameters: a study can
sweep them, and they become columns of the tables.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.random import Generator
    from numpy.typing import NDArray

    Floats = NDArray[np.float64]
    Ints = NDArray[np.int64]


@dataclass
class Ledger:
    """All that an algorithm has sent. An exchange is two messages."""

    messages: int = 0
    scalars: int = 0

    def send(self, scalars: int) -> None:
        """Count one message, to or from the server, that carries this many numbers."""
        if scalars < 0 or scalars != int(scalars):
            raise ValueError(f"a message carries a whole number of scalars, not {scalars!r}")
        self.messages += 1
        self.scalars += int(scalars)

    def exchange(self, up: int, down: int) -> None:
        """Count an upload with its download."""
        self.send(up)
        self.send(down)


@dataclass(frozen=True)
class Setting:
    """What is known before the first pull. Draw only from `rng`, so that a seed fixes the run."""

    horizon: int
    clients: int
    dim: int
    arms: int  # the most that any pull offers
    rng: Generator
    noise_scale: float = 0.0  # for algorithms
    delta: float = 0.1


class Statistics(NamedTuple):
    """The ridge regression that a client decides from. The arrays are copies."""

    gram: Floats  # A = I + sum of x x^T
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

    # One of "asynchronous", "synchronous", "push", "centralised" and "none".
    protocol: ClassVar[str] = "asynchronous"

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    @abstractmethod
    def choose(self, contexts: Floats, statistics: Statistics) -> int:
        """The row of `contexts`, of shape (arms, dim), to pull."""


class Environment(ABC):
    """Draws `theta` and the contexts, each of norm at most 1. The simulator adds the noise."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    def theta(self, rng: Generator) -> Floats:
        """By default, uniform on the unit sphere."""
        direction = rng.standard_normal(self.setting.dim)
        return direction / math.sqrt(math.fsum(direction**2))

    @abstractmethod
    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        """An array (len(pulls), arms, dim) for these consecutive pulls, counted from 0."""
