"""Find which stored runs were made by the plugins' code as it is now."""

import itertools
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from fedbandits.errors import InputError
from fedbandits.files import digest
from fedbandits.plugins import finding, tracking
from fedbandits.plugins.contents import changed, digest_of_file
from fedbandits.simulation.batches import batch_name, stored_batches


def frozen_sources(files: list[str]) -> dict[str, str]:
    """By path, the text of these plugin files and of the user's files that they imported.

    The plan stores this snapshot, so an edit during a study does not reach its jobs. Latin-1 turns
    any bytes into text and back without loss.
    """
    paths = {*map(os.path.abspath, files), *finding.imported} if files else set()
    return {
        path: Path(path).read_bytes().decode("latin-1")
        for path in sorted(paths)
        if tracking.is_users(path) and os.path.isfile(path)
    }


def of_plugins(files: tuple[str, ...]) -> str:
    """A digest of these files' content and of their paths, which decide what they import."""
    found = [(os.path.relpath(file), digest_of_file(file)) for file in files]
    return digest([found, os.environ.get("PYTHONPATH", "")]) if files else ""


def code_of_runs(cell_folder: Path, code: str, frozen: Mapping[str, str]) -> str:
    """Name the subfolder of `cell_folder` for the runs of a cell that uses a plugin.

    It is `code`, the digest of the cell's source, or else `code-2`, `code-3` and so on. A plugin
    may read other files, which only its stored runs list. So this is the folder whose runs read
    those files as they are now, or else the first one without runs. `frozen` has the plugins'
    source by path.
    """
    names = itertools.chain([code], (f"{code}-{count}" for count in itertools.count(2)))
    stored = [path.name for path in cell_folder.glob(f"{code}*") if _is_numbered(path.name, code)]
    for name in sorted(stored):
        if stored_batches(cell_folder / name) and not stale_inputs(cell_folder / name, frozen):
            return name
    return next(name for name in names if not stored_batches(cell_folder / name))


def _is_numbered(name: str, code: str) -> bool:
    """Whether a folder's `name` is the digest `code`, alone or with a suffix such as `-2`."""
    return re.fullmatch(rf"{code}(-\d+)?", name) is not None


def stale_inputs(folder: Path, frozen: Mapping[str, str]) -> list[str]:
    """The files that plugins read during this folder's runs, and that have changed or gone since.

    `frozen` has, by path, source from the plan to compare in place of the file on disk.
    """
    from fedbandits.simulation.store import load_header

    inputs: set[tuple[str, str | None]] = set()
    for seeds in stored_batches(folder):
        with suppress(InputError):  # gathering names it, and sets it aside
            inputs.update(load_header(folder / batch_name(seeds)).inputs.items())
    return sorted({path for path, recorded in inputs if changed({path: recorded}, frozen)})
