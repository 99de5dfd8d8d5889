"""The LLVM instructions behind `lanes.py`. Each function takes a builder, then LLVM values."""

from collections.abc import Callable

from llvmlite import ir
from numba.core import cgutils

LANES = 8
_DOUBLE = ir.DoubleType()
_INDEX = ir.IntType(32)
_WORD = ir.IntType(64)
VECTOR = ir.VectorType(_DOUBLE, LANES)
_ZEROS = VECTOR([0.0] * LANES)


def _call(builder: ir.IRBuilder, name: str, returns: ir.Type, *arguments: ir.Value) -> ir.Value:
    """Emit a call of the LLVM intrinsic `name`, whose result has the type `returns`."""
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _address(builder: ir.IRBuilder, data: ir.Value, index: ir.Value) -> ir.Value:
    """Emit a pointer to the vector that starts at `data[index]`."""
    return builder.bitcast(builder.gep(data, [index], inbounds=True), VECTOR.as_pointer())


def _shuffle(builder: ir.IRBuilder, left: ir.Value, right: ir.Value, order: list[int]) -> ir.Value:
    """Emit a vector of the lanes numbered in `order`, counting `left`'s and then `right`'s."""
    return builder.shuffle_vector(left, right, ir.VectorType(_INDEX, len(order))(order))


def splat(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """Emit a vector with the number `value` in every lane."""
    empty = ir.VectorType(value.type, LANES)(ir.Undefined)
    first = builder.insert_element(empty, value, _INDEX(0))
    return _shuffle(builder, first, first, [0] * LANES)


def broadcast(builder: ir.IRBuilder, data: ir.Value, index: ir.Value) -> ir.Value:
    """Emit a vector with `data[index]` in every lane."""
    return splat(builder, builder.load(builder.gep(data, [index], inbounds=True)))


def load(builder: ir.IRBuilder, data: ir.Value, index: ir.Value) -> ir.Value:
    """Emit a load of the vector `data[index : index + LANES]`."""
    return builder.load(_address(builder, data, index), align=8)


def load_first(builder: ir.IRBuilder, data: ir.Value, index: ir.Value, count: ir.Value) -> ir.Value:
    """Emit a load of at most `count` elements from `data[index]` on. The other lanes are 0."""
    places = ir.VectorType(count.type, LANES)(list(range(LANES)))
    wanted = builder.icmp_signed("<", places, splat(builder, count))
    # The address, its alignment in bytes, the lanes to load, and the values of the others.
    arguments = _address(builder, data, index), _INDEX(8), wanted, _ZEROS
    return _call(builder, "llvm.masked.load.v8f64.p0", VECTOR, *arguments)


def store(builder: ir.IRBuilder, data: ir.Value, index: ir.Value, vector: ir.Value) -> None:
    """Emit a store of `vector` to `data[index : index + LANES]`."""
    builder.store(vector, _address(builder, data, index), align=8)


def prefetch(builder: ir.IRBuilder, data: ir.Value, index: ir.Value) -> None:
    """Emit a hint that the processor should fetch `data[index]` into its caches."""
    for_reading = _INDEX(0)
    into_every_cache = _INDEX(3)
    as_data = _INDEX(1)
    arguments = builder.gep(data, [index]), for_reading, into_every_cache, as_data
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), *arguments)


def fma(builder: ir.IRBuilder, left: ir.Value, right: ir.Value, addend: ir.Value) -> ir.Value:
    """Emit the multiply-add `left * right + addend`, on vectors or on numbers."""
    suffix = "v8f64" if left.type == VECTOR else "f64"
    return _call(builder, f"llvm.fmuladd.{suffix}", left.type, left, right, addend)


def maximum(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    """Emit the larger of `left` and `right` in each lane."""
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def roots(builder: ir.IRBuilder, squares: ir.Value) -> ir.Value:
    """Emit each lane's square root, or 0 where the lane is negative."""
    positive = maximum(builder, squares, _ZEROS)
    return _call(builder, "llvm.sqrt.v8f64", squares.type, positive)


def _reduce(builder: ir.IRBuilder, vector: ir.Value, combine: Callable[..., ir.Value]) -> ir.Value:
    """Emit the reduction of a vector to one number, by combining its halves until one is left."""
    for half in (4, 2, 1):
        low = _shuffle(builder, vector, vector, list(range(half)))
        vector = combine(low, _shuffle(builder, vector, vector, list(range(half, 2 * half))))
    return builder.extract_element(vector, _INDEX(0))


def total(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    """Emit the sum of a vector's lanes."""
    return _reduce(builder, vector, builder.fadd)


def greatest(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    """Emit the largest of a vector's lanes."""
    return _reduce(builder, vector, lambda left, right: maximum(builder, left, right))


def comparison(symbol: str, builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    """Compare two vectors by `symbol`, such as `>`, and emit a mask with one bit for each lane."""
    flags = builder.fcmp_ordered(symbol, left, right)
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), _WORD)


def where(builder: ir.IRBuilder, bits: ir.Value, chosen: ir.Value, other: ir.Value) -> ir.Value:
    """Emit a vector with `chosen` in the lanes whose bit is set, and `other` elsewhere."""
    byte = builder.trunc(bits, ir.IntType(LANES))
    return builder.select(builder.bitcast(byte, ir.VectorType(ir.IntType(1), LANES)), chosen, other)


def transpose(
    builder: ir.IRBuilder,
    source: ir.Value,
    start: ir.Value,
    stride: ir.Value,
    rows: ir.Value,
    columns: ir.Value,
) -> ir.Value:
    """Emit the transpose of a block of a matrix, as one vector for each of `LANES` columns.

    The block begins at `source[start]`, and its rows are `stride` elements apart. Elements beyond
    the first `rows` rows and `columns` columns are taken as 0.
    """
    vectors = []
    for row in map(_WORD, range(LANES)):
        is_present = builder.icmp_signed("<", row, rows)
        count = builder.select(is_present, columns, _WORD(0))
        # A missing row is read from the first one's address, so that none is out of bounds.
        offset = builder.select(is_present, builder.mul(row, stride), _WORD(0))
        vectors.append(load_first(builder, source, builder.add(start, offset), count))
    for size in (1, 2, 4):  # swap the off-diagonal blocks of each size
        # The lanes of a pair of rows that make its new first row. The second's are `size` on.
        low = [lane + LANES - size if lane & size else lane for lane in range(LANES)]
        for first in (row for row in range(LANES) if not row & size):
            pair = vectors[first], vectors[first + size]
            vectors[first] = _shuffle(builder, *pair, low)
            vectors[first + size] = _shuffle(builder, *pair, [lane + size for lane in low])
    return cgutils.pack_array(builder, vectors)
