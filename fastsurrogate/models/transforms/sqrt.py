"""The square root, for counts and other responses that may be 0 but not less."""

import numpy as np

from ..._arrays import Floats
from ..._trees import Tree, apply, constant
from .base import Transform


class Sqrt(Transform):
    name, phrase = "sqrt", "in square roots"

    def forward(self, y: Floats) -> Floats:
        return np.sqrt(y)

    def inverse_formula(self, z: Tree) -> Tree:
        return apply("square", apply("maximum", z, constant(0)))

    def slope_formula(self, z: Tree) -> Tree:
        return apply("multiply", constant(2), apply("maximum", z, constant(0)))
