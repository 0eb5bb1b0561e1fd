"""The predictive distribution: normal on the modelled scale, and carried to the user's units by the transform.

Validation, limits, acquisition and plots ask only this what a model believes.
"""

import math
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np

from .._arrays import Floats
from .._parallel import serial_blas
from .transforms import Transform


def standard_quantile(probability: float, degrees_of_freedom: float = math.inf) -> float:
    """Of the standard normal distribution, or of Student's t."""
    if degrees_of_freedom == math.inf:
        return NormalDist().inv_cdf(probability)
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, probability))


@dataclass(frozen=True)
class Predictive:
    """One response at m points. `location` and `scale` are its mean and standard deviation on the modelled scale.

    Everything else is in the user's units. `scale` is NaN for a model that gives no uncertainty. With finite
    `degrees_of_freedom`, the distribution is Student's t with that scale.
    """

    transform: Transform
    location: Floats
    scale: Floats
    degrees_of_freedom: float = field(default=math.inf, kw_only=True)

    @property
    def median(self) -> Floats:
        """What `predict` gives. With no transform it is also the mean."""
        return self.transform.inverse(self.location)

    @property
    def std(self) -> Floats:
        """By the delta method: the scale times the slope of the inverse transform."""
        return self.scale if self.transform.bare.is_identity else self.scale * self.transform.spread(self.location)

    def quantile(self, probability: float) -> Floats:
        return self.transform.invert(
            self.location + standard_quantile(probability, self.degrees_of_freedom) * self.scale
        )

    def bounds(self, confidence: float) -> tuple[Floats, Floats]:
        """The lower and the upper value that the response stays within, each with this probability."""
        reach = standard_quantile(confidence, self.degrees_of_freedom) * self.scale
        return self.transform.invert(self.location - reach), self.transform.invert(self.location + reach)

    def interval(self, probability: float) -> tuple[Floats, Floats]:
        """The central interval. Where it reaches an end of the range, it holds a reading at that very end."""
        lower, upper = self.bounds(confidence := (1 + probability) / 2)
        if self.transform.bare is not self.transform:
            reach, (start, end) = (
                standard_quantile(confidence, self.degrees_of_freedom) * self.scale,
                self.transform.edges,
            )
            lower[self.location - reach <= start], upper[self.location + reach >= end] = self.transform.range
        return lower, upper

    def probability(self, low: float = -math.inf, high: float = math.inf) -> Floats:
        """That the response lies from `low` to `high`."""
        least, most = self.transform.range
        if low > most or high < least:
            return np.zeros(len(self.location))
        with np.errstate(all="ignore"):
            start, end = self.transform.modelled_range(low, high)
            scale = np.maximum(self.scale, np.finfo(float).tiny)
            below = 0.0 if low <= least else self._cumulative((start - self.location) / scale)
            return (np.ones(len(scale)) if high >= most else self._cumulative((end - self.location) / scale)) - below

    def draws(self, count: int, random: np.random.Generator) -> Floats:
        """(count, m), each point by itself."""
        drawn = random.normal(self.location, self.scale, (count, len(self.location)))
        return self.transform.invert(self._with_tails(drawn, drawn.shape, random))

    def _cumulative(self, standard: Floats) -> Floats:
        if self.degrees_of_freedom == math.inf:  # Importing SciPy's would cost a short command more than this does.
            cumulative, unsure = np.ones(len(standard)), ~(standard > 8.5)  # Beyond that it rounds to 1.
            cumulative[unsure] = np.fromiter(map(math.erfc, (standard[unsure] * -math.sqrt(0.5)).tolist()), float) / 2
            return cumulative
        from scipy.special import stdtr

        return stdtr(self.degrees_of_freedom, standard)

    def _with_tails(self, normal: Floats, shape: tuple[int, ...], random: np.random.Generator) -> Floats:
        """Normal draws as Student's, with independent scales of this shape."""
        if (degrees := self.degrees_of_freedom) == math.inf:
            return normal
        return self.location + (normal - self.location) * np.sqrt(degrees / random.chisquare(degrees, shape))


@dataclass(frozen=True)
class JointPredictive(Predictive):
    """With the (m, m) covariance between the points on the modelled scale."""

    modelled_covariance: Floats

    @property
    def covariance(self) -> Floats:
        """By the delta method, like `std`."""
        if self.transform.bare.is_identity:
            return self.modelled_covariance
        slope = self.transform.spread(self.location)
        return self.modelled_covariance * np.outer(slope, slope)

    def draws(self, count: int, random: np.random.Generator) -> Floats:
        """(count, m), jointly."""
        if not len(self.location):
            return np.empty((count, 0))
        with serial_blas():
            drawn = random.multivariate_normal(
                self.location, self.modelled_covariance, count, check_valid="ignore", method="eigh"
            )
        return self.transform.invert(self._with_tails(drawn, (count, 1), random))
