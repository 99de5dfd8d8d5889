"""Locate the files that a study names, and identify its data sets by content."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fedbandits import plugins
from fedbandits.data.movielens.releases import NAMES
from fedbandits.data.origin import files_of, origin_of
from fedbandits.errors import InputError, unknown
from fedbandits.files import digest
from fedbandits.registry import released
from fedbandits.study.dataset import Dataset
from fedbandits.study.schema import Study
from fedbandits.study.shapes import Shape, shape_of


def located(path: str, folder: Path) -> Path:
    """A relative path is tried beside the study file, then in the current folder."""
    given = Path(path).expanduser()
    return folder / given if (folder / given).exists() else given


def located_plugin(reference: str, folder: Path) -> str:
    if (file := plugins.split_file(reference)) is None:
        return reference
    return str(located(file[0], folder)) + (f":{file[1]}" if file[1] else "")


@dataclass(frozen=True)
class Source:
    """A data set, with its local file or folder; without one, it is downloaded."""

    name: str
    options: Dataset
    path: Path | None
    origin: str  # a digest of the content or, for a download, of the address and checksum

    @cached_property
    def shape(self) -> Shape:
        try:
            return shape_of(self.path, self.options)
        except InputError as error:
            raise InputError(f"datasets.{self.name}: {error}") from None

    @property
    def identity(self) -> str:
        """A digest that changes with the data, or with how it is read."""
        reading = self.options.model_dump(
            exclude={"table", "path", "url", "md5", "clients", "skew"}
        )
        # An option added since the first release enters the digest only if the study sets it.
        later = reading.keys() - released.DATA_KEYS - self.options.model_fields_set
        return digest([self.origin, {k: v for k, v in reading.items() if k not in later}])


def sources_of(study: Study, folder: Path) -> dict[str, Source]:
    if study.data_path is not None and len(study.datasets) != 1:
        raise InputError(f"data_path: needs exactly one data set, not {len(study.datasets)}")
    sources = {}
    for name, options in study.datasets.items():
        given = study.data_path or options.table or options.path
        if options.sklearn:
            sources[name] = Source(name, options, None, digest(options.sklearn))
            continue
        if given is None:
            if options.url is None and options.movielens not in NAMES:
                message = unknown("release", options.movielens, NAMES)
                raise InputError(f"datasets.{name}.movielens: {message}")
            origin = digest([options.movielens, options.url, options.md5])
            sources[name] = Source(name, options, None, origin)
            continue
        path = located(given, folder)
        try:
            origin = origin_of(files_of(path, options.movielens is not None))
        except OSError as error:
            raise InputError(f"datasets.{name}: cannot read {path}: {error.strerror}") from None
        sources[name] = Source(name, options, path, origin)
    return sources
