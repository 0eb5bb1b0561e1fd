"""C99, written so that a compiler can vectorise its loops without being allowed to reorder sums."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import ClassVar

import numpy as np

from ..._arrays import Floats
from ..._compiled.kernel.kernels import _HALVING_TERMS as HALVING_TERMS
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
        names, lines, summands, sums = self._row(columns, work)
        table, terms, parts, row, lane = map(self._names.claim, ("centres", "terms", "parts", "row", "lane"))
        given = np.array(list(columns.values()))
        # A block's terms are worked out first, and then added, so that each loop is a plain one.
        blocks = -(-given.shape[1] // _BLOCK)
        block = -(-given.shape[1] // (blocks * _LANES)) * _LANES
        count, first, vector = (
            block * blocks,
            self._names.claim("first"),
            summands.kept and self._names.claim("kernels"),
        )
        padded = np.pad(given, ((0, 0), (0, count - given.shape[1])))
        taken = [self._assignment(name, f"{table}[{column}][{first} + {row}]") for column, name in enumerate(names)]
        lines += [f"{terms}[{at}][{row}] = {term};" for at, term in enumerate(summands.terms)]
        lines += [f"{vector}[{first} + {row}] = {summands.kept};"] * bool(vector)
        added = [f"{parts}[{at}][{lane}] += {terms}[{at}][{row} + {lane}];" for at in range(len(sums))]
        inner = _loop(row, block, [*taken, *lines]) + _loop(row, block, _loop(lane, _LANES, added), _LANES)
        start = [f"static const double {table}[{len(padded)}][{count}] = {{"]
        start += [*indented([f"{{{numbers(values)}}}," for values in padded.tolist()]), "};"]
        start += [f"double {terms}[{len(sums)}][{block}], {parts}[{len(sums)}][{_LANES}] = {{{{0.0}}}};"]
        self._steps.append(
            (None, [*start, *[f"double {vector}[{count}];"] * bool(vector), *_loop(first, count, inner, block)])
        )
        for at, name in enumerate(sums):
            self._steps.append(
                (name, [self._assignment(name, " + ".join(f"{parts}[{at}][{k}]" for k in range(_LANES)))])
            )
        return sums, vector

    def squares(self, matrix: Floats, signs: Floats, vector: str | None, scalars: Sequence[str]) -> str:
        entries, starts, features, dots, weights, squares, row, column, at = map(
            self._names.claim, ("entries", "starts", "features", "dots", "signs", "squares", "row", "column", "at")
        )
        (rows, size), own = matrix.shape, matrix.shape[1] - len(scalars)
        # Column by column, and each from its first entry that is not 0.
        firsts = (matrix != 0).argmax(axis=0).tolist()
        lines = [f"static const double {entries}[] = {{"]
        lines += indented(
            [f"{numbers(values[first:])}," for values, first in zip(matrix.T.tolist(), firsts, strict=True)]
        )
        lines += ["};", f"static const double {weights}[] = {{{numbers(signs)}}};"]
        lines += [f"static const int {starts}[] = {{{', '.join(map(str, firsts))}}};"]
        lines += [f"double {features}[{size}], {dots}[{rows}] = {{0.0}}, {squares} = 0.0;", f"int {at} = 0;"]
        lines += _loop(column, own, [f"{features}[{column}] = {vector}[{column}];"]) if vector else []
        lines += [f"{features}[{position}] = {scalar};" for position, scalar in enumerate(scalars, own)]
        added = [f"{dots}[{row}] += {entries}[{at} + {row}] * {features}[{column}];"]
        inner = [
            f"{at} -= {starts}[{column}];",
            *_loop(row, rows, added, start=f"{starts}[{column}]"),
            f"{at} += {rows};",
        ]
        lines += _loop(column, size, inner)
        self._steps.append(
            (None, lines + _loop(row, rows, [f"{squares} += {weights}[{row}] * {dots}[{row}] * {dots}[{row}];"]))
        )
        return squares

    def function(self, name: str, arguments: Arguments, result: str | list[str]) -> Lines:
        head, refusal, ending = [f"double {argument}" for argument in arguments], "return NAN;", [f"return {result};"]
        if not isinstance(result, str):
            out = self._names.claim("out")
            head.append(f"double {out}[{len(result)}]")
            refusal = f"{{ {' = '.join(f'{out}[{at}]' for at in range(len(result)))} = NAN; return; }}"
            ending = [f"{out}[{at}] = {value};" for at, value in enumerate(result)]
        wrong = [
            f"({' && '.join(f'{argument} != {number(value)}' for value in values)})"
            if values
            else f"!isfinite({argument})"
            for argument, values in arguments.items()
        ]
        body = [f"if ({' || '.join(wrong)}) {refusal}", *self._body(" ".join(ending)), *ending]
        return [
            f"{'double' if isinstance(result, str) else 'void'} {name}({', '.join(head)})",
            "{",
            *indented(body),
            "}",
        ]


def _loop(index: str, stop: int, body: Lines, step: int = 1, start: str = "0") -> Lines:
    advance = f"{index}++" if step == 1 else f"{index} += {step}"
    return [f"for (int {index} = {start}; {index} < {stop}; {advance}) {{", *indented(body), "}"]
