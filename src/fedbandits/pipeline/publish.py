"""Copy a study's results into figures/ and paper_results/.

Those folders are committed, so they are never a rule's outputs: a fresh clone would look up to
date, and a failed job would delete them. A receipt in results/ stands for them.
"""

import json
from pathlib import Path
from typing import Any

from fedbandits.files import sha256_of, write_whole
from fedbandits.study.model import DEFAULT_STUDY

FIGURES, TABLES = Path("figures"), Path("paper_results")
FORMATS = ("png", "pdf")
_OVER_TIME = ("over-time", "constants")


def subfolder(study: str) -> str:
    return "" if study == DEFAULT_STUDY else study


def figure_kinds(outline: dict[str, Any]) -> dict[str, str]:
    """Each figure's name, and the kind of notebook that draws it."""
    kinds = {each["name"]: each["figure"] for each in outline["experiments"]}
    return {name: kind for name, kind in kinds.items() if kind != "none"} | {"bounds": "bounds"}


def published_outline(study: str) -> dict[str, Any] | None:
    try:
        return dict(json.loads((TABLES / subfolder(study) / "study.json").read_bytes()))
    except (OSError, ValueError):
        return None


def published_studies() -> list[str]:
    return [DEFAULT_STUDY, *sorted(path.parent.name for path in TABLES.glob("*/study.json"))]


def publish(*, outline: dict[str, Any], tables: list[str], receipt: str) -> None:
    source, place = Path(receipt).parent, subfolder(outline["name"])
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
    write_whole(receipt, json.dumps({str(path): sha256_of([path]) for path in files}, indent=1))


def figure_files(outline: dict[str, Any]) -> list[str]:
    return [f"{name}.{form}" for name in figure_kinds(outline) for form in FORMATS]


def _plotted_curves(content: bytes, outline: dict[str, Any]) -> bytes:
    experiments = [each for each in outline["experiments"] if each["figure"] in _OVER_TIME]
    cells = {cell.encode() for each in experiments for cell in each["cells"]}
    header, *rows = content.splitlines(keepends=True)
    return b"".join([header, *(row for row in rows if row.partition(b",")[0] in cells)])


def forget_if_altered(receipt: Path) -> None:
    """After a `git checkout` of the published files, say, publish them again."""
    try:
        hashes = json.loads(receipt.read_bytes())
        is_current = all(sha256_of([Path(path)]) == hashes[path] for path in hashes)
    except (OSError, ValueError):
        is_current = False
    if not is_current:
        receipt.unlink(missing_ok=True)


def install_redrawn(*, paths: list[str]) -> None:
    """Each path ends `<study>/<figure>`."""
    for path in map(Path, paths):
        write_whole(FIGURES / subfolder(path.parent.name) / path.name, path.read_bytes())
