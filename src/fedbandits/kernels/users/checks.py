"""A compiler for users' functions that lets no index or shape go wrong unnoticed.

numba's bounds checks miss some operations. Each of those is given a check here, or is refused.
"""

import operator
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import compiler, compiler_machinery, errors, ir, typed_passes

from fedbandits.deferred import Floats, Ints
from fedbandits.kernels.users.refusals import NotCompilableError, refusal_for

# numba's versions of these do not check that an index is in range.
_UNCHECKED = frozenset(
    {"flat", "take", "take_along_axis", "delete", "as_strided", "ctypes", "carray", "farray"}
)
_TypeMap = dict[str, Any]  # numba's type of each variable, by its name


class CheckingCompiler(compiler.Compiler):  # type: ignore[misc]
    """numba's compiler with the checks of this module. It fails with `NotCompilableError`."""

    def define_pipelines(self) -> list[Any]:
        """numba's usual passes, with `_AddChecks` as soon as the types are known."""
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_AddChecks, typed_passes.NopythonTypeInference)
        passes.finalize()
        return [passes]

    def compile_extra(self, function: FunctionType) -> Any:
        """Compile the function, and turn any of numba's errors into one that names a line."""
        try:
            return super().compile_extra(function)
        except (NotCompilableError, errors.ForceLiteralArg):
            raise
        except Exception as error:
            raise refusal_for(error, function.__code__) from None


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _AddChecks(compiler_machinery.FunctionPass):  # type: ignore[misc]
    """Refuses each statement that cannot be checked, and puts a check before each that can."""

    _name = "fedbandits_add_checks"

    def __init__(self) -> None:
        """Do nothing more than the base class, whose `__init__` numba declares abstract."""
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        """Rewrite the function's typed code in place. True tells numba that it has changed.

        A statement whose indices or shapes numba would not check is refused, or gets a check before
        it.
        """
        for block in state.func_ir.blocks.values():
            body = []
            for statement in block.body:
                node = statement.value if isinstance(statement, ir.Assign) else statement
                if reason := _why_refused(node, state.typemap):
                    raise NotCompilableError(statement.loc.filename, statement.loc.line, reason)
                if check := _check_for(node, state.typemap):
                    body += _typed_call(state, block, *check)
                body.append(statement)
            block.body = body
        return True


def _why_refused(node: Any, type_of: _TypeMap) -> str | None:
    """Why this statement or expression of numba's typed code is refused, or None if it is not."""
    operation = node.op if isinstance(node, ir.Expr) else None
    if isinstance(node, ir.SetAttr):
        return (
            f"it assigns to the attribute {node.attr}; keep what changes in an array, and change "
            "that in place"
        )
    name = node.attr if operation == "getattr" else _name_in_library(node)
    if name in _UNCHECKED:
        return f"numba does not check the range of {name}; index with [] instead"
    if indexing := _array_and_index(node):
        index = type_of[indexing[1].name]
        if isinstance(index, types.BaseTuple) and any(map(_is_mask, index)):
            return "numba does not check a mask beside another index; use np.flatnonzero(mask)"
    return _why_call_is_refused(node, type_of) if operation == "call" else None


def _name_in_library(node: Any) -> str | None:
    """If the node loads a function of NumPy or numba from a variable, that function's name."""
    if not isinstance(node, ir.Global | ir.FreeVar):
        return None
    is_library = getattr(node.value, "__module__", "").startswith(("numpy", "numba"))
    return getattr(node.value, "__name__", None) if is_library else None


def _why_call_is_refused(call: Any, type_of: _TypeMap) -> str | None:
    """Why this call in numba's typed code would run unchecked, or None if it would not."""
    function = getattr(type_of[call.func.name], "typing_key", None)
    if isinstance(function, np.ufunc) and len(call.args) + len(call.kws) > function.nin:
        return f"numba does not check the shape of {function.__name__}'s out; assign the result"
    # Any function that numba compiled without our checks is refused, even as an argument.
    for variable in call.list_vars():
        kind = type_of[variable.name]
        callee = kind.dispatcher if isinstance(kind, types.Dispatcher) else None
        if callee is not None and callee._compiler.pipeline_class is not CheckingCompiler:
            return (
                f"{callee.py_func.__name__} would run without bounds checks; define it, or import "
                "it by name, at the top of the file"
            )
    return None


def _array_and_index(node: Any) -> tuple[Any, Any] | None:
    """The variables `a` and `i`, if the node reads or writes `a[i]`."""
    if isinstance(node, ir.SetItem):
        return node.target, node.index
    is_reading = isinstance(node, ir.Expr) and node.op == "getitem"
    return (node.value, node.index) if is_reading else None


def _is_mask(kind: Any) -> bool:
    """Whether numba's type is that of an array of truth values."""
    return isinstance(kind, types.Array) and kind.dtype == types.boolean


def _is_whole(kind: Any) -> bool:
    """Whether numba's type is that of a whole number, or of an array of them."""
    return isinstance(kind.dtype if isinstance(kind, types.Array) else kind, types.Integer)


def _base_and_exponent(node: Any, type_of: _TypeMap) -> tuple[Any, Any] | None:
    """The variables `a` and `b`, if the node computes `a ** b` by an operator or a function."""
    operation = node.op if isinstance(node, ir.Expr) else None
    if operation in ("binop", "inplace_binop") and node.fn in (operator.pow, operator.ipow):
        return node.lhs, node.rhs
    if operation == "call" and len(node.args) == 2:
        function = getattr(type_of[node.func.name], "typing_key", None)
        if function is pow or function is np.power:
            return node.args[0], node.args[1]
    return None


def _check_for(node: Any, type_of: _TypeMap) -> tuple[Any, tuple[Any, Any]] | None:
    """The check to run before this node of numba's typed code and its arguments, or None.

    Indexing by a mask, and an operation in place on two arrays, need one, since numba does not
    compare their shapes. So does a power of whole numbers, which numba rounds down to 0.
    """
    power = _base_and_exponent(node, type_of)
    if power and all(_is_whole(type_of[operand.name]) for operand in power):
        return _require_whole_power, power
    indexing = _array_and_index(node)
    if indexing and _is_mask(type_of[indexing[1].name]):
        return _require_whole_mask, indexing
    if isinstance(node, ir.Expr) and node.op == "inplace_binop":
        operands = node.lhs, node.rhs
        if all(isinstance(type_of[operand.name], types.Array) for operand in operands):
            return _require_broadcast, operands
    return None


def _typed_call(state: Any, block: Any, function: Any, arguments: tuple[Any, ...]) -> list[Any]:
    """The statements that call a compiled function. Their types are added to numba's `state`."""
    place = arguments[0].loc
    callee = block.scope.redefine("$check", place)
    result = block.scope.redefine("$checked", place)
    call = ir.Expr.call(callee, list(arguments), (), place)
    callee_type = numba.typeof(function)
    argument_types = tuple(state.typemap[argument.name] for argument in arguments)
    state.typemap[callee.name] = callee_type
    state.typemap[result.name] = types.none
    state.calltypes[call] = callee_type.get_call_type(state.typingctx, argument_types, {})
    load = ir.Global(function.__name__, function, place)
    return [ir.Assign(load, callee, place), ir.Assign(call, result, place)]


@numba.njit  # type: ignore[untyped-decorator]
def _require_whole_mask(array: Floats, mask: Floats) -> None:
    """Raise as NumPy does, unless the mask has the shape of the axes that it indexes."""
    for axis in range(mask.ndim):
        if mask.shape[axis] != array.shape[axis]:
            raise IndexError("a mask does not have the shape of the array that it indexes")


@numba.njit  # type: ignore[untyped-decorator]
def _require_broadcast(target: Floats, operand: Floats) -> None:
    """Raise as NumPy does, unless `operand` broadcasts to `target`, as in `target += operand`."""
    for from_end in range(1, operand.ndim + 1):
        length = operand.shape[-from_end]
        if from_end > target.ndim or (length != 1 and length != target.shape[-from_end]):
            raise ValueError("the operands of an operation in place do not have matching shapes")


@numba.njit  # type: ignore[untyped-decorator]
def _require_whole_power(base: Ints, exponent: Ints) -> None:
    """Raise as NumPy does, if a whole number is raised to a negative whole power."""
    if np.any(exponent < 0):
        raise ValueError("a whole number has a negative whole power; make either of them a float")
