"""Digests of the package's own source. Every folder is read to any depth."""

import ast
import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
_COMPONENTS = "fedbandits.components."


def digest_of(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:8]


def files_under(*names: str) -> list[Path]:
    """`names` are files and folders of the package."""
    places = [PACKAGE / name for name in names]
    return [
        path
        for place in places
        for path in (sorted(place.rglob("*")) if place.is_dir() else [place])
        if path.suffix in (".py", ".jinja") and not path.name.startswith(".")
    ]


def component_files(*modules: str) -> list[Path]:
    """These components' files, and those of all that they import from `components/`."""
    found: set[str] = set()
    waiting = set(modules)
    while waiting:
        found |= waiting
        waiting = {name for module in waiting for name in _imported_by(module)} - found
    return sorted(path for module in found if (path := _file_of(module)))


def _file_of(module: str) -> Path | None:
    place = PACKAGE.joinpath(*module.split(".")[1:])
    files = place.with_suffix(".py"), place / "__init__.py"
    return next((file for file in files if file.is_file()), None)


@cache
def _imported_by(module: str) -> frozenset[str]:
    if (file := _file_of(module)) is None:
        return frozenset()
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    names = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names |= {base, *(f"{base}.{alias.name}" for alias in node.names)}
    return frozenset(name for name in names if name.startswith(_COMPONENTS))
