"""Write files whole or not at all, lock them, and identify them by content."""

import hashlib
import itertools
import json
import os
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

PACKAGE = Path(__file__).resolve().parent
_observers: list[Callable[[Path, Path], None]] = []


@contextmanager
def atomic_path(target: str | Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `target` if the block succeeds."""
    target = Path(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(_partial_name(f".{target.name}.{uuid.uuid4().hex[:8]}"))
    try:
        yield partial
        # `observing_writes` registers these, to hear of each file before it is put in place.
        for observer in _observers:
            observer(target, partial)
        os.replace(partial, target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def observing_writes(observer: Callable[[Path, Path], None]) -> Iterator[None]:
    """In this block, `atomic_path` calls `observer(target, new_file)` just before each rename."""
    _observers.append(observer)
    try:
        yield
    finally:
        _observers.remove(observer)


def _partial_name(stem: str) -> str:
    """A temporary file's name. Its checksum tells it from any file that a user has named."""
    return f"{stem}.{digest(stem)}.partial"


def remove_partial_files(folder: Path) -> None:
    """Remove what `atomic_path` was writing when its process was killed."""
    for path in folder.rglob(".*.partial"):
        stem = path.name.rsplit(".", 2)[0]
        if path.name == _partial_name(stem):
            path.unlink(missing_ok=True)


def set_aside(path: Path) -> Path:
    """Rename a damaged file to `<name>.rejected`, and return that path.

    It is not deleted, since it may hold the user's edits.
    """
    numbers = itertools.chain([""], (f".{count}" for count in itertools.count(2)))
    names = (path.with_name(f"{path.name}{number}.rejected") for number in numbers)
    return path.rename(next(name for name in names if not os.path.lexists(name)))


def write_whole(target: str | Path, content: str | bytes) -> None:
    """Write a file so that no reader, and no crash, can leave or see only part of it."""
    with atomic_path(target) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def users_cache() -> Path:
    """The folder for what can be made again: `$FEDBANDITS_CACHE`, or else in the user's cache."""
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("FEDBANDITS_CACHE") or Path(caches, "fedbandits"))


def lock(path: Path, wait: bool) -> IO[bytes]:
    """Lock a file. The kernel frees it when the file is closed or its process dies."""
    import fcntl  # Windows has none, and must still be able to import this module

    file = path.open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except OSError:
        file.close()
        raise
    return file


def locked_if_possible(path: Path) -> AbstractContextManager[object]:
    """Wait for a lock on the file. Where locks do not work, go on without one."""
    try:
        return lock(path, wait=True)
    except (OSError, ImportError):
        return nullcontext()


def sha256_of(paths: Iterable[Path]) -> str:
    """The SHA-256 of the files' contents, joined in the order given."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                digest.update(chunk)
    return digest.hexdigest()


def digest(content: Any) -> str:
    """An eight-character hash of any JSON value."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:8]
