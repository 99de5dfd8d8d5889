"""The class that a user extends to change or drop messages on their way."""

from abc import ABC, abstractmethod
from typing import ClassVar

from fedbandits.federation.message import Message
from fedbandits.interfaces import Setting


class Channel(ABC):
    """The base class of a channel, which changes or drops messages in a simulated network.

    One object sees every counted message, in the order of sending.

    Parameters
    ----------
    setting : Setting
        The problem's sizes, and a random generator.

    Attributes
    ----------
    is_condition : bool
        Set it to True on the class for an attack or a fault. The channel is then part of the
        problem, as `loss` is, and methods are compared at each value of its parameters. An
        algorithm with no network accepts such a channel, and plays as it would without it.

    Examples
    --------
    >>> import fedbandits as fb
    >>> import numpy as np
    >>> class SinglePrecision(fb.Channel):
    ...     def carry(self, message):
    ...         rounded = {name: np.float32(value) for name, value in message.arrays.items()}
    ...         return message.changed(**rounded, bits=32 * message.scalars)
    >>> problem = fb.Problem.generate(horizon=20, dim=3)
    >>> totals = fb.simulate(problem, "fedlinucb", channel=SinglePrecision).totals
    >>> totals["bits"] / totals["scalars"]
    32.0
    """

    is_condition: ClassVar[bool] = False

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    @abstractmethod
    def carry(self, message: Message) -> Message | None:
        """Decide what arrives in place of a message.

        Parameters
        ----------
        message : Message
            A copy of the message that was sent, whose arrays you may write to.

        Returns
        -------
        Message or None
            `message` itself, or `message.changed(...)` with arrays of the same shapes, or None to
            drop it. A dropped message is still counted.
        """
