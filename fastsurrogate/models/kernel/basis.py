"""The features of a kernel expansion: a kernel between scaled inputs, and the terms of a trend."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..._arrays import Floats, Ints
from ..._compiled.backend.lanes import WIDTH
from ..._compiled.kernel import expansion, kernels
from ..._compiled.kernel.kernels import pack_spec, padded
from ..._settings import check_choice, check_integer
from ...data.factors import Factors
from ..fitted import saved_numbers

KINDS = {"rbf": kernels.RBF, "matern52": kernels.MATERN52, "matern32": kernels.MATERN32, "poly": kernels.POLYNOMIAL}
MAX_DEGREE = 10
# The arrays with an entry per input, and their keys in saved files.
_PER_INPUT = {name: name for name in ("centre", "scale", "length", "low", "high")} | {"warp": "bend"}
# The warp and the trend's curves hold this many standard deviations beyond the training range, which takes in a
# composite design's axial run when it is left out.
_MARGIN = 1.0
# The runs say nothing about an input that never varied. On this scale no change in it moves a prediction.
_NEVER_VARIED = 1e100


@dataclass(frozen=True)
class Basis:
    """Each array has one entry per input.

    A code x is standardised to z = (x − centre) / scale, and c is z held between `low` and `high`. The kernel
    measures distance in u / length, where u is z, or with a warp b, (exp(b c) − 1) / b + exp(b c) (z − c).
    The levels of a categorical input, which has `levels` of them, all stand 1 / (scale × length) apart.

    `order` says which trend terms each input has. A numeric input has none, c, or c and c²; with `unbounded`,
    z stands for the first c. With any order but 0, a categorical input has an indicator per level.
    """

    kernel: str
    degree: int
    order: int
    unbounded: bool
    levels: Ints
    centre: Floats
    scale: Floats
    length: Floats
    warp: Floats
    low: Floats
    high: Floats

    @classmethod
    def over(
        cls, factors: Factors, spacing: Floats, kernel: str, degree: int = 0, order: int = 0, unbounded: bool = False
    ) -> Self:
        """Unit length scales and no warps. `spacing` is the standardised distance between an input's levels."""
        centre = np.where(factors.categorical, 0.0, factors.centre)
        scale = np.where(factors.lower < factors.upper, factors.scale, _NEVER_VARIED)
        scale = np.where(factors.categorical, 1 / spacing, scale)
        low, high = (factors.lower - centre) / scale - _MARGIN, (factors.upper - centre) / scale + _MARGIN
        length, warp = np.ones(len(scale)), np.zeros(len(scale))
        return cls(kernel, degree, order, unbounded, factors.level_counts, centre, scale, length, warp, low, high)

    @cached_property
    def terms(self) -> Ints:
        """How many trend terms each input has."""
        return np.where(self.levels > 0, self.levels * (self.order > 0), self.order)

    @cached_property
    def trend_size(self) -> int:
        """The trend's terms, with the constant."""
        return sum(self.terms.tolist()) + 1

    def of_inputs(self, chosen: list[int]) -> Self:
        return replace(self, **{name: getattr(self, name)[chosen] for name in ("levels", *_PER_INPUT)})

    def centred_midway(self, inputs: Ints) -> Self:
        """With these inputs' curves level between the ends of their range."""
        shift = np.zeros(len(self.low))
        shift[inputs] = (self.low + self.high)[inputs] / 2
        return replace(self, centre=self.centre + shift * self.scale, low=self.low - shift, high=self.high - shift)

    def spec(self, stretch: Floats | float) -> Floats:
        return pack_spec(KINDS[self.kernel], np.where(self.levels > 0, stretch / self.scale, np.inf), self.degree)

    def packed(self, centres: Floats, weights: Floats | None = None) -> Floats:
        """The expansion for compiled code, with centres at these (d, n) codes."""
        inputs, count = centres.shape
        stretch, features = kernels.STRETCH[KINDS[self.kernel]] / self.length, count + self.trend_size
        records = np.array((self.centre, self.scale, stretch, self.warp, self.low, self.high, self.terms))
        header = (count, padded(count), features, self.unbounded)
        room, weights = np.zeros(inputs * padded(count)), np.zeros(features) if weights is None else weights
        packed = np.concatenate((self.spec(stretch), header, records.ravel("F"), room, weights))
        expansion.place_centres(packed, centres)
        return packed

    def features(self, centres: Floats, codes: Floats, out: Floats | None = None) -> Floats:
        """(centres + trend terms, m). It is a view of `out`, which needs a row more and rows of a padded length."""
        size, count = centres.shape[1] + self.trend_size, codes.shape[1]
        out = np.empty((size + 1, padded(count))) if out is None else out
        expansion.means(self.packed(centres), codes, np.empty(count), out.reshape(-1), out.shape[1], WIDTH)
        return out[:size, :count]

    def trend(self, codes: Floats) -> Floats:
        """The trend's features alone."""
        return self.features(np.empty((len(codes), 0)), codes)

    def state(self) -> dict[str, Any]:
        plain = {"kernel": self.kernel, "degree": self.degree, "order": self.order, "unbounded": self.unbounded}
        return plain | {key: getattr(self, name).tolist() for name, key in _PER_INPUT.items()}

    @classmethod
    def restore(cls, state: dict[str, Any], factors: Factors) -> Self:
        check_choice("kernel", state["kernel"], KINDS)
        degree, order = (
            check_integer("degree", state["degree"], 0, MAX_DEGREE),
            check_integer("order", state["order"], 0, 2),
        )
        arrays = {name: saved_numbers(state, key, factors.lower.shape) for name, key in _PER_INPUT.items()}
        steepest = np.abs(arrays["warp"] * [arrays["low"], arrays["high"]]).max()
        if min(arrays["scale"].min(), arrays["length"].min()) <= 0 or steepest > 100:
            raise ValueError("a scale, length scale or input warp is out of range")
        return cls(state["kernel"], degree, order, bool(state["unbounded"]), factors.level_counts, **arrays)
