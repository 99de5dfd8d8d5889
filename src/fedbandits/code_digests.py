"""Find the source that a piece of work runs, by following its imports, and give it a digest.

Comments, docstrings and layout are no part of a digest, and it is the same on every Python.
Parsing the package takes longer than planning a study, so each file's summary is kept on disk.
"""

import ast
import hashlib
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, NamedTuple

from fedbandits.compat import MOVED_MODULES
from fedbandits.files import PACKAGE, users_cache, write_whole

ROOT = "fedbandits"
# These modules import whatever they find in a folder, which no import statement shows.
_SEARCHED_BY = {
    "fedbandits.registry.catalog": "fedbandits.components",
    "fedbandits.analysis.claims": "fedbandits.analysis.claims",
}
_THIS_SOURCE = Path(__file__).read_bytes()  # an edit to this file voids the cached summaries
_TEMPLATE_COMMENT = re.compile(r"^[ \t]*\{#.*?#\}\n|\{#.*?#\}", re.DOTALL | re.MULTILINE)


class _Summary(NamedTuple):
    """A source file's digest and imports."""

    digest: str  # of its syntax tree
    names: list[str]  # the dotted names in fedbandits that it imports or reaches


def modules_behind(
    modules: Iterable[str], without: Collection[str] = (), with_searched: bool = True
) -> set[str]:
    """These modules and all that they import, at any depth, except the packages `without`.

    `with_searched` adds the modules that one of them finds by searching a folder.
    """
    excluded = tuple(f"{package}." for package in without)
    found: set[str] = set()
    waiting = [module for module in modules if _file_of(module)]
    while waiting:
        module = waiting.pop()
        if module not in found and not f"{module}.".startswith(excluded):
            found.add(module)
            waiting += _imported_by(module)
            if with_searched and module in _SEARCHED_BY:
                waiting += _modules_in(_SEARCHED_BY[module])
    return found


def digest_of_modules(modules: Collection[str]) -> str:
    """A digest of these modules, the packages around them, and the templates beside them."""
    with_parents = {name for module in modules for name in _with_parent_packages(module)}
    files = {file for module in with_parents if (file := _file_of(module))}
    digest = hashlib.sha256()
    for file in sorted(files):
        digest.update(file.relative_to(PACKAGE).as_posix().encode())
        digest.update(_summary_of(file).digest.encode())
    for folder in sorted({file.parent for file in files}):
        for template in sorted(folder.glob("templates/[!.]*.jinja")):
            digest.update(_TEMPLATE_COMMENT.sub("", template.read_text("utf-8")).encode())
    return digest.hexdigest()[:8]


def _with_parent_packages(module: str) -> list[str]:
    """For `a.b.c`, the names `a.b.c`, `a.b` and `a`."""
    return [module.rsplit(".", depth)[0] for depth in range(module.count(".") + 1)]


def meaning_of(tree: ast.AST) -> bytes:
    """A digest of the syntax tree, without its docstrings."""
    return hashlib.sha256(repr(_as_lists(tree)).encode()).digest()


def imports_in(tree: ast.AST) -> set[str]:
    """The modules of fedbandits that the code imports, or reaches as in `fb.simulate`."""
    return set(map(_module_defining, _names_in(tree, package="")))


def _names_in(tree: ast.AST, package: str) -> list[str]:
    """The dotted names in fedbandits that the code imports, or uses as attributes of the package.

    `package` is where relative imports start. If it is empty, they are skipped.
    """
    names = set()
    aliases = set()  # such as `fb`, after `import fedbandits as fb`
    attributes = set()  # each `owner.attribute` in the code
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
            aliases |= {alias.asname or ROOT for alias in node.names if alias.name == ROOT}
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names |= {f"{base}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            attributes.add((node.value.id, node.attr))
    names |= {f"{ROOT}.{attribute}" for owner, attribute in attributes if owner in aliases}
    return sorted(name for name in names if name.startswith(f"{ROOT}."))


@cache
def tree_of(module: str) -> ast.Module:
    """The syntax tree of a module of fedbandits."""
    file = _file_of(module)
    return ast.parse(file.read_bytes() if file else b"")


def _module_defining(name: str) -> str:
    """The module that a dotted name refers to: the name itself, or the module that defines it."""
    name = MOVED_MODULES.get(name, name)
    if _file_of(name):
        return name
    module, _, attribute = name.rpartition(".")
    module = MOVED_MODULES.get(module, module)
    return _public_names().get(attribute, module) if module == ROOT else module


@cache
def _public_names() -> dict[str, str]:
    """The module that defines each name that `fedbandits` itself offers, such as `simulate`."""
    imports = [node for node in ast.walk(tree_of(ROOT)) if isinstance(node, ast.ImportFrom)]
    return {alias.name: str(node.module) for node in imports for alias in node.names}


@cache
def _imported_by(module: str) -> frozenset[str]:
    """The modules of fedbandits that this module imports directly."""
    file = _file_of(module)
    if file is None or module == ROOT:  # the root's names are followed one by one
        return frozenset()
    return frozenset(map(_module_defining, _summary_of(file).names))


def _modules_in(package: str) -> Iterator[str]:
    """The dotted name of every module under this package."""
    for file in PACKAGE.joinpath(*package.split(".")[1:]).rglob("[!.]*.py"):
        if file.stem != "__init__":
            yield ".".join([ROOT, *file.relative_to(PACKAGE).with_suffix("").parts])


@cache
def _file_of(module: str) -> Path | None:
    """The source file of a module of fedbandits, or None if there is no such module."""
    root, *folders = module.split(".")
    place = PACKAGE.joinpath(*folders)
    files = [place / "__init__.py", place.with_suffix(".py")] if root == ROOT else []
    # On macOS and Windows, the class `Problem` would otherwise pass for the file `problem.py`.
    return next((file for file in files if file in _source_files()), None)


@cache
def _source_files() -> frozenset[Path]:
    """Every Python file of this package."""
    return frozenset(PACKAGE.rglob("*.py"))


@cache
def _summary_of(file: Path) -> _Summary:
    """A source file's digest and imports, from the user's cache if it was parsed before."""
    source = file.read_bytes()
    package = ".".join([ROOT, *file.parent.relative_to(PACKAGE).parts])
    # This module's own source is in the key, so that editing it voids the cached summaries.
    key = hashlib.sha256(b"\0".join([_THIS_SOURCE, package.encode(), source])).hexdigest()
    cache_file = users_cache() / "sources" / f"{key[:32]}.json"
    with suppress(OSError, ValueError, TypeError):  # absent or damaged
        return _Summary(**json.loads(cache_file.read_bytes()))
    tree = ast.parse(source)
    summary = _Summary(meaning_of(tree).hex(), _names_in(tree, package))
    with suppress(OSError):  # it is then parsed again next time
        write_whole(cache_file, json.dumps(summary._asdict()))
    return summary


def _as_lists(node: Any) -> Any:
    """A syntax tree as nested lists, without docstrings, from which its digest is made.

    Empty fields are left out, since each version of Python adds some.
    """
    if type(node) is list:
        return [_as_lists(child) for child in node if not _does_nothing(child)]
    if type(node) is ast.Constant:
        return repr(node.value)
    if not isinstance(node, ast.AST):
        return node
    fields = []
    for name in node._fields:
        value = _as_lists(getattr(node, name, None))
        if value is not None and value != []:
            fields.append((name, value))
    return type(node).__name__, fields


def _does_nothing(node: Any) -> bool:
    """Whether the statement is a docstring or `pass`."""
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, ast.Pass)
