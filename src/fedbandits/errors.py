"""The failures that users are told about in one message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from unicodedata import normalize


class FedbanditsError(Exception):
    """The base class of this package's errors. The message says all that a user needs.

    Examples
    --------
    >>> import fedbandits as fb
    >>> try:
    ...     fb.Problem.generate("sphear")
    ... except fb.FedbanditsError as error:
    ...     print(error)
    unknown environment 'sphear'. Did you mean 'sphere'? ...
    """


class InputError(FedbanditsError, ValueError):
    """Bad input. The message names the place and the cause. It is a `ValueError` too.

    Examples
    --------
    >>> import fedbandits as fb
    >>> fb.Ridge(3, ridge=0)
    Traceback (most recent call last):
    fedbandits.errors.InputError: Ridge: ridge should be a number above 0, not 0
    """


class MessageError(InputError):
    """A message was damaged, repeated, or meant for another party. It changed nothing.

    Examples
    --------
    >>> import fedbandits as fb
    >>> fb.Message.from_bytes(b"FBM2 and no more")
    Traceback (most recent call last):
    fedbandits.errors.MessageError: the message is damaged or cut short
    """


class PluginError(FedbanditsError):
    """A class of yours raised an exception, or returned something that it may not.

    The original exception is this one's `__cause__`.

    Examples
    --------
    >>> import fedbandits as fb
    >>> class OutOfRange(fb.ChoiceRule):
    ...     def choose(self, contexts, statistics):
    ...         return len(contexts)
    >>> fb.simulate(fb.Problem.generate(horizon=10, arms=3), OutOfRange)
    Traceback (most recent call last):
    fedbandits.errors.PluginError: at pull 0: ...choose() must return 0 to 2...
    """


class BrokenBoundError(FedbanditsError):
    """A study's run broke an inequality that is proved for it, so the code has a bug.

    Examples
    --------
    It is not the fault of your input, so a handler of `InputError` lets it through.

    >>> import fedbandits as fb
    >>> issubclass(fb.BrokenBoundError, fb.InputError)
    False
    """


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """Say that `name` is not one of `choices`, and which of them is nearest."""
    valid = sorted(choices)
    folded = {choice.casefold(): choice for choice in valid}
    nearest = get_close_matches(normalize("NFKC", str(name)).casefold(), folded, n=1, cutoff=0.5)
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    return f"unknown {kind} {name!r}.{hint} Valid choices: {', '.join(valid) or 'none'}."


def one_line(error: BaseException) -> str:
    """Describe an exception from outside this package in one line, for the terminal."""
    if isinstance(error, MemoryError):
        return f"not enough memory ({str(error) or 'none is left'}); lower clients, dim or cores"
    return str(error) if isinstance(error, OSError) else f"{error!r:.2000}"
