"""Prepare the results folder for a study, without losing any file of the user's."""

import json
import os
import sys
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fedbandits.errors import InputError
from fedbandits.files import remove_partial_files, set_aside
from fedbandits.pipeline import publish
from fedbandits.pipeline.cache.manifest import Manifest, keep_users_files
from fedbandits.pipeline.cache.receipts import Receipts
from fedbandits.pipeline.frozen_plan import FrozenPlan

# A figure's files in these folders are removed when the study no longer has that figure.
_DRAWN = ("figures", "notebooks", "paper")


def sweep(study: FrozenPlan) -> None:
    """Remove what killed runs left half-written. No job may be running."""
    for folder in (Path(study.results), publish.FIGURES, publish.TABLES):
        remove_partial_files(folder)


def prepare(study: FrozenPlan, receipts: Receipts) -> Path:
    """Ready the results folder: remove figures that the study has dropped, and save its plan.

    Returns the path of the saved copy of the study file, which a cluster's jobs read.
    """
    _warn_if_name_is_taken(study)
    for path in map(Path, [*study.derived(), *study.saved_files(), *study.logs()]):
        if path.is_dir():
            raise InputError(f"{path} is a folder, where the study writes a file; move it")
    manifest = _manifest_of(study, receipts)
    wanted = {Path(path) for path in (*study.derived(), *study.notebooks())}
    drawn = [Path(study.results, name) for name in _DRAWN]
    for path in manifest.digests.keys() - wanted:
        if path.parent in drawn:
            manifest.remove(path)
    manifest.compact()
    keep_edits(study, study.saved_files())
    saved = study.save()
    manifest.record(study.saved_files())
    return saved


def keep_edits(study: FrozenPlan, paths: Iterable[str]) -> None:
    """Copy to `kept/` any of these files that the workflow did not write, and tell the user."""
    for notice in keep_users_files(paths, study.results):
        print(notice, file=sys.stderr)


def keep_all_edits(study: FrozenPlan, receipts: Receipts) -> None:
    """Copy to `kept/` each table, figure or report that the user has changed."""
    manifest = _manifest_of(study, receipts)
    keep_edits(study, study.derived())
    manifest.record(study.derived())  # so that they are not copied again when they are replaced


def _manifest_of(study: FrozenPlan, receipts: Receipts) -> Manifest:
    """The folder's manifest. Early releases kept none, so it is started from their receipts."""
    manifest = Manifest(study.results)
    if not manifest.file.exists():
        manifest.record(receipts.unchanged_outputs())
    return manifest


def _warn_if_name_is_taken(study: FrozenPlan) -> None:
    """Warn if the results in this study's folder are those of another study file."""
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
    """Rename the data files and runs that were damaged or edited, and return their paths."""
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
