"""Digests of the source that each step runs, so that an edit reruns just the steps behind it."""

import ast
import json
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from fedbandits.code_digests import (
    digest_of_modules,
    imports_in,
    meaning_of,
    modules_behind,
    tree_of,
)
from fedbandits.files import digest
from fedbandits.plugins.contents import without_claims

_STEPS = "fedbandits.pipeline.steps"
_PREPARING = ("ReadTable", "FilmFeatures", "LikedEvents")
_READERS = ("fedbandits.data.table",)  # a run plays data that these have prepared already
_ANALYSING_LIBRARIES = ("numpy", "numba", "pandas", "scipy", "matplotlib")


def of_step(name: str, also: Iterable[str] = ()) -> str:
    """A digest of the source behind a step, which changes when the step has to run again.

    It covers the class `name` of `steps.py`, the modules `also`, and all that those import.
    """
    of_class, imported = _step(name)
    return digest([of_class, digest_of_modules(modules_behind([*imported, *also]))])


def of_tuning() -> str:
    """A digest of the source that chooses among a cell's candidates, which plays no component."""
    of_class, imported = _step("Tune")
    return digest([of_class, digest_of_modules(modules_behind(imported, with_searched=False))])


def of_analysis(name: str, also: Iterable[str] = ()) -> str:
    """A digest of a step's source and of the versions of NumPy, pandas and the like.

    So an edit or an upgrade remakes the tables and figures. `name` is a class of `steps.py`, and
    `also` names further modules to cover.
    """
    return digest([of_step(name, also), [version(library) for library in _ANALYSING_LIBRARIES]])


def of_notebook(path: Path) -> str:
    """A digest of a notebook's cells, and of the source that they run."""
    cells = json.loads(path.read_bytes())["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    return digest([cells, of_analysis("Draw", used_by(cell.encode() for cell in code))])


def of_data() -> str:
    """A digest of the source that reads and prepares data sets."""
    return digest([of_step(name) for name in _PREPARING])


def of_run(modules: Iterable[str], on_data: bool) -> str:
    """A digest of the source that simulates a cell.

    Stored runs are reused only while it stays the same. `modules` are those of the cell's
    components, and those that its plugins use. If the cell plays a data set (`on_data`), the code
    that prepares data counts too.
    """
    of_class, imported = _step("Simulate")
    # Leave out the readers of tables, which `of_data` covers, and the components that the registry
    # finds by searching its folders: only the cell's own count.
    behind = modules_behind(imported, without=_READERS, with_searched=False)
    behind |= modules_behind(modules)
    return digest([of_class, digest_of_modules(behind), on_data and of_data()])


def used_by(sources: Iterable[bytes]) -> list[str]:
    """The modules of fedbandits that this code uses."""
    return sorted({module for source in sources for module in _used_by(source)})


@cache
def _used_by(source: bytes) -> set[str]:
    """The modules of fedbandits that this source imports; all of them if it cannot be parsed."""
    try:
        return imports_in(ast.parse(source))
    except SyntaxError:  # such as a notebook's cell with IPython's own syntax
        return {"fedbandits.cli"}  # which imports everything


def used_in_play(frozen: Iterable[str]) -> list[str]:
    """The modules of fedbandits that plugins use during a simulation.

    `frozen` has the text of each plugin file. Their claims are left out, since no run calls them.
    """
    return used_by(without_claims(source.encode("latin-1")) for source in frozen)


def _step(name: str) -> tuple[str, set[str]]:
    """The digest of a class in `steps.py`, and the modules that the class imports."""
    body = tree_of(_STEPS).body
    (step,) = (node for node in body if isinstance(node, ast.ClassDef) and node.name == name)
    return meaning_of(step).hex(), imports_in(step)
