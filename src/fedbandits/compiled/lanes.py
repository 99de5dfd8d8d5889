"""Arithmetic on eight float64 lanes at once, for compiled code.

LLVM maps the lanes to whatever vector registers the processor has. The order of every sum is
fixed here, so a result does not depend on that width. An index counts the elements of a
C-contiguous array from its start, whatever its shape, and is not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8

_DOUBLE, _INDEX = ir.DoubleType(), ir.IntType(32)
_VECTOR = ir.VectorType(_DOUBLE, LANES)
_ZEROS = ir.Constant(_VECTOR, [0.0] * LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


register_model(_LanesType)(_LanesModel)
_lanes = _LanesType()


def _operation(returns: Any, emit: Callable[..., Any]) -> Any:
    """An intrinsic whose code is `emit(builder, *arguments)`, with arrays given as pointers."""

    def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
        values = cgutils.unpack_tuple(builder, packed[0])
        for place, kind in enumerate(signature.args[0]):
            if isinstance(kind, types.Array):
                values[place] = context.make_array(kind)(context, builder, values[place]).data
        result = emit(builder, *values)
        return context.get_dummy_value() if returns is types.none else result

    def infer(typing_context: Any, *arguments: Any) -> Any:
        return returns(types.StarArgTuple.from_types(arguments)), generate

    return intrinsic(infer)


def _call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _address(builder: Any, data: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index], inbounds=True), _VECTOR.as_pointer())


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(order))(order))


def _splat(builder: Any, value: Any) -> Any:
    empty = ir.VectorType(value.type, LANES)(ir.Undefined)
    return _shuffle(builder, builder.insert_element(empty, value, _INDEX(0)), [0] * LANES)


def _first(builder: Any, count: Any) -> Any:
    places = ir.VectorType(count.type, LANES)(list(range(LANES)))
    return builder.icmp_signed("<", places, _splat(builder, count))


def _load(builder: Any, data: Any, index: Any) -> Any:
    return builder.load(_address(builder, data, index), align=8)


def _load_first(builder: Any, data: Any, index: Any, count: Any) -> Any:
    arguments = _address(builder, data, index), _INDEX(8), _first(builder, count), _ZEROS
    return _call(builder, "llvm.masked.load.v8f64.p0", _VECTOR, *arguments)


def _store(builder: Any, data: Any, index: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, data, index), align=8)


def _store_first(builder: Any, data: Any, index: Any, count: Any, vector: Any) -> None:
    arguments = vector, _address(builder, data, index), _INDEX(8), _first(builder, count)
    _call(builder, "llvm.masked.store.v8f64.p0", ir.VoidType(), *arguments)


def _broadcast(builder: Any, data: Any, index: Any) -> Any:
    return _splat(builder, builder.load(builder.gep(data, [index], inbounds=True)))


def _fma(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    suffix = "f64" if left.type == _DOUBLE else "v8f64"
    return _call(builder, f"llvm.fmuladd.{suffix}", left.type, left, right, addend)


def _total(builder: Any, vector: Any) -> Any:
    for half in (4, 2, 1):
        low, high = list(range(half)), list(range(half, 2 * half))
        vector = builder.fadd(_shuffle(builder, vector, low), _shuffle(builder, vector, high))
    return builder.extract_element(vector, _INDEX(0))


splat = _operation(_lanes, _splat)  # (number): that number in every lane
broadcast = _operation(_lanes, _broadcast)  # (array, index): that element in every lane
load = _operation(_lanes, _load)  # (array, index)
load_first = _operation(_lanes, _load_first)  # (array, index, count): zeros after `count` lanes
store = _operation(types.none, _store)  # (array, index, lanes)
store_first = _operation(types.none, _store_first)  # (array, index, count, lanes)
fma = _operation(_lanes, _fma)  # (a, b, c): a * b + c
scalar_fma = _operation(types.float64, _fma)  # the same on numbers
total = _operation(types.float64, _total)  # (lanes): their sum


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    apply = _operation(_lanes, lambda builder, a, b: getattr(builder, instruction)(a, b))

    def implementation(a, b):  # type: ignore[no-untyped-def]
        return (lambda a, b: apply(a, b)) if a == b == _lanes else None

    overload(symbol, jit_options={"forceinline": True})(implementation)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
