"""Phrases that the readers' descriptions and refusals share."""

from collections.abc import Sequence

LEAVE_IT_OUT = "If this column is no feature, leave it out with the `ignore` option (--ignore)."
READ_IT_AS_CATEGORIES = (
    "If a feature holds codes and not numbers, list it in the `categories` option (--category)."
)
READ_IT_AS_A_LOG = (
    "For the log of a policy, with one row for each decision, use --logged (`from_log` in Python)."
)
NEEDS_EVERY_REWARD = (
    "Only one reward is filled in per event, as in the log of a single policy. "
    f"Every arm needs a reward, because a simulation may pull any of them. {READ_IT_AS_A_LOG}"
)


def counted(count: int, noun: str) -> str:
    """A count with its noun, as in `1 row` or `2,000 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(value: object, width: int = 60) -> str:
    """A user's value, with control characters escaped, cut to fit a message."""
    text = str(value)
    return repr(text if len(text) <= width else f"{text[:width]}...")


def listed(names: Sequence[str], most: int = 12) -> str:
    """The first few names, each in quotes."""
    return joined([quoted(name) for name in names], most)


def joined(phrases: Sequence[str], most: int = 12) -> str:
    """The first `most` phrases with commas between them, and a count of the rest."""
    shown = ", ".join(phrases[:most])
    return shown if len(phrases) <= most else f"{shown} and {len(phrases) - most:,} more"
