"""The square root, for counts and other responses that may be 0 but not less."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._arrays import Floats
from ..._trees import Tree, apply, constant
from .base import Transform


@dataclass(frozen=True)
class Sqrt(Transform):
    """The slope vanishes at 0, and uncertainty does not. So below the root `least`, that one's slope stands in."""

    name, phrase = "sqrt", "in square roots"

    least: float = 0.0

    @classmethod
    def over(cls, y: Floats, low: float, high: float) -> Self:
        # Near 0, the square of a normal value spreads as if its root were half its standard deviation.
        return cls(0.2 * float(np.sqrt(np.abs(y)).std()))

    def forward(self, y: Floats) -> Floats:
        return np.sqrt(y)

    def inverse_formula(self, z: Tree) -> Tree:
        return apply("square", apply("maximum", z, constant(0)))

    def slope_formula(self, z: Tree) -> Tree:
        return apply("multiply", constant(2), apply("maximum", z, constant(0)))

    def spread_formula(self, z: Tree) -> Tree:
        return apply("multiply", constant(2), apply("maximum", z, constant(self.least)))
