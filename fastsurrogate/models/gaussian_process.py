"""Gaussian process regression."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from .._arrays import Floats
from .._compiled.threads import serial_blas
from .._settings import check_choice, check_integer, check_number
from ..data.training import Training, read_training
from . import prediction, uncertainty
from .kernel_fit import check_size
from .kernel_model import KernelModel
from .model import Transform
from .posterior import Posterior
from .process_fit import LEAST_SHARE, fit_process, noise_share
from .process_tuning import MOST_TUNED, Recipe
from .transform import check_positive, modelled

if TYPE_CHECKING:
    from ..data.grid import Grid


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
    transform: "auto", "log", None, or a mapping from response to one of these.
    """

    fitted_type = Posterior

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
        transform: Transform = "auto",
    ) -> None:
        self.kernel, self.ard, self.trend, self.method = kernel, ard, trend, method
        self.noise_std, self.n_starts, self.random_state = noise_std, n_starts, random_state
        self.categorical, self.transform = categorical, transform

    def fit(self, X: Any, y: Any, groups: Any = None, *, y_std: Any = None) -> Self:
        """As `Model.fit`. `y_std` is the rows' known noise: one number, one per row, or shaped like `y`.

        A new measurement then has the noise `noise_std`, or by default the root mean square of `y_std`.
        """
        return self.fit_training(read_training(X, y, groups, self.categorical, y_std))

    def update(self, X: Any, y: Any, y_std: Any = None) -> Self:
        """Add rows in O(n²). Scaling, levels and hyperparameters are held, and the trend is estimated again.

        A row joins the run of an earlier one with the same inputs or `source_run`. Earlier predictors do not change.
        """
        training, added_std = self.training_.extended(X, y, y_std)
        check_size(training, "a Gaussian process")
        fitted, added = [], slice(self.training_.rows, None)
        for response, (function, logged) in enumerate(zip(self.fitted_, self.logged_, strict=True)):
            measured = training.measured[response]
            if logged:
                check_positive(training.responses[response], measured)
            if added_std is None:
                usual = function.doubt.noise - function.variances.run if function.doubt.known_noise else 1.0
                share = np.full(len(measured[added]), max(usual, LEAST_SHARE))
            else:
                std = added_std[response] / measured[added] if logged else added_std[response]
                share = noise_share(std, function.unit) / function.variances.noise
            with serial_blas():
                fitted.append(
                    function.extended(training, modelled(measured, logged), share) if len(share) else function
                )
        self.training_, self.fitted_ = training, fitted
        return self

    def predict(self, X: Any, return_std: bool = False, return_cov: bool = False, noise: bool = True) -> Any:
        """As `Model.predict`, or `(mean, std)`, or `(mean, cov)` with `cov` (m, m) plus the response axis.

        The deviation is that of a new measurement, or without `noise` that of the underlying function.
        """
        if return_std and return_cov:
            raise ValueError("ask for return_std or return_cov, not both")
        if return_cov:
            return uncertainty.means_and_covariances(self, X, noise)
        return uncertainty.means_and_stds(self, X, noise) if return_std else prediction.means(self, X)

    def predict_grid(self, grid: "Grid", return_std: bool = False, noise: bool = True) -> Any:
        """As `Model.predict_grid`, or `(mean, std)`."""
        return uncertainty.grid_means_and_stds(self, grid, noise) if return_std else prediction.grid_means(self, grid)

    def predict_interval(self, X: Any, probability: float = 0.95, noise: bool = True) -> tuple[Floats, Floats]:
        """`(lower, upper)`, each shaped like `predict`. For a response fitted in logs it is not symmetric."""
        return uncertainty.intervals(self, X, check_number("probability", probability, 0, 1, ends="()"), noise)

    def std_gradient(self, X: Any, noise: bool = True) -> Floats:
        """The slope of the deviation, shaped like `gradient`."""
        return uncertainty.std_gradients(self, X, noise)

    def sample(self, X: Any, n: int = 1, noise: bool = True, random_state: Any = None) -> Floats:
        """`n` joint draws of new measurements, or without `noise` of the function: (n, m) plus the response axis."""
        return uncertainty.samples(self, X, check_integer("n", n, 0), noise, random_state)

    @property
    def length_scales_(self) -> pd.DataFrame:
        """Response × input, in standardised units."""
        return pd.DataFrame([one.basis.length for one in self.fitted_], index=self.responses_, columns=self.inputs_)

    @property
    def relevance_(self) -> pd.DataFrame:
        """1 / length scale, with each response's adding up to 1. A constant input has none."""
        inverse = (np.ptp(self.training_.codes, axis=1) > 0) / self.length_scales_
        return inverse.div(inverse.sum(axis=1), axis=0).fillna(0.0)

    @property
    def signal_std_(self) -> pd.Series:
        return self._by_response("signal_std", lambda one: one.unit * math.sqrt(one.variances.signal))

    @property
    def noise_std_(self) -> pd.Series:
        """The noise of a measurement, with what varies from run to run. In logs for a response fitted in logs."""
        return self._by_response("noise_std", _noise_std)

    @property
    def log_marginal_likelihood_(self) -> pd.Series:
        """Of the measurements in the user's units, so that fits with and without logs can be compared."""
        own = self._by_response("log_marginal_likelihood", lambda one: one.log_likelihood(one.doubt.trend))
        return own - [
            np.log(y).sum() if log else 0.0 for y, log in zip(self.training_.measured, self.logged_, strict=True)
        ]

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

    def _fit_response(self, training: Training, response: int, target: Floats, logged: bool) -> Posterior:
        bayes, measured = self.method == "bayes", training.measured[response]
        starts = self.n_starts or (3 if bayes else 4)
        recipe = Recipe(self.kernel, bool(self.ard), self.trend == "linear", bayes, starts, self.random_state)
        known, new = None if training.known_std is None else training.known_std[response], self.noise_std
        if known is None and new is not None:
            known = np.full(training.rows, float(new))
        if logged and known is not None:
            # A deviation in the user's units is a relative one in logs. The typical value stands for a new one.
            known, new = known / measured, None if new is None else new / math.exp(target.mean())
        return fit_process(recipe, training, target, known, new)

    def _describe(self, response: int) -> list[str]:
        function = self.fitted_[response]
        lengths = zip(self.inputs_, function.basis.length, self.relevance_.iloc[response], strict=True)
        lines = [f"{name}: length scale {length:.4g}, relevance {share:.0%}" for name, length, share in lengths]
        lines.append(f"signal deviation {self.signal_std_.iloc[response]:.4g}, noise {_noise_std(function):.4g}")
        if function.merged.count > MOST_TUNED:
            lines.append(f"hyperparameters tuned on a subset of {MOST_TUNED:,} rows; the weights use all")
        return lines


def _noise_std(function: Posterior) -> float:
    variances = function.variances
    return function.unit * math.sqrt(
        function.doubt.noise if function.doubt.known_noise else variances.noise + variances.run
    )
