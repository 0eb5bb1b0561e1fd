"""The runs so far: finished, under way and failed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._settings import listed
from ..data.factors import Factors
from ..data.runs import identical_rows
from ..data.training import Training
from ..models.gaussian_process.model import GaussianProcess
from ..models.surrogate import FittedResponse
from ..optimize.measured import run_batch
from ..optimize.problem import Problem


@dataclass(frozen=True)
class History:
    """Settings as (d, m) codes. `rows` has each finished run's place in `training`."""

    factors: Factors
    training: Training
    finished: Floats
    rows: Ints
    under_way: Floats
    failed: Floats

    @classmethod
    def of(cls, problem: Problem, pending: Floats, failed: Floats) -> Self:
        """A training row that has no reading for the goals is under way, unless it is known to have failed."""
        (batch, rows), training = run_batch(problem.models, problem), problem.models[0]._training
        wanted = [row for row in problem.responses if row in problem.needed] or list(problem.responses)
        complete = ~np.isnan(batch[: problem.inputs]).any(axis=0)
        codes, unread = batch[: problem.inputs], np.isnan(batch[wanted]).all(axis=0) & complete
        for source in (problem.responses[row].source for row in wanted):
            if len(discounted := source.rows[source.function.discounted]):
                unread &= ~np.isin(rows, discounted)
        finished = complete & ~unread
        if not finished.any():
            raise ValueError(f"no run has a reading and a value of each of {listed(problem.factors.names)}")
        if unread.any():
            broken = unread & np.isin(rows, training.failed)
            failed = np.unique(np.hstack((failed, codes[:, broken])), axis=1)
            waiting = codes[:, unread & ~broken]
            pending = np.hstack((pending, waiting[:, ~matches(waiting, failed).any(axis=1)]))
        return cls(problem.factors, training, codes.compress(finished, 1), rows[finished], pending, failed)

    @cached_property
    def repeats_differ(self) -> bool | None:
        """Whether runs at one setting have had different readings, or None if no setting was repeated."""
        if self.training.run_count == self.training.rows:
            return None
        settings = identical_rows(self.finished)
        if settings.max() + 1 == len(settings):
            return None
        readings = np.nan_to_num(self.training.measured[:, self.rows])
        return bool(identical_rows(np.vstack((self.finished, readings))).max() > settings.max())

    @cached_property
    def success(self) -> FittedResponse | None:
        """A function that is above 0 where runs finish, if any has failed.

        It is a regression on ±1. A classifier's probability stays too far from 0 to outweigh the promise of a region
        that has no readings.
        """
        if not self.failed.size:
            return None
        codes = np.hstack((self.finished, self.failed))
        sides = np.repeat([[1.0, -1.0]], [self.finished.shape[1], self.failed.shape[1]], axis=1)
        factors = Factors(self.factors.names, self.factors.levels, codes)
        training = Training(factors, codes, ["finished"], sides, np.arange(codes.shape[1]), single=True)
        model = GaussianProcess(kernel="matern32", transform=None, noise_std=0.3, outliers="keep", log_inputs=[])
        return model._fit_training(training)._responses[0]


def matches(settings: Floats, others: Floats, tolerance: Floats | float = 0.0) -> Bools:
    """(m, others): whether two settings are the same, up to rounding and a `tolerance` that broadcasts to `others`."""
    reach = 1e-12 * np.abs(others) + tolerance
    return np.logical_and.reduce(np.abs(settings[:, :, None] - others[:, None]) <= reach[:, None])
