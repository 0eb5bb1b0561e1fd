"""Comparisons of `Lanes` as integers with one bit per lane, and table look-ups across lanes."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .lanes import _DOUBLE, _INT, _LONG, _VECTOR, WIDTH, Value, _call, _holds_doubles, _lanes, _repeat, elementwise

EVERY_LANE = (1 << WIDTH) - 1


@intrinsic
def at_most(typing: Any, left: Any, right: Any) -> Any:
    """Bit i is set where `left` ≤ `right` in lane i, and so never for NaN. One of them may be a scalar."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = (one if one.type == _VECTOR else _repeat(builder, one) for one in values)
        return builder.zext(builder.bitcast(builder.fcmp_ordered("<=", *operands), ir.IntType(WIDTH)), _LONG)

    return types.int64(*(kind if kind == _lanes else types.float64 for kind in (left, right))), emit


@intrinsic
def look_up(typing: Any, table: Any, offsets: Any) -> Any:
    """The doubles at flat `offsets`, which are whole numbers below 2³¹ held as doubles."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        wanted, found = builder.fptosi(values[1], ir.VectorType(_INT, WIDTH)), _VECTOR(None)
        # Separate loads are no slower than a gather instruction, and on some processors much quicker.
        for lane in map(_INT, range(WIDTH)):
            address = builder.gep(builder.bitcast(data, _DOUBLE.as_pointer()), [builder.extract_element(wanted, lane)])
            found = builder.insert_element(found, builder.load(address), lane)
        return found

    return (_lanes(table, _lanes), emit) if _holds_doubles(table) else None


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
        return _call(builder, "llvm.cttz.i64", _LONG, values[0], ir.IntType(1)(1))

    return types.int64(types.int64), emit


@intrinsic
def highest_bit(typing: Any, bits: Any) -> Any:
    """The position of the highest bit that is set. There must be one."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sub(_LONG(63), _call(builder, "llvm.ctlz.i64", _LONG, values[0], ir.IntType(1)(1)))

    return types.int64(types.int64), emit
