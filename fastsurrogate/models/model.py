"""The contract that all four models share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import numpy as np

from .. import progress
from .._arrays import Floats
from .._compiled.threads import parallel_map, serial_blas
from .._settings import listed
from ..data.factors import Level
from ..data.training import Training, check_same_rows, read_responses, read_training
from . import prediction
from .fitted import Fitted
from .parameters import Parameters
from .transform import choose_logarithms, modelled

if TYPE_CHECKING:
    from .._compiled.predictor import Predictor
    from ..data.grid import Grid

Function = TypeVar("Function", bound=Fitted)
Transform = str | Mapping[str, str | None] | None


class NotFittedError(ValueError, AttributeError):
    """The model was used before `fit`."""


class Model(Parameters, ABC, Generic[Function]):
    """A surrogate with one fitted function per response.

    After `fit`, `training_` holds the rows, `fitted_` each response's function, and `logged_` whether that
    function models the response's logarithm. The last two are lists in `responses_` order.
    """

    categorical: Sequence[str] | None
    transform: Transform
    fitted_type: type[Function]

    training_: Training
    fitted_: list[Function]
    logged_: list[bool]

    @abstractmethod
    def _check(self, training: Training) -> None:
        """Raise `ValueError` for a setting out of range, or a table that this family cannot take."""

    @abstractmethod
    def _fit_response(self, training: Training, response: int, target: Floats, logged: bool) -> Function:
        """Fit one response, whose values on the modelled scale are `target`."""

    @abstractmethod
    def _describe(self, response: int) -> list[str]:
        """This family's lines of `summary` for one response."""

    def worth_threads(self, training: Training) -> bool:
        """Whether one response's fit lasts long enough to run beside others."""
        return training.rows > 40

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit each column of `y` to the inputs `X`, a DataFrame or an (n, d) array.

        `groups` has one label per row, or is "rows". By default, rows with identical inputs or with the same
        label in an index named `source_run` are one run.
        """
        return self.fit_training(read_training(X, y, groups, self.categorical))

    def fit_training(self, training: Training) -> Self:
        """`fit`, for a table that is already checked. A failure leaves the model as it was."""
        self._check(training)

        def fit_response(response: int) -> Function:
            target = modelled(training.measured[response], logged[response])
            fitted = self._fit_response(training, response, target, logged[response])
            advance()
            return fitted

        with serial_blas(), progress.task("Fitting", len(training.responses)) as advance:
            logged = choose_logarithms(self.transform, training)
            fitted = parallel_map(fit_response, range(len(logged)), self.worth_threads(training))
        self.training_, self.fitted_, self.logged_ = training, fitted, logged
        return self

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and not name.startswith("_") and "fitted_" not in vars(self):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return object.__getattribute__(self, name)

    @property
    def inputs_(self) -> list[str]:
        return list(self.training_.factors.names)

    @property
    def responses_(self) -> list[str]:
        return list(self.training_.responses)

    @property
    def levels_(self) -> dict[str, list[Level]]:
        """Each categorical input's levels, sorted."""
        return {name: list(levels) for name, levels in self.training_.factors.levels.items()}

    @property
    def transforms_(self) -> dict[str, str | None]:
        """For each response, "log" or None."""
        return {name: "log" if log else None for name, log in zip(self.responses_, self.logged_, strict=True)}

    @property
    def n_features_in_(self) -> int:
        return len(self.inputs_)

    def response_position(self, response: str | None) -> int:
        """Where a response stands in `responses_`. None means the only one."""
        names = self.training_.responses
        if response is None and len(names) == 1:
            return 0
        if response is None or str(response) not in names:
            raise ValueError(f"response must be one of {listed(names)}, not {response!r}")
        return names.index(str(response))

    def predict(self, X: Any) -> Any:
        """Predictions of shape (m,) if `y` had one dimension, else (m, responses).

        A DataFrame is matched by column name, and an array is taken in `inputs_` order. For a response that
        was fitted in logs, this is the median.
        """
        return prediction.means(self, X)

    def predict_grid(self, grid: "Grid") -> Any:
        """Predictions of shape `grid.shape`, plus an axis of responses as in `predict`."""
        return prediction.grid_means(self, grid)

    def gradient(self, X: Any) -> Floats:
        """The slope of `predict`: (m, inputs) or (m, responses, inputs), and 0 for a categorical input."""
        return prediction.gradients(self, X)

    def score(self, X: Any, y: Any) -> float:
        """R² on these rows, averaged over the responses."""
        from ..metrics import r_squared

        check_same_rows(X, y=y)
        predicted = self.predict(X)
        measured = read_responses(y, len(predicted), self.responses_)[1]
        return float(np.mean(r_squared(measured, np.atleast_2d(predicted.T))))

    def predictor(self, response: str | None = None) -> "Predictor":
        """A small immutable object that predicts one point at a time, from Python or inside `@njit`."""
        return prediction.predictor(self, self.response_position(response))

    def summary(self) -> str:
        """The model in readable text."""
        training = self.training_
        inputs = [f"{k} ({len(self.levels_[k])} levels)" if k in self.levels_ else k for k in self.inputs_]
        lines = [
            f"{self!r} on {training.rows} rows in {training.run_count} runs",
            f"Inputs: {', '.join(inputs)}",
        ]
        for response, name in enumerate(training.responses):
            lines += ["", name + (" (fitted in logs)" if self.logged_[response] else "")]
            lines += [f"  {line}" for line in self._describe(response)]
        return "\n".join(lines)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a file that `fastsurrogate.load` reads. It holds data and no code."""
        from .storage import save

        save(self, path)

    def export(self, language: str, response: str | None = None) -> str:
        """Source text in "python", "c", "matlab" or "latex", with one function per response."""
        from .export import export

        return export(self, language, response)
