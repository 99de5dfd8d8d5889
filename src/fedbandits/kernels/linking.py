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
    """numba's dispatcher for a kernel."""
    dispatcher = numba.njit(function, pipeline_class=_Compiler, no_cpython_wrapper=True, **options)
    get_call_template = dispatcher.get_call_template

    def for_any_value(arguments: Any, keywords: Any) -> Any:
        return get_call_template([numba.types.unliteral(each) for each in arguments], keywords)

    dispatcher.get_call_template = for_any_value
    return dispatcher


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """LLVM code that is only tidied, and never turned into machine code."""

    def _optimize_functions(self, module: Any) -> None:
        """Run numba's passes, but skip declarations, for which numba would set them up in vain."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda name, environment: None)


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    def __init__(self, typing: Any, target: Any, _: Any, *others: Any) -> None:
        super().__init__(typing, target, _Library(target.codegen(), "kernel"), *others)
