"""Make the results folder this study's."""

import json
import os
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

from fedbandits.files import remove_partial_files
from fedbandits.manifest import Manifest, keep_copies
from fedbandits.pipeline import publish
from fedbandits.pipeline.lock import hold_folder
from fedbandits.pipeline.receipts import Receipts
from fedbandits.pipeline.submission import Submission

# What is drawn into these goes when the study no longer has the figure.
_DRAWN = ("figures", "notebooks", "paper")


def lock_and_sweep(study: Submission) -> None:
    """Take the folder's lock, and remove what killed runs left half-written."""
    hold_folder()
    for folder in (Path(study.results), publish.FIGURES, publish.TABLES):
        remove_partial_files(folder)


def claim(study: Submission, receipts: Receipts) -> Path:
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


def protect(study: Submission, receipts: Receipts) -> Manifest:
    """Keep a copy of any file of the user's that lies where Snakemake deletes by name."""
    manifest = Manifest(study.results)
    if not manifest.file.exists():
        manifest.record(receipts.unchanged_outputs())
    at_risk = map(Path, [*study.derived(), *study.saved_files(), *study.logs()])
    theirs = [path for path in at_risk if not manifest.made(path)]
    for notice in keep_copies(theirs, study.results):
        print(notice, file=sys.stderr)
    # Once copied they may go, and must not be copied again.
    manifest.record(theirs)
    return Manifest(study.results)


def _tell_of_another_file(study: Submission) -> None:
    with suppress(OSError, ValueError, KeyError):
        earlier = json.loads(Path(study.results, "plan.json").read_bytes())
        same_file = os.path.abspath(earlier["origin"]) == os.path.abspath(study.origin)
        if not same_file and earlier["outline"] != study.outline:
            print(
                f"Warning: {earlier['origin']} has the name {study.name} too. Its tables, figures "
                f"and report in {study.results}/ are being replaced by those of {study.origin}; "
                "its runs are kept. To have both, give one of them another name.",
                file=sys.stderr,
            )


def set_aside_damaged_data(study: Submission) -> list[str]:
    """Prepared data and downloads are zips, and can be made again."""
    damaged = [path for path in study.data_files() if _is_damaged(path)]
    for path in damaged:
        Manifest(study.results).set_aside(Path(path))
    return damaged


def _is_damaged(path: str) -> bool:
    return os.path.isfile(path) and not zipfile.is_zipfile(path)
