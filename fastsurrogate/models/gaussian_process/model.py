"""Gaussian process regression."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from ..._arrays import Floats
from ..._parallel import serial_blas
from ..._settings import check_choice, check_integer, check_number
from ...data.training import Training, read_training
from ...notices import announce
from .. import prediction
from ..kernel.fit import check_size
from ..kernel.model import KernelModel
from ..scales import LogChoice, RangeChoice, TransformChoice
from ..surrogate import Surrogate
from ..transforms import Transform
from . import uncertainty
from .fit import LEAST_SHARE, fit_posterior, noise_share
from .hyperparameters import MOST_TUNED, FitOptions
from .posterior import Posterior

if TYPE_CHECKING:
    from ...space.grid import Grid


class GaussianProcess(KernelModel[Posterior]):
    """A Gaussian process per response, which predicts with a deviation.

    kernel: "rbf", "matern52" or "matern32", each a product over inputs.
    ard: a length scale for each input, or with False one for all.
    trend: "constant", or "linear" to follow straight lines beyond the data.
    method: "bayes" has weak priors and intervals that allow for estimated hyperparameters. "ml" is plain maximum
        likelihood, whose intervals are too narrow on small tables.
    noise_std: None learns the noise. A number is its known deviation in the user's units, and 0 interpolates.
    n_starts: how many starts the optimiser gets; by default 3 with "bayes" and 4 with "ml".
    random_state: seeds the starts after the fourth.
    categorical: names of numeric columns to treat as categorical.
    transform: "auto", "log", "sqrt", None, or a mapping from response to one of these.
    """

    _function_type = Posterior

    def __init__(
        self,
        *,
        kernel: str = "rbf",
        ard: bool = True,
        trend: str = "constant",
        method: str = "bayes",
        noise_std: float | None = None,
        n_starts: int | None = None,
        random_state: int | None = 0,
        categorical: Sequence[str] | None = None,
        transform: TransformChoice = "auto",
        response_range: RangeChoice = "auto",
        log_inputs: LogChoice = "auto",
    ) -> None:
        self.kernel, self.ard, self.trend, self.method = kernel, ard, trend, method
        self.noise_std, self.n_starts, self.random_state = noise_std, n_starts, random_state
        self.categorical, self.transform = categorical, transform
        self.response_range, self.log_inputs = response_range, log_inputs

    def fit(self, X: Any, y: Any, groups: Any = None, *, y_std: Any = None) -> Self:
        """As `Model.fit`. `y_std` is the rows' known noise: one number, one per row, or shaped like `y`.

        A new measurement then has the noise `noise_std`, or by default the root mean square of `y_std`.
        """
        announce(*self._fit_training(read_training(X, y, groups, self.categorical, y_std)).notices_)
        return self

    def update(self, X: Any, y: Any, y_std: Any = None) -> Self:
        """Add rows in O(n²). Scaling, levels and hyperparameters are held, and the trend is estimated again.

        A row joins the run of an earlier one with the same inputs or `source_run`. Earlier predictors do not change.
        """
        training, added_std = self._training.extended(X, y, y_std)
        check_size(training, "a Gaussian process")
        fitted, added = [], slice(self._training.rows, None)
        for position, response in enumerate(self._responses):
            function, measured = response.function, training.measured[position]
            target = response.transform.modelled(response.name, measured)
            if added_std is None:
                usual = function.calibration.noise - function.variances.run if function.calibration.known_noise else 1.0
                share = np.full(len(measured[added]), max(usual, LEAST_SHARE))
            else:
                std = response.transform.modelled_std(added_std[position], measured[added])
                share = noise_share(std, function.unit) / function.variances.noise
            with serial_blas():
                function = function.extended(training, target, share) if len(share) else function
            fitted.append(replace(response, function=function))
        self._surrogate = Surrogate(training, fitted)
        return self

    def predict(self, X: Any, return_std: bool = False, return_cov: bool = False, noise: bool = True) -> Any:
        """As `Model.predict`, or `(mean, std)`, or `(mean, cov)` with `cov` (m, m) plus the response axis.

        The deviation is that of a new measurement, or without `noise` that of the underlying function.
        """
        if return_std and return_cov:
            raise ValueError("ask for return_std or return_cov, not both")
        if return_cov:
            return uncertainty.means_and_covariances(self._surrogate, X, noise)
        return (
            uncertainty.means_and_stds(self._surrogate, X, noise)
            if return_std
            else prediction.means(self._surrogate, X)
        )

    def predict_grid(self, grid: "Grid", return_std: bool = False, noise: bool = True) -> Any:
        """As `Model.predict_grid`, or `(mean, std)`."""
        return (
            uncertainty.grid_means_and_stds(self._surrogate, grid, noise)
            if return_std
            else prediction.grid_means(self._surrogate, grid)
        )

    def predict_interval(self, X: Any, probability: float = 0.95, noise: bool = True) -> tuple[Floats, Floats]:
        """`(lower, upper)`, each shaped like `predict`. For a transformed response it is not symmetric."""
        return uncertainty.intervals(
            self._surrogate, X, check_number("probability", probability, 0, 1, ends="()"), noise
        )

    def std_gradient(self, X: Any, noise: bool = True) -> Floats:
        """The slope of the deviation, shaped like `gradient`."""
        return uncertainty.std_gradients(self._surrogate, X, noise)

    def sample(self, X: Any, n: int = 1, noise: bool = True, random_state: Any = None) -> Floats:
        """`n` joint draws of new measurements, or without `noise` of the function: (n, m) plus the response axis."""
        return uncertainty.samples(self._surrogate, X, check_integer("n", n, 0), noise, random_state)

    @property
    def length_scales_(self) -> pd.DataFrame:
        """Response × input, in standardised units."""
        return pd.DataFrame(
            [one.function.basis.length for one in self._responses], index=self.responses_, columns=self.inputs_
        )

    @property
    def relevance_(self) -> pd.DataFrame:
        """1 / length scale, with each response's adding up to 1. A constant input has none."""
        inverse = (np.ptp(self._training.codes, axis=1) > 0) / self.length_scales_
        return inverse.div(inverse.sum(axis=1), axis=0).fillna(0.0)

    @property
    def signal_std_(self) -> pd.Series:
        return self._by_response("signal_std", lambda one: one.unit * math.sqrt(one.variances.signal))

    @property
    def noise_std_(self) -> pd.Series:
        """The noise of a measurement, with what varies from run to run. It is on the modelled scale."""
        return self._by_response("noise_std", _noise_std)

    @property
    def log_marginal_likelihood_(self) -> pd.Series:
        """Of the measurements in the user's units, so that fits on different scales can be compared."""
        own = self._by_response("log_marginal_likelihood", lambda one: one.log_likelihood(one.calibration.trend))
        pairs = zip(self._responses, self._training.measured, strict=True)
        with np.errstate(divide="ignore"):
            return own - [np.log(one.transform.slope(one.transform.forward(y))).sum() for one, y in pairs]

    def _check(self, training: Training) -> None:
        check_choice("kernel", self.kernel, ("rbf", "matern52", "matern32"))
        check_choice("ard", self.ard, (True, False))
        check_choice("trend", self.trend, ("constant", "linear"))
        check_choice("method", self.method, ("bayes", "ml"))
        if self.noise_std is not None:
            check_number("noise_std", self.noise_std, 0)
        if self.n_starts is not None:
            check_integer("n_starts", self.n_starts, 1, 1000)
        if self.random_state is not None:
            check_integer("random_state", self.random_state, 0)
        check_size(training, "a Gaussian process")

    def _fit_response(self, training: Training, response: int, target: Floats, transform: Transform) -> Posterior:
        bayes, measured = self.method == "bayes", training.measured[response]
        starts = self.n_starts or (3 if bayes else 4)
        options = FitOptions(self.kernel, bool(self.ard), self.trend == "linear", bayes, starts, self.random_state)
        known, new = None if training.known_std is None else training.known_std[response], self.noise_std
        if known is None and new is not None:
            known = np.full(training.rows, float(new))
        if known is not None:
            known = transform.modelled_std(known, measured)
        if new is not None:  # The typical value stands for a new one.
            new = transform.modelled_std(np.array([float(new)]), transform.inverse(target.mean(keepdims=True))).item()
        return fit_posterior(options, training, target, known, new)

    def _describe(self, response: int) -> list[str]:
        function = self._responses[response].function
        lengths = zip(self.inputs_, function.basis.length, self.relevance_.iloc[response], strict=True)
        lines = [f"{name}: length scale {length:.4g}, relevance {share:.0%}" for name, length, share in lengths]
        lines.append(f"signal deviation {self.signal_std_.iloc[response]:.4g}, noise {_noise_std(function):.4g}")
        if function.replicates.count > MOST_TUNED:
            lines.append(f"hyperparameters tuned on a subset of {MOST_TUNED:,} rows; the weights use all")
        return lines


def _noise_std(function: Posterior) -> float:
    variances = function.variances
    return function.unit * math.sqrt(
        function.calibration.noise if function.calibration.known_noise else variances.noise + variances.run
    )
