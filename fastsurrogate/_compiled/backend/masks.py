"""Comparisons of `Lanes` as integers with one bit per lane, and table look-ups across lanes."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .lanes import LANES, VECTOR, WIDTH, elementwise, holds_doubles
from .values import DOUBLE, INT, LONG, Value, emit_call, emit_repeat

EVERY_LANE = (1 << WIDTH) - 1


@intrinsic
def at_most(typing: Any, left: Any, right: Any) -> Any:
    """Bit i is set where `left` ≤ `right` in lane i, and so never for NaN. One of them may be a scalar."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = (one if one.type == VECTOR else emit_repeat(builder, one, WIDTH) for one in values)
        return builder.zext(builder.bitcast(builder.fcmp_ordered("<=", *operands), ir.IntType(WIDTH)), LONG)

    return types.int64(*(kind if kind == LANES else types.float64 for kind in (left, right))), emit


@intrinsic
def look_up(typing: Any, table: Any, offsets: Any) -> Any:
    """The doubles at flat `offsets`, which are whole numbers below 2³¹ held as doubles."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = cgutils.create_struct_proxy(signature.args[0])(context, builder, values[0]).data
        wanted, found = builder.fptosi(values[1], ir.VectorType(INT, WIDTH)), VECTOR(None)
        # Separate loads are no slower than a gather instruction, and on some processors much quicker.
        for lane in map(INT, range(WIDTH)):
            address = builder.gep(builder.bitcast(data, DOUBLE.as_pointer()), [builder.extract_element(wanted, lane)])
            found = builder.insert_element(found, builder.load(address), lane)
        return found

    return (LANES(table, LANES), emit) if holds_doubles(table) else None


@elementwise
def floor(x: Value) -> Value:
    return x.llvm("floor")


@intrinsic
def bit_count(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set. There must be one."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit_call(builder, "llvm.cttz.i64", LONG, values[0], ir.IntType(1)(1))

    return types.int64(types.int64), emit


@intrinsic
def highest_bit(typing: Any, bits: Any) -> Any:
    """The position of the highest bit that is set. There must be one."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sub(LONG(63), emit_call(builder, "llvm.ctlz.i64", LONG, values[0], ir.IntType(1)(1)))

    return types.int64(types.int64), emit
