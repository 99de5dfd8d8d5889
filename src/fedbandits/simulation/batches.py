"""Split a cell's seeds into jobs, around the batches that are already stored."""

import os
import re
from pathlib import Path

FIRST_TUNING_SEED = 2 * 10**9  # beyond every reported seed
_STORED = re.compile(r"seeds-(0|[1-9][0-9]*)-(0|[1-9][0-9]*)\.parquet")


def batch_name(seeds: range) -> str:
    """The name of the file that stores the runs of these seeds."""
    return f"seeds-{seeds[0]}-{seeds[-1]}.parquet"


def seeds_in(name: str) -> range | None:
    """The seeds in a stored batch's file name, or None if it is no such name."""
    match = _STORED.fullmatch(name)
    return range(int(match[1]), int(match[2]) + 1) if match else None


def stored_batches(folder: Path) -> list[range]:
    """The seeds of each batch that is stored in this folder."""
    try:
        return [seeds for name in os.listdir(folder) if (seeds := seeds_in(name))]
    except (FileNotFoundError, NotADirectoryError):
        return []


def cover(seeds: range, size: int, stored: list[range]) -> list[range]:
    """Split `seeds` into batches, one for each job, so that no stored run is simulated again.

    `stored` has the seeds of each batch already on disk. Such a batch is used whole, even if it has
    other seeds too. The gaps between them are filled with new batches of at most `size` seeds.
    """
    # A stack of the stored batches. On top is the earliest, and of those the longest.
    waiting = sorted(stored, key=lambda batch: (batch.start, -batch.stop), reverse=True)
    batches = []
    start = seeds.start
    while start < seeds.stop:
        while waiting and waiting[-1].stop <= start:
            waiting.pop()
        if waiting and waiting[-1].start <= start:
            batches.append(waiting.pop())
        else:
            next_stored = waiting[-1].start if waiting else seeds.stop
            batches.append(range(start, min(start + size, next_stored, seeds.stop)))
        start = batches[-1].stop
    return batches
