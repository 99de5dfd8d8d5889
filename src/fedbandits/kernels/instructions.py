"""The LLVM instructions behind `lanes.py`. Each function takes a builder, then LLVM values."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

LANES = 8
_DOUBLE = ir.DoubleType()
_INDEX = ir.IntType(32)
_WORD = ir.IntType(64)
VECTOR = ir.VectorType(_DOUBLE, LANES)
_ZEROS = VECTOR([0.0] * LANES)


def _call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _address(builder: Any, data: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index], inbounds=True), VECTOR.as_pointer())


def _shuffle(builder: Any, left: Any, right: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(_INDEX, len(order))(order))


def splat(builder: Any, value: Any) -> Any:
    empty = ir.VectorType(value.type, LANES)(ir.Undefined)
    first = builder.insert_element(empty, value, _INDEX(0))
    return _shuffle(builder, first, first, [0] * LANES)


def broadcast(builder: Any, data: Any, index: Any) -> Any:
    return splat(builder, builder.load(builder.gep(data, [index], inbounds=True)))


def load(builder: Any, data: Any, index: Any) -> Any:
    return builder.load(_address(builder, data, index), align=8)


def load_first(builder: Any, data: Any, index: Any, count: Any) -> Any:
    places = ir.VectorType(count.type, LANES)(list(range(LANES)))
    wanted = builder.icmp_signed("<", places, splat(builder, count))
    arguments = _address(builder, data, index), _INDEX(8), wanted, _ZEROS
    return _call(builder, "llvm.masked.load.v8f64.p0", VECTOR, *arguments)


def store(builder: Any, data: Any, index: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, data, index), align=8)


def prefetch(builder: Any, data: Any, index: Any) -> None:
    for_reading = _INDEX(0)
    into_every_cache = _INDEX(3)
    as_data = _INDEX(1)
    arguments = builder.gep(data, [index]), for_reading, into_every_cache, as_data
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), *arguments)


def fma(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    suffix = "v8f64" if left.type == VECTOR else "f64"
    return _call(builder, f"llvm.fmuladd.{suffix}", left.type, left, right, addend)


def maximum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def roots(builder: Any, squares: Any) -> Any:
    positive = maximum(builder, squares, _ZEROS)
    return _call(builder, "llvm.sqrt.v8f64", squares.type, positive)


def _reduce(builder: Any, vector: Any, combine: Any) -> Any:
    for half in (4, 2, 1):
        low = _shuffle(builder, vector, vector, list(range(half)))
        vector = combine(low, _shuffle(builder, vector, vector, list(range(half, 2 * half))))
    return builder.extract_element(vector, _INDEX(0))


def total(builder: Any, vector: Any) -> Any:
    return _reduce(builder, vector, builder.fadd)


def greatest(builder: Any, vector: Any) -> Any:
    return _reduce(builder, vector, lambda left, right: maximum(builder, left, right))


def comparison(symbol: str, builder: Any, left: Any, right: Any) -> Any:
    flags = builder.fcmp_ordered(symbol, left, right)
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), _WORD)


def where(builder: Any, bits: Any, chosen: Any, other: Any) -> Any:
    byte = builder.trunc(bits, ir.IntType(LANES))
    return builder.select(builder.bitcast(byte, ir.VectorType(ir.IntType(1), LANES)), chosen, other)


def transpose(builder: Any, source: Any, start: Any, stride: Any, rows: Any, columns: Any) -> Any:
    vectors = []
    for row in map(_WORD, range(LANES)):
        count = builder.select(builder.icmp_signed("<", row, rows), columns, _WORD(0))
        # A missing row is read from the first one's address, so that none is out of bounds.
        offset = builder.select(
            builder.icmp_signed("<", row, rows), builder.mul(row, stride), _WORD(0)
        )
        vectors.append(load_first(builder, source, builder.add(start, offset), count))
    for size in (1, 2, 4):  # swap the off-diagonal blocks of each size
        low = [lane + LANES - size if lane & size else lane for lane in range(LANES)]
        for first in (row for row in range(LANES) if not row & size):
            pair = vectors[first], vectors[first + size]
            vectors[first] = _shuffle(builder, *pair, low)
            vectors[first + size] = _shuffle(builder, *pair, [lane + size for lane in low])
    return cgutils.pack_array(builder, vectors)
