"""The contract that all four models share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Generic, Self

import numpy as np

from .. import progress
from .._arrays import Floats
from .._parallel import parallel_map, serial_blas
from ..data.levels import Level
from ..data.readings import read_responses
from ..data.training import Training, check_same_rows, read_training
from ..exceptions import NotFittedError
from ..notices import Notice, announce
from . import prediction
from .parameters import Parameters
from .scales import LogChoice, RangeChoice, TransformChoice, choose_log_inputs, choose_transforms
from .storage.saving import save
from .surrogate import FittedResponse, Function, Surrogate, fitted_response
from .transforms import Transform
from .validation import r_squared

if TYPE_CHECKING:
    from .._compiled.point.predictor import Predictor
    from ..space.grid import Grid


class Model(Parameters, ABC, Generic[Function]):
    """A surrogate with one fitted function per response."""

    categorical: Sequence[str] | None
    transform: TransformChoice
    response_range: RangeChoice = "auto"
    log_inputs: LogChoice = "auto"
    # Whether the family fits censored and pass/fail readings.
    _fits_inexact_readings = False
    _function_type: type[Function]
    _surrogate: Surrogate[Function]

    @abstractmethod
    def _check(self, training: Training) -> None:
        """Raise `ValueError` for a setting out of range, or a table that this family cannot take."""

    @abstractmethod
    def _fit_response(self, training: Training, response: int, target: Floats, transform: Transform) -> Function:
        """Fit one response. `training` has the rows with its reading, and both it and `target` are as modelled."""

    @abstractmethod
    def _describe(self, response: int) -> list[str]:
        """This family's lines of `summary` for one response."""

    def _family_notices(self) -> list[Notice]:
        """What this family adds to `notices_`. Work them out from the fitted state, so that a loaded model has them."""
        return []

    @property
    def _automatic_scales(self) -> bool:
        """False for a plain method, which gets no assumed range and no input in logs."""
        return True

    def _lifted(self, wanted: dict[str, tuple[float, float]]) -> Self:
        """This model, or a copy without the assumed ranges that a limit or target goes beyond. None is assumed yet."""
        return self

    def _worth_threads(self, training: Training) -> bool:
        """Whether one response's fit lasts long enough to run beside others."""
        return training.rows > 40

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit each column of `y` to the inputs `X`, a DataFrame or an (n, d) array.

        `groups` has one label per row, or is "rows". By default, rows with identical inputs or with the same
        label in an index named `source_run` are one run.
        """
        announce(*self._fit_training(read_training(X, y, groups, self.categorical)).notices_)
        return self

    def _fit_training(self, training: Training) -> Self:
        """`fit`, for a table that is already checked, announcing nothing. A failure leaves the model as it was."""
        self._check(training)
        self._check_readings(training)
        training = training.with_log_inputs(choose_log_inputs(self.log_inputs, training))

        def fit_response(response: int) -> FittedResponse[Function]:
            transform = transforms[response]
            fitted = fitted_response(
                training, response, transform, lambda own, target: self._fit_response(own, response, target, transform)
            )
            advance()
            return fitted

        with serial_blas(), progress.task("Fitting", len(training.responses)) as advance:
            transforms = choose_transforms(self.transform, training)
            responses = parallel_map(fit_response, range(len(transforms)), self._worth_threads(training))
        self._surrogate = Surrogate(training, responses)
        return self

    def _check_readings(self, training: Training) -> None:
        for response, name in enumerate(training.responses):
            if (count := len(training.rows_of(response))) < 2:
                raise ValueError(f"{name!r} has a reading in {count} of the {training.rows} rows; a model needs 2")
            if self._fits_inexact_readings:
                continue
            remedy = f"which {type(self).__name__} cannot fit; use a GaussianProcess"
            if name in training.pass_fail:
                raise ValueError(f"{name!r} is pass/fail, {remedy}, or give it as the numbers 1 and 0")
            if (bounds := np.flatnonzero(training.censoring_of(response))).size:
                raise ValueError(f"{name!r} has only a bound in {training.name_rows(bounds)}, {remedy}")

    def __getattr__(self, name: str) -> Any:
        needs_fit = (name.endswith("_") and not name.startswith("_")) or name in (
            "_surrogate",
            "_training",
            "_responses",
        )
        if needs_fit and "_surrogate" not in vars(self):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return object.__getattribute__(self, name)

    def __sklearn_is_fitted__(self) -> bool:
        return "_surrogate" in vars(self)

    @property
    def _training(self) -> Training:
        return self._surrogate.training

    @property
    def _responses(self) -> list[FittedResponse[Function]]:
        return self._surrogate.responses

    @property
    def notices_(self) -> list[Notice]:
        """What the fit assumed, left out or found doubtful."""
        return self._family_notices()

    @property
    def log_inputs_(self) -> list[str]:
        """The inputs that are modelled in logs."""
        return [self._training.factors.names[position] for position in self._training.log_inputs.floors]

    @property
    def ranges_(self) -> dict[str, tuple[float | None, float | None]]:
        """For each response, the least and the most that it can be; None is an open end."""
        ends = {one.name: [end if np.isfinite(end) else None for end in one.transform.range] for one in self._responses}
        return {name: (low, high) for name, (low, high) in ends.items()}

    @property
    def inputs_(self) -> list[str]:
        return list(self._training.factors.names)

    @property
    def responses_(self) -> list[str]:
        return list(self._training.responses)

    @property
    def levels_(self) -> dict[str, list[Level]]:
        """Each categorical input's levels, sorted."""
        return {name: list(levels) for name, levels in self._training.factors.levels.items()}

    @property
    def transforms_(self) -> dict[str, str | None]:
        """For each response, the name of its transform, such as "log", or None."""
        return {response.name: response.transform.name for response in self._responses}

    @property
    def n_features_in_(self) -> int:
        return len(self.inputs_)

    def predict(self, X: Any) -> Any:
        """Predictions of shape (m,) if `y` had one dimension, else (m, responses).

        A DataFrame is matched by column name, and an array is taken in `inputs_` order. For a response that
        was fitted in logs, this is the median.
        """
        return prediction.means(self._surrogate, X)

    def predict_grid(self, grid: "Grid") -> Any:
        """Predictions of shape `grid.shape`, plus an axis of responses as in `predict`."""
        return prediction.grid_means(self._surrogate, grid)

    def gradient(self, X: Any) -> Floats:
        """The slope of `predict`: (m, inputs) or (m, responses, inputs), and 0 for a categorical input."""
        return prediction.gradients(self._surrogate, X)

    def score(self, X: Any, y: Any) -> float:
        """R² on these rows, averaged over the responses."""
        check_same_rows(X, y=y)
        predicted = self.predict(X)
        measured = read_responses(y, len(predicted), self.responses_)[1]
        return float(np.mean(r_squared(measured, np.atleast_2d(predicted.T))))

    def predictor(self, response: str | None = None) -> "Predictor":
        """A small immutable object that predicts one point at a time, from Python or inside `@njit`."""
        return prediction.predictor(self._surrogate, self._surrogate.position(response))

    def summary(self) -> str:
        """The model in readable text."""
        training = self._training
        inputs = [f"{k} ({len(self.levels_[k])} levels)" if k in self.levels_ else k for k in self.inputs_]
        lines = [
            f"{self!r} on {training.rows} rows in {training.run_count} runs",
            f"Inputs: {', '.join(inputs)}",
        ]
        for position, response in enumerate(self._responses):
            scale = "" if response.transform.is_identity else f" (fitted {response.transform.phrase})"
            lines += ["", response.name + scale, *(f"  {line}" for line in self._describe(position))]
        return "\n".join(lines)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a file that `fastsurrogate.load` reads. It holds data and no code."""
        save(self, self._surrogate, path)

    def export(self, language: str, response: str | None = None) -> str:
        """Source text in "python", "c", "matlab" or "latex", with one function per response."""
        from ..export import export

        return export(self._surrogate, type(self).__name__, language, response)
