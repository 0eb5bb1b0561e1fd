"""No transform."""

from ..._arrays import Floats
from ..._trees import Tree, constant
from .base import Transform


class Identity(Transform):
    name, phrase = None, "as measured"

    def forward(self, y: Floats) -> Floats:
        return y

    def inverse_formula(self, z: Tree) -> Tree:
        return z

    def slope_formula(self, z: Tree) -> Tree:
        return constant(1)


IDENTITY = Identity()
