"""`Lanes`: WIDTH doubles that compiled code treats as one number, held in vector registers.

Numba's loops vectorise only when LLVM happens to see how, and never through `exp`. Arithmetic on `Lanes` always
does. `+ - * /` work, and a scalar operand is repeated across the lanes. Nothing here checks bounds.

A `Line` is the same for the LINE doubles of one cache line. It suits work that would leave most lanes idle.
"""

import operator
from collections.abc import Callable
from functools import wraps
from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .values import DOUBLE, INT, LONG, Value, emit_call, emit_repeat


def _has_wide_registers() -> bool:
    if numba.config.CPU_FEATURES is not None:
        return "+avx512f" in numba.config.CPU_FEATURES
    try:
        return bool(numba.config.ENABLE_AVX and binding.get_host_cpu_features().get("avx512f"))
    except RuntimeError:  # LLVM cannot ask this kind of processor.
        return False


# Several registers wide, to hide the latency of each instruction; six sums of this width must fit in registers.
WIDTH = 32 if _has_wide_registers() else 8
LINE = 8

Lanes = Any
Line = Any

VECTOR, _FLAGS = ir.VectorType(DOUBLE, WIDTH), ir.VectorType(ir.IntType(1), LINE)


class _LanesType(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes{width}")


LANES, _LINE = _LanesType(WIDTH), _LanesType(LINE)


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, ir.VectorType(DOUBLE, kind.width))


def _define(function: Callable[..., Any], formula: Callable[..., Value], scalars_too: bool) -> None:
    """Teach Numba that `function` means `formula`. This compiles far quicker than an overload."""

    @wraps(function)
    def typer(*arguments: Any) -> Any:
        results = {kind for kind in arguments if not isinstance(kind, types.Number)} or {types.float64}
        result = results.pop()
        if results or not (isinstance(result, _LanesType) or (scalars_too and result == types.float64)):
            return None
        return result(*(kind if kind == result else types.float64 for kind in arguments))

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        width = getattr(signature.return_type, "width", 0)
        operands = (emit_repeat(builder, one, width) if width and one.type == DOUBLE else one for one in arguments)
        return formula(*(Value(builder, operand) for operand in operands)).value

    type_callable(function)(lambda context: typer)
    if scalars_too:
        lower_builtin(function, types.VarArg(types.Any))(emit)
    else:
        for kinds in [(_LanesType,), (_LanesType,) * 2, (_LanesType, types.float64), (types.float64, _LanesType)]:
            lower_builtin(function, *kinds)(emit)


def elementwise(formula: Callable[..., Value]) -> Callable[..., Any]:
    """Make a formula over `Value`s callable from compiled code, on scalars or `Lanes`, with the same bits."""
    _define(formula, formula, scalars_too=True)
    return formula


for _plain, _in_place in [
    (operator.add, operator.iadd),
    (operator.sub, operator.isub),
    (operator.mul, operator.imul),
    (operator.truediv, operator.itruediv),
]:
    _define(_plain, _plain, scalars_too=False)
    _define(_in_place, _plain, scalars_too=False)
_define(operator.neg, operator.neg, scalars_too=False)


@intrinsic
def repeat(typing: Any, number: Any) -> Any:
    """`number` in every lane."""
    return LANES(types.float64), lambda context, builder, signature, values: emit_repeat(builder, values[0], WIDTH)


def _emit_folded(builder: Any, rest: Any, width: int) -> Any:
    while (half := rest.type.count // 2) >= width:
        halves = (ir.VectorType(INT, half)(list(range(first, first + half))) for first in (0, half))
        rest = builder.fadd(*(builder.shuffle_vector(rest, rest, lanes) for lanes in halves))
    return rest


@intrinsic
def folded(typing: Any, lanes: Any) -> Any:
    """A `Line` with the same sum."""
    return _LINE(LANES), lambda context, builder, signature, values: _emit_folded(builder, values[0], LINE)


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes, in a fixed order."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(_emit_folded(builder, values[0], 1), INT(0))

    return (types.float64(lanes), emit) if isinstance(lanes, _LanesType) else None


def _address(context: Any, builder: Any, signature: Any, values: Any, pointee: Any = VECTOR) -> Any:
    data = cgutils.create_struct_proxy(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), pointee.as_pointer())


def _first(builder: Any, count: Any) -> Any:
    return builder.icmp_signed("<", ir.VectorType(LONG, WIDTH)(list(range(WIDTH))), emit_repeat(builder, count, WIDTH))


def holds_doubles(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float64 and array.is_c_contig


@intrinsic
def item(typing: Any, array: Any, offset: Any) -> Any:
    """The double at a flat offset. Unlike indexing, this spends nothing on negative offsets."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, DOUBLE))

    return (types.float64(array, types.intp), emit) if holds_doubles(array) else None


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """WIDTH doubles from a flat offset into a C-contiguous array of any shape."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return (LANES(array, types.intp), emit) if holds_doubles(array) else None


@intrinsic
def load_line(typing: Any, array: Any, offset: Any) -> Any:
    """Like `load`, for a `Line`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, ir.VectorType(DOUBLE, LINE)), align=8)

    return (_LINE(array, types.intp), emit) if holds_doubles(array) else None


@intrinsic
def with_lane(typing: Any, line: Any, lane: Any, number: Any) -> Any:
    """A `Line` with one lane replaced. Loading one from numbers that were just stored singly would stall."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen = builder.bitcast(builder.trunc(builder.shl(LONG(1), values[1]), ir.IntType(LINE)), _FLAGS)
        return builder.select(chosen, emit_repeat(builder, values[2], LINE), values[0])

    return _LINE(_LINE, types.intp, types.float64), emit


@intrinsic
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, values[2].type), align=8)

    fits = holds_doubles(array) and isinstance(lanes, _LanesType)
    return (types.none(array, types.intp, lanes), emit) if fits else None


@intrinsic
def load_some(typing: Any, array: Any, offset: Any, count: Any) -> Any:
    """Like `load`, but reads at most `count` doubles. The other lanes are 0."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, wanted = _address(context, builder, signature, values), _first(builder, values[2])
        name = f"llvm.masked.load.v{WIDTH}f64.p0"
        return emit_call(builder, name, VECTOR, address, INT(8), wanted, VECTOR(None))

    return (LANES(array, types.intp, types.intp), emit) if holds_doubles(array) else None


@intrinsic
def store_some(typing: Any, array: Any, offset: Any, count: Any, lanes: Any) -> Any:
    """Like `store`, but writes at most `count` doubles."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, wanted = _address(context, builder, signature, values), _first(builder, values[2])
        name = f"llvm.masked.store.v{WIDTH}f64.p0"
        # Masked stores are many times slower than whole ones on some processors.
        with builder.if_else(builder.icmp_signed(">=", values[2], LONG(WIDTH))) as (whole, part):
            with whole:
                builder.store(values[3], address, align=8)
            with part:
                emit_call(builder, name, ir.VoidType(), values[3], address, INT(8), wanted)

    return (types.none(array, types.intp, types.intp, LANES), emit) if holds_doubles(array) else None
