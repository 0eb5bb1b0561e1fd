"""The few things that an exported function does, which each language and the workbook spell in their own way."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, NamedTuple

from .._arrays import Floats

Lines = list[str]
_MOST_OPERANDS = 40


def number(value: float) -> str:
    """Every digit, and never an integer, which C would divide as one."""
    return repr(float(value))


def signed(value: float) -> str:
    """A number with the operator that adds it."""
    return f"{'-' if value < 0 else '+'} {number(abs(value))}"


class Summands(NamedTuple):
    """For one row of a table: what it adds to each sum, and a value to keep in a vector, if any."""

    terms: list[str]
    kept: str | None = None


# let(word, expression) gives a name for the expression's value.
Let = Callable[[str, str], str]
# From a `Let` and the names of a row's numbers.
RowWork = Callable[[Let, list[str]], Summands]


class Writer(ABC):
    """Collects the steps of one function. Expressions are text, made of names, numbers, + − and `call`s."""

    times, over = "*", "/"
    # A function is `library` and its own name, unless `calls` has a template, which may repeat an operand.
    # "equal" gives 1.0 or 0.0, and "decay" is exp(−t) for t over −350.
    library = ""
    calls: ClassVar[Mapping[str, str]]

    def __init__(self) -> None:
        self._known: dict[str, str] = {}

    def call(self, function: str, *operands: str) -> str:
        return self.calls.get(function, f"{self.library}{function}({{}})").format(*operands)

    def product(self, *factors: str) -> str:
        return f" {self.times} ".join(factors)

    def chained(self, let: Let, operator: str, operands: Sequence[str]) -> str:
        """A sum or product of any length, in steps that each fit a spreadsheet's cell."""
        while len(operands) > _MOST_OPERANDS:
            operands = [let("part", f" {operator} ".join(operands[:_MOST_OPERANDS])), *operands[_MOST_OPERANDS:]]
        return f" {operator} ".join(operands)

    def let(self, word: str, expression: str) -> str:
        """A name for the expression's value, which is worked out once."""
        if expression not in self._known:
            name = self._known[expression] = self._assign(word, expression)
            self._known[name] = name
        return self._known[expression]

    @abstractmethod
    def _assign(self, word: str, expression: str) -> str: ...

    @abstractmethod
    def sums(self, columns: Mapping[str, Floats], work: RowWork) -> tuple[list[str], str | None]:
        """The names of the sums over a table's rows, and of the kept vector. The first column is a weight."""

    @abstractmethod
    def squares(self, matrix: Floats, signs: Floats, vector: str | None, scalars: Sequence[str]) -> str:
        """A name for Σ sign × (row · f)² over the matrix's rows, where f is the vector and then the scalars."""
