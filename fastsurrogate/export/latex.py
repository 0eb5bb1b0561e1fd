"""A model as mathematics, for a document that loads amsmath."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..data.factors import Factors
from ..models.kernel.expansion import KernelExpansion
from ..models.surrogate import Surrogate
from ..models.symbolic.tree_sum import TreeSum
from ..models.transforms import IDENTITY, Transform
from .names import greek_name
from .parts import InputPart, input_parts
from .writer import Lines

# Tables are cut into blocks that fit a page.
_TABLE_ROWS, _TABLE_COLUMNS = 40, 3
_SPECIAL = {
    **{mark: "\\" + mark for mark in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    **{mark: rf"\ensuremath{{{name}}}" for mark, name in zip("−≤≥′", ("-", r"\le", r"\ge", "'"), strict=True)},
}
# TeX has no names for the Greek letters that look Latin.
_LATIN_LOOKS = "Alpha A Beta B Epsilon E Zeta Z Eta H Iota I Kappa K Mu M Nu N Omicron O Rho P Tau T Chi X omicron o"
_GREEK_AS_LATIN = dict(zip(_LATIN_LOOKS.split()[::2], _LATIN_LOOKS.split()[1::2], strict=True))
_KERNELS = {
    "rbf": r"\exp\left(-\frac{1}{2} \sum_{j} t_{ij}^2\right)",
    "matern32": r"\prod_{j} \left(1 + t_{ij}\right) e^{-t_{ij}}",
    "matern52": r"\prod_{j} \left(1 + t_{ij} + \frac{t_{ij}^2}{3}\right) e^{-t_{ij}}",
    "poly": r"\left(1 + \sum_{j} t_{ij}\right)^{DEGREE}",
}


def latex(surrogate: Surrogate, family: str, responses: Sequence[int]) -> Lines:
    """[x = a] is 1 where the input x has the level a, and else 0."""
    factors = surrogate.training.modelled.factors
    lines = [f"% {family}, exported by fastsurrogate. Needs the amsmath package."]
    lines.append("% A condition in square brackets is 1 where it holds, and 0 elsewhere.")
    if log_inputs := surrogate.training.log_inputs:
        lines += ["", "Below, these names stand for their logarithms:"]
        for position, floor in log_inputs.floors.items():
            name = _text(factors.names[position])
            lines.append(rf"\[{name} \leftarrow \ln \max({name}, {_number(floor)})\]")
    for response in responses:
        fitted = surrogate.responses[response]
        function, left = fitted.function, _text(fitted.name)
        lines.append("")
        if fitted.transform != fitted.transform.bare:
            low, high = (_number(end).replace("inf", r"\infty") for end in fitted.transform.range)
            lines.append(rf"The model holds ${left}$ within $[{low}, {high}]$, and bends it only close to an end.")
        if passing := surrogate.training.pass_fail.get(fitted.name):
            lines.append(rf"Here ${left}$ is the chance of ${_text(passing)}$.")
        if not fitted.transform.is_identity:
            lines.append(rf"\[{left} = {_in_units(fitted.transform)}\]")
            left = "f"
        lines += (_tree_sum if isinstance(function, TreeSum) else _expansion)(left, function, factors)
    return lines


def _in_units(transform: Transform) -> str:
    """The response in terms of f, its value on the modelled scale."""
    import sympy

    from ..models.symbolic.formula import in_units

    return sympy.latex(in_units(sympy.Symbol("f"), transform), ln_notation=True)


def _text(name: Any) -> str:
    def spelled(letter: str) -> str:
        if greek := greek_name(letter):
            return _GREEK_AS_LATIN.get(greek) or rf"\ensuremath{{\{greek}}}"
        return _SPECIAL.get(letter, letter if letter.isprintable() else " ")

    # Latin-1 is typeset as it stands. Beyond it, a sign such as ℃ has a plainer twin.
    letters = "".join(one if one <= "ÿ" else unicodedata.normalize("NFKC", one) for one in str(name))
    return rf"\text{{{''.join(map(spelled, letters))}}}"


def _number(value: float) -> str:
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", repr(float(value)).removesuffix(".0"))


def _signed(value: float) -> str:
    return f"{'-' if value < 0 else '+'} {_number(abs(value))}"


def _is_level(factors: Factors, position: int, code: int) -> str:
    name = factors.names[position]
    return f"[{_text(name)} = {_text(factors.levels[name][code])}]"


def _aligned(left: str, constant: float, terms: Sequence[str], definitions: Sequence[str] = ()) -> Lines:
    rows = [f"{left} &= {_number(constant)}", *(rf"&\quad {term}" for term in terms), *definitions]
    return [
        r"{\allowdisplaybreaks",
        r"\begin{align*}",
        *(row + r" \\" for row in rows[:-1]),
        rows[-1],
        r"\end{align*}}",
    ]


def _tree_sum(left: str, function: TreeSum, factors: Factors) -> Lines:
    import sympy
    from sympy.printing.latex import LatexPrinter

    from ..models.symbolic.formula import expression

    symbols = sympy.symbols(f"x:{len(factors.names)}", seq=True)

    class Printer(LatexPrinter):
        def _print_Float(self, value: Any) -> str:
            return _number(value)

        def _needs_mul_brackets(self, factor: Any, **place: bool) -> bool:
            return not factor.is_Piecewise and super()._needs_mul_brackets(factor, **place)

        def _print_Piecewise(self, indicator: Any) -> str:
            symbol, value = indicator.args[0].cond.args
            position = symbols.index(symbol)
            return _is_level(factors, position, factors.level_values[position].tolist().index(float(value)))

    names = dict(zip(symbols, map(_text, factors.names), strict=True))
    printer = Printer({"symbol_names": names, "ln_notation": True, "mul_symbol": "dot"})
    terms = [printer.doprint(expression(TreeSum(0, [term]), factors, IDENTITY, symbols)) for term in function.terms]
    return _aligned(left, function.intercept, [term if term.startswith("-") else f"+ {term}" for term in terms])


def _expansion(left: str, function: KernelExpansion, factors: Factors) -> Lines:
    basis, parts, count = function.basis, input_parts(function, factors), function.centres.shape[1]
    terms = [rf"+ \sum_{{i=1}}^{{{count}}} \alpha_i " + _KERNELS[basis.kernel].replace("DEGREE", str(basis.degree))]
    definitions, columns = [], {r"\alpha_i": list(map(_number, function.weights[:count]))}
    for position, (name, part) in enumerate(zip(factors.names, parts, strict=True)):
        j = position + 1
        centre = f"v_{{i,{j}}}"
        if part.levels:
            features = [_is_level(factors, position, code) for code in range(len(part.trend))]
            same, differing = (f"[{_text(name)} {sign} {centre}]" for sign in ("=", r"\ne"))
            gap = same if basis.kernel == "poly" else rf"{_number(part.stretch)} \, {differing}"
            columns[centre] = [_text(factors.levels[name][int(code)]) for code in function.centres[position]]
        else:
            features = [f"{'z' if basis.unbounded else 'c'}_{{{j}}}", f"c_{{{j}}}^2"]
            definitions += _coordinate(_text(name), j, part, basis.unbounded)
            gap = rf"u_{{{j}}} \, {centre}" if basis.kernel == "poly" else rf"\left|u_{{{j}}} - {centre}\right|"
            columns[centre] = list(map(_number, part.centres))
        terms += [rf"{_signed(weight)} \, {feature}" for weight, feature in zip(part.trend, features, strict=False)]
        definitions.append(f"t_{{i,{j}}} &= {gap}")
    return _aligned(left, function.weights[-1], terms, definitions) + _tables(columns)


def _coordinate(name: str, j: int, part: InputPart, unbounded: bool) -> Lines:
    z, c, warp = f"z_{{{j}}}", f"c_{{{j}}}", f"b_{{{j}}}"
    lines = [rf"{z} &= \frac{{{name} {_signed(-part.centre)}}}{{{_number(part.scale)}}}"]
    if part.warp or len(part.trend) > unbounded:
        lines.append(rf"{c} &= \min(\max({z}, {_number(part.low)}), {_number(part.high)})")
    if part.warp:
        lines.append(f"{warp} &= {_number(part.warp)}")
        z = rf"\left(\frac{{e^{{{warp} {c}}} - 1}}{{{warp}}} + e^{{{warp} {c}}} ({z} - {c})\right)"
    return [*lines, rf"u_{{{j}}} &= {_number(part.stretch)} \, {z}"]


def _tables(columns: dict[str, list[str]]) -> Lines:
    names, cells, lines = list(columns), np.array(list(columns.values()), dtype=object).T, []
    for across in range(0, len(names), _TABLE_COLUMNS):
        shown = slice(across, across + _TABLE_COLUMNS)
        for first in range(0, len(cells), _TABLE_ROWS):
            rows = enumerate(cells[first : first + _TABLE_ROWS, shown], first + 1)
            lines += [
                rf"{{\small\[\begin{{array}}{{r{'r' * len(names[shown])}}}",
                " & ".join(["i", *names[shown]]) + r" \\ \hline",
            ]
            lines += [*(" & ".join([str(number), *row]) + r" \\" for number, row in rows), r"\end{array}\]}"]
    return lines
