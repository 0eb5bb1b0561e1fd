"""What a fit leaves behind, apart from the settings that led to it. Prediction, files and export need only this."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from .._arrays import Floats
from .._parallel import serial_blas
from .._settings import listed
from ..data.training import Training
from .fitted import Fitted
from .predictive import JointPredictive, Predictive
from .transforms import Transform

Function = TypeVar("Function", bound=Fitted, covariant=True)


@dataclass(frozen=True)
class FittedResponse(Generic[Function]):
    """A function on the modelled scale, with the transform that leads back to the user's units.

    Each method runs on the calling thread, and takes (d, m) codes as `Fitted` does.
    """

    name: str
    function: Function
    transform: Transform

    def predict(self, codes: Floats, out: Floats) -> Floats:
        self.function.mean(codes, out)
        return self.transform.invert(out)

    def gradient(self, codes: Floats) -> Floats:
        """(d, m): the slope of `predict`."""
        slopes = self.function.gradient(codes)
        if not self.transform.is_identity:
            self.function.mean(codes, mean := np.empty(codes.shape[1]))
            slopes *= self.transform.slope(mean)
        return slopes

    def predictive(self, codes: Floats, noise: bool = True) -> Predictive:
        """Of a new measurement, or without `noise` of the underlying function."""
        location, scale = np.empty((2, codes.shape[1]))
        if self.function.has_std:
            self.function.mean_and_std(codes, location, scale, noise)
        else:
            self.function.mean(codes, location)
            scale[:] = np.nan
        return Predictive(self.transform, location, scale)

    def joint(self, codes: Floats, noise: bool = True) -> JointPredictive:
        """`predictive`, with the covariance between the points."""
        self.function.mean(codes, location := np.empty(codes.shape[1]))
        with serial_blas():
            covariance = self.function.covariance(codes, noise)
        return JointPredictive(self.transform, location, np.sqrt(covariance.diagonal()), covariance)


@dataclass(frozen=True)
class Surrogate(Generic[Function]):
    """The training rows, and one fitted function for each of their responses."""

    training: Training
    responses: list[FittedResponse[Function]]

    def position(self, response: str | None) -> int:
        """Where a response stands. None means the only one."""
        names = self.training.responses
        if response is None and len(names) == 1:
            return 0
        if response is None or str(response) not in names:
            raise ValueError(f"response must be one of {listed(names)}, not {response!r}")
        return names.index(str(response))
