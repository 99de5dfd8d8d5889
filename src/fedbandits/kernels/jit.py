"""Decorators that mark a function for numba, which is loaded only when one is first called."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from fedbandits.deferred import np

Function = TypeVar("Function", bound=Callable[..., Any])

# Without numba's runtime nothing can allocate, so no reference is ever counted.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class Kernel:
    """A function that only compiled code calls."""

    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        self.function = function
        self.inline = inline
        self.name = function.__qualname__

    @functools.cached_property
    def _dispatcher(self) -> Any:
        from fedbandits.kernels.linking import linked_only

        # Left unset, forceinline is inherited from the caller.
        return linked_only(self.function, forceinline=self.inline, **OPTIONS)

    @property
    def _numba_type_(self) -> Any:
        return self._dispatcher._numba_type_

    def __reduce__(self) -> tuple[type, tuple[str]]:
        """Pickle as the kernel's name, since numba's cache keys a closure by its pickled values."""
        return str, (self.name,)


def kernel(function: Function) -> Function:
    return cast(Function, Kernel(function, inline=False))


def inlined(function: Function) -> Function:
    """A kernel too small to be worth a call."""
    return cast(Function, Kernel(function, inline=True))


def from_python(function: Function, checks_types: bool = True) -> Function:
    """Compile a function that Python calls, always with the types of its first call.

    It may be a closure over components' kernels. Its machine code is kept on disk.
    """
    compiled = None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            from fedbandits.kernels.machine_code import load_or_compile

            compiled = load_or_compile(function, _kernels_of(function), arguments, OPTIONS)
            if not checks_types:
                compiled = compiled.get_overload(compiled.signatures[0])
        return compiled(*arguments)

    return cast(Function, call)


def _kernels_of(closure: Callable[..., Any]) -> list[tuple[str, str]]:
    """The module and the name of each kernel that the closure holds."""
    contents = [cell.cell_contents for cell in closure.__closure__ or ()]
    return [(each.function.__module__, each.name) for each in contents if isinstance(each, Kernel)]


def at_every_pull(function: Function) -> Function:
    """Like `from_python`, but skips the slow check of the arguments' types at each call."""
    return from_python(function, checks_types=False)


def with_arrays(declared: Any) -> Any:
    """A component's NamedTuple with its lists turned into arrays, for compiled code."""
    fields = [np.array(field) if isinstance(field, list) else field for field in declared]
    return type(declared)(*fields)
