"""Write files whole or not at all, lock them, and identify them by content."""

import hashlib
import itertools
import json
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

PACKAGE = Path(__file__).resolve().parent


@contextmanager
def atomic_path(target: str | Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `target` if the block succeeds."""
    target = Path(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(_signed(f".{target.name}.{uuid.uuid4().hex[:8]}"))
    try:
        yield partial
        os.replace(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def _signed(stem: str) -> str:
    """A name that ends in its own checksum, which only `atomic_path` gives to a file."""
    return f"{stem}.{digest(stem)}.partial"


def remove_partial_files(folder: Path) -> None:
    """Remove what `atomic_path` was writing when its process was killed."""
    for path in folder.rglob(".*.partial"):
        if path.name == _signed(path.name.rsplit(".", 2)[0]):
            path.unlink(missing_ok=True)


def set_aside(path: Path) -> Path:
    """Rename a damaged file. It is then the user's to delete, since it may hold their edits."""
    numbers = itertools.chain([""], (f".{count}" for count in itertools.count(2)))
    names = (path.with_name(f"{path.name}{number}.rejected") for number in numbers)
    return path.rename(next(name for name in names if not os.path.lexists(name)))


def write_whole(target: str | Path, content: str | bytes) -> None:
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
    """Wait for a lock, or go on without one. It suits work that is merely wasteful to repeat."""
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
    """A short name for any JSON value."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:8]
