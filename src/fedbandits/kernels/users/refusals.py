"""Refuse, with the user's line, what numba cannot compile and what its bounds checks miss."""

import re
from types import FunctionType
from typing import Any

from numba import types
from numba.core import compiler, errors, ir

from fedbandits.errors import InputError

# numba's versions of these do not check that an index is in range.
_UNCHECKED = frozenset(
    {"flat", "take", "take_along_axis", "delete", "as_strided", "ctypes", "carray", "farray"}
)
_PLAIN_REASONS = {
    r"Cannot resolve setattr: .*\.(\w+) = ": (
        r"it assigns to the attribute \1; keep what changes in an array, and change that in place"
    ),
    r"Unknown attribute '(\w+)' of type Self\(": (
        r"self.\1 is not a number, a text or an array that __init__ has set"
    ),
    r"setitem\(readonly array|Cannot modify readonly array": (
        "it writes to a read-only array, such as contexts or statistics; write to a copy"
    ),
}


class NotCompilableError(InputError):
    """A line of a user's rule that cannot be compiled."""

    def __init__(self, file: str, line: int, reason: str) -> None:
        super().__init__(
            f"{file}, line {line}: @fb.compiled cannot compile this: {reason}. Rewrite it, or "
            "remove the decorator to run the rule as plain Python"
        )


class CheckingCompiler(compiler.Compiler):  # type: ignore[misc]
    """numba's compiler for a user's function, which raises `NotCompilableError` if it fails."""

    def compile_extra(self, function: FunctionType) -> Any:
        """Compile the function, and then check each of its statements. numba calls this."""
        code = function.__code__
        try:
            result = super().compile_extra(function)
        except (NotCompilableError, errors.ForceLiteralArg):
            raise
        except Exception as error:
            line = _line_of(error, code.co_filename) or code.co_firstlineno
            raise NotCompilableError(code.co_filename, line, _reason_for(error)) from None
        for block in self.state.func_ir.blocks.values():
            for statement in block.body:
                if reason := _why_unchecked(statement, self.state.typemap):
                    raise NotCompilableError(code.co_filename, statement.loc.line, reason)
        return result


def _line_of(error: Exception, file: str) -> int | None:
    """The line of the user's file that numba's error points at, if it points at one."""
    place = getattr(error, "loc", None)
    if place is not None and place.filename == file:
        return int(place.line)
    named = re.search(rf"{re.escape(file)} \((\d+)\)|\", line (\d+)", str(error))
    return int(named[1] or named[2]) if named else None


def _reason_for(error: Exception) -> str:
    """The gist of one of numba's long errors, on one line."""
    text = re.sub(r"\x1b\[\d+m|Failed in nopython mode pipeline.*\n", "", str(error))
    for pattern, reason in _PLAIN_REASONS.items():
        if found := re.search(pattern, text):
            return found.expand(reason)
    if call := re.search(r">>> (.*)", text):
        return f"numba has no {call[1]:.200}"
    first_line = text.strip().partition("\n")[0]
    return f'numba says "{first_line.rstrip("."):.200}"'


def _why_unchecked(statement: Any, type_of: dict[str, Any]) -> str | None:
    """Why a statement of numba's typed code could go out of range unnoticed, or None."""
    node = statement.value if isinstance(statement, ir.Assign) else statement
    operation = node.op if isinstance(node, ir.Expr) else None
    if operation == "getattr" and node.attr in _UNCHECKED:
        return f"numba does not check the range of {node.attr}; index with [] instead"
    if isinstance(node, ir.Global | ir.FreeVar):
        is_library = getattr(node.value, "__module__", "").startswith(("numpy", "numba"))
        if is_library and (name := getattr(node.value, "__name__", "")) in _UNCHECKED:
            return f"numba does not check the range of {name}; index with [] instead"
    is_indexing = operation == "getitem" or isinstance(node, ir.SetItem)
    if is_indexing and _has_mask(type_of[node.index.name]):
        return "numba does not check the length of a mask; index with np.flatnonzero(mask) instead"
    if operation == "call":
        return _why_call_is_unchecked(node, type_of)
    return None


def _has_mask(index: Any) -> bool:
    """Whether the type of an index is an array of truth values, or a tuple that holds one."""
    if isinstance(index, types.BaseTuple):
        return any(map(_has_mask, index))
    return isinstance(index, types.Array) and index.dtype == types.boolean


def _why_call_is_unchecked(call: Any, type_of: dict[str, Any]) -> str | None:
    """Why a call in numba's typed code would run without bounds checks, or None."""
    for variable in call.list_vars():
        kind = type_of[variable.name]
        callee = kind.dispatcher if isinstance(kind, types.Dispatcher) else None
        if callee is not None and callee._compiler.pipeline_class is not CheckingCompiler:
            return (
                f"{callee.py_func.__name__} would run without bounds checks; define it, or import "
                "it by name, at the top of the file"
            )
    return None
