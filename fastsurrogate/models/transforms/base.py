"""The contract of a response transform, and the forms that follow from it."""

import math
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from ..._arrays import Floats
from ..._trees import Node, Tree, variable

# By the name that users give as `transform`.
TRANSFORMS: dict[str | None, type["Transform"]] = {}

# The operators that an inverse and its slope may use. Predictors and every export know them all.
UFUNCS: dict[str, np.ufunc] = {
    name: getattr(np, {"negate": "negative"}.get(name, name))
    for name in (
        *("add", "subtract", "multiply", "divide", "power", "minimum", "maximum"),
        *("square", "sqrt", "exp", "log", "tanh", "negate", "absolute"),
    )
}


@dataclass(frozen=True)
class Transform(ABC):
    """A rising function from a response y to the modelled scale z. A subclass's fields are its saved parameters.

    The inverse and its slope are written once, as expression trees, from which their NumPy, compiled, symbolic and
    exported forms are all made.
    """

    name: ClassVar[str | None]
    # As in "fitted in logs".
    phrase: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if not isinstance(vars(cls).get("name"), property):
            TRANSFORMS[cls.name] = cls

    @classmethod
    def over(cls, y: Floats, low: float, high: float) -> Self:
        """With the parameters that suit these readings, of a response that can be from `low` to `high`."""
        return cls()

    @abstractmethod
    def forward(self, y: Floats) -> Floats:
        """z, which is not finite where y has none."""

    @abstractmethod
    def inverse_formula(self, z: Tree) -> Tree:
        """y, defined and never falling for every z."""

    @abstractmethod
    def slope_formula(self, z: Tree) -> Tree:
        """dy/dz."""

    def spread_formula(self, z: Tree) -> Tree:
        """What turns a standard deviation of z into one of y: by the delta method, the slope."""
        return self.slope_formula(z)

    @cached_property
    def spread_tree(self) -> Tree:
        return self.spread_formula(variable(0))

    @cached_property
    def inverse_tree(self) -> Tree:
        return self.inverse_formula(variable(0))

    @cached_property
    def slope_tree(self) -> Tree:
        return self.slope_formula(variable(0))

    @cached_property
    def is_identity(self) -> bool:
        return self.inverse_tree == variable(0)

    @cached_property
    def range(self) -> tuple[float, float]:
        """The least and the most that a prediction can be."""
        low, high = self.inverse(np.array([-math.inf, math.inf])).tolist()
        return low, high

    @cached_property
    def bare(self) -> "Transform":
        """Without any range that holds it."""
        return self

    @cached_property
    def straight(self) -> tuple[float, float]:
        """Between these values of z, the inverse and its slope are those of `bare`."""
        return -math.inf, math.inf

    @cached_property
    def edges(self) -> tuple[float, float]:
        """Beyond these values of z, a reading would be at an end of `range`."""
        return -math.inf, math.inf

    def is_straight(self, z: Floats) -> bool:
        """Whether all of z lies within `straight`."""
        start, end = self.straight
        if z.size == 1:
            return start <= z.item() <= end
        if z.ndim == 1 and z.size:  # On a short array, this takes a third of the time of `min`.
            return start <= z.item(z.argmin()) and (end == math.inf or z.item(z.argmax()) <= end)
        return start <= z.min(initial=start) and (end == math.inf or z.max(initial=end) <= end)

    def modelled_range(self, low: float, high: float) -> tuple[float, float]:
        """`forward` of the ends of an interval, which may be infinite or beyond `range`."""
        with np.errstate(all="ignore"):
            start, end = self.forward(np.array([max(low, self.range[0]), min(high, self.range[1])])).tolist()
        return start, end

    def inverse(self, z: Floats) -> Floats:
        """y. What overflows is infinite."""
        return z if self.is_identity else _evaluate(self.inverse_tree, z, np.empty(np.shape(z)))

    def invert(self, values: Floats) -> Floats:
        """`inverse`, in place."""
        return values if self.is_identity else _evaluate(self.inverse_tree, values, values)

    def slope(self, z: Floats) -> Floats:
        return _evaluate(self.slope_tree, z, np.empty(np.shape(z)))

    def spread(self, z: Floats) -> Floats:
        return _evaluate(self.spread_tree, z, np.empty(np.shape(z)))

    def spread_slope(self, z: Floats) -> Floats:
        return self.spread_tree.gradient(z[None])[0]

    def placed(self, y: Floats) -> Floats:
        """Where readings stand on the modelled scale. Unlike `forward`, it is finite at the ends of a range."""
        with np.errstate(all="ignore"):
            return self.forward(y)

    def log_slopes(self, y: Floats) -> Floats:
        """log dz/dy at each reading. Where that is infinite, as for the root of 0, a secant stands in."""
        z = self.placed(y)
        slopes = self.bare.slope(z)
        if not slopes.all():
            nearest = np.where(slopes > 0, y, np.inf).argmin()
            slopes[slopes == 0] = (y[nearest] - y.min()) / (z[nearest] - z.min()) if slopes.any() else 1.0
        return -np.log(slopes)

    def modelled(self, response: str, y: Floats) -> Floats:
        """`placed`, or an error that names the response and a value that has no place on this scale."""
        if self.bare.is_identity:
            return y
        z = self.placed(y)
        if not np.isfinite(z).all():
            outside = y[~np.isfinite(z)].min()
            raise ValueError(f"{response!r} cannot be fitted {self.phrase}, because it has the value {outside:g}")
        return z

    def modelled_std(self, std: Floats, y: Floats) -> Floats:
        """The standard deviation of z for readings y with this one: by the slope, or where that vanishes by a step."""
        if self.is_identity:
            return std
        with np.errstate(all="ignore"):
            z = self.forward(y)
            return np.where(self.slope(z) > 0, std / self.slope(z), self.forward(y + std) - z)

    def state(self) -> dict[str, object]:
        return {"name": self.name, **asdict(self)}


def _evaluate(tree: Tree, z: Floats, out: Floats) -> Floats:
    root = tree.nodes[-1]

    def visit(node: Node, *operands: Floats | float) -> Floats | float:
        if operands:
            return UFUNCS[node.name](*operands, out=out if node is root else None)
        return node.factor if node.name == "constant" else z

    with np.errstate(over="ignore"):
        if (result := tree.fold(visit)) is not out:
            out[...] = result
    return out
