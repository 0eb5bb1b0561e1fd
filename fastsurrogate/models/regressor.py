"""What every fitted model offers: its attributes, predictions, summary and files."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Generic

import numpy as np

from .._arrays import Floats
from ..data.frames import Data, is_one_point
from ..data.levels import Level
from ..data.readings import read_responses
from ..data.training import Training, check_same_rows
from ..exceptions import NotFittedError
from . import prediction
from .parameters import Parameters
from .scales.ranges import UNBOUNDED, in_words
from .storage.saving import save
from .surrogate import FittedResponse, Function, Surrogate
from .validation.scores import as_recorded, r_squared

if TYPE_CHECKING:
    from ..space.grid import Grid
    from .predictor import Predictor

_SET_BY_FIT = ("_surrogate", "_training", "_responses", "_assumed_ends")


class Regressor(Parameters, ABC, Generic[Function]):
    """The half of `Model` that reads a fit."""

    _surrogate: Surrogate[Function]
    # For each response, whether the lower and the upper end of its range are our assumption.
    _assumed_ends: list[tuple[bool, bool]]

    @abstractmethod
    def _describe(self, response: int) -> list[str]:
        """This family's lines of `summary` for one response."""

    if not TYPE_CHECKING:  # Type checkers would take every name for an attribute.

        def __getattr__(self, name: str) -> object:
            needs_fit = (name.endswith("_") and not name.startswith("_")) or name in _SET_BY_FIT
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
    def inputs_(self) -> list[str]:
        """The inputs' names, in the order in which arrays give them."""
        return list(self._training.factors.names)

    @property
    def responses_(self) -> list[str]:
        """The responses' names, in the order of predictions."""
        return list(self._training.responses)

    @property
    def n_features_in_(self) -> int:
        """The number of inputs."""
        return len(self.inputs_)

    @property
    def levels_(self) -> dict[str, list[Level]]:
        """Each categorical input's levels, sorted."""
        return {name: list(levels) for name, levels in self._training.factors.levels.items()}

    @property
    def log_inputs_(self) -> list[str]:
        """The inputs that are modelled, gridded and plotted in logs."""
        return [self._training.factors.names[position] for position in self._training.log_inputs.floors]

    @property
    def transforms_(self) -> dict[str, str | None]:
        """For each response, the scale on which it is modelled: "log", "sqrt", "logit", "pass/fail" or None."""
        return {response.name: response.transform.name for response in self._responses}

    @property
    def ranges_(self) -> dict[str, tuple[float | None, float | None]]:
        """For each response, the least and the most that a prediction or an interval can be; None is an open end."""
        ends = {
            one.name: [end if math.isfinite(end) else None for end in one.transform.range] for one in self._responses
        }
        return {name: (low, high) for name, (low, high) in ends.items()}

    def predict(self, X: Data, *, transformed: bool = False) -> Floats:
        """Predict the responses. An input well outside the runs gets a `SurrogateWarning`.

        Parameters
        ----------
        X : table, or array of shape (m, inputs), or one point
            A pandas, polars or Arrow table is matched by column name, and an array is taken in `inputs_` order. One
            point is a mapping, a Series, or an array of shape (inputs,).
        transformed : bool
            Stay on the modelled scale, such as the logarithm, with no range applied.

        Returns
        -------
        ndarray of shape (m,) if `y` had one dimension, else (m, responses)
            One point has no first axis. A transformed response gets its median, and a pass/fail one its probability.

        Examples
        --------
        >>> import fastsurrogate as fs
        >>> line = fs.ResponseSurface(degree=1).fit({"x": [1, 2, 3]}, [3, 5, 7])
        >>> line.predict([[1.5], [2.5]]), float(line.predict({"x": 2.0}))
        (array([4., 6.]), 5.0)
        """
        means = prediction.means(self._surrogate.untransformed if transformed else self._surrogate, X)
        return means[0] if is_one_point(X) else means

    def predict_grid(self, grid: "Grid") -> Floats:
        """Predict every point of a grid, far faster than `predict` would.

        Parameters
        ----------
        grid : Grid

        Returns
        -------
        ndarray of shape `grid.shape`, with a last axis of responses as in `predict`
        """
        return prediction.grid_means(self._surrogate, grid)

    def gradient(self, X: Data) -> Floats:
        """The slope of `predict` in each input, which is 0 for a categorical one.

        Parameters
        ----------
        X : as in `predict`

        Returns
        -------
        ndarray of shape (m, inputs) or (m, responses, inputs)
        """
        slopes = prediction.gradients(self._surrogate, X)
        return slopes[0] if is_one_point(X) else slopes

    def extrapolation(self, X: Data) -> Floats:
        """How far settings are from the runs, as in a front's column of this name. Above 1 is unlike any run.

        Parameters
        ----------
        X : as in `predict`

        Returns
        -------
        ndarray of shape (m,)

        Examples
        --------
        >>> import fastsurrogate as fs
        >>> line = fs.ResponseSurface(degree=1).fit({"x": [1, 2, 3]}, [3, 5, 7])
        >>> line.extrapolation([[2.5], [9.0]]) > 1
        array([False,  True])
        """
        distances = self._surrogate.region.extrapolation(self._training.factors.codes(X))
        return distances[0] if is_one_point(X) else distances

    def score(self, X: Data, y: Data) -> float:
        """R² on these rows, averaged over the responses.

        Parameters
        ----------
        X, y : as in `fit`

        Returns
        -------
        float
        """
        check_same_rows(X, y=y)
        predicted = prediction.means(self._surrogate, X)
        readings = read_responses(y, len(predicted), self.responses_, self._training.pass_fail)
        predicted = as_recorded(np.atleast_2d(predicted.T), readings.values, readings.censoring)
        return float(np.nanmean(r_squared(readings.values, predicted)))

    def predictor(self, response: str | Sequence[str] | None = None) -> "Predictor":
        """A small immutable object that predicts one point at a time, from Python or inside ``@njit``.

        Parameters
        ----------
        response : str or list of str, optional
            One name gives a predictor with `mean`, `std` and `gradient`. A list, or by default all of several
            responses, gives one with `means`.

        Returns
        -------
        Predictor

        Examples
        --------
        >>> import fastsurrogate as fs
        >>> runs = fs.datasets.edm()
        >>> fs.LSSVM().fit(runs[["current", "pulse"]], runs[["Ra", "OC"]]).predictor("Ra")
        Predictor('Ra' from current, pulse)
        """
        from .predictor import Predictor

        return Predictor._of(self._surrogate, response)

    def summary(self) -> str:
        """The model in readable text."""
        training = self._training
        notes = {name: f" ({len(levels)} levels)" for name, levels in self.levels_.items()}
        notes |= dict.fromkeys(self.log_inputs_, " (in logs)")
        lines = [
            f"{self!r} on {training.rows} rows in {training.run_count} runs",
            f"Inputs: {', '.join(name + notes.get(name, '') for name in self.inputs_)}",
        ]
        for position, response in enumerate(self._responses):
            transform = response.transform
            facts = [f"fitted {transform.phrase}"] * (not transform.bare.is_identity)
            if transform.range != UNBOUNDED and transform.bare is not transform:
                facts.append(f"always {in_words(*transform.range)}")
            if response.training.rows < training.rows:
                facts.append(f"{response.training.rows} readings")
            title = response.name + (f" ({', '.join(facts)})" if facts else "")
            lines += ["", title, *(f"  {line}".rstrip() for line in self._describe(position))]
        return "\n".join(lines)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model, with its training rows, to a file that `load` reads. It holds data and no code.

        Parameters
        ----------
        path : str or path
        """
        save(self, self._surrogate, self._assumed_ends, path)

    def export(self, language: str, response: str | None = None, *, std: bool = False, gradient: bool = False) -> str:
        """The model as source text that needs no library, with one function per response.

        Parameters
        ----------
        language : {"python", "c", "matlab", "latex"}
        response : str, optional
            By default, all of them.
        std, gradient : bool
            In Python and C, add functions such as `Ra_std` and `Ra_gradient`.

        Returns
        -------
        str
        """
        from ..export import export

        return export(self._surrogate, type(self).__name__, language, response, std, gradient)
