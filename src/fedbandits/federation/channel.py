"""The class that a user extends to change or drop messages on their way."""

from abc import ABC, abstractmethod

from fedbandits.federation.message import Message
from fedbandits.interfaces import Setting


class Channel(ABC):
    """Stands between the parties, and sees every message that is counted."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    @abstractmethod
    def carry(self, message: Message) -> Message | None:
        """Return `message`, or `message.changed(**arrays, bits=...)`, or None to drop it."""
