"""Compile kernels, which are only ever linked into a caller, with the least work.

numba would optimise each one and make machine code for it, and again inside each of its callers.
It would also compile one anew for each literal argument. docs/performance.md has what this saves.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numba
from numba.core import codegen, compiler


def linked_only(function: Callable[..., Any], **options: Any) -> Any:
    """Like `numba.njit`, for a function that is only ever linked into compiled callers."""
    dispatcher = numba.njit(function, pipeline_class=_Compiler, no_cpython_wrapper=True, **options)
    get_call_template = dispatcher.get_call_template

    def for_any_value(arguments: Any, keywords: Any) -> Any:
        """Type a call without its literal values, so that `f(0)` and `f(1)` compile only once."""
        return get_call_template([numba.types.unliteral(kind) for kind in arguments], keywords)

    dispatcher.get_call_template = for_any_value
    return dispatcher


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Holds a kernel's LLVM code, and skips the steps that would make machine code of it."""

    def _optimize_functions(self, module: Any) -> None:
        """Run numba's passes, but skip declarations, for which numba would set them up in vain."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        """Do nothing: the kernel is optimised later, inside its caller."""

    def _finalize_final_module(self) -> None:
        """Mark the library as finished, without making machine code."""
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        """Return a null pointer, since this library has no machine code."""
        return 0

    @property
    def codegen(self) -> Any:
        """A stand-in for numba's code generator, whose `set_env` does nothing.

        numba calls that to link a function's machine code to its environment, and there is none
        here.
        """
        return SimpleNamespace(set_env=lambda name, environment: None)


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    """numba's compiler, with `_Library` in place of its usual library."""

    def __init__(self, typing: Any, target: Any, _: Any, *others: Any) -> None:
        """Start numba's compiler with a library that makes no machine code, in place of its own."""
        super().__init__(typing, target, _Library(target.codegen(), "kernel"), *others)
