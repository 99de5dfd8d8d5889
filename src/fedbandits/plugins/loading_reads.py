"""Notice the data files that a plugin reads as it loads, so that an edit to one loads it again."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

Stamp = tuple[int, int] | None  # a file's time of change and size, or None if it is absent
_recordings: list[set[str]] = []  # one for each plugin that is loading now


@contextmanager
def recording_reads() -> Iterator[set[str]]:
    """Yield a set, which gains the path of each file that the block opens only to read."""
    _install_hook()
    _recordings.append(set())
    try:
        yield _recordings[-1]
    finally:
        _recordings.pop()


def stamp_of(path: str) -> Stamp:
    """What tells whether a file has changed, without reading a large one again."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


@cache
def _install_hook() -> None:
    """Have Python report every opened file to this module. The cache makes it happen once."""
    sys.addaudithook(_on_audit_event)


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    """Python's audit hook: note each file that is opened only to read while a plugin loads."""
    if event == "open" and _recordings:
        file, _, flags = arguments
        if not isinstance(file, int) and not flags & (os.O_WRONLY | os.O_RDWR):
            _recordings[-1].add(os.path.abspath(os.fsdecode(file)))
