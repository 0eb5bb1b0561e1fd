"""One response's Gaussian process: a kernel expansion that knows how uncertain it is."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..._arrays import Floats
from ..._compiled.kernel import products
from ...data.training import Training
from ..fitted import saved_numbers
from ..kernel.fit import KernelFit
from ..kernel.replicates import Replicates
from ..kernel.solver import CholeskySolver


@dataclass(frozen=True)
class VarianceCalibration:
    """How the plain posterior variance becomes the one reported, for the standardised response.

    The function's variance is multiplied by `inflation`, and a new measurement adds `noise`. `trend` says whether
    the trend's own uncertainty counts, and `known_noise` whether the rows' noise was given.
    """

    inflation: float
    noise: float
    trend: bool
    known_noise: bool


class Posterior(KernelFit):
    has_std = True
    calibration: VarianceCalibration

    @property
    def depth(self) -> int:
        """How many features the variance depends on."""
        return len(self.weights) if self.calibration.trend else self.replicates.count

    @cached_property
    def spreads(self) -> tuple[Floats, Floats]:
        """For `products.deviations`: without noise, and with it."""
        prior = self.calibration.inflation * self.variances.signal
        gain = prior * self.variances.signal
        without, with_noise = np.array(
            [[prior, gain, noise, self.unit, self.depth] for noise in (0, self.calibration.noise)]
        )
        return without, with_noise

    @property
    def std_cost(self) -> float:
        return self.cost + 0.012 * self.solver.size**2

    @property
    def packed_std(self) -> tuple[Floats, ...]:
        return self.solver.whitening, self.spreads[1]

    def mean_and_std(self, codes: Floats, mean: Floats, std: Floats, noise: bool = True) -> None:
        products.deviations(self.packed, self.solver.whitening, self.spreads[bool(noise)], codes, mean, std)

    def covariance(self, codes: Floats, noise: bool) -> Floats:
        count, whitened = codes.shape[1], self._whitened(codes)
        explained = whitened.T * self.solver.signs[: self.depth] @ whitened
        prior, gain = self.spreads[0][[products.PRIOR, products.GAIN]]
        covariance = prior * self.basis.features(codes, codes)[:count] - gain * explained
        covariance = (covariance + covariance.T) / 2
        np.fill_diagonal(covariance, np.maximum(covariance.diagonal(), 0.0) + noise * self.calibration.noise)
        return covariance * self.unit**2

    def variance_gradient(self, codes: Floats) -> Floats:
        """(d, m), over `unit` squared."""
        depth, weights = self.depth, np.zeros((codes.shape[1], len(self.weights)))
        weights[:, :depth] = self._whitened(codes).T * self.solver.signs[:depth] @ self.solver.whitening[:depth, :depth]
        return -2 * self.spreads[0][products.GAIN] * self.gradient(codes, weights)

    def extended(self, training: Training, target: Floats, added_share: Floats) -> Self:
        """With the rows that `training` has beyond this one's, at the same hyperparameters."""
        replicates = self.replicates
        centre_of_row = np.append(replicates.centre_of_row, replicates.count + np.arange(len(added_share)))
        share = np.append(replicates.row_share, added_share)
        replicates = Replicates.of(training, (target - self.offset) / self.unit, share, centre_of_row)
        extended = type(self)(self.basis, replicates, self.variances, self.offset, self.unit)
        extended.calibration, extended.solver = (
            self.calibration,
            CholeskySolver.of(self.basis, replicates, self.variances, self.solver),
        )
        return extended.solve()

    def _whitened(self, codes: Floats) -> Floats:
        return (
            self.solver.whitening[: self.depth, : self.depth] @ self.basis.features(self.centres, codes)[: self.depth]
        )

    def _held_out_std(self, variances: Floats) -> Floats:
        replicates, calibration = self.replicates, self.calibration
        function = np.maximum(variances - self.variances.noise * replicates.share - self.variances.run, 0.0)
        noise = replicates.row_share if calibration.known_noise else calibration.noise
        return self.unit * np.sqrt(calibration.inflation * function[replicates.centre_of_row] + noise)

    def state(self) -> dict[str, Any]:
        calibration = asdict(self.calibration)
        return super().state() | {"doubt": {"widening": calibration.pop("inflation"), **calibration}}

    @classmethod
    def restore(cls, state: dict[str, Any], training: Training, target: Floats) -> Self:
        restored, given = super().restore(state, training, target), state["doubt"]
        inflation, noise = (float(saved_numbers(given, name, (), least=0.0)) for name in ("widening", "noise"))
        restored.calibration = VarianceCalibration(inflation, noise, bool(given["trend"]), bool(given["known_noise"]))
        return restored
