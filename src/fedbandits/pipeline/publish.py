"""Copy a study's results into figures/ and paper_results/.

Those folders are committed, so they are never a rule's outputs: a fresh clone would look up to
date, and a failed job would delete them. A list in results/ stands for them.
"""

import json
from pathlib import Path
from typing import Any

from fedbandits.errors import InputError
from fedbandits.files import write_whole
from fedbandits.pipeline.dispatch import Answer
from fedbandits.pipeline.submission import figure_files
from fedbandits.study.model import DEFAULT_STUDY

FIGURES, TABLES = Path("figures"), Path("paper_results")
_OVER_TIME = ("over-time", "constants")


def subfolder(study: str) -> str:
    return "" if study == DEFAULT_STUDY else study


def published_outline(study: str) -> dict[str, Any] | None:
    try:
        return dict(json.loads((TABLES / subfolder(study) / "study.json").read_bytes()))
    except (OSError, ValueError):
        return None


def published_studies() -> list[str]:
    return [DEFAULT_STUDY, *sorted(path.parent.name for path in TABLES.glob("*/study.json"))]


def publish(*, outline: dict[str, Any], tables: list[str], listing: str) -> Answer:
    source, place = Path(listing).parent, subfolder(outline["name"])
    files = {TABLES / place / Path(table).name: Path(table).read_bytes() for table in tables}
    curves = TABLES / place / "curves.csv"
    files[curves] = _plotted_curves(files[curves], outline)
    files[TABLES / place / "report.html"] = (source / "report.html").read_bytes()
    link = f"](../../figures/{place}/" if place else "](../figures/"
    report = (source / "REPORT.md").read_bytes()
    files[TABLES / place / "REPORT.md"] = report.replace(b"](figures/", link.encode())
    for name in figure_files(outline):
        files[FIGURES / place / name] = (source / "figures" / name).read_bytes()

    earlier = published_outline(outline["name"]) or outline
    for path, content in files.items():
        write_whole(path, content)
    for name in set(figure_files(earlier)) - set(figure_files(outline)):
        (FIGURES / place / Path(name).name).unlink(missing_ok=True)
    write_whole(listing, json.dumps([*map(str, files)], indent=1))
    return Answer(files=[*map(str, files)])


def _plotted_curves(content: bytes, outline: dict[str, Any]) -> bytes:
    experiments = [each for each in outline["experiments"] if each["figure"] in _OVER_TIME]
    cells = {cell.encode() for each in experiments for cell in each["cells"]}
    header, *rows = content.splitlines(keepends=True)
    return b"".join([header, *(row for row in rows if row.partition(b",")[0] in cells)])


def figures_to_redraw(name: str) -> list[str]:
    """Every published study's for the default study, and otherwise the study's own."""
    files = []
    for study in published_studies() if name == DEFAULT_STUDY else [name]:
        if (outline := published_outline(study)) is None:
            raise InputError(f"{TABLES} has no tables of {study}: run the study first")
        files += [f"results/.redrawn/{study}/{file}" for file in figure_files(outline)]
    return files


def install_redrawn(*, paths: list[str]) -> None:
    """Each path ends `<study>/<figure>`."""
    for path in map(Path, paths):
        write_whole(FIGURES / subfolder(path.parent.name) / path.name, path.read_bytes())
