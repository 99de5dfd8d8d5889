"""Find all that a user's function depends on: its code, its helpers and the constants it names."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from inspect import ismodule
from types import CellType, CodeType, FunctionType
from typing import TypeVar

import numpy as np
from numba.extending import is_jitted

from fedbandits.plugins.tracking import is_users

Wrapped = TypeVar("Wrapped")


def names_in(code: CodeType) -> set[str]:
    """The globals and attributes that the code names, in its inner functions too."""
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return set(code.co_names).union(*map(names_in, inner))


def outer_values(function: FunctionType) -> dict[str, object]:
    """The values of the globals and closure variables that the function names."""
    names = names_in(function.__code__) & function.__globals__.keys()
    values = {name: function.__globals__[name] for name in sorted(names)}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # a variable that has no value yet
            values[name] = cell.cell_contents
    return values


def as_helper(value: object, caller: FunctionType) -> FunctionType | None:
    """The Python function behind `value`, if it is the user's, and so is compiled with `caller`."""
    if is_jitted(value):
        return value.py_func  # type: ignore[attr-defined, no-any-return]
    if not isinstance(value, FunctionType):
        return None
    file = value.__code__.co_filename
    return value if file == caller.__code__.co_filename or is_users(file) else None


def with_helpers(function: FunctionType) -> list[FunctionType]:
    """The function, and then each of the user's own functions that it calls, at any depth."""
    found = [function]
    for caller in found:  # helpers join the list as it is walked
        for value in outer_values(caller).values():
            helper = as_helper(value, caller)
            if helper is not None and helper not in found:
                found.append(helper)
    return found


def linked_copy(functions: list[FunctionType], wrap: Callable[[FunctionType], Wrapped]) -> Wrapped:
    """Copy a function and those that it calls, `wrap` each, and have the copies call one another.

    So all can be compiled, with the user's own left as they are. `functions` has the function
    first, and then its callees. Returns the wrapped copy of the first.
    """
    copies = {}
    for function in functions:
        code, namespace = function.__code__, dict(function.__globals__)
        cells = tuple(CellType() for _ in code.co_freevars)
        copies[function] = FunctionType(code, namespace, None, function.__defaults__, cells)
    wrapped = {function: wrap(copy) for function, copy in copies.items()}
    for function, copy in copies.items():
        cell_of = dict(zip(copy.__code__.co_freevars, copy.__closure__ or (), strict=True))
        for name, value in outer_values(function).items():
            helper = as_helper(value, function)
            target = wrapped[helper] if helper else value
            if name in cell_of:
                cell_of[name].cell_contents = target
            else:
                copy.__globals__[name] = target
    return wrapped[functions[0]]


def digest_of(functions: list[FunctionType]) -> str:
    """A digest of all that numba would build into these functions' machine code."""
    texts: list[str] = []
    for function in functions:
        names = names_in(function.__code__)
        texts += _described((function.__code__, function.__defaults__), names)
        for name, value in outer_values(function).items():
            helper = as_helper(value, function)
            texts.append(name)
            texts += [f"helper {functions.index(helper)}"] if helper else _described(value, names)
    return hashlib.sha256(repr(texts).encode()).hexdigest()[:16]


def _described(value: object, names: set[str]) -> Iterator[str]:
    """Texts that tell this constant from any other, and are the same in every process.

    Of a module or a class, only the attributes in `names` are described.
    """
    yield type(value).__name__
    if isinstance(value, CodeType):
        yield repr((value.co_code, value.co_exceptiontable, value.co_argcount))
        yield repr((value.co_names, value.co_varnames, value.co_freevars, value.co_cellvars))
        yield from _described(value.co_consts, names)
    elif isinstance(value, tuple | frozenset):
        yield repr((len(value), getattr(value, "_fields", None)))
        for item in value if isinstance(value, tuple) else sorted(value, key=repr):
            yield from _described(item, names)
    elif isinstance(value, np.ndarray | np.generic):
        yield repr((value.dtype, value.shape, hashlib.sha256(value.tobytes()).hexdigest()))
    elif ismodule(value) or isinstance(value, type):
        yield repr([getattr(value, name, None) for name in ("__name__", "__module__", "_fields")])
        for name in sorted(names & vars(value).keys()):
            yield name
            yield from _described(vars(value)[name], names - {name})
    elif callable(value):
        yield repr((getattr(value, "__module__", ""), getattr(value, "__name__", "")))
    else:
        yield repr(value)
