"""Find what is stored in `results/` that no current code can use."""

import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fedbandits.errors import InputError
from fedbandits.pipeline import fingerprints
from fedbandits.pipeline.lock import hold_folder
from fedbandits.plugins.contents import changed
from fedbandits.simulation.store import NewerFormatError, load_header

_of_run = cache(fingerprints.of_run)


class Leftover(NamedTuple):
    path: Path
    reason: str

    @property
    def size(self) -> int:
        files = self.path.rglob("*") if self.path.is_dir() else [self.path]
        return sum(file.stat().st_size for file in files if file.is_file())


def leftovers(study: Path) -> Iterator[Leftover]:
    """The runs of a cell that the study has dropped are kept, since it may come back."""
    for path in sorted(study.glob("runs/*/*/seeds-*")):
        if reason := _why_useless(path):
            yield Leftover(path, reason)
    for folder in sorted(study.glob("data/*/*/")):
        if folder.is_dir() and not folder.name.endswith(f"-{fingerprints.of_stage('data')}"):
            yield Leftover(folder, "prepared by an earlier reader")


def _why_useless(path: Path) -> str | None:
    if path.suffix == ".rejected":
        return "set aside as damaged"
    try:
        header = load_header(path)
    except NewerFormatError:
        return None
    except InputError:
        return "damaged"
    if header.package != _of_run(tuple(header.modules), "data" in header.problem):
        return "simulated by other code of fedbandits"
    edited = changed(header.inputs, {})
    return f"{edited[0]} has changed since" if edited else None


def remove(found: list[Leftover]) -> None:
    hold_folder()
    for path, _ in found:
        if path.is_dir():
            shutil.rmtree(path)
            continue
        path.unlink()
        for folder in (path.parent, path.parent.parent):
            if not any(folder.iterdir()):
                folder.rmdir()
