"""Python that needs only `math`, and no built-in that a response could be named after."""

import keyword
import unicodedata
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from ..._arrays import Floats
from ..writer import Lines, RowWork, number
from .base import Arguments, Language, any_of, indented, numbers, requirement


class Python(Language):
    comment, preamble, library = "#", ("import math",), "math."
    calls: ClassVar = {
        "abs": "math.fabs({})",
        "power": "math.pow({}, {})",
        "decay": "math.exp(-({}))",
        "clip": "{1} if {0} < {1} else {2} if {0} > {2} else {0}",
        "minimum": "({0} if {0} < {1} else {1})",
        "maximum": "({0} if {0} > {1} else {1})",
        "equal": "float({} == {})",
    }
    _reserved = any_of(" ".join(keyword.kwlist) + " math float ValueError __.*")

    @classmethod
    def is_usable(cls, name: str) -> bool:
        return name.isidentifier() and unicodedata.is_normalized("NFKC", name) and not cls._reserved.fullmatch(name)

    def _assignment(self, name: str, expression: str) -> str:
        return f"{name} = {expression}"

    def sums(self, columns: Mapping[str, Floats], work: RowWork) -> tuple[list[str], str | None]:
        names, lines, summands, sums = self._row(columns, work)
        start, vector = [" = ".join([*sums, "0.0"])], summands.kept and self._names.claim("kernels")
        lines += [f"{name} += {term}" for name, term in zip(sums, summands.terms, strict=True)]
        if vector:
            start, lines = [*start, f"{vector} = []"], [*lines, f"{vector}.append({summands.kept})"]
        rows = [f"({numbers(row)})," for row in np.transpose(list(columns.values())).tolist()]
        self._steps.append((None, [*start, f"for {', '.join(names)} in (", *indented(rows), "):", *indented(lines)]))
        return sums, vector

    def squares(self, matrix: Floats, signs: Floats, vector: str | None, scalars: Sequence[str]) -> str:
        features, squares, sign, row, dot, at, entry = map(
            self._names.claim, ("features", "squares", "sign", "row", "dot", "at", "entry")
        )
        rows = [
            f"({number(one)}, [{numbers(np.trim_zeros(own, 'b'))}])," for one, own in zip(signs, matrix, strict=True)
        ]
        inner = [f"for {entry} in {row}:", f"    {dot}, {at} = {dot} + {entry} * {features}[{at}], {at} + 1"]
        listed = ", ".join([f"*{vector}", *scalars] if vector else scalars)
        lines = [f"{features}, {squares} = [{listed}], 0.0", f"for {sign}, {row} in (", *indented(rows), "):"]
        lines += indented([f"{dot}, {at} = 0.0, 0", *inner, f"{squares} += {sign} * {dot} * {dot}"])
        self._steps.append((None, lines))
        return squares

    def function(self, name: str, arguments: Arguments, result: str | list[str]) -> Lines:
        # A float32 argument would keep the whole sum in single precision.
        checks = [f"{argument} = float({argument})" for argument in arguments]
        for argument, values in arguments.items():
            wrong = f"{argument} not in [{numbers(values)}]" if values else f"not math.isfinite({argument})"
            checks += [f"if {wrong}:", f'    raise ValueError("{requirement(argument, values)}")']
        returned = result if isinstance(result, str) else f"[{', '.join(result)}]"
        return [
            f"def {name}({', '.join(arguments)}):",
            *indented([*checks, *self._body(returned), f"return {returned}"]),
        ]
