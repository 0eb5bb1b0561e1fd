"""Inputs that are modelled in logs. Codes stay in the user's units, and a fitted function sees *modelled* codes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from .._arrays import Floats
from .._trees import Tree, apply, constant, variable

# A run at 0, such as a control, stands a decade below the least positive one. With no such run the floor is far off.
_ZERO_RUN, _NO_ZERO_RUN = 0.1, 1e-6


@dataclass(frozen=True)
class LogInputs:
    """The input at each position in `floors` is modelled as log(max(x, floor)), which is finite for every x."""

    floors: Mapping[int, float] = field(default_factory=dict)

    @classmethod
    def over(cls, codes: Floats, positions: Iterable[int]) -> Self:
        """For these inputs of the runs' (d, n) codes. Each has a positive value, and no negative one."""
        rows = {int(position): codes[position] for position in sorted(positions)}
        return cls({k: float(x[x > 0].min()) * (_NO_ZERO_RUN if x.min() > 0 else _ZERO_RUN) for k, x in rows.items()})

    def __bool__(self) -> bool:
        return bool(self.floors)

    def __contains__(self, position: int) -> bool:
        return position in self.floors

    def modelled(self, codes: Floats) -> Floats:
        """(d, m) modelled codes: a copy, or with no input in logs `codes` itself."""
        if self.floors:
            codes = codes.copy()
            for position, floor in self.floors.items():
                np.log(np.maximum(codes[position], floor), out=codes[position])
        return codes

    def modelled_axis(self, position: int, values: Floats) -> Floats:
        """The same for the values of one input. It never falls, so it maps the ends of an interval too."""
        return np.log(np.maximum(values, self.floors[position])) if position in self.floors else values

    def chain(self, slopes: Floats, codes: Floats) -> Floats:
        """Turn (d, m) slopes in the modelled codes into slopes in `codes`, in place."""
        for position, floor in self.floors.items():
            slopes[position] *= (codes[position] >= floor) / np.maximum(codes[position], floor)
        return slopes

    def tree(self, position: int) -> Tree:
        """One input's modelled code, as an expression of its code."""
        code = variable(position)
        return apply("log", apply("maximum", code, constant(self.floors[position]))) if position in self else code
