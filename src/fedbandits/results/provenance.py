"""What a study's runs came from, and whether they may be averaged together."""

import subprocess
from collections import defaultdict
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fedbandits.errors import InputError
from fedbandits.files import PACKAGE
from fedbandits.plugins.contents import changed
from fedbandits.simulation.store import SIMULATING_LIBRARIES, Header

_PUBLISHED = (":!figures", ":!paper_results")  # publishing changes these, and no result


class Provenance:
    """Collects the processors, libraries, plugins' files and data behind the stored runs."""

    def __init__(self) -> None:
        """Start an empty record of what a study's runs came from, which `add` fills."""
        self.cpu_seconds: dict[str, float] = defaultdict(float)  # by processor
        self.libraries: dict[str, set[str]] = defaultdict(set)  # each one's versions
        self.inputs: set[tuple[str, str | None]] = set()  # (path, digest) of what plugins read
        self.data: dict[str, dict[str, str]] = defaultdict(dict)  # a cell, by data set and digest

    def add(self, header: Header) -> None:
        """Note the CPU time, libraries, plugins' files and data behind one stored batch of runs."""
        self.cpu_seconds[header.processor] += header.cpu_seconds
        self.inputs.update(header.inputs.items())
        for name, found in header.libraries.items():
            self.libraries[name].add(found)
        if header.data_digest:
            self.data[header.problem["data"]][header.data_digest] = header.cell

    def check(self, planned_source: Mapping[str, str]) -> list[str]:
        """Raise if the runs mix data or plugins that differ, and return warnings of lesser faults.

        `planned_source` has the plugins' source, by path, as it was when the study was planned.
        """
        for name, cells in self.data.items():
            if len(cells) > 1:
                raise InputError(
                    f"the cells {' and '.join(cells.values())} played different downloads of "
                    f"{name}; delete this study's runs/ folder, and run the same command again"
                )
        warnings = []
        edited = {path for path, digest in self.inputs if changed({path: digest}, planned_source)}
        for path in sorted(edited):
            if path.endswith(".py"):
                raise InputError(
                    f"{path} was edited while the study ran; run the same command again"
                )
            warnings.append(
                f"Warning: {path}, which a plugin read, has changed since. Run it again."
            )
        for name, found in self.libraries.items():
            installed = {version(name)} if name in SIMULATING_LIBRARIES else set()
            if len(found | installed) > 1:
                warnings.append(
                    f"Warning: stored runs were simulated with {name} "
                    f"{' and '.join(sorted(found))}, and this is {version(name)}. Delete the "
                    "study's runs/ folder to have one version."
                )
        return warnings

    def record(self) -> dict[str, Any]:
        """The content of compute.json: CPU seconds, libraries' versions and git commits."""
        libraries = {name: sorted(found) for name, found in self.libraries.items()}
        return {"cpu_seconds": self.cpu_seconds, "libraries": libraries, "commits": commits()}


def commits() -> dict[str, str]:
    """The git commit of the package's source, and of the current folder, where there is one.

    A commit ends in `-dirty` if files that git tracks have been changed since.
    """
    found = {"fedbandits": _commit_of(PACKAGE, "__init__.py"), "study": _commit_of(Path(), ".")}
    return {name: commit for name, commit in found.items() if commit}


def _commit_of(folder: Path, tracked: str) -> str | None:
    """The git commit of a folder, with `-dirty` if it has changes.

    It is None unless git tracks the path `tracked` there, since an installed package may lie inside
    some other project's repository.
    """

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()

    try:
        git("ls-files", "--error-unmatch", tracked)
        # `_PUBLISHED` excludes the published folders, whose changes affect no result.
        changes = git("status", "--porcelain", "--untracked-files=no", "--", ".", *_PUBLISHED)
        return git("rev-parse", "HEAD") + ("-dirty" if changes else "")
    except (OSError, subprocess.CalledProcessError):  # no git, no repository, or no commit yet
        return None
