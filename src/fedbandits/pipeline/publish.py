"""Copy a study's results into figures/ and paper_results/.

Those folders are committed, so they are never a rule's outputs: a fresh clone would look up to
date, and a failed job would delete them. A list in results/ stands for them.
"""

import json
from collections import defaultdict
from pathlib import Path
from typing import cast

from fedbandits.errors import InputError
from fedbandits.files import write_whole
from fedbandits.pipeline.cache.manifest import Manifest, keep_copies
from fedbandits.pipeline.frozen_plan import figure_files
from fedbandits.study.outline import Outline
from fedbandits.study.schema import DEFAULT_STUDY

FIGURES = Path("figures")
TABLES = Path("paper_results")
_PROVENANCE = b"Versions, seeds and compute"  # the report's last section
_OVER_TIME = ("over-time", "constants")


def subfolder(study: str) -> str:
    """A study's folder inside figures/ and paper_results/. The default study is at their top."""
    return "" if study == DEFAULT_STUDY else study


def published_outline(study: str) -> Outline | None:
    """The outline of a published study, or None if it has no readable one."""
    try:
        return cast(Outline, json.loads((TABLES / subfolder(study) / "study.json").read_bytes()))
    except (OSError, ValueError):
        return None


def published_studies() -> list[str]:
    """The names of the studies in paper_results/, with the default one first."""
    return [DEFAULT_STUDY, *sorted(path.parent.name for path in TABLES.glob("*/study.json"))]


def other_studies(name: str) -> dict[str, str]:
    """The titles of the other published studies by subfolder, for links in this one's report."""
    outlines = {study: published_outline(study) for study in published_studies() if study != name}
    return {subfolder(study): outline["title"] for study, outline in outlines.items() if outline}


def refusal_to_publish(study: str, listing: str) -> str | None:
    """Why publishing this study would lose published results, or None if it would not.

    `listing` is the rule's output, a JSON list of the files published. On a refusal it is written
    empty, so that the rule still succeeds.
    """
    source = Path(listing).parent
    published = TABLES / subfolder(study)
    if not (loss := _what_would_be_lost(source, published)):
        return None
    write_whole(listing, "[]")
    return (
        f"Not published: {published}/ holds a different or larger study ({loss}). Your "
        f"results are in {source}/. To replace the published ones, add --config publish=replace."
    )


def publish(outline: Outline, tables: list[str], listing: str) -> tuple[list[str], list[str]]:
    """Copy a study's tables and reports to paper_results/, and its figures to figures/.

    Returns notices for the user, and the copies' paths. Those paths are also written to `listing`,
    a file in the study's results folder.
    """
    source = Path(listing).parent
    folder = subfolder(outline["name"])
    files = {TABLES / folder / Path(table).name: Path(table).read_bytes() for table in tables}
    curves = TABLES / folder / "curves.csv"
    files[curves] = _plotted_curves(files[curves], outline)
    reports = _reports(source, folder, outline["title"])
    files |= reports
    for name in figure_files(outline):
        files[FIGURES / folder / name] = (source / "figures" / name).read_bytes()

    manifest = Manifest(TABLES / folder)
    # If only the reports' timings differ, keep the published reports, so that a rerun changes no
    # committed file.
    if all(_is_as_published(path, files[path]) for path in files):
        files |= {path: path.read_bytes() for path in reports if manifest.made(path)}

    # Remove the figures that were published earlier, and that the study no longer has.
    for path in manifest.digests.keys() - files.keys():
        if path.parent == FIGURES / folder:
            manifest.remove(path)
    notices = _install(files, folder, source)
    write_whole(listing, json.dumps([*map(str, files)], indent=1))
    return notices, [*map(str, files)]


def _install(files: dict[Path, bytes], folder: str, results: Path) -> list[str]:
    """Write these contents to their published paths, and return any notices for the user.

    `folder` is the study's subfolder of paper_results/. A file there that the workflow did not make
    is first copied to `kept/` in the folder `results`.
    """
    manifest = Manifest(TABLES / folder)
    differing = [path for path in files if not path.is_file() or path.read_bytes() != files[path]]
    notices = keep_copies([path for path in differing if not manifest.made(path)], results)
    for path in differing:
        write_whole(path, files[path])
    manifest.record(files)
    manifest.compact()
    return notices


def _reports(results: Path, folder: str, title: str) -> dict[Path, bytes]:
    """The Markdown and HTML reports to publish, as contents by path.

    Their links are pointed at the published figures, so the repository holds each only once.
    `folder` is the study's subfolder of paper_results/, which is empty for the default study.
    """
    from fedbandits.report.page import page

    # The relative paths from the published report to its figures, and to paper_results/.
    figures, others = (f"../../figures/{folder}/", "../") if folder else ("../figures/", "")
    markdown = (results / "REPORT.md").read_text("utf-8").replace("](figures/", f"]({figures}")
    markdown = markdown.replace("](../../paper_results/", f"]({others}")
    return {
        TABLES / folder / "REPORT.md": markdown.encode(),
        TABLES / folder / "report.html": page(markdown, title).encode(),
    }


def _what_would_be_lost(results: Path, published: Path) -> str | None:
    """What publishing `results` over `published` would lose, in words, or None if nothing."""
    from fedbandits.analysis.agreement import cells_lost
    from fedbandits.results.tables import Tables

    if not (published / "summary.csv").exists():
        return None
    try:
        if lost := cells_lost(published, results):
            return f"this one lacks {lost} of its cells, or has fewer seeds for them"
        old_description, new_description = (
            {line for text in Tables(folder).study["data"] for line in text.splitlines()}
            for folder in (published, results)
        )
    except (InputError, OSError, ValueError, KeyError) as error:
        return f"it cannot be read: {error}"
    # A line that only the published description of the data has means that the data differs.
    return "its data is described otherwise" if old_description - new_description else None


def _is_as_published(path: Path, content: bytes) -> bool:
    """Whether the file already has this content, apart from a report's last section on timings."""
    published = path.read_bytes() if path.exists() else b""
    return published.rsplit(_PROVENANCE, 1)[0] == content.rsplit(_PROVENANCE, 1)[0]


def _plotted_curves(content: bytes, outline: Outline) -> bytes:
    """Of the text of curves.csv, the header and the rows that some figure draws."""
    cells = {
        cell.encode()
        for experiment in outline["experiments"]
        if experiment["figure"] in _OVER_TIME
        for cell in experiment["cells"]
    }
    header, *rows = content.splitlines(keepends=True)
    return b"".join([header, *(row for row in rows if row.partition(b",")[0] in cells)])


def figures_to_redraw(name: str) -> list[str]:
    """The temporary paths of a study's redrawn figures; for the default study, of every study's."""
    files = []
    for study in published_studies() if name == DEFAULT_STUDY else [name]:
        if (outline := published_outline(study)) is None:
            raise InputError(f"{TABLES} has no tables of {study}: run the study first")
        files += [f"results/.redrawn/{study}/{file}" for file in figure_files(outline)]
    return files


def install_redrawn(paths: list[str], results: str) -> list[str]:
    """Copy redrawn figures into figures/. Each path ends in `<study>/<figure>`."""
    by_folder: dict[str, dict[Path, bytes]] = defaultdict(dict)
    for path in map(Path, paths):
        folder = subfolder(path.parent.name)
        by_folder[folder][FIGURES / folder / path.name] = path.read_bytes()
    notices = []
    for folder, files in by_folder.items():
        notices += _install(files, folder, Path(results))
    return notices
