"""The slope of a Gaussian process's standard deviation."""

import numpy as np

from ..._arrays import Floats
from ..._parallel import serial_blas
from ...data.frames import Data
from ..prediction import slopes_in_blocks
from ..surrogate import Surrogate
from ..uncertainty import std_cost
from .posterior import Posterior


def std_gradients(surrogate: Surrogate[Posterior], X: Data, noise: bool) -> Floats:
    def fill(codes: Floats, out: Floats) -> None:
        modelled = surrogate.training.log_inputs.modelled(codes)
        for slopes, response in zip(out, surrogate.responses, strict=True):
            function, transform, predictive = response.function, response.transform, response.predictive(codes, noise)
            mean, std = predictive.location, predictive.scale
            factor = np.divide(function.unit / 2, std, out=np.zeros(len(std)), where=std > 0) * function.unit
            slopes[:] = function.variance_gradient(modelled) * factor
            if not transform.bare.is_identity:
                slopes *= transform.spread(mean)
                slopes += std * function.gradient(modelled) * transform.spread_slope(mean)
            response.log_inputs.chain(slopes, codes)

    with serial_blas():
        return slopes_in_blocks(surrogate, X, 20 * std_cost(surrogate), fill)
