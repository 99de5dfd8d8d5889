"""Digests of the source that each stage depends on, so that an edit reruns just that stage."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from fedbandits import plugins
from fedbandits.pipeline.bundle import PACKAGE
from fedbandits.study.cells import Cell

_STAGES = {
    "data": ["data/**/*.py"],
    "simulation": [
        *("compiled/*.py", "problems/*.py", "algorithms/*.py", "simulation/*.py"),
        *("interfaces.py", "study/catalog.py", "study/constants.py", "study/defaults.py"),
    ],
    "tables": ["analysis/**/*.py"],
    "figures": ["figures/*.py", "analysis/*.py"],
    "report": ["report/*.py", "report/templates/*", "analysis/**/*.py"],
}


def of_files(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:8]


def of_stage(stage: str) -> str:
    return of_files(path for pattern in _STAGES[stage] for path in sorted(PACKAGE.glob(pattern)))


def plugin_files(cell: Cell) -> tuple[Path, ...]:
    classes = [each.entry.plugin for each in (cell.algorithm, cell.environment) if each]
    return tuple(file for each in classes if each for file in plugins.source_files(each))


def of_run(plugin_paths: Iterable[Path], on_data: bool) -> str:
    """Everything that decides a run, other than its cell and seed."""
    parts = [of_stage("simulation"), of_files(plugin_paths), of_stage("data") if on_data else ""]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:8]
