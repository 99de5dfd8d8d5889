"""One run at a time in a folder.

Snakemake's own lock is a file that outlives a killed run. This one is held by the kernel, which
frees it exactly when its owner dies.
"""

import os
import socket
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from fedbandits.errors import InputError

_OWNER = Path("results/.owner")


@cache
def hold_folder() -> BaseFileLock:
    """Take the lock for the rest of this process's life, or refuse."""
    _OWNER.parent.mkdir(exist_ok=True)
    lock = FileLock(_OWNER.with_name(".lock"), thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        owner = _OWNER.read_text() if _OWNER.exists() else "starting"
        raise InputError(
            f"another run is working in this folder ({owner}); wait for it, or use another folder"
        ) from None
    _OWNER.write_text(f"process {os.getpid()} on {socket.gethostname()}")
    return lock
