"""Find the files of a MovieLens data set in a folder or a zip."""

import hashlib
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from fedbandits.data.damage import reading, refuse_web_page
from fedbandits.errors import InputError


@dataclass(frozen=True)
class Layout:
    """The names and the form of the files in one family of MovieLens releases."""

    ratings: str
    films: str
    tags: str | None
    rating_separator: str
    film_separator: str
    encoding: str

    @property
    def files(self) -> list[str]:
        """The names of this MovieLens release's files: its ratings, its films, and any tags."""
        return [name for name in (self.ratings, self.films, self.tags) if name]


ML_CSV = Layout("ratings.csv", "movies.csv", "tags.csv", ",", ",", "utf-8")
ML_1M = Layout("ratings.dat", "movies.dat", None, "::", "::", "latin-1")
ML_100K = Layout("u.data", "u.item", None, "\t", "|", "latin-1")
LAYOUTS = (ML_CSV, ML_1M, ML_100K)


@dataclass(frozen=True)
class Dataset:
    """A MovieLens release in a folder or a zip."""

    source: Path
    folder: PurePosixPath  # The folder is relative to `source`.
    layout: Layout

    def label(self, name: str) -> str:
        """The path of one of the release's files, for messages."""
        return str(self.source / self.folder / name)

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        """Open one of the release's files, whether it is in a folder or a zip."""
        with reading(self.label(name)):
            if self.source.is_dir():
                with (self.source / self.folder / name).open("rb") as file:
                    yield file
            else:
                member = str(self.folder / name)
                with zipfile.ZipFile(self.source) as archive, archive.open(member) as file:
                    yield file

    def sha256(self) -> str:
        """The hash of the unpacked files joined in order, so a folder and its zip agree."""
        digest = hashlib.sha256()
        for name in self.layout.files:
            with self.open(name) as file:
                while chunk := file.read(1 << 20):
                    digest.update(chunk)
        return digest.hexdigest()


def locate(source: str | Path, label: str | None = None) -> Dataset:
    """The one data set in `source`: at its top, or else one folder down."""
    source = Path(source).expanduser()
    label = label or str(source)
    names = _names_in(source, label)
    found = [
        Dataset(source, name.parent, layout)
        for name in names
        for layout in LAYOUTS
        if name.name == layout.ratings
    ]
    found = [dataset for dataset in found if not dataset.folder.parts] or found
    if not found:
        expected = ", ".join(layout.ratings for layout in LAYOUTS)
        raise InputError(f"{label}: is not a MovieLens data set: it holds none of {expected}.")
    if len(found) > 1:
        choices = ", ".join(str(dataset.folder / dataset.layout.ratings) for dataset in found)
        raise InputError(f"{label}: holds several data sets ({choices}). Point at one of them.")
    (dataset,) = found
    for name in dataset.layout.files:
        if dataset.folder / name not in names:
            raise InputError(f"{label}: has {dataset.layout.ratings} but no {name} beside it.")
        with dataset.open(name) as file:
            refuse_web_page(dataset.label(name), file.read(1024))
    return dataset


def source_files(source: Path) -> list[Path]:
    """The files that identify a data set: its zip, or any in its folder that a layout may read.

    Cells' ids depend on this list and its order, so it takes `ratings.*` with any ending.
    """
    if not source.is_dir():
        return [source]
    names = [Path(name) for layout in LAYOUTS for name in layout.files]
    # The oldest release's files are `u.data` and `u.item`, so there the ending matters.
    patterns = {str(name) if name.stem == "u" else f"{name.stem}.*" for name in names}
    found = (source.glob(depth + pattern) for depth in ("", "*/") for pattern in patterns)
    return sorted(file for files in found for file in files if file.is_file())


def _names_in(source: Path, label: str) -> list[PurePosixPath]:
    """The paths in a zip, or in a folder and its subfolders one level down."""
    if not source.exists():
        raise InputError(f"{label}: no such folder or zip.")
    with reading(label):
        if source.is_dir():
            paths = sorted([*source.glob("*"), *source.glob("*/*")])
            return [PurePosixPath(path.relative_to(source).as_posix()) for path in paths]
        with source.open("rb") as file:
            head = file.read(1024)
        refuse_web_page(label, head)
        if not head.startswith(b"PK"):
            raise InputError(f"{label}: is not a zip. Give the data set's folder or its zip.")
        with zipfile.ZipFile(source) as archive:
            return sorted(map(PurePosixPath, archive.namelist()))
