"""The record of the files that the workflow made. Only those are removed or replaced unasked."""

import re
import shutil
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from pathlib import Path

from fedbandits.files import atomic_path, sha256_of, write_whole

_LINE = re.compile(r"^([0-9a-f]{64})  (.+?)\r?$", re.MULTILINE)


class Manifest:
    """The file `.manifest` in a folder, in the format of `sha256sum`. A path's last line counts.

    Its paths start where the workflow runs, so in a copied folder it covers no file.
    """

    def __init__(self, folder: str | Path) -> None:
        self.file = Path(folder, ".manifest")

    @cached_property
    def digests(self) -> dict[Path, str]:
        """The recorded SHA-256 of each path."""
        text = self.file.read_text("utf-8", "replace") if self.file.exists() else ""
        return {Path(path): digest for digest, path in _LINE.findall(text)}

    def made(self, path: Path) -> bool:
        """Whether the workflow made this file, and nobody has changed it since."""
        is_recorded = path in self.digests and path.is_file() and not path.is_symlink()
        return is_recorded and sha256_of([path]) == self.digests[path]

    def was_changed(self, path: Path) -> bool:
        """Whether the workflow made a file here, and it now has other content."""
        return path in self.digests and path.is_file() and sha256_of([path]) != self.digests[path]

    def record(self, paths: Iterable[str | Path]) -> None:
        """Record these files' digests in one write, since several jobs may record at once."""
        self.append({path: sha256_of([path]) for path in map(Path, paths) if path.is_file()})

    def append(self, digests: dict[Path, str]) -> None:
        """Record that the workflow's file at each of these paths has this SHA-256."""
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with self.file.open("ab", buffering=0) as file:
            file.write(_lines(digests).encode())
        if "digests" in vars(self):  # the file has been read already
            self.digests.update(digests)

    def compact(self) -> None:
        """Leave one line for each file that still exists. No job may be running."""
        existing = {path: digest for path, digest in self.digests.items() if path.exists()}
        write_whole(self.file, _lines(existing))

    def remove(self, path: Path) -> None:
        """Remove the file if the workflow made it, and otherwise leave it."""
        if self.made(path):
            path.unlink()


def keep_users_files(paths: Iterable[str | Path], results: str | Path) -> list[str]:
    """Copy to `kept/` any of these files that is not as the workflow wrote it. Returns a notice.

    Call it just before they are replaced. Empty files, such as a killed job's log, are not copied.
    """
    manifest = Manifest(results)
    existing = [path for path in map(Path, paths) if path.is_file() and path.stat().st_size]
    return keep_copies([path for path in existing if not manifest.made(path)], results)


def keep_copies(paths: Iterable[Path], results: str | Path) -> list[str]:
    """Copy the user's files into `results/kept/` before they are replaced. Returns a notice."""
    paths = [path for path in paths if path.is_file()]
    if not paths:
        return []
    folder = Path(results, "kept", f"{datetime.now():%Y-%m-%d-%H%M%S-%f}")
    for path in paths:
        inner = path.relative_to(results) if path.is_relative_to(results) else path
        with atomic_path(folder / inner) as partial:
            shutil.copy2(path, partial)
    others = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
    return [
        f"Warning: the workflow is to replace {paths[0]}{others}, which it has no record of "
        f"making as found. Copies are kept in {folder}/."
    ]


def _lines(digests: dict[Path, str]) -> str:
    """The digests as `sha256sum` prints them, which is the format of a manifest."""
    return "".join(f"{digests[path]}  {path.as_posix()}\n" for path in sorted(digests))
