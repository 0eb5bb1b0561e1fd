"""Formulas that write LLVM instructions, the same for one double as for a vector of them."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils

DOUBLE, LONG, INT = ir.DoubleType(), ir.IntType(64), ir.IntType(32)


def emit_repeat(builder: Any, scalar: Any, width: int) -> Any:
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
        self.width = value.type.count if isinstance(value.type, ir.VectorType) else 0
        self.element = value.type.element if self.width else value.type

    def _shaped(self, element: Any) -> Any:
        return ir.VectorType(element, self.width) if self.width else element

    def _operand(self, other: "Value | float") -> Any:
        if isinstance(other, Value):
            return other.value
        scalar = self.element(float(other) if self.element == DOUBLE else other)
        return emit_repeat(self.builder, scalar, self.width) if self.width else scalar

    def _emit(self, for_doubles: str, for_integers: str, other: "Value | float") -> "Value":
        instruction = getattr(self.builder, for_doubles if self.element == DOUBLE else for_integers)
        return Value(self.builder, instruction(self.value, self._operand(other)))

    def constant(self, number: float) -> "Value":
        return Value(self.builder, self._operand(number))

    def llvm(self, name: str, *others: "Value | float") -> "Value":
        """One of LLVM's functions of doubles, such as `sqrt`, `fabs` or `copysign`."""
        name = f"llvm.{name}.v{self.width}f64" if self.width else f"llvm.{name}.f64"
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

    def unless(self, rare: "Value", otherwise: Callable[[], "Value"]) -> "Value":
        """Like `where`, but `otherwise` is worked out only if `rare` holds in some lane."""
        builder, usual_block = self.builder, self.builder.block
        flags = builder.bitcast(rare.value, ir.IntType(self.width)) if self.width else rare.value
        with builder.if_then(builder.icmp_unsigned("!=", flags, flags.type(0)), likely=False):
            mended, rare_block = otherwise().where(rare, self), builder.block
        chosen = builder.phi(self.value.type)
        chosen.add_incoming(self.value, usual_block)
        chosen.add_incoming(mended.value, rare_block)
        return Value(builder, chosen)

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
