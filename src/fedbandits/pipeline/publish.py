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
    return "" if study == DEFAULT_STUDY else study


def published_outline(study: str) -> Outline | None:
    try:
        return cast(Outline, json.loads((TABLES / subfolder(study) / "study.json").read_bytes()))
    except (OSError, ValueError):
        return None


def published_studies() -> list[str]:
    return [DEFAULT_STUDY, *sorted(path.parent.name for path in TABLES.glob("*/study.json"))]


def other_studies(name: str) -> dict[str, str]:
    """The titles of the other published studies by subfolder, for links in this one's report."""
    outlines = {each: published_outline(each) for each in published_studies() if each != name}
    return {subfolder(each): found["title"] for each, found in outlines.items() if found}


def refusal_to_publish(study: str, listing: str) -> str | None:
    """If publishing would lose results, leave `listing` empty, and return a notice of why."""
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
    """Copy the tables, reports and figures. Returns notices for the user, and the copies' paths."""
    source = Path(listing).parent
    place = subfolder(outline["name"])
    files = {TABLES / place / Path(table).name: Path(table).read_bytes() for table in tables}
    curves = TABLES / place / "curves.csv"
    files[curves] = _plotted_curves(files[curves], outline)
    reports = _reports(source, place, outline["title"])
    files |= reports
    for name in figure_files(outline):
        files[FIGURES / place / name] = (source / "figures" / name).read_bytes()

    manifest = Manifest(TABLES / place)
    # The time that a run took is no result, and must not change a committed file.
    if all(_is_as_published(path, files[path]) for path in files):
        files |= {path: path.read_bytes() for path in reports if manifest.made(path)}

    for path in manifest.digests.keys() - files.keys():
        if path.parent == FIGURES / place:
            manifest.remove(path)
    notices = _install(files, place, source)
    write_whole(listing, json.dumps([*map(str, files)], indent=1))
    return notices, [*map(str, files)]


def _install(files: dict[Path, bytes], place: str, results: Path) -> list[str]:
    """Write a study's published files, keeping a copy of any that the workflow did not make."""
    manifest = Manifest(TABLES / place)
    differing = [path for path in files if not path.is_file() or path.read_bytes() != files[path]]
    notices = keep_copies([path for path in differing if not manifest.made(path)], results)
    for path in differing:
        write_whole(path, files[path])
    manifest.record(files)
    manifest.compact()
    return notices


def _reports(results: Path, place: str, title: str) -> dict[Path, bytes]:
    """The reports, linked to the published figures so that the repository holds each only once."""
    from fedbandits.report.page import page

    figures, others = (f"../../figures/{place}/", "../") if place else ("../figures/", "")
    markdown = (results / "REPORT.md").read_text("utf-8").replace("](figures/", f"]({figures}")
    markdown = markdown.replace("](../../paper_results/", f"]({others}")
    return {
        TABLES / place / "REPORT.md": markdown.encode(),
        TABLES / place / "report.html": page(markdown, title).encode(),
    }


def _what_would_be_lost(results: Path, published: Path) -> str | None:
    from fedbandits.analysis.agreement import cells_lost
    from fedbandits.results.tables import Tables

    if not (published / "summary.csv").exists():
        return None
    try:
        if lost := cells_lost(published, results):
            return f"this one lacks {lost} of its cells, or has fewer seeds for them"
        theirs, ours = (
            {line for text in Tables(each).study["data"] for line in text.splitlines()}
            for each in (published, results)
        )
    except (InputError, OSError, ValueError, KeyError) as error:
        return f"it cannot be read: {error}"
    return "its data is described otherwise" if theirs - ours else None


def _is_as_published(path: Path, content: bytes) -> bool:
    published = path.read_bytes() if path.exists() else b""
    return published.rsplit(_PROVENANCE, 1)[0] == content.rsplit(_PROVENANCE, 1)[0]


def _plotted_curves(content: bytes, outline: Outline) -> bytes:
    experiments = [each for each in outline["experiments"] if each["figure"] in _OVER_TIME]
    cells = {cell.encode() for each in experiments for cell in each["cells"]}
    header, *rows = content.splitlines(keepends=True)
    return b"".join([header, *(row for row in rows if row.partition(b",")[0] in cells)])


def figures_to_redraw(name: str) -> list[str]:
    """The study's published figures. The default study redraws those of every published one."""
    files = []
    for study in published_studies() if name == DEFAULT_STUDY else [name]:
        if (outline := published_outline(study)) is None:
            raise InputError(f"{TABLES} has no tables of {study}: run the study first")
        files += [f"results/.redrawn/{study}/{file}" for file in figure_files(outline)]
    return files


def install_redrawn(paths: list[str], results: str) -> list[str]:
    """Copy redrawn figures into figures/. Each path ends in `<study>/<figure>`."""
    by_place: dict[str, dict[Path, bytes]] = defaultdict(dict)
    for path in map(Path, paths):
        place = subfolder(path.parent.name)
        by_place[place][FIGURES / place / path.name] = path.read_bytes()
    notices = [_install(files, place, Path(results)) for place, files in by_place.items()]
    return [notice for each in notices for notice in each]
