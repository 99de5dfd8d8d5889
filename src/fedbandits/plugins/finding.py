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
from fedbandits.plugins.neighbours import Neighbourhood, around

_FILE = re.compile(r"(?P<path>.+\.py)(?::(?P<name>\w+))?", re.DOTALL)
_PREFIX = "fedbandits_plugin_"
_IMPORTABLE = re.compile(r"[\w.]+:\w+")
imported: set[str] = set()  # the source files of all that loading users' code has imported


def installed(kind: str) -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=f"fedbandits.{kind}s")}


def split_file(reference: str) -> tuple[str, str | None] | None:
    """The path and the class of `file.py` or `file.py:Class`."""
    match = _FILE.fullmatch(reference)
    return (match["path"], match["name"]) if match else None


def find(kind: str, reference: str | Path | type, bases: tuple[type, ...]) -> type | None:
    """The class that `reference` names, or None if it is no file and no entry point."""
    if isinstance(reference, type):
        return only_class(reference.__name__, [reference], bases)
    reference = str(reference)
    if file := split_file(reference):
        module = load_module(file[0])
        name = file[1]
        return only_class(
            reference, [vars(module).get(name)] if name else defined_in(module), bases
        )
    point = installed(kind).get(reference)
    if point is None and _IMPORTABLE.fullmatch(reference):
        point = EntryPoint(reference, reference, kind)
    if point is None:
        return None
    load_module(point.module)
    try:
        return only_class(reference, [point.load()], bases)
    except AttributeError as error:
        raise InputError(f"cannot load the {kind} {reference}: {error}") from error


def load_module(name: str) -> types.ModuleType:
    """A `.py` file, or an installed module."""
    before = set(sys.modules)
    try:
        return _run_file(Path(name)) if name.endswith(".py") else _import(name)
    except PluginError as error:
        raise InputError(f"cannot load {error}") from error.__cause__
    finally:
        files = [
            getattr(sys.modules.get(new), "__file__", None) for new in sys.modules.keys() - before
        ]
        imported.update(
            os.path.abspath(file) for file in files if str(file).endswith(".py") and file
        )


def _import(name: str) -> types.ModuleType:
    spec = Guard(name)(find_spec, name.partition(".")[0])
    module: types.ModuleType = Guard((spec and spec.origin) or name)(import_module, name)
    return module


def _run_file(path: Path) -> types.ModuleType:
    """Run a file as a module named after its content, so that it runs again only if edited."""
    try:
        source = tracking.source_of(path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    neighbourhood = around(path.resolve().parent)
    neighbourhood.forget_if_edited()
    digest = hashlib.sha256(bytes(path.resolve()) + source).hexdigest()[:16]
    name = f"{_PREFIX}{digest}_{neighbourhood.generation}"
    if name not in sys.modules:
        module = sys.modules[name] = types.ModuleType(name)
        vars(module).update({"__file__": str(path), NEIGHBOURHOOD: neighbourhood})
        try:
            Guard(str(path), neighbourhood)(
                lambda: exec(compile(source, path, "exec"), vars(module))
            )
        except PluginError:
            del sys.modules[name]
            raise
        _warn_of_hidden_neighbours(path, source, neighbourhood)
    return sys.modules[name]


def _warn_of_hidden_neighbours(path: Path, source: bytes, neighbourhood: Neighbourhood) -> None:
    for name in re.findall(r"^\s*(?:from|import) +(\w+)", source.decode("latin-1"), re.MULTILINE):
        beside = path.with_name(f"{name}.py")
        found = getattr(sys.modules.get(name), "__file__", None)
        is_foreign = found and name not in neighbourhood.modules and tracking.is_users(found)
        if is_foreign and beside.is_file() and not beside.samefile(str(found)):
            warnings.warn(f"{path} imports {found}, which hides {beside}", stacklevel=1)


def defined_in(module: types.ModuleType) -> list[Any]:
    found = vars(module).values()
    return [each for each in found if getattr(each, "__module__", "") == module.__name__]


def only_class(reference: str, candidates: list[Any], bases: tuple[type, ...]) -> type:
    classes: list[Any] = list(dict.fromkeys(c for c in candidates if inspect.isclass(c)))
    classes = [c for c in classes if issubclass(c, bases)]
    complete = [c for c in classes if not inspect.isabstract(c)]
    if len(complete) == 1:
        return cast(type, complete[0])
    if complete:
        names = ", ".join(c.__name__ for c in complete)
        raise InputError(
            f"{reference} holds {names}: name one, as in {reference}:{names.split(',')[0]}"
        )
    if classes:
        missing = ", ".join(sorted(classes[0].__abstractmethods__))
        raise InputError(f"{reference}: {classes[0].__name__} must define {missing}")
    wanted = " or ".join(f"fedbandits.{base.__name__}" for base in bases)
    raise InputError(f"{reference} has no subclass of {wanted}")


def parameters_of(plugin: type) -> dict[str, Any]:
    """The keyword arguments after `setting`, with their defaults."""
    _, *named = inspect.signature(plugin).parameters.values() or [None]
    defaults = {each.name: each.default for each in named if each is not None}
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
    return (plugin.__doc__ or "").strip().partition("\n")[0]
