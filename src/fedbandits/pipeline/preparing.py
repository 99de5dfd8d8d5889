"""The steps that fetch a data set and prepare it for play."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fedbandits.data.datasets import read_dataset
from fedbandits.data.origin import files_of, origin_of
from fedbandits.errors import InputError
from fedbandits.pipeline.step_result import StepResult


def download(*, options: dict[str, Any], output: str, **_: Any) -> None:
    from fedbandits.data import movielens

    movielens.download(options["movielens"], output, options["url"], options["md5"])


def film_features(**spec: Any) -> None:
    from fedbandits.data import movielens

    _prepare(lambda: movielens.film_features(spec["source"], spec["options"]["dim"]), **spec)


def liked_events(*, films: str, **spec: Any) -> StepResult:
    from fedbandits.data import movielens, prepared, records

    features = prepared.load(films, records.Films)
    least = spec["options"]["min_ratings"]
    return _prepare(lambda: movielens.liked_events(spec["source"], features, least), **spec)


def read_table(**spec: Any) -> StepResult:
    return _prepare(lambda: read_dataset(spec["source"], spec["options"]), **spec)


def _prepare(
    read: Callable[[], Any],
    *,
    name: str,
    source: str,
    origin: str | None,
    options: dict[str, Any],
    output: str,
) -> StepResult:
    """The result is stored under the planned content's name, so the files must still have it."""
    from fedbandits.data import prepared

    changed = InputError(
        f"datasets.{name}: {source} has changed since the study was planned; restore it, or run "
        "the same command again to use it as it is now"
    )
    files = files_of(Path(source), options["movielens"] is not None) if origin else []
    before = _stamps(files)
    if origin and origin_of(files) != origin:
        raise changed
    record = read()
    if _stamps(files) != before:
        raise changed
    prepared.save(record, output)
    return StepResult([f"[{name}] {record.description}"])


def _stamps(files: list[Path]) -> list[tuple[int, ...]]:
    return [(found.st_ino, found.st_size, found.st_ctime_ns) for found in map(os.stat, files)]
