"""Least-squares support vector regression."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..._arrays import Floats
from ..._settings import check_choice, check_integer, check_number
from ...data.training import Training
from ..kernel.basis import MAX_DEGREE, Basis
from ..kernel.fit import KernelFit, check_size, offset_and_unit
from ..kernel.model import KernelModel
from ..kernel.replicates import Replicates
from ..kernel.solver import Variances
from ..scales import LogChoice, RangeChoice, TransformChoice
from ..transforms import Transform
from .grid_search import DEGREES, GAMMA_RANGE, MOST_TUNED, SIGMA2_RANGE, Axis, tune, zooming


class LSSVM(KernelModel[KernelFit]):
    """Least-squares support vector regression, on standardised inputs and one-hot levels.

    It minimises ½‖w‖² + (γ/2) Σ e². That is a Gaussian process's mean with a constant trend and γ = σf²/σn². It gives
    no standard deviation.

    Parameters
    ----------
    kernel : {"rbf", "poly"}
        exp(−‖Δx‖² / 2σ²), or (1 + x·x′)^degree.
    gamma, sigma2 : float, optional
    degree : int, optional
        Each that is None is tuned by leaving out one run at a time.
    categorical, transform, response_range, log_inputs, outliers
        As for every `Model`.

    References
    ----------
    Suykens, J. A. K., Van Gestel, T., De Brabanter, J., De Moor, B. and Vandewalle, J. (2002). Least Squares Support
    Vector Machines. World Scientific.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> X, y = runs[["material", "current", "pulse"]], runs["Ra"]
    >>> fs.LSSVM().fit(X, y).score(X, y) > 0.95
    True
    """

    _compaction_unit = "the leave-one-out RMSE"
    _function_type = KernelFit

    def __init__(
        self,
        *,
        kernel: str = "rbf",
        gamma: float | None = None,
        sigma2: float | None = None,
        degree: int | None = None,
        categorical: Sequence[str] | None = None,
        transform: TransformChoice = "auto",
        response_range: RangeChoice = "auto",
        log_inputs: LogChoice = "auto",
        outliers: str = "auto",
    ) -> None:
        self.kernel, self.gamma, self.sigma2, self.degree = kernel, gamma, sigma2, degree
        self.categorical, self.transform = categorical, transform
        self.response_range, self.log_inputs, self.outliers = response_range, log_inputs, outliers

    @property
    def gamma_(self) -> pd.Series:
        """By response, the weight of the squared errors."""
        return self._by_response("gamma", lambda one: 1 / one.variances.noise)

    @property
    def sigma2_(self) -> pd.Series:
        """By response; NaN for the polynomial kernel."""
        return self._by_response("sigma2", lambda one: math.nan if one.basis.degree else one.basis.length[0] ** 2)

    @property
    def degree_(self) -> pd.Series:
        """By response; NaN for the RBF kernel."""
        return self._by_response("degree", lambda one: one.basis.degree or math.nan)

    def _check(self, training: Training) -> None:
        check_choice("kernel", self.kernel, ("rbf", "poly"))
        for name, value in (("gamma", self.gamma), ("sigma2", self.sigma2)):
            if value is not None:
                check_number(name, value, 1e-30, 1e30)
        if self.degree is not None:
            check_integer("degree", self.degree, 1, MAX_DEGREE)
        check_size(training, "an LS-SVM")

    def _fit_response(self, training: Training, response: int, target: Floats, transform: Transform) -> KernelFit:
        offset, unit = offset_and_unit(target)
        replicates = Replicates.of(training, (target - offset) / unit, np.ones(training.rows))
        plain = Basis.over(training.factors, np.full(len(training.codes), math.sqrt(2)), self.kernel)

        def basis_for(shape: float) -> Basis:
            if self.kernel == "poly":
                return replace(plain, degree=int(shape))
            return replace(plain, length=plain.length * math.sqrt(shape))

        if self.kernel == "poly":
            shapes = _given_or(self.degree, (DEGREES, False))
        else:
            shapes = _given_or(self.sigma2, zooming(SIGMA2_RANGE))
        shape, gamma = tune(replicates, basis_for, shapes, _given_or(self.gamma, zooming(GAMMA_RANGE)))
        fitted = KernelFit(
            basis_for(shape), replicates, Variances(1.0, 1 / gamma, 0.0, np.empty(0)), offset, unit
        ).solve()
        del fitted.solver  # Only `loo` needs its n² numbers again.
        return fitted

    def _kernel_scale(self, function: KernelFit) -> float:
        return function.unit**2

    def _describe(self, response: int) -> list[str]:
        function = self._responses[response].function
        shape = f"degree {function.basis.degree}" if function.basis.degree else f"σ² {self.sigma2_.iloc[response]:.6g}"
        lines = [f"γ {self.gamma_.iloc[response]:.6g}, {shape}"]
        if function.replicates.count > MOST_TUNED:
            lines.append(f"any tuning used a subset of {MOST_TUNED:,} rows; the weights use all")
        return lines


def _given_or(value: float | None, searched: Axis) -> Axis:
    return searched if value is None else ([float(value)], False)
