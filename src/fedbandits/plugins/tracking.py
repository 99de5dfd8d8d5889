"""Record every file that a plugin imports or reads, wherever and whenever it does.

Only a worker tracks, and it serves one set of plugins, so all that it records is theirs.
"""

import os
import site
import sys
import sysconfig
from collections.abc import Mapping
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any

from fedbandits.files import PACKAGE, users_cache
from fedbandits.plugins.contents import digest_of_content, digest_of_file

caller: str | None = None  # the file of the plugin that is running, if any
_frozen: dict[str, str] = {}  # by absolute path, the source as it was when the study was planned
_read: dict[str, str | None] = {}  # a digest, or None for a module that was sought in vain
_written: set[str] = set()
_libraries: set[str] = set()

_SITES = tuple(f"{path}{os.sep}" for path in (*site.getsitepackages(), site.getusersitepackages()))
_NOT_THE_USERS = (
    *(f"{path}{os.sep}" for path in (sysconfig.get_path("stdlib"), PACKAGE)),
    f"{users_cache().absolute()}{os.sep}",
    *("/proc/", "/sys/", "/dev/", "/etc/", "/usr/share/"),
)


def source_of(path: Path) -> bytes:
    """Read a plugin's own file."""
    absolute = os.path.abspath(path)
    content = _frozen[absolute].encode("latin-1") if absolute in _frozen else path.read_bytes()
    _read[absolute] = digest_of_content(absolute, content)
    return content


def is_users(path: str) -> bool:
    return not path.startswith((*_SITES, *_NOT_THE_USERS)) and "__pycache__" not in path


def start(frozen: Mapping[str, str]) -> None:
    _frozen.update(frozen)
    _install()


def inputs() -> dict[str, str | None]:
    """The digest of each file that plugins read and did not write, by its relative path."""
    return {os.path.relpath(path): _read[path] for path in sorted(_read.keys() - _written)}


def libraries() -> dict[str, str]:
    """Other distributions that plugins imported, which are known by version and not by content."""
    return {name: version(name) for name in sorted(_libraries)}


@cache
def _install() -> None:
    path_stats = SourceFileLoader.path_stats
    get_data = SourceFileLoader.get_data

    def without_bytecode(loader: SourceFileLoader, path: str) -> Any:
        """Skip cached bytecode: Python trusts it by a time and size that an edit may keep."""
        if _is_tracked(os.path.abspath(path)):
            raise OSError
        return path_stats(loader, path)

    def as_planned(loader: SourceFileLoader, path: str) -> bytes:
        return source_of(Path(path)) if os.path.abspath(path) in _frozen else get_data(loader, path)

    SourceFileLoader.path_stats, SourceFileLoader.get_data = without_bytecode, as_planned  # type: ignore[method-assign, assignment]
    sys.meta_path.append(_Misses)
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if caller is None or event not in ("open", "import"):
        return
    # An import names its file only for an extension module, which is never opened.
    target, flags = (arguments[0], arguments[2]) if event == "open" else (arguments[1], 0)
    if not isinstance(target, str | bytes | os.PathLike):
        return
    path = os.path.abspath(os.fsdecode(target))
    if flags & (os.O_WRONLY | os.O_RDWR):
        _written.add(path)
    elif path not in _read and _is_tracked(path) and not os.path.isdir(path):
        _read[path] = None  # set first, since the digest opens the file and fires this hook again
        _read[path] = digest_of_file(path)


def _is_tracked(path: str) -> bool:
    if caller is None or (package := _installed_package(path)) is None:
        return caller is not None and is_users(path)
    if path.startswith(str(PACKAGE)) or "__pycache__" in path or "-info" in package:
        return False
    owners = set(_distributions().get(package, []))
    if not owners or owners & set(_distributions().get(_installed_package(caller) or "", [])):
        return True
    _libraries.update(owners)
    return False


def _installed_package(path: str) -> str | None:
    inside = [path.removeprefix(folder) for folder in _SITES if path.startswith(folder)]
    return inside[0].split(os.sep)[0].removesuffix(".py") if inside else None


@cache
def _distributions() -> Mapping[str, list[str]]:
    global caller
    running = caller
    caller = None
    try:
        return packages_distributions()
    finally:
        caller = running


class _Misses:
    """Records imports that no other finder could serve: the run may change if the file appears."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> None:
        if caller is not None and path is None and os.path.isfile(caller):
            beside = os.path.join(os.path.dirname(os.path.abspath(caller)), f"{name}.py")
            _read.setdefault(beside, digest_of_file(beside))
