"""The failures that users are told about in one message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from unicodedata import normalize


class FedbanditsError(Exception):
    """A failure whose message says all that a user needs."""


class InputError(FedbanditsError, ValueError):
    """Bad input. The message names the place and the cause."""


class MessageError(InputError):
    """A damaged, repeated or foreign message. It was refused, and changed nothing."""


class PluginError(FedbanditsError):
    """A user's algorithm or environment raised an exception, or broke its contract."""


class BrokenBoundError(FedbanditsError):
    """A run broke an inequality that is proved for it, so the code has a bug."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """Say that `name` is not one of `choices`, and which of them is nearest."""
    valid = sorted(choices)
    folded = {choice.casefold(): choice for choice in valid}
    nearest = get_close_matches(normalize("NFKC", str(name)).casefold(), folded, n=1, cutoff=0.5)
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    return f"unknown {kind} {name!r}.{hint} Valid choices: {', '.join(valid) or 'none'}."


def one_line(error: BaseException) -> str:
    """A failure that is not ours, for the terminal."""
    if isinstance(error, MemoryError):
        return f"not enough memory ({str(error) or 'none is left'}); lower clients, dim or cores"
    return str(error) if isinstance(error, OSError) else f"{error!r:.2000}"
