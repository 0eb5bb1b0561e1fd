"""One response's Gaussian process: a kernel expansion that knows how uncertain it is."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._arrays import Floats
from .._compiled import products
from ..data.training import Training
from .fitted import saved_numbers
from .kernel_fit import KernelFit
from .repeats import Merged
from .system import System


@dataclass(frozen=True)
class Doubt:
    """How the plain posterior variance becomes the one reported, for the standardised response.

    The function's variance is multiplied by `widening`, and a new measurement adds `noise`. `trend` says whether
    the trend's own uncertainty counts, and `known_noise` whether the rows' noise was given.
    """

    widening: float
    noise: float
    trend: bool
    known_noise: bool


class Posterior(KernelFit):
    has_std = True
    doubt: Doubt

    @property
    def depth(self) -> int:
        """How many features the variance depends on."""
        return len(self.weights) if self.doubt.trend else self.merged.count

    @cached_property
    def spreads(self) -> tuple[Floats, Floats]:
        """For `products.deviations`: without noise, and with it."""
        prior = self.doubt.widening * self.variances.signal
        gain = prior * self.variances.signal
        without, with_noise = np.array([[prior, gain, noise, self.unit, self.depth] for noise in (0, self.doubt.noise)])
        return without, with_noise

    def mean_and_std(self, codes: Floats, mean: Floats, std: Floats, noise: bool = True) -> None:
        products.deviations(self.body, self.system.whitening, self.spreads[bool(noise)], codes, mean, std)

    def covariance(self, codes: Floats, noise: bool) -> Floats:
        """(m, m). Its diagonal is the square of `mean_and_std`'s deviation."""
        count, whitened = codes.shape[1], self._whitened(codes)
        explained = whitened.T * self.system.signs[: self.depth] @ whitened
        prior, gain = self.spreads[0][[products.PRIOR, products.GAIN]]
        covariance = prior * self.basis.features(codes, codes)[:count] - gain * explained
        covariance = (covariance + covariance.T) / 2
        np.fill_diagonal(covariance, np.maximum(covariance.diagonal(), 0.0) + noise * self.doubt.noise)
        return covariance * self.unit**2

    def variance_gradient(self, codes: Floats) -> Floats:
        """(d, m), over `unit` squared."""
        depth, weights = self.depth, np.zeros((codes.shape[1], len(self.weights)))
        weights[:, :depth] = self._whitened(codes).T * self.system.signs[:depth] @ self.system.whitening[:depth, :depth]
        return -2 * self.spreads[0][products.GAIN] * self.gradient(codes, weights)

    def extended(self, training: Training, target: Floats, added_share: Floats) -> Self:
        """With the rows that `training` has beyond this one's, at the same hyperparameters."""
        merged = self.merged
        centre_of_row = np.append(merged.centre_of_row, merged.count + np.arange(len(added_share)))
        share = np.append(merged.row_share, added_share)
        merged = Merged.of(training, (target - self.offset) / self.unit, share, centre_of_row)
        extended = type(self)(self.basis, merged, self.variances, self.offset, self.unit)
        extended.doubt, extended.system = self.doubt, System.of(self.basis, merged, self.variances, self.system)
        return extended.solve()

    def _whitened(self, codes: Floats) -> Floats:
        return (
            self.system.whitening[: self.depth, : self.depth] @ self.basis.features(self.centres, codes)[: self.depth]
        )

    def _held_out_std(self, variances: Floats) -> Floats:
        merged, doubt = self.merged, self.doubt
        function = np.maximum(variances - self.variances.noise * merged.share - self.variances.run, 0.0)
        noise = merged.row_share if doubt.known_noise else doubt.noise
        return self.unit * np.sqrt(doubt.widening * function[merged.centre_of_row] + noise)

    def state(self) -> dict[str, Any]:
        return super().state() | {"doubt": asdict(self.doubt)}

    @classmethod
    def restore(cls, state: dict[str, Any], training: Training, target: Floats) -> Self:
        restored, given = super().restore(state, training, target), state["doubt"]
        widening, noise = (float(saved_numbers(given, name, (), least=0.0)) for name in ("widening", "noise"))
        restored.doubt = Doubt(widening, noise, bool(given["trend"]), bool(given["known_noise"]))
        return restored
