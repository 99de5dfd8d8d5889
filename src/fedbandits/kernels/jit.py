"""Decorators that mark a function for numba, which is loaded only when one is first called."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from fedbandits.deferred import np

Function = TypeVar("Function", bound=Callable[..., Any])

# Without numba's runtime nothing can allocate, so no reference is ever counted.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class Kernel:
    """A function that only compiled code calls. numba compiles it when a caller needs it."""

    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        self.function = function
        self.inline = inline
        self.name = function.__qualname__

    @functools.cached_property
    def _dispatcher(self) -> Any:
        """numba's wrapper of the function, made on first use so that numba is loaded late."""
        from fedbandits.kernels.linking import linked_only

        # Left unset, forceinline is inherited from the caller.
        return linked_only(self.function, forceinline=self.inline, **OPTIONS)

    @property
    def _numba_type_(self) -> Any:
        """numba reads this attribute, and so treats a kernel as one of its own functions."""
        return self._dispatcher._numba_type_


def kernel(function: Function) -> Function:
    """Mark a function as a kernel: one that only compiled code calls."""
    return cast(Function, Kernel(function, inline=False))


def inlined(function: Function) -> Function:
    """Mark a function as a kernel that is small enough to be inlined into its callers."""
    return cast(Function, Kernel(function, inline=True))


def from_python(function: Function, checks_types: bool = True) -> Function:
    """Wrap a function so that it is compiled at its first call from Python, for those types.

    It may be a closure over components' kernels. Its machine code is kept on disk. Without
    `checks_types`, later calls are quicker, but the caller must keep to the same types.
    """
    compiled = None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        """Compile the function at the first call, or load it from disk, and then run it."""
        nonlocal compiled
        if compiled is None:
            from fedbandits.kernels.machine_code import load_or_compile

            compiled = load_or_compile(function, _kernels_of(function), arguments, OPTIONS)
            if not checks_types:
                compiled = compiled.get_overload(compiled.signatures[0])
        return compiled(*arguments)

    return cast(Function, call)


def _kernels_of(closure: Callable[..., Any]) -> list[tuple[str, str]]:
    """The module and the name of each kernel among the closure's variables.

    They go into the name under which the closure's machine code is cached.
    """
    contents = [cell.cell_contents for cell in closure.__closure__ or ()]
    return [(k.function.__module__, k.name) for k in contents if isinstance(k, Kernel)]


def at_every_pull(function: Function) -> Function:
    """A decorator that compiles a function at its first call, for Python to call very often.

    Unlike `from_python`, it skips the slow check of the arguments' types, so every call must pass
    the same types as the first.
    """
    return from_python(function, checks_types=False)


def with_arrays(values: tuple[Any, ...]) -> Any:
    """Copy a component's NamedTuple with its lists turned into arrays, for compiled code."""
    fields = [np.array(field) if isinstance(field, list) else field for field in values]
    return type(values)(*fields)
