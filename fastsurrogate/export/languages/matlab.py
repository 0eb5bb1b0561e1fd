"""MATLAB and Octave, on scalars or arrays."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from ..._arrays import Floats
from ..writer import Lines, RowWork
from .base import Arguments, Language, any_of, indented, numbers, requirement


class Matlab(Language):
    comment, preamble = "%", ("% Save each function in a file of its name. Arguments may be arrays of one size.",)
    times, over = ".*", "./"
    calls: ClassVar = {
        "power": "({}).^{}",
        "decay": "exp(-({}))",
        "clip": "min(max({}, {}), {})",
        "minimum": "min({}, {})",
        "maximum": "max({}, {})",
        "equal": "double({} == {})",
    }
    # Keywords, Octave's too, and the built-in functions that the code needs or that would win over a file of ours.
    _reserved = any_of(
        """arguments break case catch classdef continue do else elseif enumeration events for function global if methods
        otherwise parfor persistent properties return spmd switch try until unwind_protect(_cleanup)? while
        end(_try_catch|_unwind_protect|arguments|classdef|enumeration|events|for|function|if|methods|parfor|properties
        |spmd|switch|while)? vararg(in|out) nargin nargout ans
        abs all angle any cos diff double eps eq error exp gamma imag Inf inf isfinite length log max min minus mod
        NaN nan ne norm numel pi plus power prod rdivide real round sign sin size sqrt sum tanh times zeros"""
    )

    def _assignment(self, name: str, expression: str) -> str:
        return f"{name} = {expression};"

    def sums(self, columns: Mapping[str, Floats], work: RowWork) -> tuple[list[str], str | None]:
        names, lines, summands, sums = self._row(columns, work)
        table, row = map(self._names.claim, ("centres", "row"))
        rows = [numbers(values) for values in np.transpose(list(columns.values())).tolist()]
        taken = [f"{name} = {table}({row}, {column});" for column, name in enumerate(names, 1)]
        added = [f"{name} = {name} + {term};" for name, term in zip(sums, summands.terms, strict=True)]
        start = [f"{table} = [", *indented(rows), "];", *(f"{name} = 0.0;" for name in sums)]
        self._steps.append((None, [*start, f"for {row} = 1:{len(rows)}", *indented([*taken, *lines, *added]), "end"]))
        return sums, None

    def squares(self, matrix: Floats, signs: Floats, vector: str | None, scalars: Sequence[str]) -> str:
        raise NotImplementedError("only predictions are exported to MATLAB")

    def function(self, name: str, arguments: Arguments, result: str | list[str]) -> Lines:
        checks = [f"{argument} = double({argument});" for argument in arguments]
        for argument, values in arguments.items():
            right = f"any({argument}(:) == [{numbers(values)}], 2)" if values else f"isfinite({argument}(:))"
            checks.append(f"if ~all({right}), error('{requirement(argument, values)}'); end")
        out = self._names.claim("prediction")
        shaped = f"{out} = {result} + zeros(size({' + '.join(arguments)}));"
        body = indented([*checks, *self._body(result), shaped])
        return [f"function {out} = {name}({', '.join(arguments)})", *body, "end"]
