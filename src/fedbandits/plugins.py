"""Find a user's class from a file or an entry point, and describe what goes wrong inside it."""

import hashlib
import inspect
import re
import sys
import traceback
import types
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, cast

from fedbandits.errors import InputError

_FILE = re.compile(r"(?P<path>.+\.py)(?::(?P<name>\w+))?", re.DOTALL)
_PREFIX = "fedbandits_plugin_"
_IMPORTABLE = re.compile(r"[\w.]+:\w+")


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
        module, name = _run_file(Path(file[0])), file[1]
        return only_class(
            reference, [vars(module).get(name)] if name else defined_in(module), bases
        )
    point = installed(kind).get(reference)
    if point is None and _IMPORTABLE.fullmatch(reference):
        point = EntryPoint(reference, reference, kind)
    if point is None:
        return None
    try:
        loaded = point.load()
    except Exception as error:
        raise InputError(f"cannot load the {kind} {reference}: {error!r}") from error
    return only_class(reference, [loaded], bases)


def _run_file(path: Path) -> types.ModuleType:
    """Named by its content, so that an edited file is run again and an unchanged one is not."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    digest = hashlib.sha256(bytes(path.resolve()) + source).hexdigest()[:16]
    name = _PREFIX + digest
    # Last, so that a neighbour named random.py does not hide the library's.
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    if name not in sys.modules:
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(source, str(path), "exec"), vars(module))
        except Exception as error:
            del sys.modules[name]
            raise InputError(f"cannot load {describe(error, str(path))}") from error
    return sys.modules[name]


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
    for parameter in named:
        if parameter is not None and not isinstance(parameter.default, bool | int | float | str):
            raise InputError(
                f"{plugin.__name__}: the parameter {parameter.name!r} needs a default that is a "
                "number, a text, True or False"
            )
    return {parameter.name: parameter.default for parameter in named if parameter is not None}


def summary_of(plugin: type) -> str:
    return (plugin.__doc__ or "").strip().partition("\n")[0]


def file_of(plugin: type) -> str:
    return getattr(sys.modules.get(plugin.__module__), "__file__", None) or plugin.__name__


def source_files(plugin: type) -> tuple[Path, ...]:
    """Its file and, for a plain file, the modules and packages imported from beside it."""
    own = Path(file_of(plugin))
    if not plugin.__module__.startswith(_PREFIX):
        return (own,)
    folder, found = own.resolve().parent, []
    for name, module in list(sys.modules.items()):
        place = folder.joinpath(*name.split("."))
        file = vars(module).get("__file__") if isinstance(module, types.ModuleType) else None
        if file in (f"{place}.py", str(place / "__init__.py")):
            found.append(Path(str(file)))
    return own, *sorted(found)


def describe(error: BaseException, file: str) -> str:
    """The file, its deepest line in the traceback, and the exception."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    place = f"{file}, line {lines[-1]}" if lines else file
    return f"{place}: {type(error).__name__}: {error}"
