"""Record every file that a plugin imports or reads, so that its runs are redone if one changes.

Only a worker tracks, and it serves one set of plugins, so all that it records is theirs.
"""

import os
import site
import sys
import sysconfig
from collections.abc import Callable, Mapping
from functools import cache, wraps
from importlib.machinery import SourceFileLoader
from importlib.metadata import packages_distributions, version
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

from fedbandits.files import PACKAGE, users_cache
from fedbandits.plugins.contents import digest_of_content, digest_of_file

AnyPath = TypeVar("AnyPath", bound=str | os.PathLike[str])

caller: str | None = None  # the file of the plugin that is running, if any
_frozen: dict[str, str] = {}  # by absolute path, the source as it was when the study was planned
_read: dict[str, str | None] = {}  # a file's digest when first read, or None if it was absent
_defaults: set[str] = set()  # files that a plugin found absent, and then wrote once
_writable: set[str] = set()  # files that were opened for both reading and writing
_outputs: set[str] = set()  # files that a plugin wrote, other than the defaults
_overwritten: set[str] = set()  # outputs whose earlier content a plugin had read
_libraries: set[str] = set()

_SITES = tuple(f"{path}{os.sep}" for path in (*site.getsitepackages(), site.getusersitepackages()))
_NOT_THE_USERS = (
    *(f"{path}{os.sep}" for path in (sysconfig.get_path("stdlib"), PACKAGE)),
    f"{users_cache().absolute()}{os.sep}",
    *("/proc/", "/sys/", "/dev/", "/etc/", "/usr/share/"),
)
# Arrow opens files in C++, which Python's audit hooks do not see. pandas reads through these too.
_ARROW_READERS = (
    "pyarrow.parquet:read_table",
    "pyarrow.parquet:ParquetFile.__init__",
    "pyarrow.feather:read_table",
    "pyarrow.csv:read_csv",
)
_EXISTENCE_TESTS = (
    "os.path:exists",
    "os.path:isfile",
    "pathlib:Path.exists",
    "pathlib:Path.is_file",
)


def depends_on(path: AnyPath) -> AnyPath:
    """Declare a file or a folder that your plugin reads, so that a study notices its changes.

    A study sees for itself what is read through Python's `open`, NumPy, pandas and `sqlite3`.
    Declare what is read in another way, such as by h5py, Polars or another program.

    Parameters
    ----------
    path : str or path
        A file, or a folder, which stands for the names and contents of all the files in it.

    Returns
    -------
    str or path
        The same `path`, to pass on to the reader.

    Examples
    --------
    >>> import fedbandits as fb
    >>> fb.depends_on("weights.h5")  # as in h5py.File(fb.depends_on("weights.h5"))
    'weights.h5'
    """
    if _FailedImports in sys.meta_path:  # which is so only in a worker that tracks
        _record_digest(os.path.abspath(os.fsdecode(path)))
    return path


def source_of(path: Path) -> bytes:
    """A plugin's source as it was when the study was planned, or else as it is on disk."""
    absolute = os.path.abspath(path)
    content = _frozen[absolute].encode("latin-1") if absolute in _frozen else path.read_bytes()
    # The source also counts as a file that the run has read.
    _read[absolute] = digest_of_content(absolute, content)
    return content


def is_users(path: str) -> bool:
    """Whether a file is the user's, and not Python's, an installed package's or the system's."""
    return not path.startswith((*_SITES, *_NOT_THE_USERS)) and "__pycache__" not in path


def start(frozen: Mapping[str, str]) -> None:
    """Start tracking in this process. `frozen` has the plugins' source, by absolute path."""
    _frozen.update(frozen)
    _install_hooks()


def inputs() -> dict[str, str | None]:
    """The digest of each file on which the plugins' results depend, by its relative path.

    Those are the files that they read and did not change. A file that they found absent and then
    wrote once, as a default, counts with the content that they gave it.
    """
    for path in _defaults - _outputs:
        _read[path] = _read[path] or digest_of_file(path)
    paths = _read.keys() - _outputs - _changed_by_plugins()
    return {os.path.relpath(path): _read[path] for path in sorted(paths)}


def warnings() -> list[str]:
    """A warning for each file that a plugin reads, but that cannot be tracked."""
    return [
        f"Warning: a plugin both reads and changes {os.path.relpath(path)}, so its results depend "
        "on the order of the runs, and editing that file will not simulate them again."
        for path in sorted(_changed_by_plugins())
    ]


def libraries() -> dict[str, str]:
    """Other distributions that plugins imported, which are known by version and not by content."""
    return {name: version(name) for name in sorted(_libraries)}


def _changed_by_plugins() -> set[str]:
    """The files that plugins read, and then changed.

    They either overwrote them, or opened them to read and write and left other contents.
    """
    existed = [path for path in _writable - _outputs if _read.get(path)]
    return _overwritten | {path for path in existed if digest_of_file(path) != _read[path]}


@cache
def _install_hooks() -> None:
    """Make imports, `open`, Arrow's readers and tests of existence report to this module."""
    path_stats = SourceFileLoader.path_stats
    get_data = SourceFileLoader.get_data

    def without_bytecode(loader: SourceFileLoader, path: str) -> Any:
        """Skip cached bytecode: Python trusts it by a time and size that an edit may keep."""
        if _is_tracked(os.path.abspath(path)):
            raise OSError
        return path_stats(loader, path)

    def as_planned(loader: SourceFileLoader, path: str) -> bytes:
        """Import a user's module as it was when the study was planned, even if edited since."""
        return source_of(Path(path)) if os.path.abspath(path) in _frozen else get_data(loader, path)

    SourceFileLoader.path_stats, SourceFileLoader.get_data = without_bytecode, as_planned  # type: ignore[method-assign, assignment]
    for name in _ARROW_READERS:
        _wrap(name, _recording_reads)
    for name in _EXISTENCE_TESTS:
        _wrap(name, _recording_absence)
    sys.meta_path.append(_FailedImports)
    sys.addaudithook(_on_audit_event)


def _wrap(name: str, decorator: Callable[[Callable[..., Any]], Callable[..., Any]]) -> None:
    """Replace the function `module:name` or `module:Class.name` with its decorated form."""
    module, _, dotted = name.partition(":")
    class_name, _, attribute = dotted.rpartition(".")
    owner = resolve_name(f"{module}:{class_name}")
    setattr(owner, attribute, decorator(getattr(owner, attribute)))


def _recording_reads(reader: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate a reader, so that the files or folders that it is given count as read."""

    @wraps(reader)
    def recorded(*arguments: Any, **named: Any) -> Any:
        """Record each path among the arguments, and then read."""
        # The source comes first or, in a method, second.
        for source in [*arguments[:2], named.get("source"), named.get("input_file")]:
            for target in source if isinstance(source, list) else [source]:
                if path := _tracked_path(target):
                    _record_digest(path)
        return reader(*arguments, **named)

    return recorded


def _recording_absence(test: Callable[..., bool]) -> Callable[..., bool]:
    """Decorate a test such as `exists`, to record the files that a user's code finds absent."""

    @wraps(test)
    def recorded(path: Any, **named: Any) -> bool:
        """Run the test, and record a file that is absent if the user's own code asked."""
        is_found = test(path, **named)
        if caller is not None and not is_found:
            asking_file = sys._getframe(1).f_code.co_filename
            is_users_test = asking_file.endswith(".py") and is_users(os.path.abspath(asking_file))
            if is_users_test and (absolute := _tracked_path(path)) and not os.path.isdir(absolute):
                _read.setdefault(absolute, None)
        return is_found

    return recorded


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    """Python's audit hook: record each file that a running plugin opens, imports or makes.

    `caller` is the file of the plugin that is running, or None if none is.
    """
    if caller is None:
        return
    mode = None
    if event == "open":
        target, mode, flags = arguments
    elif event == "import":
        # An import names its file only for an extension module, which is never opened.
        target, flags = arguments[1], os.O_RDONLY
    elif event == "sqlite3.connect":
        target, flags = arguments[0], os.O_RDWR
    elif event == "os.rename":
        target, flags = arguments[1], os.O_WRONLY
    elif event == "os.mkdir":
        # A folder that a plugin finds absent and then makes is no input.
        target, flags = arguments[0], os.O_WRONLY | os.O_APPEND
    else:
        return
    if not (path := _tracked_path(target)) or os.path.isdir(path):
        return
    if mode is not None and "x" in mode:
        # This mode creates the file or fails, so it is a test of existence too.
        if os.path.lexists(path):
            return
        _read.setdefault(path, None)
    if flags & (os.O_WRONLY | os.O_CREAT):
        _record_write(path, is_appended=bool(flags & os.O_APPEND))
        return
    if flags & os.O_RDWR:
        _writable.add(path)
    _record_digest(path)


def _record_write(path: str, is_appended: bool) -> None:
    """Note that a plugin wrote this file, which makes it an output and not an input.

    The exception is a file that the plugin found absent and writes for the first time. That is a
    default, which the user may edit, so it stays an input.
    """
    was_absent = path in _read and _read[path] is None
    if was_absent and not is_appended and path not in _defaults:
        _defaults.add(path)
        return
    if _read.get(path) and path not in _outputs:
        _overwritten.add(path)
    _outputs.add(path)


def _record_digest(path: str) -> None:
    """Keep the digest of a file or folder, if this is the first time that it is read."""
    global caller
    if path in _read:
        return
    running = caller
    caller = None  # the digest opens files itself, which are not the plugin's doing
    try:
        _read[path] = digest_of_file(path)
    finally:
        caller = running


def _tracked_path(target: object) -> str | None:
    """The absolute path of `target`, or None if it is no path, or one that is not tracked."""
    # `caller` is the file of the running plugin. While none runs, nothing is tracked.
    if caller is None or not isinstance(target, str | bytes | os.PathLike):
        return None
    path = os.path.abspath(os.fsdecode(target))
    return path if _is_tracked(path) else None


def _is_tracked(path: str) -> bool:
    """Whether a running plugin's use of this file is recorded by the file's content.

    It is for a user's file, and for one that was installed with the plugin. For a file of any
    other installed library, this notes the library, whose version stands for its content.
    """
    if caller is None:
        return False
    package = _installed_package(path)
    if package is None:
        return is_users(path)
    # Skip fedbandits itself, bytecode, and metadata such as a `.dist-info` folder.
    if path.startswith(str(PACKAGE)) or "__pycache__" in path or "-info" in package:
        return False
    # The distributions that installed this file, and those that installed the plugin.
    of_file = set(_distributions().get(package, []))
    of_plugin = set(_distributions().get(_installed_package(caller) or "", []))
    if not of_file or of_file & of_plugin:
        return True
    _libraries.update(of_file)
    return False


def _installed_package(path: str) -> str | None:
    """The top-level package in site-packages that holds this file, if any."""
    inside = [path.removeprefix(folder) for folder in _SITES if path.startswith(folder)]
    return inside[0].split(os.sep)[0].removesuffix(".py") if inside else None


@cache
def _distributions() -> Mapping[str, list[str]]:
    """The distributions that provide each installed top-level package."""
    global caller
    running = caller
    caller = None  # the search opens many files, which are not the plugin's doing
    try:
        return packages_distributions()
    finally:
        caller = running


class _FailedImports:
    """The last finder of modules, which is asked only about imports that are about to fail."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        """Record that there is no `name.py` beside the plugin, since adding one may change it."""
        # Python asks this finder last, so the import has failed. `caller` is the running plugin's
        # file, and `path` is None for a top-level module.
        if caller is not None and path is None and os.path.isfile(caller):
            _record_digest(os.path.join(os.path.dirname(os.path.abspath(caller)), f"{name}.py"))
