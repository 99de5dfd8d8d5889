"""Make the results folder this study's."""

import json
import os
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

from fedbandits.pipeline import publish
from fedbandits.pipeline.lock import hold_folder
from fedbandits.pipeline.receipts import Receipts
from fedbandits.pipeline.submission import FIGURE_FORMATS, Submission, figure_kinds


def claim(study: Submission, receipts: Receipts) -> Path:
    """Lock it, clear what killed runs and other studies left, and save the study as it is run."""
    hold_folder()
    results = Path(study.results)
    for folder in (results, publish.FIGURES, publish.TABLES):
        for partial in folder.rglob(".*.partial"):
            partial.unlink(missing_ok=True)
    _tell_of_another_file(study)
    # Only what the workflow drew is removed, and no figure that the user keeps here.
    for notebook in results.glob("notebooks/*.ipynb"):
        if notebook.stem not in figure_kinds(study.outline):
            drawn = [results / "figures" / f"{notebook.stem}.{form}" for form in FIGURE_FORMATS]
            for path in [*drawn, notebook] if drawn[0].exists() else []:
                path.unlink(missing_ok=True)
    for path in results.glob("paper/*"):
        if str(path) not in study.paper_files() and receipts.was_made(str(path)):
            path.unlink()
    return study.save()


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


def damaged_data(study: Submission) -> list[str]:
    """Prepared data and downloads are zips, and can be made again."""
    folder = Path(study.results, "data")
    return [str(path) for path in folder.rglob("*.[nz][pi][zp]") if not zipfile.is_zipfile(path)]
