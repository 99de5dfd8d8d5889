"""Arithmetic on several float64 lanes at once, for compiled code.

LLVM maps the lanes to whatever vector registers the processor has. The order of every sum is
fixed here, so a result does not depend on that width. An index counts the elements of a
C-contiguous array from its start, whatever its shape, and is not checked.

A value is one vector of `LANES` lanes, or a wide one of `WIDE`. Lane-by-lane operations take
either; an optional last argument, `like`, gives the kind where nothing else does.
"""

import inspect
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from fedbandits.kernels import instructions

LANES = instructions.LANES
WIDE = 3 * LANES
# Four wide values need twelve registers of 512 bits. With smaller ones they would spill.
WIDE_FITS = bool(binding.get_host_cpu_features().get("avx512f"))
Lanes = Any  # exists only in compiled code


class _LanesType(types.Type):  # type: ignore[misc]
    """numba's type for a value of one or more vectors, each of `LANES` numbers."""

    def __init__(self, vectors: int) -> None:
        """Name numba's type for a value that is made of so many SIMD vectors."""
        super().__init__(name=f"Lanes{vectors}")
        self.vectors = vectors


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    """Tells numba which LLVM type holds a value of `_LanesType`."""

    def __init__(self, manager: Any, kind: _LanesType) -> None:
        """Tell numba to hold a value of this type as one LLVM vector, or as an array of several."""
        # LLVM takes a vector of 24 apart lane by lane, so a wide value is an array of three.
        several = ir.ArrayType(instructions.VECTOR, kind.vectors)
        super().__init__(manager, kind, several if kind.vectors > 1 else instructions.VECTOR)


register_model(_LanesType)(_LanesModel)
_ONE = _LanesType(1)
_WIDE = _LanesType(WIDE // LANES)


def _operation(emit: Callable[..., Any], returns: Any = None) -> Any:
    """Turn a function that emits LLVM vector code into one that compiled code can call.

    `emit` gets each array as a pointer to its data. A wide value is three vectors side by side, and
    `emit` runs once for each. `returns` is the result's type; by default it is a vector, which is
    wide if any argument is.
    """
    argument_count = len(inspect.signature(emit).parameters) - 1

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, packed: Any) -> Any:
        """Emit the LLVM code of one call. `packed` holds the tuple of its arguments.

        Arrays become pointers to their data. On wide values, which are three vectors side by side,
        the operation is emitted once for each vector.
        """
        kinds = signature.args[0]
        values = cgutils.unpack_tuple(builder, packed[0])[:argument_count]
        for place, kind in enumerate(kinds):
            if isinstance(kind, types.Array):
                values[place] = context.make_array(kind)(context, builder, values[place]).data
        if _WIDE in (*kinds, returns):
            narrowed = [_for_vector(builder, emit, values, k) for k in range(_WIDE.vectors)]
            vectors = [emit(builder, *arguments) for arguments in narrowed]
            result = None if returns is types.none else cgutils.pack_array(builder, vectors)
        else:
            result = emit(builder, *values)
        return context.get_dummy_value() if returns is types.none else result

    def infer(typing_context: Any, *arguments: Any) -> Any:
        """Return the call's signature and its code generator, as numba's `intrinsic` requires."""
        default = _WIDE if _WIDE in arguments else _ONE
        result = default if returns is None else returns
        return result(types.StarArgTuple.from_types(arguments)), generate

    return intrinsic(infer)


def _for_vector(
    builder: ir.IRBuilder, emit: Callable[..., Any], values: list[Any], k: int
) -> list[Any]:
    """The arguments for the `k`th vector of an operation on values of several vectors.

    Each such value gives its `k`th vector, and the index of a load or a store moves on by `k`
    vectors. `emit` is the operation.
    """
    narrow = [
        builder.extract_value(v, k) if isinstance(v.type, ir.ArrayType) else v for v in values
    ]
    if emit in (instructions.load, instructions.store):
        index = narrow[1]
        narrow[1] = builder.add(index, index.type(k * LANES))
    return narrow


splat = _operation(instructions.splat)  # (number[, like]): that number in every lane
wide_splat = _operation(instructions.splat, _WIDE)
broadcast = _operation(instructions.broadcast)  # (array, index[, like]): that element in each
load = _operation(instructions.load)  # (array, index[, like])
load_first = _operation(instructions.load_first)  # (array, index, count): other lanes are 0
store = _operation(instructions.store, types.none)  # (array, index, lanes)
prefetch = _operation(instructions.prefetch, types.none)  # (array, any index): only a hint
fma = _operation(instructions.fma)  # (a, b, c): a * b + c
scalar_fma = _operation(instructions.fma, types.float64)  # (a, b, c): a * b + c on scalars
maximum = _operation(instructions.maximum)  # (a, b)
roots = _operation(instructions.roots)  # (lanes): square roots, and 0 for a negative lane
total = _operation(instructions.total, types.float64)  # (lanes): their sum
greatest = _operation(instructions.greatest, types.float64)  # (lanes): their maximum
above = _operation(partial(instructions.comparison, ">"), types.int64)  # (a, b): a bit a lane
at_least = _operation(partial(instructions.comparison, ">="), types.int64)
where = _operation(instructions.where)  # (bits, a, b): a where the bit is set, else b
# (array, index, stride, rows, columns): the columns of up to LANES x LANES elements, zero-padded
transposed = _operation(instructions.transpose, types.UniTuple(_ONE, LANES))


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    """Make a Python operator such as `operator.add` work on lanes, by this LLVM instruction.

    numba's `overload` would be simpler, but it compiles a separate function for each operator.
    """

    @type_callable(symbol)  # type: ignore[untyped-decorator]
    def infer(context: Any) -> Any:
        """Accept two operands of the same lanes type, which is also the result's type."""
        return lambda a, b: a if isinstance(a, _LanesType) and a == b else None

    @lower_builtin(symbol, _LanesType, _LanesType)  # type: ignore[untyped-decorator]
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, operands: Any) -> Any:
        """Emit the instruction, once for each vector of the operands."""
        emit = getattr(builder, instruction)
        if signature.return_type == _ONE:
            return emit(*operands)
        left, right = (cgutils.unpack_tuple(builder, operand) for operand in operands)
        return cgutils.pack_array(builder, list(map(emit, left, right)))


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
