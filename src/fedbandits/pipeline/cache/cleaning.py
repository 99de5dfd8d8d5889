"""Find what the workflow stored in `results/` and no current code can use.

A file counts as the workflow's if the manifest has it, or if its content proves it: earlier
releases kept no manifest.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fedbandits.data import prepared
from fedbandits.errors import InputError
from fedbandits.pipeline.cache import fingerprints
from fedbandits.pipeline.cache.manifest import Manifest
from fedbandits.pipeline.cache.plugin_runs import stale_inputs
from fedbandits.simulation.batches import seeds_in
from fedbandits.simulation.integrity import open_in_place

_of_run = cache(fingerprints.of_run)


class Leftover(NamedTuple):
    """A stored file that can be deleted, and why."""

    path: Path
    reason: str


def is_copy(results: Path) -> bool:
    """Whether the folder's files were made for a study of another name."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return bool(
            # The saved plan has the name. If that cannot be read, the tables have it too.
            json.loads((results / "plan.json").read_bytes())["outline"]["name"] != results.name
        )
    with suppress(OSError, ValueError, KeyError, TypeError):
        return bool(
            json.loads((results / "tables/study.json").read_bytes())["name"] != results.name
        )
    return False


def leftovers(results: Path) -> Iterator[Leftover]:
    """The stored runs and prepared data that outdated code made, for `fedbandits clean`.

    Runs whose plugin read a file that was since edited count too. The runs of a cell that the study
    has dropped are kept, since it may come back.
    """
    manifest = Manifest(results)
    edited_in = cache(_edited_input)
    for path in sorted(results.glob("runs/*/*/seeds-*.parquet")):
        if seeds_in(path.name) is None or path.is_symlink() or manifest.was_changed(path):
            continue
        try:
            header = open_in_place(path).header
        except InputError:
            continue
        # `package` is the digest of the source that simulated the runs. Compare it with today's.
        if header.package != _of_run(tuple(header.modules), "data" in header.problem):
            yield Leftover(path, "simulated by other code of fedbandits")
        elif edited := edited_in(path.parent):
            yield Leftover(path, f"{edited} has changed since")
    # The name of a folder of prepared data ends in the digest of the code that read it.
    current = f"-{fingerprints.of_data()}"
    for path in sorted(results.glob("data/*/*/*.npz")):
        if not path.parent.name.endswith(current) and _was_prepared(path, results, manifest):
            yield Leftover(path, "prepared by an earlier reader")


def _edited_input(folder: Path) -> str | None:
    """The first file that this folder's runs read and that was edited since, if any.

    A missing file does not count, since it may be put back.
    """
    return next((path for path in stale_inputs(folder, {}) if os.path.exists(path)), None)


def _was_prepared(path: Path, results: Path, manifest: Manifest) -> bool:
    """Whether the workflow wrote this data file. Without a record, its log and content decide."""
    if path in manifest.digests:
        return manifest.made(path)
    # The path ends in <data set>/<digests>/<file>, from which its job's log is named.
    dataset, code = path.parts[-3:-1]
    log = results / "logs" / "data" / f"{dataset}-{path.stem}-{code}.log"
    return log.exists() and not path.is_symlink() and prepared.is_prepared(path)


def remove(found: list[Leftover]) -> None:
    """Delete the leftovers, and the folders that this leaves empty."""
    for path, _ in found:
        path.unlink()
        with suppress(OSError):
            path.parent.rmdir()
            path.parent.parent.rmdir()
