"""The scale of a pass/fail response: the function is the log odds of a pass."""

import numpy as np

from ..._arrays import Floats
from ..._trees import Tree, apply, constant
from .base import Transform


class PassFail(Transform):
    name, phrase = "pass/fail", "as the log odds of a pass"

    def forward(self, y: Floats) -> Floats:
        return np.log(y / (1 - y))

    def inverse_formula(self, z: Tree) -> Tree:
        return apply("divide", constant(1), apply("add", constant(1), apply("exp", apply("negate", z))))

    def slope_formula(self, z: Tree) -> Tree:
        return apply("multiply", self.inverse_formula(z), self.inverse_formula(apply("negate", z)))

    def modelled(self, response: str, y: Floats) -> Floats:
        """An outcome has no log odds of its own, only a side: +1 for a pass, and −1 for a fail."""
        return 2 * y - 1
