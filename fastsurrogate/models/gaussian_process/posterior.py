"""One response's Gaussian process: a kernel expansion that knows how uncertain it is."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..._arrays import NO_ROWS, Floats, Ints
from ..._compiled.kernel import products
from ...data.training import Training
from ..fitted import saved_numbers
from ..kernel.fit import KernelFit
from ..kernel.replicates import Replicates
from ..kernel.solver import noise_floor
from .calibration import VarianceCalibration

_POSITIONS = ("pseudo_read", "discounted", "two_valued")


class Posterior(KernelFit):
    """`pseudo_read` has the rows whose readings are bounds, outcomes or `discounted`, and so stand in `replicates` as
    pseudo-readings. `two_valued` has the inputs whose curves the runs could not show.
    """

    has_std = True
    calibration: VarianceCalibration
    pseudo_read: Ints = NO_ROWS
    two_valued: Ints = NO_ROWS

    @property
    def depth(self) -> int:
        """How many features the variance depends on."""
        return len(self.weights) if self.calibration.trend else self.centres.shape[1]

    @cached_property
    def spreads(self) -> tuple[Floats, Floats]:
        """For `products.means_and_stds`: without noise, and with it."""
        prior = self.calibration.inflation * self.variances.signal
        gain = prior * self.variances.signal
        # Among dense noise-free runs, the noise floor and rounding are all the error that is left.
        least = noise_floor(self.replicates.count, True) * max(self.variances.signal, 1.0) * self.variances.noise_free
        without, with_noise = np.array(
            [[prior, gain, least + noise, self.unit, self.depth] for noise in (0, self.calibration.noise)]
        )
        return without, with_noise

    @property
    def std_cost(self) -> float:
        return self.cost + 0.012 * self.solver.size**2

    @property
    def packed_std(self) -> tuple[Floats, ...]:
        return self.solver.whitening, self.spreads[1]

    def mean_and_std(self, codes: Floats, mean: Floats, std: Floats, noise: bool = True) -> None:
        products.means_and_stds(self.packed, self.solver.whitening, self.spreads[bool(noise)], codes, mean, std)

    def covariance(self, codes: Floats, noise: bool) -> Floats:
        count, whitened = codes.shape[1], self._whitened(codes)
        explained = whitened.T * self.solver.signs[: self.depth] @ whitened
        prior, gain = self.spreads[0][[products.PRIOR, products.GAIN]]
        covariance = prior * self.basis.features(codes, codes)[:count] - gain * explained
        covariance = (covariance + covariance.T) / 2
        np.fill_diagonal(covariance, np.maximum(covariance.diagonal(), 0.0) + noise * self.calibration.noise)
        return covariance * self.unit**2

    def covariance_with(self, anchors: Floats) -> Callable[[Floats], Floats]:
        count, depth, (prior, gain) = anchors.shape[1], self.depth, self.spreads[0][[products.PRIOR, products.GAIN]]
        weights = self.unit**2 * np.hstack((prior * np.eye(count), -gain * self._explaining(anchors)))
        centres = np.hstack((anchors, self.centres))
        return lambda codes: weights @ self.basis.features(centres, codes)[: count + depth]

    def variance_gradient(self, codes: Floats) -> Floats:
        """(d, m), over `unit` squared."""
        depth, weights = self.depth, np.zeros((codes.shape[1], len(self.weights)))
        weights[:, :depth] = self._explaining(codes)
        return -2 * self.spreads[0][products.GAIN] * self.gradient(codes, weights)

    def on(self, replicates: Replicates, pseudo_read: Ints) -> Self:
        """Yet to be solved, for other rows at the same hyperparameters."""
        other = type(self)(self.basis, replicates, self.variances, self.offset, self.unit)
        other.calibration, other.two_valued = self.calibration, self.two_valued
        other.pseudo_read, other.discounted = pseudo_read, self.discounted
        return other

    def readings(self, rows: Ints) -> Floats:
        """What these rows were fitted as, on the modelled scale. For a discounted row it is what the others predict."""
        return self.offset + self.unit * self.replicates.row_target[rows]

    def _explaining(self, codes: Floats) -> Floats:
        """(m, depth): the weights on another point's features that give what the rows explain of the covariance."""
        depth = self.depth
        return self._whitened(codes).T * self.solver.signs[:depth] @ self.solver.whitening[:depth, :depth]

    def _whitened(self, codes: Floats) -> Floats:
        return (
            self.solver.whitening[: self.depth, : self.depth] @ self.basis.features(self.centres, codes)[: self.depth]
        )

    def _held_out_std(self, variances: Floats) -> Floats:
        replicates, calibration = self.replicates, self.calibration
        function = np.maximum(variances - self.variances.noise * replicates.share - self.variances.run, 0.0)
        noise = np.full(len(replicates.row_share), calibration.noise)
        if calibration.known_noise:
            exact = np.delete(np.arange(len(noise)), self.pseudo_read)
            noise[exact] = replicates.row_share[exact]
        return self.unit * np.sqrt(calibration.inflation * function[replicates.centre_of_row] + noise)

    def state(self) -> dict[str, Any]:
        calibration = asdict(self.calibration)
        state = super().state() | {"doubt": {"widening": calibration.pop("inflation"), **calibration}}
        optional = {name: getattr(self, name) for name in _POSITIONS} | {"pseudo": self.readings(self.pseudo_read)}
        return state | {name: values.tolist() for name, values in optional.items() if len(values)}

    @classmethod
    def restore(cls, state: dict[str, Any], training: Training, target: Floats) -> Self:
        counts = (training.rows, training.rows, len(training.codes))
        positions = {name: _saved_positions(state, name, count) for name, count in zip(_POSITIONS, counts, strict=True)}
        if len(rows := positions["pseudo_read"]):
            target = target.copy()
            target[rows] = saved_numbers(state, "pseudo", rows.shape)
        restored, given = super().restore(state, training, target), state["doubt"]
        inflation, noise = (float(saved_numbers(given, name, (), least=0.0)) for name in ("widening", "noise"))
        restored.calibration = VarianceCalibration(inflation, noise, bool(given["trend"]), bool(given["known_noise"]))
        vars(restored).update(positions)
        return restored


def _saved_positions(state: dict[str, Any], name: str, count: int) -> Ints:
    if name not in state:
        return NO_ROWS
    positions = saved_numbers(state, name, (len(state[name]),), least=0)
    if (positions >= count).any():
        raise ValueError(f"{name!r} has a position out of range")
    return positions.astype(np.int64)
