"""Turn numba's long errors into one sentence that names the user's line."""

import re
from pathlib import Path
from traceback import walk_tb
from types import CodeType
from typing import Any

from fedbandits.errors import InputError

# By a pattern in numba's error: what it means for the user.
_PLAIN_REASONS = {
    r"^'NoneType' object has no attribute 'args'": (
        "it changes an array in place that is read-only, or cannot hold the result's type"
    ),
    r"Unknown attribute '(\w+)' of type Self\(": (
        r"self.\1 is not a number, a text or an array that __init__ has set"
    ),
    r"setitem\(readonly array|Cannot modify readonly array": (
        "it writes to a read-only array, such as contexts or statistics; write to a copy"
    ),
}


class NotCompilableError(InputError):
    """A line of a user's rule that cannot be compiled."""

    def __init__(self, file: str, line: int, reason: str) -> None:
        super().__init__(
            f"{file}, line {line}: @fb.compiled cannot compile this: {reason}. Rewrite it, or "
            "remove the decorator to run the rule as plain Python"
        )


def refusal_for(error: Exception, code: CodeType) -> NotCompilableError:
    """The error to show the user, when numba has failed to compile this code of theirs."""
    line = _line_of(error, code.co_filename) or code.co_firstlineno
    return NotCompilableError(code.co_filename, line, _reason_for(error))


def _line_of(error: Exception, file: str) -> int | None:
    """The line of the user's file that numba's error points at, if it points at one."""
    place = getattr(error, "loc", None)
    if place is not None and place.filename == file:
        return int(place.line)
    # numba writes a place as `file (9)` or as `"file", line 9`, with a path of its own choice.
    named = re.search(rf'\b{re.escape(Path(file).name)}(?: \(|", line )(\d+)', str(error))
    if named:
        return int(named[1])
    # If numba itself broke down, the objects that were at work still know their place.
    workers = [frame.f_locals.get("self") for frame, _ in walk_tb(error.__traceback__)]
    places: list[Any] = [getattr(worker, "loc", None) for worker in reversed(workers)]
    return next((int(at.line) for at in places if getattr(at, "filename", None) == file), None)


def _reason_for(error: Exception) -> str:
    """The gist of one of numba's long errors, on one line."""
    # Drop the terminal's colour codes and numba's heading.
    text = re.sub(r"\x1b\[\d+m|Failed in nopython mode pipeline.*\n", "", str(error))
    for pattern, reason in _PLAIN_REASONS.items():
        if found := re.search(pattern, text):
            return found.expand(reason)
    # numba writes `>>>` before a call for which it has no implementation.
    if call := re.search(r">>> (.*)", text):
        return f"numba has no {call[1]:.200}"
    first_line = text.strip().partition("\n")[0]
    return f'numba says "{first_line.rstrip("."):.200}"'
