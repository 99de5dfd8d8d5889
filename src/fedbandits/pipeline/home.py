"""Keep a study running where the home folder is full or read-only."""

import os
import sys
import tempfile
from pathlib import Path

from fedbandits.files import users_cache

_PROBE_BYTES = 2**18  # a full disk still takes an empty file


def avoid_unwritable_cache() -> None:
    """If the user's cache folder cannot be written, use one in the current folder instead."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=cache) as probe:
            probe.write(os.urandom(_PROBE_BYTES))
    except OSError as error:
        os.environ["XDG_CACHE_HOME"] = _cache_here()
        os.environ.setdefault("MPLCONFIGDIR", _cache_here())
        print(
            f"Warning: {cache} cannot be written ({error.strerror}), so .snakemake/cache/ is used "
            "instead. Set XDG_CACHE_HOME to choose another folder.",
            file=sys.stderr,
        )


def keep_jobs_out_of_home() -> None:
    """Give a cluster's jobs a cache in the current folder, since a node may not write to the home.

    Snakemake cannot start without a writable cache. Ours, of compiled code, need not be writable,
    so FEDBANDITS_CACHE first pins it where it is. A user's own XDG_CACHE_HOME is kept.
    """
    os.environ["FEDBANDITS_CACHE"] = str(users_cache().absolute())
    os.environ["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME") or _cache_here()


def _cache_here() -> str:
    """A folder for caches inside the working directory, for when the home folder cannot be used."""
    return os.path.abspath(".snakemake/cache")
