"""The natural logarithm, for a positive response whose scatter grows with its size."""

import numpy as np

from ..._arrays import Floats
from ..._trees import Tree, apply
from .base import Transform


class Log(Transform):
    name, phrase = "log", "in logs"

    def forward(self, y: Floats) -> Floats:
        return np.log(y)

    def inverse_formula(self, z: Tree) -> Tree:
        return apply("exp", z)

    def slope_formula(self, z: Tree) -> Tree:
        return apply("exp", z)

    def log_slopes(self, y: Floats) -> Floats:
        return -np.log(y)

    def modelled_std(self, std: Floats, y: Floats) -> Floats:
        return std / y
