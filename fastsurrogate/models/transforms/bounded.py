"""Any transform, held within the range that a response can have.

Readings are fitted as they are, even a 0 or a 103%. Only predictions are held: within a narrow *knee* of an end, the
modelled value turns onto a hyperbola that nears the end and never stops rising. So predictions on a plateau keep their
order, and elsewhere they do not change by a bit.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..._arrays import Floats
from ..._trees import Tree, apply, constant
from .base import Transform

# A knee, in standard deviations of the modelled readings: as narrow as lets floating-point numbers keep their order.
_KNEE, _KNEE_AT_ZERO = 5e-3, 1e-9


@dataclass(frozen=True)
class Bounded(Transform):
    """`inner`, from `low` to `high` in the user's units. The knees' widths are on the modelled scale."""

    inner: Transform
    low: float
    high: float
    low_knee: float
    high_knee: float

    @classmethod
    def around(cls, inner: Transform, y: Floats, low: float, high: float) -> Self | Transform:
        """For these readings. It is `inner` itself if that never reaches the ends."""
        low, high = max(low, inner.range[0]), min(high, inner.range[1])
        start, end = (low, high) if inner.is_identity else inner.modelled_range(low, high)
        if start == -math.inf and end == math.inf:
            return inner
        z = inner.placed(y)
        spread = max(float((z - z[0]).std()), 1e-200)
        knees = (spread * (_KNEE if edge else _KNEE_AT_ZERO) for edge in (start or low, end or high))
        return cls(inner, low, high, *(min(knee, (end - start) / 4) for knee in knees))

    @property
    def name(self) -> str | None:  # type: ignore[override]
        return self.inner.name

    @property
    def phrase(self) -> str:  # type: ignore[override]
        return self.inner.phrase

    @cached_property
    def range(self) -> tuple[float, float]:
        return self.low, self.high

    @cached_property
    def bare(self) -> Transform:
        return self.inner

    @cached_property
    def edges(self) -> tuple[float, float]:
        return self.inner.modelled_range(self.low, self.high)

    @cached_property
    def straight(self) -> tuple[float, float]:
        return self.edges[0] + self.low_knee, self.edges[1] - self.high_knee

    @cached_property
    def is_identity(self) -> bool:
        return False

    def placed(self, y: Floats) -> Floats:
        return self.inner.placed(y)

    def modelled_std(self, std: Floats, y: Floats) -> Floats:
        return self.inner.modelled_std(std, y)

    def forward(self, y: Floats) -> Floats:
        held = z = self.inner.forward(np.clip(y, self.low, self.high))
        with np.errstate(all="ignore"):
            for sign, edge, knee in self._ends:
                inside = np.maximum(sign * (held - edge), 0.0) + 0.0
                z = np.where(inside < knee, edge + sign * knee * (2 - knee / inside), z)
        return z

    def inverse_formula(self, z: Tree) -> Tree:
        return self.inner.inverse_formula(self._held(z))

    def slope_formula(self, z: Tree) -> Tree:
        slope = self.inner.slope_formula(self._held(z))
        for end in self._ends:
            bend = apply("square", apply("divide", constant(end[2]), _distance(z, *end)))
            slope = bend if slope == constant(1) else apply("multiply", slope, bend)
        return slope

    def spread_formula(self, z: Tree) -> Tree:
        """An end makes a prediction no surer, so the standard deviation stays what it is there."""
        for sign, edge, _ in self._ends:
            z = apply("maximum" if sign > 0 else "minimum", z, constant(edge))
        return self.inner.spread_formula(z)

    def inverse(self, z: Floats) -> Floats:
        return self.invert(np.array(z, dtype=np.float64))

    def invert(self, values: Floats) -> Floats:
        if self.is_straight(values):
            return values if self.inner.is_identity else self.inner.invert(values)
        for sign, edge, knee in self._ends:
            beyond = values < self.straight[0] if sign > 0 else values > self.straight[1]
            pole = edge + sign * 2 * knee
            values[beyond] = edge + knee**2 / (pole - values[beyond])
        return self.inner.invert(values)

    def state(self) -> dict[str, object]:
        ends = [end if math.isfinite(end) else None for end in self.range]
        return self.inner.state() | {"range": ends, "knees": [self.low_knee, self.high_knee]}

    @cached_property
    def _ends(self) -> list[tuple[int, float, float]]:
        """For each end that `inner` can reach: the sign of the way in, its modelled value, and its knee."""
        ends = zip((1, -1), self.edges, (self.low_knee, self.high_knee), strict=True)
        return [end for end in ends if math.isfinite(end[1])]

    def _held(self, z: Tree) -> Tree:
        held = z
        for sign, edge, knee in self._ends:
            curve = apply("divide", constant(sign * knee**2), _distance(z, sign, edge, knee))
            curve = apply("add", constant(edge), curve) if edge else curve
            held = apply("maximum" if sign > 0 else "minimum", held, curve)
        return held


def _distance(z: Tree, sign: int, edge: float, knee: float) -> Tree:
    """From the hyperbola's pole, which lies two knees inside the end, and at least one knee."""
    pole = constant(edge + sign * 2 * knee)
    return apply("maximum", apply("subtract", *((pole, z) if sign > 0 else (z, pole))), constant(knee))
