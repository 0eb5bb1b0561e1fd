"""Gaussian process regression."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from ..._arrays import Floats
from ..._parallel import serial_blas
from ..._settings import check_choice, check_integer, check_number
from ...data.frames import Data, is_one_point
from ...data.training import Training, read_training
from ...notices import Notice, announce
from ..kernel.fit import MAX_ROWS, check_size
from ..kernel.model import KernelModel
from ..probabilistic import ProbabilisticModel
from ..scales import LogChoice, RangeChoice, TransformChoice
from ..surrogate import FittedResponse, Surrogate, fitted_response
from ..transforms import Transform
from .fit import Readings, extended, fit_posterior
from .fit_notices import fit_notices, outlier_table
from .hyperparameters import MOST_TUNED, FitOptions
from .large import fit_large
from .outliers import discounting_outliers
from .posterior import Posterior
from .uncertainty import std_gradients


class GaussianProcess(ProbabilisticModel[Posterior], KernelModel[Posterior]):
    """A Gaussian process for each response, which predicts with a standard deviation.

    Parameters
    ----------
    kernel : {"auto", "rbf", "matern52", "matern32"}
        Each is a product over inputs. "auto" chooses between the first two for each response, by evidence. With
        ``method="ml"`` it is "rbf".
    ard : bool
        A length scale for each input, or with False one for all.
    trend : {"constant", "linear"}
        "linear" follows straight lines beyond the runs.
    method : {"bayes", "ml"}
        "bayes" has weak priors, main effects, warped inputs, and intervals that allow for what was estimated. "ml" is
        plain maximum likelihood, whose intervals are too narrow on small tables.
    noise_std : float, optional
        The known standard deviation of the noise, in the user's units; 0 interpolates. By default it is learned.
    outliers : {"auto", "keep"}
        "auto" discounts a reading that the others rule out, and names it in `outliers_`. It never does so on
        noise-free data, or with ``method="ml"``.
    n_starts : int, optional
        The optimiser's starts for each kernel; by default 1 with "bayes" and 4 with "ml".
    random_state : int or None
        Seeds the starts after the fourth.
    categorical, transform, response_range, log_inputs
        As for every `Model`.

    References
    ----------
    Rasmussen and Williams, "Gaussian Processes for Machine Learning", MIT Press, 2006.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> model = fs.GaussianProcess().fit(runs[["material", "current", "pulse"]], runs["Ra"])
    >>> lower, upper = model.predict_interval({"material": "Graphite", "current": 6, "pulse": 4})
    >>> bool(3 < lower < 5 < upper < 7)
    True
    >>> model.relevance_.loc["Ra"].idxmax()
    'current'
    """

    _function_type = Posterior
    _fits_inexact_readings = True

    # The positions of the responses whose rows are a fold of a table too long for the exact fit.
    _folded: frozenset[int] = frozenset()

    def __init__(
        self,
        *,
        kernel: str = "auto",
        ard: bool = True,
        trend: str = "constant",
        method: str = "bayes",
        noise_std: float | None = None,
        outliers: str = "auto",
        n_starts: int | None = None,
        random_state: int | None = 0,
        categorical: Sequence[str] | None = None,
        transform: TransformChoice = "auto",
        response_range: RangeChoice = "auto",
        log_inputs: LogChoice = "auto",
    ) -> None:
        self.kernel, self.ard, self.trend, self.method = kernel, ard, trend, method
        self.noise_std, self.outliers, self.n_starts, self.random_state = noise_std, outliers, n_starts, random_state
        self.categorical, self.transform = categorical, transform
        self.response_range, self.log_inputs = response_range, log_inputs

    def fit(self, X: Data, y: Data, groups: Data | None = None, *, y_std: Data | float | None = None) -> Self:
        """Fit each response to the inputs.

        Parameters
        ----------
        X, y, groups
            As in `Model.fit`. `y` may hold bounds such as ">1500", or outcomes such as "pass" and "fail".
        y_std : float, array of shape (n,), or array like `y`, optional
            The rows' known noise. A new measurement then has the noise `noise_std`, or by default the root mean
            square of `y_std`.

        Returns
        -------
        self

        Examples
        --------
        >>> import fastsurrogate as fs
        >>> stress = {"stress": [200, 240, 280, 320, 360, 400]}
        >>> model = fs.GaussianProcess().fit(stress, [">1000", ">1000", 900, 420, 150, 70])
        >>> bool(model.predict({"stress": 200}) > 1000)
        True
        """
        announce(*self._fit_training(read_training(X, y, groups, self.categorical, y_std)).notices_)
        return self

    def update(self, X: Data, y: Data, y_std: Data | float | None = None) -> Self:
        """Add rows in O(n²), or O(n³) without noise. Scales, levels and hyperparameters are held; the trend is not.

        A row joins the run of an earlier one with the same inputs or `source_run`. Added readings are taken as they
        are; a value that an assumed range or scale cannot hold leads to a new fit. Earlier predictors do not change.

        Parameters
        ----------
        X, y, y_std
            As in `fit`, for the added rows.

        Returns
        -------
        self
        """
        training, added_std = self._training.extended(X, y, y_std)
        for response in self._responses:
            response.function.check_exact("update")
        check_size(training, "update")
        if self._is_outgrown(training):
            announce(*self._fit_training(training).notices_)
            return self
        # Only the added rows' noise is read.
        known_std = None if added_std is None else np.pad(added_std, ((0, 0), (self._training.rows, 0)))

        def longer(position: int, old: FittedResponse[Posterior]) -> FittedResponse[Posterior]:
            def make(own: Training, target: Floats) -> Posterior:
                std = None if known_std is None else known_std[position, training.rows_of(position)]
                readings = _readings(own, position, target, old.transform, std)
                return extended(old.function, readings) if own.rows > old.training.rows else old.function

            return fitted_response(training, position, old.transform, make)

        with serial_blas():
            self._surrogate = Surrogate(training, [longer(*one) for one in enumerate(self._responses)])
        return self

    def std_gradient(self, X: Data, noise: bool = True) -> Floats:
        """The slope of the standard deviation.

        Parameters
        ----------
        X, noise
            As in `predict`.

        Returns
        -------
        ndarray shaped like `gradient`
        """
        slopes = std_gradients(self._surrogate, X, noise)
        return slopes[0] if is_one_point(X) else slopes

    @property
    def kernels_(self) -> dict[str, str]:
        """Each response's kernel."""
        return {one.name: one.function.basis.kernel for one in self._responses}

    @property
    def outliers_(self) -> pd.DataFrame:
        """The readings that were discounted: their `row`, `response`, `measured` value, and that `expected` of them."""
        return outlier_table(self._surrogate)

    @property
    def length_scales_(self) -> pd.DataFrame:
        """Response × input, in standardised units."""
        return pd.DataFrame(
            [one.function.basis.length for one in self._responses], index=self.responses_, columns=self.inputs_
        )

    @property
    def relevance_(self) -> pd.DataFrame:
        """1 / length scale, with each response's adding up to 1. A constant input has none."""
        inverse = np.array([np.ptp(one.training.codes, axis=1) > 0 for one in self._responses]) / self.length_scales_
        return inverse.div(inverse.sum(axis=1), axis=0).fillna(0.0)

    @property
    def signal_std_(self) -> pd.Series:
        """The kernel's standard deviation, on the modelled scale."""
        return self._by_response("signal_std", lambda one: one.unit * math.sqrt(one.variances.signal))

    @property
    def noise_std_(self) -> pd.Series:
        """The noise of a measurement, with what varies from run to run, on the modelled scale."""
        return self._by_response("noise_std", _noise_std)

    @property
    def log_marginal_likelihood_(self) -> pd.Series:
        """Of the readings in the user's units, so that fits on different scales can be compared.

        It is NaN for a response with bounds, outcomes or discounted readings.
        """

        def own(position: int, one: FittedResponse[Posterior]) -> float:
            if len(one.function.pseudo_read):
                return math.nan
            jacobian = one.transform.log_slopes(one.training.measured[position]).sum()
            return one.function.log_likelihood(one.function.calibration.trend) + jacobian

        values = [own(*one) for one in enumerate(self._responses)]
        return pd.Series(values, index=self.responses_, name="log_marginal_likelihood")

    @property
    def _automatic_scales(self) -> bool:
        return self.method != "ml"

    @property
    def _keeps_units(self) -> bool:
        return super()._keeps_units or bool(self.noise_std)

    def _check(self, training: Training) -> None:
        check_choice("kernel", self.kernel, ("auto", "rbf", "matern52", "matern32"))
        check_choice("ard", self.ard, (True, False))
        check_choice("trend", self.trend, ("constant", "linear"))
        check_choice("method", self.method, ("bayes", "ml"))
        if self.noise_std is not None:
            check_number("noise_std", self.noise_std, 0)
        if self.n_starts is not None:
            check_integer("n_starts", self.n_starts, 1, 1000)
        if self.random_state is not None:
            check_integer("random_state", self.random_state, 0)
        check_size(training, "a Gaussian process", training.rows)

    def _clone_for_folds_of(self, training: Training) -> Self:
        model = self.clone()
        model._folded = frozenset(np.flatnonzero(np.isfinite(training.measured).sum(axis=1) > MAX_ROWS).tolist())
        return model

    def _fit_response(self, training: Training, response: int, target: Floats, transform: Transform) -> Posterior:
        if training.rows > (MAX_ROWS // 4 if response in self._folded else MAX_ROWS):
            pilot = partial(
                self.clone().set_params(outliers="keep")._fit_response, response=response, transform=transform
            )
            return fit_large(pilot, training, response, target, transform)
        bayes = self.method == "bayes"
        starts = self.n_starts or (1 if bayes else 4)
        options = FitOptions(self.kernel, bool(self.ard), self.trend == "linear", bayes, starts, self.random_state)
        known, new = None if training.known_std is None else training.known_std[response], self.noise_std
        if known is None and new is not None:
            known = np.full(training.rows, float(new))
        readings = _readings(training, response, target, transform, known)
        if new is not None:  # The typical value stands for a new one.
            typical = transform.inverse(target.mean(keepdims=True))
            readings = replace(readings, new_std=transform.modelled_std(np.array([float(new)]), typical).item())
        if bayes and self.outliers == "auto" and not readings.pass_fail:
            return discounting_outliers(options, readings, training.measured[response], transform)
        return fit_posterior(options, readings).posterior

    def _family_notices(self) -> list[Notice]:
        return [*fit_notices(self._surrogate), *super()._family_notices()]

    def _describe(self, response: int) -> list[str]:
        function = self._responses[response].function
        lengths = zip(self.inputs_, function.basis.length, self.relevance_.iloc[response], strict=True)
        lines = [f"{name}: length scale {length:.4g}, relevance {share:.0%}" for name, length, share in lengths]
        signal, noise = self.signal_std_.iloc[response], _noise_std(function)
        lines.append(f"kernel {function.basis.kernel}, signal standard deviation {signal:.4g}, noise {noise:.4g}")
        if function.replicates.count > MOST_TUNED:
            lines.append(f"hyperparameters tuned on a subset of {MOST_TUNED:,} rows; the weights use all")
        return lines


def _readings(
    training: Training, response: int, target: Floats, transform: Transform, known_std: Floats | None
) -> Readings:
    """`known_std` is in the user's units."""
    if training.responses[response] in training.pass_fail:
        return Readings(training, target, target.astype(np.int64), pass_fail=True)
    if known_std is not None:
        known_std = transform.modelled_std(known_std, training.measured[response])
    return Readings(training, target, training.censoring_of(response), known_std=known_std)


def _noise_std(function: Posterior) -> float:
    variances = function.variances
    return function.unit * math.sqrt(
        function.calibration.noise if function.calibration.known_noise else variances.noise + variances.run
    )
