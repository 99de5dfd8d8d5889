"""Which stored runs are those of the code as it is now."""

import os
from collections.abc import Mapping
from pathlib import Path

from fedbandits.errors import InputError
from fedbandits.plugins import finding, tracking
from fedbandits.plugins.contents import changed, digest_of_file
from fedbandits.study.sources import digest


def frozen_sources(files: list[str]) -> dict[str, str]:
    """These plugins' files, and all of the user's that loading them imported."""
    paths = {*map(os.path.abspath, files), *finding.imported} if files else set()
    return {
        path: Path(path).read_bytes().decode("latin-1")
        for path in sorted(paths)
        if tracking.is_users(path) and os.path.isfile(path)
    }


def of_plugins(files: tuple[str, ...]) -> str:
    """Where they are counts, since it decides what they import."""
    found = [(os.path.relpath(file), digest_of_file(file)) for file in files]
    return digest([found, os.environ.get("PYTHONPATH", "")]) if files else ""


def code_of_runs(cell_folder: Path, code: str, frozen: Mapping[str, str]) -> str:
    """The folder for a cell with plugins. What they import is known only from runs already stored.

    A folder is passed over if its runs read a file that has changed since, and the next one is
    named after the files as they are now. So undoing an edit finds the earlier runs again.
    """
    from fedbandits.simulation.store import load_header

    while True:
        inputs: set[tuple[str, str | None]] = set()
        for path in (cell_folder / code).glob("seeds-*.parquet"):
            try:
                inputs.update(load_header(path).inputs.items())
            except InputError:
                continue  # gathering names it, and sets it aside
        stale = sorted({path for path, was in inputs if changed({path: was}, frozen)})
        if not stale:
            return code
        code = digest([code, [(path, digest_of_file(path)) for path in stale]])
