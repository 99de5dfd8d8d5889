"""Prepare the results folder for a study, without losing any file of the user's."""

import json
import os
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

from fedbandits.errors import InputError
from fedbandits.files import remove_partial_files, set_aside
from fedbandits.pipeline import publish
from fedbandits.pipeline.cache.manifest import Manifest, keep_copies
from fedbandits.pipeline.cache.receipts import Receipts
from fedbandits.pipeline.frozen_plan import FrozenPlan
from fedbandits.pipeline.lock import hold_folder

# A figure's files in these folders are removed when the study no longer has that figure.
_DRAWN = ("figures", "notebooks", "paper")


def lock_and_sweep(study: FrozenPlan) -> None:
    """Take the folder's lock, and remove what killed runs left half-written."""
    hold_folder()
    for folder in (Path(study.results), publish.FIGURES, publish.TABLES):
        remove_partial_files(folder)


def claim(study: FrozenPlan, receipts: Receipts) -> Path:
    """Remove the figures that the study has dropped, and save the study as it is run."""
    _tell_of_another_file(study)
    manifest = protect(study, receipts)
    wanted = {Path(path) for path in (*study.derived(), *study.notebooks())}
    drawn = [Path(study.results, name) for name in _DRAWN]
    for path in manifest.digests.keys() - wanted:
        if path.parent in drawn:
            manifest.remove(path)
    manifest.compact()
    saved = study.save()
    manifest.record(study.saved_files())
    return saved


def protect(study: FrozenPlan, receipts: Receipts) -> Manifest:
    """Keep a copy of any file of the user's that lies where Snakemake deletes by name."""
    manifest = Manifest(study.results)
    if not manifest.file.exists():
        manifest.record(receipts.unchanged_outputs())
    at_risk = [*map(Path, [*study.derived(), *study.saved_files(), *study.logs()])]
    for path in filter(Path.is_dir, at_risk):
        raise InputError(f"{path} is a folder, where the study writes a file; move it")
    theirs = [path for path in at_risk if not manifest.made(path) and not _is_blank(path)]
    for notice in keep_copies(theirs, study.results):
        print(notice, file=sys.stderr)
    # Record the user's files now that copies are kept, so that they are not copied again.
    manifest.record(theirs)
    return Manifest(study.results)


def _is_blank(path: Path) -> bool:
    """Whether it is an empty file, such as the log of a job that was killed."""
    return path.is_file() and path.stat().st_size == 0


def _tell_of_another_file(study: FrozenPlan) -> None:
    with suppress(OSError, ValueError, KeyError):
        earlier = json.loads(Path(study.results, "plan.json").read_bytes())
        same_file = os.path.abspath(earlier["origin"]) == os.path.abspath(study.origin)
        is_other_study = (
            earlier["outline"] != study.outline or earlier["jobs"].keys() != study.jobs.keys()
        )
        if earlier["outline"]["name"] == study.name and is_other_study and not same_file:
            print(
                f"Warning: {earlier['origin']} has the name {study.name} too. Its tables, figures "
                f"and report in {study.results}/ are being replaced by those of {study.origin}; "
                "its runs are kept. To have both, give one of them another name.",
                file=sys.stderr,
            )


def set_aside_damaged(study: FrozenPlan) -> list[str]:
    """Rename the data and the runs that are not as they were stored. They can be made again."""
    manifest = Manifest(study.results)
    damaged = [path for path in study.data_files() if _is_damaged(path)]
    damaged += [path for path in study.jobs if manifest.was_changed(Path(path))]
    for path in damaged:
        renamed = set_aside(Path(path))
        print(
            f"Warning: {path} is damaged or edited. It is now {renamed.name}, and is made again.",
            file=sys.stderr,
        )
    return damaged


def _is_damaged(path: str) -> bool:
    """Whether the file exists and is no zip archive, as prepared data and downloads must be."""
    return os.path.isfile(path) and not zipfile.is_zipfile(path)
