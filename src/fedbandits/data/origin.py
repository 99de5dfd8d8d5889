"""Identify a data set by the content of its files."""

from pathlib import Path

from fedbandits.data.movielens.layouts import source_files
from fedbandits.files import sha256_of


def files_of(path: Path, is_movielens: bool) -> list[Path]:
    """The files whose content identifies a data set: a table, or a MovieLens release's files."""
    return source_files(path) if is_movielens else [path]


def origin_of(files: list[Path]) -> str:
    """A short digest of the files' content."""
    return sha256_of(files)[:8]
