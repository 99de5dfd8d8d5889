"""One run at a time in a folder.

Snakemake's own lock is a file that outlives a killed run. This one is held by the kernel, which
frees it exactly when its owner dies.
"""

import os
import socket
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from fedbandits.errors import InputError
from fedbandits.files import lock

_OWNER = Path("results/.owner")


def require_posix() -> None:
    """Refuse a system without POSIX, which the workflow's lock and its workers need."""
    if find_spec("fcntl") is None:
        raise InputError(
            "studies need Linux or macOS. On Windows, install fedbandits inside WSL "
            "(https://learn.microsoft.com/windows/wsl/install); `fedbandits run` and fb.simulate "
            "do not need it"
        )


@cache
def hold_folder() -> object:
    """Lock the current folder until this process ends. Raises if another run has locked it."""
    require_posix()
    _OWNER.parent.mkdir(exist_ok=True)
    _OWNER.touch()  # so that a folder which cannot be written is not blamed on the lock
    try:
        held = lock(_OWNER.with_name(".lock"), wait=False)
    except BlockingIOError:
        owner = _OWNER.read_text("utf-8") or "starting"
        raise InputError(
            f"another run is working in this folder ({owner}); wait for it, or use another folder"
        ) from None
    except OSError as error:
        print(
            f"Warning: this file system has no flock ({error.strerror}), so nothing stops a second "
            "run in this folder. Start none, or work on one that is mounted with flock.",
            file=sys.stderr,
        )
        return None
    _OWNER.write_text(f"process {os.getpid()} on {socket.gethostname()}", "utf-8")
    # The open file is the lock, and `cache` keeps it open. Callers have no use for it.
    return held
