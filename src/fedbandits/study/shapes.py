"""The real shape of a data set, which decides what its jobs ask a cluster for."""

from pathlib import Path
from typing import NamedTuple

from fedbandits.data.datasets import read_dataset
from fedbandits.study.model import Dataset

_SMALL_RELEASES = ("ml-latest-small", "ml-100k")
_RATING_BYTES = 27


class Shape(NamedTuple):
    rows: int  # the pulls, or a log's rows
    clients: int | None  # None if the rows are to be dealt out
    dim: int
    arms: int
    held_bytes: int  # while it is played
    reading_bytes: int
    tells_noise: bool = False
    has_labels: bool = False


def shape_of(path: Path | None, options: Dataset) -> Shape:
    if options.movielens:
        return _guess_for_movielens(path, options)
    from fedbandits.data.records import Events

    record = read_dataset(path or "", options.model_dump())
    held = sum(getattr(part, "nbytes", 0) for part in vars(record).values())
    clients = None if record.clients is None else int(record.clients.max()) + 1
    reading = 5 * max(held, path.stat().st_size if path else 0)
    if isinstance(record, Events):
        arms = int((record.offsets[1:] - record.offsets[:-1]).max())
        sizes = len(record.clients), clients, record.features.shape[1], arms
        return Shape(*sizes, held, reading, tells_noise=record.noise_levels is not None)
    sizes = len(record.arms), clients, record.width * record.arm_count, record.arm_count
    return Shape(*sizes, held, reading, has_labels=record.rewards is None)


def _guess_for_movielens(path: Path | None, options: Dataset) -> Shape:
    """It may not be downloaded yet. Its releases are alike but for their size."""
    if path is None:
        size = 3 * 10**6 if options.movielens in _SMALL_RELEASES else 10**9
    elif path.is_dir():
        size = sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
    else:
        size = 4 * path.stat().st_size
    ratings = size // _RATING_BYTES + 1
    clients = ratings // max(4 * options.min_ratings, 100) + 1
    return Shape(ratings // 5 + 1, clients, options.dim, 0, 2 * size, 8 * size)
