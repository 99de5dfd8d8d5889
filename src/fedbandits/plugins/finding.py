"""Find a user's class from a file or an entry point."""

import hashlib
import inspect
import os
import re
import sys
import types
import warnings
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

from fedbandits.errors import InputError, PluginError
from fedbandits.plugins import tracking
from fedbandits.plugins.guard import NEIGHBOURHOOD, Guard
from fedbandits.plugins.loading_reads import recording_reads, stamp_of
from fedbandits.plugins.neighbours import Neighbourhood, around

_FILE = re.compile(r"(?P<path>.+\.py)(?::(?P<name>\w+))?", re.DOTALL)
_PREFIX = "fedbandits_plugin_"
_IMPORTABLE = re.compile(r"[\w.]+:\w+")
imported: set[str] = set()  # the source files of all that loading users' code has imported


def installed(kind: str) -> dict[str, EntryPoint]:
    """The entry points of installed plugins of one kind, such as `algorithm`, by name."""
    return {point.name: point for point in entry_points(group=f"fedbandits.{kind}s")}


def split_file(reference: str) -> tuple[str, str | None] | None:
    """The path and the class's name in `file.py` or `file.py:Class`; None for other text."""
    match = _FILE.fullmatch(reference)
    return (match["path"], match["name"]) if match else None


def find(kind: str, reference: str | Path | type, bases: tuple[type, ...]) -> type | None:
    """The class that `reference` names, or None if it is no file and no entry point."""
    if isinstance(reference, type):
        return only_class(reference.__name__, [reference], bases)
    reference = str(reference)
    if file := split_file(reference):
        path, name = file
        module = load_module(path)
        candidates = [vars(module).get(name)] if name else defined_in(module)
        return only_class(reference, candidates, bases)
    point = installed(kind).get(reference)
    if point is None and _IMPORTABLE.fullmatch(reference):
        # `package.module:Class` is loaded as if it were an entry point.
        point = EntryPoint(reference, reference, kind)
    if point is None:
        return None
    load_module(point.module)
    try:
        return only_class(reference, [point.load()], bases)
    except AttributeError as error:
        raise InputError(f"cannot load the {kind} {reference}: {error}") from error


def load_module(name: str) -> types.ModuleType:
    """Load a `.py` file or an installed module, and add the files that it imports to `imported`."""
    before = set(sys.modules)
    try:
        return _run_file(Path(name)) if name.endswith(".py") else _import(name)
    except PluginError as error:
        raise InputError(f"cannot load {error}") from error.__cause__
    finally:
        for new_module in sys.modules.keys() - before:
            file = str(getattr(sys.modules.get(new_module), "__file__", ""))
            if file.endswith(".py"):
                imported.add(os.path.abspath(file))


def _import(name: str) -> types.ModuleType:
    """Import an installed module. A failure names its file and line."""
    # Find the top-level package's file first, so that a failure can be traced to its line.
    spec = Guard(name)(find_spec, name.partition(".")[0])
    file = spec.origin if spec else None
    return Guard(file or name)(import_module, name)


def _run_file(path: Path) -> types.ModuleType:
    """Run a file as a module named after its content, so that it runs again only if edited."""
    try:
        source = tracking.source_of(path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    # The modules beside the file count too: editing one raises the folder's `generation`.
    neighbourhood = around(path.resolve().parent)
    neighbourhood.forget_if_edited()
    digest = hashlib.sha256(bytes(path.resolve()) + source).hexdigest()[:16]
    name = f"{_PREFIX}{digest}_{neighbourhood.generation}"
    if name not in sys.modules:
        module = sys.modules[name] = types.ModuleType(name)
        vars(module).update({"__file__": str(path), NEIGHBOURHOOD: neighbourhood})
        try:
            with recording_reads() as read:
                guard = Guard(str(path), neighbourhood)
                guard(lambda: exec(compile(source, path, "exec"), vars(module)))
        except PluginError:
            del sys.modules[name]
            raise
        data_files = [file for file in read if tracking.is_users(file) and file[-3:] != ".py"]
        neighbourhood.data_files |= {file: stamp_of(file) for file in data_files}
        _warn_of_hidden_neighbours(path, source, neighbourhood)
    return sys.modules[name]


def _warn_of_hidden_neighbours(path: Path, source: bytes, neighbourhood: Neighbourhood) -> None:
    """Warn if a plugin means to import a module beside it, but gets another of that name."""
    for name in re.findall(r"^\s*(?:from|import) +(\w+)", source.decode("latin-1"), re.MULTILINE):
        beside = path.with_name(f"{name}.py")
        found = getattr(sys.modules.get(name), "__file__", None)
        is_from_elsewhere = found and name not in neighbourhood.modules and tracking.is_users(found)
        if is_from_elsewhere and beside.is_file() and not beside.samefile(str(found)):
            warnings.warn(f"{path} imports {found}, which hides {beside}", stacklevel=1)


def defined_in(module: types.ModuleType) -> list[Any]:
    """The classes and functions that a module defines, without those that it imports."""
    members = vars(module).values()
    return [member for member in members if getattr(member, "__module__", "") == module.__name__]


def only_class(reference: str, candidates: list[Any], bases: tuple[type, ...]) -> type:
    """The one candidate that is a concrete subclass of one of `bases`. Anything else is refused."""
    distinct = dict.fromkeys(filter(inspect.isclass, candidates))
    classes: list[Any] = [cls for cls in distinct if issubclass(cls, bases)]
    complete = [cls for cls in classes if not inspect.isabstract(cls)]
    if len(complete) == 1:
        return cast(type, complete[0])
    if complete:
        names = ", ".join(cls.__name__ for cls in complete)
        raise InputError(
            f"{reference} holds {names}: name one, as in {reference}:{complete[0].__name__}"
        )
    if classes:
        missing = ", ".join(sorted(classes[0].__abstractmethods__))
        raise InputError(f"{reference}: {classes[0].__name__} must define {missing}")
    wanted = " or ".join(f"fedbandits.{base.__name__}" for base in bases)
    raise InputError(f"{reference} has no subclass of {wanted}")


def parameters_of(plugin: type) -> dict[str, Any]:
    """The parameters of a plugin's constructor after `setting`, with their defaults."""
    after_setting = list(inspect.signature(plugin).parameters.values())[1:]
    defaults = {parameter.name: parameter.default for parameter in after_setting}
    for name, default in defaults.items():
        # A threshold's default may depend on the problem, and the class then works it out.
        is_left_to_class = name == "threshold" and default is None
        if not (is_left_to_class or isinstance(default, bool | int | float | str)):
            raise InputError(
                f"{plugin.__name__}: the parameter {name!r} needs a default that is a "
                "number, a text, True or False"
            )
    return defaults


def summary_of(plugin: type) -> str:
    """The first line of the class's docstring."""
    return (plugin.__doc__ or "").strip().partition("\n")[0]
