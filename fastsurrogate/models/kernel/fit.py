"""A kernel expansion together with the rows and variances that it was solved from."""

import copy
import math
from dataclasses import asdict
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..._arrays import Floats, Ints
from ..._compiled.kernel.expansion_point import MOST_FEATURES
from ..._parallel import serial_blas
from ...data.factors import centre_and_scale
from ...data.runs import renumbered
from ...data.training import Training
from ..fitted import saved_numbers
from .basis import Basis
from .expansion import KernelExpansion
from .inducing import solve_inducing
from .replicates import Replicates
from .solver import CholeskySolver, Variances

MAX_ROWS = 20_000


def check_size(training: Training, family: str, most_rows: int = MAX_ROWS) -> None:
    if training.rows > most_rows:
        raise ValueError(
            f"X has {training.rows:,} rows; {family} takes at most {most_rows:,}, a Gaussian process a million"
        )
    if (levels := sum(map(len, training.factors.levels.values()))) > (most := MOST_FEATURES - MAX_ROWS - 1000):
        raise ValueError(f"the categorical inputs have {levels:,} levels in all; {family} takes at most {most:,}")


def offset_and_unit(target: Floats) -> tuple[float, float]:
    """What standardises a response. A constant one gets a unit far below its own size."""
    offset, unit = map(float, centre_and_scale(target))
    return offset, unit if target.min() < target.max() else 1e-6 * abs(offset) or 1e-12


class KernelFit(KernelExpansion):
    """`replicates` and `variances` are of the standardised response, (y − offset) / unit.

    Each replicate is a centre, unless `inducing` has the positions of the few that are. If `compact` chose
    them, `compaction_error` is how far that moved the mean, in standard deviations.
    """

    inducing: Ints | None = None
    compaction_error: float | None = None

    def __init__(
        self,
        basis: Basis,
        replicates: Replicates,
        variances: Variances,
        offset: float,
        unit: float,
        weights: Floats | None = None,
    ) -> None:
        """`weights` are the expansion's; without them, call `solve`."""
        self.replicates, self.variances, self.offset, self.unit = replicates, variances, offset, unit
        super().__init__(basis, replicates.codes, np.empty(0) if weights is None else weights)

    def solve(self, standardised: Floats | None = None) -> Self:
        """Finish construction, from weights for the standardised response if they are at hand."""
        if standardised is None:
            with serial_blas():
                standardised = self.solver.weights(self.replicates.target)
        self.weights = self.unit * standardised
        self.weights[-1] += self.offset
        return self

    def on_centres(self, chosen: Ints, weights: Floats, error: float | None = None) -> Self:
        """A copy with only these of its centres, and new weights."""
        reduced = copy.copy(self)
        for name in [name for name in vars(reduced) if isinstance(getattr(type(self), name, None), cached_property)]:
            delattr(reduced, name)
        reduced.inducing = chosen if self.inducing is None else self.inducing[chosen]
        reduced.compaction_error = None if error is None else error + (self.compaction_error or 0.0)
        KernelExpansion.__init__(reduced, self.basis, self.replicates.codes.take(reduced.inducing, axis=1), weights)
        return reduced

    def check_exact(self, wanted: str) -> None:
        if self.inducing is not None:
            raise ValueError(f"{wanted} needs every row as a centre, and this model has only {len(self.inducing):,}")

    @cached_property
    def solver(self) -> CholeskySolver:
        """Made on first use: means do not need it, and it has n² numbers."""
        with serial_blas():
            if self.inducing is not None:
                return solve_inducing(self.basis, self.replicates, self.variances, self.inducing).solver
            return CholeskySolver.of(self.basis, self.replicates, self.variances)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("solver", "packed")}

    @property
    def alpha(self) -> Floats:
        """P y for the standardised response, by centre."""
        return self.weights[: self.replicates.count] / (self.unit * self.variances.signal)

    def row_alpha(self) -> Floats:
        """α by row, as if no rows had been merged, for a kernel in the response's units."""
        self.check_exact("weights_")
        replicates, centre = self.replicates, self.replicates.centre_of_row
        within = (replicates.row_target - replicates.target[centre]) / self.variances.noise
        return (self.alpha[centre] * replicates.share[centre] + within) / replicates.row_share / self.unit

    def held_out(self) -> tuple[Floats, Floats]:
        """Each row's prediction and standard deviation with its run left out and hyperparameters held."""
        self.check_exact("leaving out runs in closed form")
        residuals, variances = self.solver.held_out(self.replicates, self.alpha)
        predicted = self.offset + self.unit * (self.replicates.target - residuals)
        return predicted[self.replicates.centre_of_row], self._held_out_std(variances)

    def _held_out_std(self, variances: Floats) -> Floats:
        """An LS-SVM has no standard deviation."""
        return np.full(len(self.replicates.centre_of_row), np.nan)

    def log_likelihood(self, random_trend: bool) -> float:
        """Of the rows, at the best constant. The other trend terms are at their best too, unless `random_trend`."""
        self.check_exact("the marginal likelihood")
        replicates, solver, noise = self.replicates, self.solver, self.variances.noise
        pivots = solver.whitening.diagonal()
        twice = replicates.target @ self.alpha - 2 * np.log(pivots[: solver.count]).sum()
        if random_trend:
            twice += np.log(self.variances.trend / (pivots[solver.count : solver.size - 1] * solver.signal) ** 2).sum()
        twice += (
            replicates.scatter / noise
            + np.log(noise * replicates.row_share).sum()
            - np.log(noise * replicates.share).sum()
        )
        return float(-twice / 2 - len(replicates.row_target) * (math.log(2 * math.pi) / 2 + math.log(self.unit)))

    def state(self) -> dict[str, Any]:
        return {
            "basis": self.basis.state(),
            "variances": asdict(self.variances) | {"trend": self.variances.trend.tolist()},
            "offset": self.offset,
            "unit": self.unit,
            "centre_of_row": self.replicates.centre_of_row.tolist(),
            "noise_share": self.replicates.row_share.tolist(),
            "weights": self.weights.tolist(),
            **(
                {}
                if self.inducing is None
                else {"inducing": self.inducing.tolist(), "compaction_error": self.compaction_error}
            ),
        }

    @classmethod
    def restore(cls, state: dict[str, Any], training: Training, target: Floats) -> Self:
        check_size(training, "a kernel model", training.rows)
        basis, given = Basis.restore(state["basis"], training.factors), state["variances"]
        signal, noise, run = (float(saved_numbers(given, name, (), least=0.0)) for name in ("signal", "noise", "run"))
        trend = saved_numbers(given, "trend", (basis.trend_size - 1,), least=0.0)
        offset, unit = (float(saved_numbers(state, name, ())) for name in ("offset", "unit"))
        share = saved_numbers(state, "noise_share", target.shape)
        if min(signal, noise, unit, share.min(), *trend) <= 0:
            raise ValueError("a variance or unit is not positive")
        centre_of_row = renumbered(saved_numbers(state, "centre_of_row", target.shape))
        replicates = Replicates.of(training, (target - offset) / unit, share, centre_of_row)
        count = len(state["inducing"]) if "inducing" in state else replicates.count
        if not 0 < count <= MAX_ROWS:
            raise ValueError(f"it has {count:,} centres")
        weights = saved_numbers(state, "weights", (count + basis.trend_size,))
        fitted = cls(
            basis,
            replicates,
            Variances(signal, noise, run, trend, bool(given.get("noise_free"))),
            offset,
            unit,
            weights,
        )
        if "inducing" not in state:
            return fitted
        inducing = saved_numbers(state, "inducing", (count,), least=0)
        if inducing.max() >= replicates.count:
            raise ValueError("its centres are not among its rows")
        error = (
            None if state["compaction_error"] is None else float(saved_numbers(state, "compaction_error", (), least=0))
        )
        return fitted.on_centres(inducing.astype(np.int64), weights, error)
