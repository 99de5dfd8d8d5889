"""The real shape of a data set, which decides what its jobs ask a cluster for."""

from pathlib import Path
from typing import NamedTuple

from fedbandits.data.datasets import read_dataset
from fedbandits.study.dataset import Dataset

_SMALL_RELEASES = ("ml-latest-small", "ml-100k")
_RATING_BYTES = 27


class Shape(NamedTuple):
    """The sizes of a data set, and the memory that it needs."""

    # `rows` counts the pulls, or all the rows of a log.
    rows: int
    # `clients` is None if the data names none, so that its rows are dealt out to clients.
    clients: int | None
    dim: int
    arms: int
    # The data takes this much memory while it is played, and while it is read.
    held_bytes: int
    reading_bytes: int
    tells_noise: bool = False
    has_labels: bool = False


def shape_of(path: Path | None, options: Dataset) -> Shape:
    """Read a table to find its sizes, or estimate those of a MovieLens release."""
    if options.movielens:
        return _guess_for_movielens(path, options)
    from fedbandits.data.records import Events

    record = read_dataset(path or "", options.model_dump())
    held = sum(getattr(value, "nbytes", 0) for value in vars(record).values())
    clients = None if record.clients is None else int(record.clients.max()) + 1
    # Reading takes about five times the larger of the file and the arrays.
    reading = 5 * max(held, path.stat().st_size if path else 0)
    if isinstance(record, Events):  # each event lists its arms, whose features start at `offsets`
        _, dim = record.features.shape
        return Shape(
            rows=len(record.clients),
            clients=clients,
            dim=dim,
            arms=int((record.offsets[1:] - record.offsets[:-1]).max()),
            held_bytes=held,
            reading_bytes=reading,
            tells_noise=record.noise_levels is not None,
        )
    # Otherwise each row has one set of features, and each arm its own block of the context.
    return Shape(
        rows=len(record.arms),
        clients=clients,
        dim=record.width * record.arm_count,
        arms=record.arm_count,
        held_bytes=held,
        reading_bytes=reading,
        has_labels=record.rewards is None,
    )


def _guess_for_movielens(path: Path | None, options: Dataset) -> Shape:
    """Estimate the shape from the size, because the release may not be downloaded yet.

    The factors are rough, since the result only sizes what jobs ask a cluster for: about a fifth of
    the ratings become events, and a client has about four times `min_ratings`.
    """
    if path is None:
        size = 3 * 10**6 if options.movielens in _SMALL_RELEASES else 10**9
    elif path.is_dir():
        size = sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
    else:
        size = 4 * path.stat().st_size  # a zip unpacks to about four times its size
    ratings = size // _RATING_BYTES + 1
    clients = ratings // max(4 * options.min_ratings, 100) + 1
    return Shape(
        rows=ratings // 5 + 1,
        clients=clients,
        dim=options.dim,
        arms=0,  # the study chooses how many films are on offer
        held_bytes=2 * size,
        reading_bytes=8 * size,
    )
