"""`Lanes`: WIDTH doubles that compiled code treats as one number, held in vector registers.

Numba's loops vectorise only when LLVM happens to see how, and never through `exp`. Arithmetic on `Lanes` always
does. `+ - * /` work, and a scalar operand is repeated across the lanes. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.core.typing import templates
from numba.extending import intrinsic, lower_builtin, models, register_model

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES

# Several registers wide, to hide the latency of each instruction; six sums of this width must fit in registers.
WIDTH = 32 if "+avx512f" in _FEATURES else 8

Lanes = Any

DOUBLE, LONG, INT = ir.DoubleType(), ir.IntType(64), ir.IntType(32)
VECTOR = ir.VectorType(DOUBLE, WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, VECTOR)


def emit_repeat(builder: Any, scalar: Any, width: int = WIDTH) -> Any:
    empty = ir.VectorType(scalar.type, width)(None)
    first = builder.insert_element(empty, scalar, INT(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(INT, width)(None))


def emit_call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


class Value:
    """A scalar or `Lanes` at compile time: each operation on it emits an instruction. See `elementwise`.

    It holds doubles, or after `bits()` 64-bit integers, or after a comparison truth values.
    """

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value
        self.wide = isinstance(value.type, ir.VectorType)
        self.element = value.type.element if self.wide else value.type

    def _shaped(self, element: Any) -> Any:
        return ir.VectorType(element, WIDTH) if self.wide else element

    def _operand(self, other: "Value | float") -> Any:
        if isinstance(other, Value):
            return other.value
        scalar = self.element(float(other) if self.element == DOUBLE else other)
        return emit_repeat(self.builder, scalar) if self.wide else scalar

    def _emit(self, for_doubles: str, for_integers: str, other: "Value | float") -> "Value":
        instruction = getattr(self.builder, for_doubles if self.element == DOUBLE else for_integers)
        return Value(self.builder, instruction(self.value, self._operand(other)))

    def constant(self, number: float) -> "Value":
        return Value(self.builder, self._operand(number))

    def llvm(self, name: str, *others: "Value | float") -> "Value":
        """One of LLVM's functions of doubles, such as `sqrt`, `fabs` or `copysign`."""
        name = f"llvm.{name}.v{WIDTH}f64" if self.wide else f"llvm.{name}.f64"
        operands = map(self._operand, others)
        return Value(self.builder, emit_call(self.builder, name, self.value.type, self.value, *operands))

    def fma(self, factor: "Value | float", term: "Value | float") -> "Value":
        return self.llvm("fmuladd", factor, term)

    def compare(self, relation: str, other: "Value | float") -> "Value":
        """False wherever a double is NaN."""
        instruction = self.builder.fcmp_ordered if self.element == DOUBLE else self.builder.icmp_signed
        return Value(self.builder, instruction(relation, self.value, self._operand(other)))

    def where(self, condition: "Value", otherwise: "Value | float") -> "Value":
        return Value(self.builder, self.builder.select(condition.value, self.value, self._operand(otherwise)))

    def bits(self) -> "Value":
        """The same bits, read as integers if they are doubles and the other way round."""
        other = LONG if self.element == DOUBLE else DOUBLE
        return Value(self.builder, self.builder.bitcast(self.value, self._shaped(other)))

    def __add__(self, other: "Value | float") -> "Value":
        return self._emit("fadd", "add", other)

    def __sub__(self, other: "Value | float") -> "Value":
        return self._emit("fsub", "sub", other)

    def __mul__(self, other: "Value | float") -> "Value":
        return self._emit("fmul", "mul", other)

    def __truediv__(self, other: "Value | float") -> "Value":
        return self._emit("fdiv", "sdiv", other)

    def __neg__(self) -> "Value":
        return Value(self.builder, self.builder.fneg(self.value))

    def __and__(self, other: "Value | int") -> "Value":
        return self._emit("", "and_", other)

    def __or__(self, other: "Value | int") -> "Value":
        return self._emit("", "or_", other)

    def __xor__(self, other: "Value | int") -> "Value":
        return self._emit("", "xor", other)

    def __lshift__(self, places: int) -> "Value":
        return self._emit("", "shl", places)

    def __rshift__(self, places: int) -> "Value":
        return self._emit("", "ashr", places)


def _define(function: Callable[..., Any], formula: Callable[..., Value], scalars_too: bool) -> None:
    """Teach Numba that `function` means `formula`. This compiles far quicker than an overload."""

    class Typing(templates.AbstractTemplate):
        key = function

        def generic(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
            if not all(kind == LANES or isinstance(kind, types.Number) for kind in arguments):
                return None
            kinds = [LANES if kind == LANES else types.float64 for kind in arguments]
            if LANES in kinds:
                return LANES(*kinds)
            return types.float64(*kinds) if scalars_too else None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = signature.return_type == LANES
        operands = (emit_repeat(builder, one) if wide and one.type != VECTOR else one for one in arguments)
        return formula(*(Value(builder, operand) for operand in operands)).value

    templates.infer_global(function, types.Function(Typing))
    if scalars_too:
        lower_builtin(function, types.VarArg(types.Any))(emit)
    else:
        for kinds in [(LANES,), (LANES, LANES), (LANES, types.float64), (types.float64, LANES)]:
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
    return LANES(types.float64), lambda context, builder, signature, values: emit_repeat(builder, values[0])


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes, in a fixed order."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rest, width = values[0], WIDTH
        while (width := width // 2) > 0:
            halves = (ir.VectorType(INT, width)(list(range(first, first + width))) for first in (0, width))
            rest = builder.fadd(*(builder.shuffle_vector(rest, rest, half) for half in halves))
        return builder.extract_element(rest, INT(0))

    return types.float64(LANES), emit


def _address(context: Any, builder: Any, signature: Any, values: Any, pointee: Any = VECTOR) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), pointee.as_pointer())


def _first(builder: Any, count: Any) -> Any:
    return builder.icmp_signed("<", ir.VectorType(LONG, WIDTH)(list(range(WIDTH))), emit_repeat(builder, count))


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
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return (types.none(array, types.intp, LANES), emit) if holds_doubles(array) else None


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
