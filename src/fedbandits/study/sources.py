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
    """Find a file that a study names: beside the study file, or else in the current folder."""
    given = Path(path).expanduser()
    return folder / given if (folder / given).exists() else given


def located_plugin(reference: str, folder: Path) -> str:
    """A plugin's reference with its file located. A name that is no file is returned as it is."""
    if (file := plugins.split_file(reference)) is None:
        return reference
    path, class_name = file
    return str(located(path, folder)) + (f":{class_name}" if class_name else "")


@dataclass(frozen=True)
class Source:
    """A data set, with its local file or folder; without one, it is downloaded."""

    name: str
    options: Dataset
    path: Path | None
    origin: str  # a digest of the content or, for a download, of the address and checksum

    @cached_property
    def shape(self) -> Shape:
        """The data's sizes. A table is read to find them."""
        try:
            return shape_of(self.path, self.options)
        except InputError as error:
            raise InputError(f"datasets.{self.name}: {error}") from None

    @property
    def identity(self) -> str:
        """A digest that changes with the data, or with how it is read."""
        # Left out: where the file is, and how rows are dealt to clients, which a cell records.
        reading = self.options.model_dump(
            exclude={"table", "path", "url", "md5", "clients", "skew"}
        )
        # An option added since the first release enters the digest only if the study sets it.
        unset = reading.keys() - released.DATA_KEYS - self.options.model_fields_set
        return digest([self.origin, {key: reading[key] for key in reading if key not in unset}])


def sources_of(study: Study, folder: Path) -> dict[str, Source]:
    """Each of a study's data sets by name, with its file located and its content's digest."""
    if study.data_path is not None and len(study.datasets) != 1:
        raise InputError(f"data_path: needs exactly one data set, not {len(study.datasets)}")
    sources = {}
    for name, options in study.datasets.items():
        given = study.data_path or options.table or options.path
        if options.sklearn:
            sources[name] = Source(name, options, None, digest(options.sklearn))
            continue
        if given is None:  # a MovieLens release, which is yet to be downloaded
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
