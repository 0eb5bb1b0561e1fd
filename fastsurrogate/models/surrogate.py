"""What a fit leaves behind, apart from the settings that led to it. Prediction, files and export need only this."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np

from .._arrays import Floats, Ints
from .._parallel import serial_blas
from .._settings import listed
from ..data.log_inputs import LogInputs
from ..data.training import Training
from .fitted import Fitted
from .predictive import JointPredictive, Predictive
from .transforms import IDENTITY, Transform

if TYPE_CHECKING:
    from ..space.region import Region

Function = TypeVar("Function", bound=Fitted, covariant=True)


@dataclass(frozen=True)
class FittedResponse(Generic[Function]):
    """A function on the modelled scale, with the transform that leads back to the user's units.

    Each method runs on the calling thread, and takes (d, m) codes in the user's units. `function` takes
    `modelled_codes`. `training` is what it was fitted to: the `rows` of the model's own that have this response's
    reading, with modelled codes.
    """

    name: str
    function: Function
    transform: Transform
    log_inputs: LogInputs
    training: Training
    rows: Ints

    @property
    def discounted_rows(self) -> Ints:
        """Of the model's own rows."""
        return self.rows[self.function.discounted]

    def modelled_codes(self, codes: Floats) -> Floats:
        return self.log_inputs.modelled(codes)

    def predict(self, codes: Floats, out: Floats) -> Floats:
        self.function.mean(self.log_inputs.modelled(codes), out)
        return self.transform.invert(out)

    def gradient(self, codes: Floats) -> Floats:
        """(d, m): the slope of `predict`."""
        modelled, transform = self.modelled_codes(codes), self.transform
        if transform.is_identity:
            return self.log_inputs.chain(self.function.gradient(modelled), codes)
        slopes = self.function.mean_and_gradient(modelled, mean := np.empty(codes.shape[1]))
        transform = transform.bare if transform.is_straight(mean) else transform
        if not transform.is_identity:
            slopes *= transform.slope(mean)
        return self.log_inputs.chain(slopes, codes)

    def predictive(self, codes: Floats, noise: bool = True) -> Predictive:
        """Of a new measurement, or without `noise` of the underlying function."""
        codes, (location, scale) = self.modelled_codes(codes), np.empty((2, codes.shape[1]))
        if self.function.has_std:
            self.function.mean_and_std(codes, location, scale, noise)
        else:
            self.function.mean(codes, location)
            scale[:] = np.nan
        return self.distribution(location, scale)

    def distribution(self, location: Floats, scale: Floats) -> Predictive:
        """For a mean and standard deviation of `function`."""
        return Predictive(self.transform, location, scale, degrees_of_freedom=self.function.degrees_of_freedom)

    def joint(self, codes: Floats, noise: bool = True) -> JointPredictive:
        """`predictive`, with the covariance between the points."""
        codes = self.modelled_codes(codes)
        self.function.mean(codes, location := np.empty(codes.shape[1]))
        with serial_blas():
            covariance = self.function.covariance(codes, noise)
        scale, degrees = np.sqrt(covariance.diagonal()), self.function.degrees_of_freedom
        return JointPredictive(self.transform, location, scale, covariance, degrees_of_freedom=degrees)


def fitted_response(
    training: Training, response: int, transform: Transform, make: Callable[[Training, Floats], Function]
) -> FittedResponse[Function]:
    """`make(own, target)` gives the function, from the response's own rows and its readings on the modelled scale."""
    name, own = training.responses[response], training.modelled.having(response)
    function = make(own, transform.modelled(name, own.measured[response]))
    return FittedResponse(name, function, transform, training.log_inputs, own, training.rows_of(response))


@dataclass(frozen=True)
class Surrogate(Generic[Function]):
    """The training rows, and one fitted function for each of their responses."""

    training: Training
    responses: list[FittedResponse[Function]]

    @cached_property
    def untransformed(self) -> "Surrogate[Function]":
        """The same functions, with nothing undone."""
        return Surrogate(self.training, [replace(response, transform=IDENTITY) for response in self.responses])

    @cached_property
    def region(self) -> "Region":
        """Where the runs lie."""
        from ..space.region import Region

        return Region(self.training)

    def position(self, response: str | None) -> int:
        """Where a response stands. None means the only one."""
        names = self.training.responses
        if response is None and len(names) == 1:
            return 0
        if response is None or str(response) not in names:
            raise ValueError(f"response must be one of {listed(names)}, not {response!r}")
        return names.index(str(response))
