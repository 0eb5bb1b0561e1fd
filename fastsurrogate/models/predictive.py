"""The predictive distribution: normal on the modelled scale, and carried to the user's units by the transform.

Validation, limits, acquisition and plots ask only this what a model believes.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from .._arrays import Floats
from .._parallel import serial_blas
from .transforms import Transform


@dataclass(frozen=True)
class Predictive:
    """One response at m points. `location` and `scale` are its mean and standard deviation on the modelled scale.

    Everything else is in the user's units. `scale` is NaN for a model that gives no uncertainty.
    """

    transform: Transform
    location: Floats
    scale: Floats

    @property
    def median(self) -> Floats:
        """What `predict` gives. With no transform it is also the mean."""
        return self.transform.inverse(self.location)

    @property
    def std(self) -> Floats:
        """By the delta method: the scale times the slope of the inverse transform."""
        return self.scale if self.transform.is_identity else self.scale * self.transform.slope(self.location)

    def quantile(self, probability: float) -> Floats:
        return self.transform.invert(self.location + NormalDist().inv_cdf(probability) * self.scale)

    def bounds(self, confidence: float) -> tuple[Floats, Floats]:
        """The lower and the upper value that the response stays within, each with this probability."""
        reach = NormalDist().inv_cdf(confidence) * self.scale
        return self.transform.invert(self.location - reach), self.transform.invert(self.location + reach)

    def interval(self, probability: float) -> tuple[Floats, Floats]:
        """The central interval."""
        return self.bounds((1 + probability) / 2)

    def probability(self, low: float = -math.inf, high: float = math.inf) -> Floats:
        """That the response lies from `low` to `high`."""
        from scipy.special import ndtr

        least, most = self.transform.range
        if low > most or high < least:
            return np.zeros(len(self.location))
        with np.errstate(all="ignore"):
            start, end = self.transform.forward(np.array([max(low, least), min(high, most)]))
            scale = np.maximum(self.scale, np.finfo(float).tiny)
            below = 0.0 if low <= least else ndtr((start - self.location) / scale)
            return np.ones(len(scale)) - below if high >= most else ndtr((end - self.location) / scale) - below

    def log_density(self, y: Floats) -> Floats:
        """At one value for each point."""
        with np.errstate(all="ignore"):
            z = self.transform.forward(y)
            spread = math.sqrt(2 * math.pi) * self.scale * self.transform.slope(z)
            return np.where(np.isfinite(z), -(((z - self.location) / self.scale) ** 2) / 2 - np.log(spread), -np.inf)

    def draws(self, count: int, random: np.random.Generator) -> Floats:
        """(count, m), each point by itself."""
        return self.transform.invert(random.normal(self.location, self.scale, (count, len(self.location))))


@dataclass(frozen=True)
class JointPredictive(Predictive):
    """With the (m, m) covariance between the points on the modelled scale."""

    modelled_covariance: Floats

    @property
    def covariance(self) -> Floats:
        """By the delta method, like `std`."""
        if self.transform.is_identity:
            return self.modelled_covariance
        slope = self.transform.slope(self.location)
        return self.modelled_covariance * np.outer(slope, slope)

    def draws(self, count: int, random: np.random.Generator) -> Floats:
        """(count, m), jointly."""
        if not len(self.location):
            return np.empty((count, 0))
        with serial_blas():
            drawn = random.multivariate_normal(
                self.location, self.modelled_covariance, count, check_valid="ignore", method="eigh"
            )
        return self.transform.invert(drawn)
