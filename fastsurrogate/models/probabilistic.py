"""The methods of the families that know how uncertain they are."""

from typing import TYPE_CHECKING, Literal, overload

import numpy as np

from .._arrays import Floats
from .._settings import check_integer, check_number
from ..data.frames import Data, is_one_point
from . import prediction, uncertainty
from .base import Model
from .surrogate import Function, Surrogate

if TYPE_CHECKING:
    from ..space.grid import Grid

Pair = tuple[Floats, Floats]


class ProbabilisticModel(Model[Function]):
    """A model that gives standard deviations, intervals and draws."""

    @overload
    def predict(
        self,
        X: Data,
        return_std: Literal[False] = ...,
        return_cov: Literal[False] = ...,
        noise: bool = ...,
        *,
        transformed: bool = ...,
    ) -> Floats: ...

    @overload
    def predict(
        self,
        X: Data,
        return_std: Literal[True],
        return_cov: Literal[False] = ...,
        noise: bool = ...,
        *,
        transformed: bool = ...,
    ) -> Pair: ...

    @overload
    def predict(self, X: Data, *, return_cov: Literal[True], noise: bool = ..., transformed: bool = ...) -> Pair: ...

    @overload
    def predict(
        self, X: Data, return_std: bool = ..., return_cov: bool = ..., noise: bool = ..., *, transformed: bool = ...
    ) -> Floats | Pair: ...

    def predict(
        self,
        X: Data,
        return_std: bool = False,
        return_cov: bool = False,
        noise: bool = True,
        *,
        transformed: bool = False,
    ) -> Floats | Pair:
        """Predict the responses, and on request how uncertain they are.

        An input well outside the runs gets a `SurrogateWarning`.

        Parameters
        ----------
        X : table, or array of shape (m, inputs), or one point
            A pandas, polars or Arrow table is matched by column name, and an array is taken in `inputs_` order. One
            point is a mapping, a Series, or an array of shape (inputs,).
        return_std, return_cov : bool
            Add the standard deviations, or the covariance between the points. Take intervals from `predict_interval`,
            which allows for transforms, ranges and Student's t.
        noise : bool
            Whether they are those of a new measurement, or of the underlying function.
        transformed : bool
            Stay on the modelled scale, such as the logarithm, with no range applied.

        Returns
        -------
        mean : ndarray of shape (m,) if `y` had one dimension, else (m, responses)
            One point has no first axis. A transformed response gets its median, and a pass/fail one its probability.
        std : ndarray like `mean`, with `return_std`
        cov : ndarray of shape (m, m), with a last axis of responses as in `mean`, with `return_cov`

        Examples
        --------
        >>> import fastsurrogate as fs
        >>> runs = fs.datasets.edm()
        >>> model = fs.GaussianProcess().fit(runs[["material", "current", "pulse"]], runs[["Ra", "MRR"]])
        >>> mean, std = model.predict(runs, return_std=True)
        >>> mean.shape, std.shape, model.predict(runs.iloc[0]).shape
        ((18, 2), (18, 2), (2,))
        """
        surrogate = self._surrogate.untransformed if transformed else self._surrogate
        if not return_std and not return_cov:
            means = prediction.means(surrogate, X)
            return means[0] if is_one_point(X) else means
        if return_std and return_cov:
            raise ValueError("ask for return_std or return_cov, not both")
        moments = uncertainty.means_and_stds if return_std else uncertainty.means_and_covariances
        means, spread = moments(_with_std(surrogate), X, noise)
        return (means[0], spread[0] if return_std else spread[0, 0]) if is_one_point(X) else (means, spread)

    @overload
    def predict_grid(self, grid: "Grid", return_std: Literal[False] = ..., noise: bool = ...) -> Floats: ...

    @overload
    def predict_grid(self, grid: "Grid", return_std: Literal[True], noise: bool = ...) -> Pair: ...

    def predict_grid(self, grid: "Grid", return_std: bool = False, noise: bool = True) -> Floats | Pair:
        """Predict every point of a grid, far faster than `predict` would.

        Parameters
        ----------
        grid : Grid
        return_std, noise : bool
            As in `predict`.

        Returns
        -------
        mean or (mean, std) : ndarray of shape `grid.shape`, with a last axis of responses as in `predict`
        """
        if return_std:
            return uncertainty.grid_means_and_stds(_with_std(self._surrogate), grid, noise)
        return prediction.grid_means(self._surrogate, grid)

    def predict_interval(self, X: Data, probability: float = 0.95, noise: bool = True) -> Pair:
        """The central interval of a new measurement, or without `noise` of the underlying function.

        Parameters
        ----------
        X : as in `predict`
        probability : float
            That the value lies inside.
        noise : bool

        Returns
        -------
        lower, upper : ndarray shaped like `predict`'s mean
            They stay within `ranges_`. For a transformed response they are not symmetric about the prediction.

        Examples
        --------
        >>> import fastsurrogate as fs
        >>> model = fs.GaussianProcess().fit({"dose": [1, 2, 3, 4, 5, 6]}, [9, 4, 3, 0, 1, 0])
        >>> float(model.predict_interval({"dose": 6})[0])
        0.0
        """
        probability = check_number("probability", probability, 0, 1, ends="()")
        lower, upper = uncertainty.intervals(_with_std(self._surrogate), X, probability, noise)
        return (lower[0], upper[0]) if is_one_point(X) else (lower, upper)

    def sample(
        self, X: Data, n: int = 1, noise: bool = True, random_state: int | np.random.Generator | None = None
    ) -> Floats:
        """Joint draws of new measurements, or without `noise` of the underlying function.

        Parameters
        ----------
        X : as in `predict`
        n : int
            The number of draws.
        noise : bool
        random_state : int or numpy.random.Generator, optional

        Returns
        -------
        ndarray of shape (n, m), with a last axis of responses as in `predict`
        """
        draws = uncertainty.samples(_with_std(self._surrogate), X, check_integer("n", n, 0), noise, random_state)
        return draws[:, 0] if is_one_point(X) else draws


def _with_std(surrogate: Surrogate[Function]) -> Surrogate[Function]:
    for response in surrogate.responses:
        if not response.function.has_std:
            raise ValueError(f"{response.name!r} has no standard deviation: {response.function.why_no_std}")
    return surrogate
