"""Read a data set once, and store it in the form in which it is played."""

import os
from collections.abc import Callable
from pathlib import Path

from fedbandits.data import movielens, prepared
from fedbandits.data.datasets import read_dataset
from fedbandits.data.origin import files_of, origin_of
from fedbandits.data.records import Decisions, Events, Films, Ratings
from fedbandits.errors import InputError
from fedbandits.pipeline.frozen_plan import DataArguments


def film_features(data: DataArguments, output: str) -> None:
    """Store the features of a MovieLens release's films."""
    _prepare(lambda: movielens.film_features(data["source"], data["options"]["dim"]), data, output)


def liked_events(data: DataArguments, films: str, output: str) -> str:
    """Turn MovieLens ratings into events, each with a film that its user liked, and store them.

    `films` is the file of the films' features. Returns a description of the data, for the user.
    """
    features = prepared.load(films, Films)
    least = data["options"]["min_ratings"]
    return _prepare(lambda: movielens.liked_events(data["source"], features, least), data, output)


def read_table(data: DataArguments, output: str) -> str:
    """Store a user's table, and return its description."""
    return _prepare(lambda: read_dataset(data["source"], data["options"]), data, output)


def _prepare(
    read: Callable[[], Events | Decisions | Ratings | Films], data: DataArguments, output: str
) -> str:
    """Store the data set that `read` returns in `output`, and return a line that describes it.

    It is refused if its files change while they are read, or no longer have the digest `origin`
    that they had when the study was planned.
    """
    changed = InputError(
        f"datasets.{data['name']}: {data['source']} has changed since the study was planned; "
        "restore it, or run the same command again to use it as it is now"
    )
    is_movielens = data["options"]["movielens"] is not None
    files = files_of(Path(data["source"]), is_movielens) if data["origin"] else []
    before = _stamps(files)
    if data["origin"] and origin_of(files) != data["origin"]:
        raise changed
    record = read()
    if _stamps(files) != before:
        raise changed
    prepared.save(record, output)
    return f"[{data['name']}] {record.description}"


def _stamps(files: list[Path]) -> list[tuple[int, ...]]:
    """Each file's inode, size and time of change, which show whether it was written meanwhile."""
    return [(found.st_ino, found.st_size, found.st_ctime_ns) for found in map(os.stat, files)]
