"""C99, written so that a compiler can vectorise its loops without being allowed to reorder sums."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import ClassVar

import numpy as np

from ..._arrays import Floats
from ..._compiled.kernel.kernels import HALVING_TERMS
from ..writer import Lines, RowWork, number
from .base import Arguments, Language, any_of, indented, numbers

# Each sum is kept in this many parts, and takes its terms in blocks.
_LANES, _BLOCK = 8, 256
_EVEN, _ODD = (
    reduce(lambda inner, term: f"({inner}) * square + {term}", map(number, terms))
    for terms in (HALVING_TERMS[::2], HALVING_TERMS[1::2])
)
_DECAY = f"""
#ifndef FASTSURROGATE_DECAY
#define FASTSURROGATE_DECAY
#if defined __GNUC__ && !defined __clang__ && defined __AVX512F__
#pragma GCC target("prefer-vector-width=512")
#endif
// exp(-t) for t > -350, and 0 beyond 350. A call of exp() would keep the loops below from being vectorised.
static inline double fastsurrogate_decay(double t)
{{
    union {{ double value; long long bits; }} held = {{t * {number(1 / math.log(2))}}}, scale;
    const long long most = 0x4080000000000000, within = held.bits < most;
    held.bits = held.bits < most ? held.bits : most;
    const double halvings = rint(held.value), rest = held.value - halvings, square = rest * rest;
    scale.value = 4503599627371519.0 - halvings;
    scale.bits = (long long)((unsigned long long)scale.bits << 52) & -within;
    const double even = {_EVEN};
    const double odd = {_ODD};
    return (odd * rest + even) * scale.value;
}}
#endif"""


class C(Language):
    comment, preamble = "//", ("#include <math.h>",)
    calls: ClassVar = {
        "abs": "fabs({})",
        "power": "pow({}, {})",
        "decay": "fastsurrogate_decay({})",
        "clip": "{0} < {1} ? {1} : {0} > {2} ? {2} : {0}",
        "minimum": "({0} < {1} ? {0} : {1})",
        "maximum": "({0} > {1} ? {0} : {1})",
        "equal": "(double)({} == {})",
    }
    # Keywords, what <math.h> defines, and library functions that a response could be named after:
    # the linker would let ours replace them.
    _reserved = any_of(
        """alignas alignof asm auto bool break case char const constexpr continue default do double else enum extern
        false float for goto if inline int long nullptr register restrict return short signed sizeof static
        static_assert struct switch thread_local true typedef typeof union unsigned void volatile while main linux unix
        M_(E|LOG2E|LOG10E|LN2|LN10|PI|PI_[24]|[12]_PI|2_SQRTPI|SQRT2|SQRT1_2) MATH_ERR(NO|EXCEPT) HUGE(_VAL[FL]?)?
        FP_(NAN|INFINITE|ZERO|(SUB)?NORMAL|ILOGB(0|NAN)|FAST_FMA[FL]?) NAN INFINITY MAXFLOAT NULL EOF
        (float|double)_t math_errhandling signgam (?i:fastsurrogate)_.*
        c?(a?(sin|cos|tan)h?|exp(2|10|m1)?|log(2|10|1p|b)?|pow|sqrt|abs|arg|imag|real|proj|onj)[fl]?
        (atan2|cbrt|ceil|copysign|drem|erfc?|fabs|fdim|finite|floor|fma|fmax|fmin|fmod|frexp|[lt]?gamma|hypot|ilogb|ldexp
        |l?l?rint|l?l?round|modf|nan|nearbyint|nextafter|nexttoward|remainder|remquo|scalbl?n?|significand|sincos|trunc
        |j[01n]|yn|y[01][fl]|isnan|isinf|signbit)[fl]?
        fpclassify isfinite isnormal isgreater(equal)? isless(equal|greater)? isunordered
        abort access alarm calloc clock close div errno error exit ffs fork free index kill labs link malloc
        mem(cpy|set|cmp|move) open pause pipe printf puts raise rand random read realloc remove rename rindex select
        signal sleep stat stdin stdout stderr str(len|cpy|cmp|cat) sync system time times wait write"""
    )

    @classmethod
    def opening(cls, functions: Sequence[str], inputs: int) -> Lines:
        """y0 and y1, the names of an array's responses, are free in C99, but POSIX gives them to Bessel functions."""
        if not (bessel := [name for name in functions if name in ("y0", "y1")]):
            return list(cls.preamble)
        # With one argument, GNU C would take a call for its built-in, and silently work out the Bessel function.
        strict = ["#ifndef __STRICT_ANSI__", '#error "compile this file and its callers with -std=c99"', "#endif"]
        return [
            f"// POSIX has its own {' and '.join(bessel)}: compile callers with -std=c99, or include this file first.",
            *(strict if inputs == 1 else []),
            *(f"#define {name} bessel_{name}" for name in bessel),
            *cls.preamble,
            *(f"#undef {name}" for name in bessel),
            "#if defined __GNUC__ && !defined __clang__",
            '#pragma GCC diagnostic ignored "-Wbuiltin-declaration-mismatch"',
            "#endif",
        ]

    @classmethod
    def helpers(cls, source: Lines) -> Lines:
        return _DECAY.splitlines() if any("fastsurrogate_decay(" in line for line in source) else []

    def _assignment(self, name: str, expression: str) -> str:
        return f"const double {name} = {expression};"

    def sums(self, columns: Mapping[str, Floats], work: RowWork) -> tuple[list[str], str | None]:
        names, steps, summands, sums = self._row(columns, work)
        table, terms, parts, row, lane, first = map(
            self._names.claim, ("centres", "terms", "parts", "row", "lane", "first")
        )
        vector = summands.kept and self._names.claim("kernels")
        padded, block = _in_blocks(np.array(list(columns.values())))
        count = padded.shape[1]

        lines = [f"static const double {table}[{len(padded)}][{count}] = {{"]
        lines += [*indented([f"{{{numbers(values)}}}," for values in padded.tolist()]), "};"]
        lines.append(f"double {terms}[{len(sums)}][{block}], {parts}[{len(sums)}][{_LANES}] = {{{{0.0}}}};")
        # A block's terms are worked out first, and then added, so that each loop is a plain one.
        working = [self._assignment(name, f"{table}[{at}][{first} + {row}]") for at, name in enumerate(names)]
        working += [*steps, *(f"{terms}[{at}][{row}] = {term};" for at, term in enumerate(summands.terms))]
        if vector:
            lines.append(f"double {vector}[{count}];")
            working.append(f"{vector}[{first} + {row}] = {summands.kept};")
        adding = _loop(
            lane, _LANES, [f"{parts}[{at}][{lane}] += {terms}[{at}][{row} + {lane}];" for at in range(len(sums))]
        )
        lines += _loop(first, count, _loop(row, block, working) + _loop(row, block, adding, _LANES), block)
        self._steps.append((None, lines))
        for at, name in enumerate(sums):
            lanes = " + ".join(f"{parts}[{at}][{k}]" for k in range(_LANES))
            self._steps.append((name, [self._assignment(name, lanes)]))
        return sums, vector

    def squares(self, matrix: Floats, signs: Floats, vector: str | None, scalars: Sequence[str]) -> str:
        entries, starts, features, dots, weights, squares, row, column, at = map(
            self._names.claim, ("entries", "starts", "features", "dots", "signs", "squares", "row", "column", "at")
        )
        (rows, size), own = matrix.shape, matrix.shape[1] - len(scalars)
        # Column by column, and each from its first entry that is not 0.
        firsts = (matrix != 0).argmax(axis=0).tolist()
        packed = [f"{numbers(values[first:])}," for values, first in zip(matrix.T.tolist(), firsts, strict=True)]
        lines = [
            f"static const double {entries}[] = {{",
            *indented(packed),
            "};",
            f"static const double {weights}[] = {{{numbers(signs)}}};",
            f"static const int {starts}[] = {{{', '.join(map(str, firsts))}}};",
            f"double {features}[{size}], {dots}[{rows}] = {{0.0}}, {squares} = 0.0;",
            f"int {at} = 0;",
        ]
        if vector:
            lines += _loop(column, own, [f"{features}[{column}] = {vector}[{column}];"])
        lines += [f"{features}[{position}] = {scalar};" for position, scalar in enumerate(scalars, own)]
        start = f"{starts}[{column}]"
        adding = _loop(row, rows, [f"{dots}[{row}] += {entries}[{at} + {row}] * {features}[{column}];"], start=start)
        lines += _loop(column, size, [f"{at} -= {start};", *adding, f"{at} += {rows};"])
        lines += _loop(row, rows, [f"{squares} += {weights}[{row}] * {dots}[{row}] * {dots}[{row}];"])
        self._steps.append((None, lines))
        return squares

    def function(self, name: str, arguments: Arguments, result: str | list[str]) -> Lines:
        head = [f"double {argument}" for argument in arguments]
        if isinstance(result, str):
            kind, refusal, ending = "double", "return NAN;", [f"return {result};"]
        else:
            out = self._names.claim("out")
            head.append(f"double {out}[{len(result)}]")
            places = [f"{out}[{at}]" for at in range(len(result))]
            kind, refusal = "void", f"{{ {' = '.join(places)} = NAN; return; }}"
            ending = [f"{place} = {value};" for place, value in zip(places, result, strict=True)]
        wrong = " || ".join(_is_wrong(argument, values) for argument, values in arguments.items())
        body = [f"if ({wrong}) {refusal}", *self._body(" ".join(ending)), *ending]
        return [f"{kind} {name}({', '.join(head)})", "{", *indented(body), "}"]


def _is_wrong(argument: str, levels: Sequence[float]) -> str:
    unequal = " && ".join(f"{argument} != {number(level)}" for level in levels)
    return f"({unequal})" if levels else f"!isfinite({argument})"


def _in_blocks(table: Floats) -> tuple[Floats, int]:
    """The (columns, rows) table filled up with zeros to equal blocks of whole lanes, and a block's length."""
    rows = table.shape[1]
    blocks = math.ceil(rows / _BLOCK)
    block = math.ceil(rows / (blocks * _LANES)) * _LANES
    return np.pad(table, ((0, 0), (0, block * blocks - rows))), block


def _loop(index: str, stop: int, body: Lines, step: int = 1, start: str = "0") -> Lines:
    advance = f"{index}++" if step == 1 else f"{index} += {step}"
    return [f"for (int {index} = {start}; {index} < {stop}; {advance}) {{", *indented(body), "}"]
