"""The class that a user extends to change or drop messages on their way."""

from abc import ABC, abstractmethod
from typing import ClassVar

from fedbandits.federation.message import Message
from fedbandits.interfaces import Setting


class Channel(ABC):
    """Stands between the parties, and sees every message that is counted."""

    # True for an attack or a fault: it is then part of the problem, and no choice of the method's.
    is_condition: ClassVar[bool] = False

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    @abstractmethod
    def carry(self, message: Message) -> Message | None:
        """Return `message`, or `message.changed(**arrays, bits=...)`, or None to drop it."""
