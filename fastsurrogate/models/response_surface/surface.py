"""One response's polynomial: a sum of trees that knows how uncertain it is."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from ..._arrays import Floats, Ints
from ..._compiled.designs.standard_errors import standard_errors
from ..._parallel import serial_blas
from ..._settings import check_integer
from ...data.columns import RUN_INDEX
from ...data.factors import centre_and_scale
from ...data.training import Training
from ..symbolic.tree_sum import TreeSum, decimal_places
from .least_squares import LeastSquares
from .terms import Terms, check_size

# Digits of the response's standard deviation that the coefficients keep; what lies beyond is rounding error.
_DIGITS = 13


class Regression:
    """The least-squares fit of the standardised response, which is `centre` + `unit` × `target`.

    Augmented copies of a row are no evidence, so the rows count as `readings`, each present `copies` times.
    """

    def __init__(self, training: Training, target: Floats, degree: int) -> None:
        self.centre, self.unit = map(float, centre_and_scale(target))
        self.target = (target - self.centre) / self.unit
        self.terms = Terms(training.factors, training.codes, degree)
        self.fit = LeastSquares(self.terms, training.codes, self.target)
        self.readings, index = training.rows, training.index
        if index is not None and RUN_INDEX in index.names:
            self.readings = index.get_level_values(RUN_INDEX).nunique()
        self.copies = training.rows / self.readings
        self.spare = max(self.readings - self.fit.rank, 0)
        self.noise_std = self.unit * (self.fit.unexplained / self.copies / self.spare) ** 0.5 if self.spare else np.nan

    def noise_root(self) -> Floats:
        """`LeastSquares.noise_root`, at the noise that the residuals show."""
        return self.fit.noise_root() * (self.noise_std * self.copies**0.5)


class Surface(TreeSum):
    """Its standard deviation is the scale of Student's t, on the residuals' degrees of freedom."""

    _given: tuple[Training, Floats, int]

    @classmethod
    def fitted(cls, training: Training, target: Floats, degree: int) -> Self:
        regression = Regression(training, target, degree)
        exact = regression.terms.tree_weights(regression.fit.weights[:, None] * regression.unit)[:, 0]
        places = decimal_places(regression.unit) + _DIGITS
        weights = [round(weight, places) for weight in exact.tolist()]
        terms = [(weight, regression.terms.tree(term)) for term, weight in enumerate(weights) if term and weight]
        surface = cls(round(regression.centre + weights[0], places), terms)
        surface._given, surface.regression = (training, target, degree), regression
        return surface

    @cached_property
    def regression(self) -> Regression:
        """A file holds only the formula, so a loaded surface works this out again when it is first needed."""
        with serial_blas():
            return Regression(*self._given)

    @property
    def has_std(self) -> bool:
        return self.regression.spare > 0

    @property
    def why_no_std(self) -> str:
        if self.has_std:
            return ""
        remedy = "add or repeat runs, or use " + "degree=1 or " * (self._given[2] - 1) + "a GaussianProcess"
        return f"the surface takes up all {self.regression.readings} runs, and leaves none to show the noise; {remedy}"

    @property
    def degrees_of_freedom(self) -> float:
        return self.regression.spare or np.inf

    @property
    def std_cost(self) -> float:
        return self.cost + 0.06 * int(self._packed_root[-1].sum())

    def mean_and_std(self, codes: Floats, mean: Floats, std: Floats, noise: bool = True) -> None:
        self.mean(codes, mean)
        standard_errors(*self._packed_root, self._noise_variance(noise), self.regression.unit, codes, std)

    def covariance(self, codes: Floats, noise: bool) -> Floats:
        errors = self.error_root @ self.regression.terms.coded(codes)
        return (errors.T @ errors + self._noise_variance(noise) * np.eye(codes.shape[1])) * self.regression.unit**2

    def state(self) -> dict[str, Any]:
        return super().state() | {"degree": self._given[2]}

    @classmethod
    def restore(cls, state: dict[str, Any], training: Training, target: Floats) -> Self:
        surface, degree = super().restore(state, training, target), check_integer("degree", state["degree"], 1, 2)
        check_size(training.factors, degree)
        surface._given = training, target, degree
        return surface

    def _noise_variance(self, noise: bool) -> float:
        return (self.regression.noise_std / self.regression.unit) ** 2 if noise else 0.0

    @cached_property
    def error_root(self) -> Floats:
        """B, such that the standardised mean's error at a point has the variance |B × its coded terms|²."""
        with serial_blas():
            return np.concatenate(
                [self.regression.noise_root() / self.regression.unit, self.regression.fit.bias_root()]
            )

    @cached_property
    def _packed_root(self) -> tuple[Floats, Ints, Ints, Floats, Ints]:
        """With the terms in the order in which they were kept, where most rows end in zeros."""
        terms, kept = self.regression.terms, self.regression.fit.kept
        order = np.append(kept, np.setdiff1d(np.arange(len(terms)), kept))
        root = np.ascontiguousarray(self.error_root[:, order])
        lengths = len(order) - (root[:, ::-1] != 0).argmax(axis=1)
        return terms.packed_leaves, terms.first[order], terms.second[order], root, lengths
