"""The log odds, for a share that levels off towards both of its ends."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..._arrays import Floats
from ..._trees import Tree, apply, constant
from .base import Transform

# Where a reading is at or beyond an end, the scale's own end lies this share of the range past that reading.
_MARGIN = 0.01


@dataclass(frozen=True)
class Logit(Transform):
    name, phrase = "logit", "in log odds"

    start: float = 0.0
    end: float = 1.0

    @classmethod
    def over(cls, y: Floats, low: float, high: float) -> Self:
        if not math.isfinite(high - low):
            raise ValueError("transform='logit' needs a share; give both of its ends in response_range")
        least, most, margin = float(y.min()), float(y.max()), _MARGIN * (high - low)
        return cls(low if least > low else least - margin, high if most < high else most + margin)

    @cached_property
    def range(self) -> tuple[float, float]:
        return self.start, self.end

    def forward(self, y: Floats) -> Floats:
        return np.log((y - self.start) / (self.end - y))

    def inverse_formula(self, z: Tree) -> Tree:
        above = apply("divide", constant(self.end - self.start), _one_plus_exp(apply("negate", z)))
        return apply("add", constant(self.start), above) if self.start else above

    def slope_formula(self, z: Tree) -> Tree:
        both = apply("multiply", _one_plus_exp(z), _one_plus_exp(apply("negate", z)))
        return apply("divide", constant(self.end - self.start), both)


def _one_plus_exp(z: Tree) -> Tree:
    return apply("add", constant(1), apply("exp", z))
