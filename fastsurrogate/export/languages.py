"""How Python, C and MATLAB spell the few statements that exported functions are made of."""

import keyword
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

Lines = list[str]
# Each argument's identifier, and the numbers that it may take if it is categorical.
Arguments = Mapping[str, Sequence[float]]


def number(value: float) -> str:
    """Every digit, and never an integer, which C would divide as one."""
    return repr(float(value))


def signed(value: float) -> str:
    """A number with the operator that adds it."""
    return f"{'-' if value < 0 else '+'} {number(abs(value))}"


def indented(lines: Lines) -> Lines:
    return [f"    {line}" for line in lines]


def _numbers(values: Sequence[float]) -> str:
    return ", ".join(map(number, values))


def _requirement(name: str, values: Sequence[float]) -> str:
    return f"{name} must be {'one of ' + _numbers(values) if values else 'a finite number'}"


class Language(ABC):
    comment: str
    preamble: tuple[str, ...]
    times, over = "*", "/"
    # A function is `library` and its own name, unless `calls` has a template. "equal" gives 1.0 or 0.0.
    library = ""
    calls: ClassVar[Mapping[str, str]]
    _reserved: re.Pattern[str]

    def is_usable(self, name: str) -> bool:
        """Whether a function or variable may have this name."""
        return bool(re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,62}", name)) and not self._reserved.fullmatch(name)

    def call(self, function: str, *operands: str) -> str:
        return self.calls.get(function, f"{self.library}{function}({{}})").format(*operands)

    def opening(self, functions: Sequence[str], inputs: int) -> Lines:
        """What has to stand before functions of these names, with this many arguments."""
        return list(self.preamble)

    @abstractmethod
    def assign(self, name: str, value: str, new: bool = True) -> str: ...

    @abstractmethod
    def for_each(
        self, rows: Sequence[Sequence[float]], names: Sequence[str], body: Lines, spare: Sequence[str]
    ) -> Lines:
        """Run `body` with `names` set to each row's numbers in turn. `spare` is two unused identifiers."""

    @abstractmethod
    def function(self, name: str, arguments: Arguments, body: Lines, result: str) -> Lines:
        """A function that checks its arguments, runs `body` and returns the variable `result`."""


def _any_of(words: str) -> re.Pattern[str]:
    """Patterns apart by white space. A line that starts with | continues a pattern."""
    return re.compile("|".join(words.split()).replace("||", "|"))


class Python(Language):
    comment, preamble, library = "#", ("import math",), "math."
    calls: ClassVar = {
        "abs": "math.fabs({})",
        "power": "math.pow({}, {})",
        "clip": "{1} if {0} < {1} else {2} if {0} > {2} else {0}",
        "minimum": "min({}, {})",
        "maximum": "max({}, {})",
        "equal": "float({} == {})",
    }
    _reserved = _any_of(" ".join(keyword.kwlist) + " math float min max ValueError __.*")

    def is_usable(self, name: str) -> bool:
        return name.isidentifier() and unicodedata.is_normalized("NFKC", name) and not self._reserved.fullmatch(name)

    def assign(self, name: str, value: str, new: bool = True) -> str:
        return f"{name} = {value}"

    def for_each(
        self, rows: Sequence[Sequence[float]], names: Sequence[str], body: Lines, spare: Sequence[str]
    ) -> Lines:
        return [
            f"for {', '.join(names)} in (",
            *indented([f"({_numbers(row)})," for row in rows]),
            "):",
            *indented(body),
        ]

    def function(self, name: str, arguments: Arguments, body: Lines, result: str) -> Lines:
        # A float32 argument would keep the whole sum in single precision.
        checks = [f"{argument} = float({argument})" for argument in arguments]
        for argument, values in arguments.items():
            wrong = f"{argument} not in [{_numbers(values)}]" if values else f"not math.isfinite({argument})"
            checks += [f"if {wrong}:", f'    raise ValueError("{_requirement(argument, values)}")']
        return [f"def {name}({', '.join(arguments)}):", *indented([*checks, *body, f"return {result}"])]


class C(Language):
    comment, preamble = "//", ("#include <math.h>",)
    calls: ClassVar = {
        "abs": "fabs({})",
        "power": "pow({}, {})",
        "clip": "fmin(fmax({}, {}), {})",
        "minimum": "fmin({}, {})",
        "maximum": "fmax({}, {})",
        "equal": "(double)({} == {})",
    }
    # Keywords, what <math.h> defines, and library functions that a response could be named after:
    # the linker would let ours replace them.
    _reserved = _any_of(
        """alignas alignof asm auto bool break case char const constexpr continue default do double else enum extern
        false float for goto if inline int long nullptr register restrict return short signed sizeof static
        static_assert struct switch thread_local true typedef typeof union unsigned void volatile while main linux unix
        M_(E|LOG2E|LOG10E|LN2|LN10|PI|PI_[24]|[12]_PI|2_SQRTPI|SQRT2|SQRT1_2) MATH_ERR(NO|EXCEPT) HUGE(_VAL[FL]?)?
        FP_(NAN|INFINITE|ZERO|(SUB)?NORMAL|ILOGB(0|NAN)|FAST_FMA[FL]?) NAN INFINITY MAXFLOAT NULL EOF
        (float|double)_t math_errhandling signgam
        c?(a?(sin|cos|tan)h?|exp(2|10|m1)?|log(2|10|1p|b)?|pow|sqrt|abs|arg|imag|real|proj|onj)[fl]?
        (atan2|cbrt|ceil|copysign|drem|erfc?|fabs|fdim|finite|floor|fma|fmax|fmin|fmod|frexp|[lt]?gamma|hypot|ilogb|ldexp
        |l?l?rint|l?l?round|modf|nan|nearbyint|nextafter|nexttoward|remainder|remquo|scalbl?n?|significand|sincos|trunc
        |j[01n]|yn|y[01][fl]|isnan|isinf|signbit)[fl]?
        fpclassify isfinite isnormal isgreater(equal)? isless(equal|greater)? isunordered
        abort access alarm calloc clock close div errno error exit ffs fork free index kill labs link malloc
        mem(cpy|set|cmp|move) open pause pipe printf puts raise rand random read realloc remove rename rindex select
        signal sleep stat stdin stdout stderr str(len|cpy|cmp|cat) sync system time times wait write"""
    )

    def opening(self, functions: Sequence[str], inputs: int) -> Lines:
        """y0 and y1, the names of an array's responses, are free in C99, but POSIX gives them to Bessel functions."""
        if not (bessel := [name for name in functions if name in ("y0", "y1")]):
            return list(self.preamble)
        # With one argument, GNU C would take a call for its built-in, and silently work out the Bessel function.
        strict = ["#ifndef __STRICT_ANSI__", '#error "compile this file and its callers with -std=c99"', "#endif"]
        return [
            f"// POSIX has its own {' and '.join(bessel)}: compile callers with -std=c99, or include this file first.",
            *(strict if inputs == 1 else []),
            *(f"#define {name} bessel_{name}" for name in bessel),
            *self.preamble,
            *(f"#undef {name}" for name in bessel),
            "#if defined __GNUC__ && !defined __clang__",
            '#pragma GCC diagnostic ignored "-Wbuiltin-declaration-mismatch"',
            "#endif",
        ]

    def assign(self, name: str, value: str, new: bool = True) -> str:
        return f"{'double ' if new else ''}{name} = {value};"

    def for_each(
        self, rows: Sequence[Sequence[float]], names: Sequence[str], body: Lines, spare: Sequence[str]
    ) -> Lines:
        table, row = spare
        taken = [self.assign(name, f"{table}[{row}][{column}]") for column, name in enumerate(names)]
        return [
            f"static const double {table}[{len(rows)}][{len(names)}] = {{",
            *indented([f"{{{_numbers(values)}}}," for values in rows]),
            "};",
            f"for (int {row} = 0; {row} < {len(rows)}; {row}++) {{",
            *indented([*taken, *body]),
            "}",
        ]

    def function(self, name: str, arguments: Arguments, body: Lines, result: str) -> Lines:
        checks = []
        for argument, values in arguments.items():
            wrong = " && ".join(f"{argument} != {number(value)}" for value in values) or f"!isfinite({argument})"
            checks.append(f"if ({wrong}) return NAN;")
        head = f"double {name}({', '.join(f'double {argument}' for argument in arguments)})"
        return [head, "{", *indented([*checks, *body, f"return {result};"]), "}"]


class Matlab(Language):
    comment, preamble = "%", ("% Save each function in a file of its name. Arguments may be arrays of one size.",)
    times, over = ".*", "./"
    calls: ClassVar = {
        "power": "({}).^{}",
        "clip": "min(max({}, {}), {})",
        "minimum": "min({}, {})",
        "maximum": "max({}, {})",
        "equal": "double({} == {})",
    }
    # Keywords, Octave's too, and the built-in functions that the code needs or that would win over a file of ours.
    _reserved = _any_of(
        """arguments break case catch classdef continue do else elseif enumeration events for function global if methods
        otherwise parfor persistent properties return spmd switch try until unwind_protect(_cleanup)? while
        end(_try_catch|_unwind_protect|arguments|classdef|enumeration|events|for|function|if|methods|parfor|properties
        |spmd|switch|while)? vararg(in|out) nargin nargout ans
        abs all angle any cos diff double eps eq error exp gamma imag Inf inf isfinite length log max min minus mod
        NaN nan ne norm numel pi plus power prod rdivide real round sign sin size sqrt sum tanh times zeros"""
    )

    def assign(self, name: str, value: str, new: bool = True) -> str:
        return f"{name} = {value};"

    def for_each(
        self, rows: Sequence[Sequence[float]], names: Sequence[str], body: Lines, spare: Sequence[str]
    ) -> Lines:
        table, row = spare
        taken = [self.assign(name, f"{table}({row}, {column})") for column, name in enumerate(names, 1)]
        loop = [f"for {row} = 1:{len(rows)}", *indented([*taken, *body]), "end"]
        return [f"{table} = [", *indented([_numbers(values) for values in rows]), "];", *loop]

    def function(self, name: str, arguments: Arguments, body: Lines, result: str) -> Lines:
        checks = [f"{argument} = double({argument});" for argument in arguments]
        for argument, values in arguments.items():
            right = f"any({argument}(:) == [{_numbers(values)}], 2)" if values else f"isfinite({argument}(:))"
            checks.append(f"if ~all({right}), error('{_requirement(argument, values)}'); end")
        shaped = f"{result} = {result} + zeros(size({' + '.join(arguments)}));"
        return [f"function {result} = {name}({', '.join(arguments)})", *indented([*checks, *body, shaped]), "end"]


LANGUAGES = {"python": Python(), "c": C(), "matlab": Matlab()}
