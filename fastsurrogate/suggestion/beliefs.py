"""What the models believe of each quantity that the goals read, allowing for runs whose results are still to come."""

from collections.abc import Sequence

import numpy as np

from .._arrays import Floats
from .._trees import Tree
from ..models.predictive import Predictive
from ..optimize.problem import Problem
from ..optimize.responses import Response

# Covariances are worked out for so many settings at a time.
_BLOCK = 64
# A run under way is taken to have this share of the noise, so that a batch spreads out.
_NOISE_AHEAD = 0.3


class Belief:
    """One response's underlying function, on the modelled scale. `noise` is a measurement's standard deviation."""

    def __init__(self, response: Response, runs: Floats) -> None:
        self.response, self.source = response, response.source
        first = response.own_codes(runs[:, :1])
        measured, underlying = (self.source.predictive(first, noise).scale.item() for noise in (True, False))
        self.noise = max(measured**2 - underlying**2, 0.0) ** 0.5
        self._ahead: Floats | None = None

    def anticipate(self, settings: Floats) -> None:
        """Take these as run, with the results that are predicted: means stay, and uncertainty shrinks."""
        self._ahead = self.response.own_codes(settings)
        covariance = self.source.joint(self._ahead, noise=False).modelled_covariance
        values, vectors = np.linalg.eigh(covariance)
        kept = values > 1e-8 * max(values[-1], 1e-200)
        self._whitening = vectors[:, kept].T / np.sqrt(values[kept, None] + (_NOISE_AHEAD * self.noise) ** 2)

    def now(self, settings: Floats) -> Predictive:
        """Given the finished runs alone."""
        return self.source.predictive(self.response.own_codes(settings), noise=False)

    def moments(self, settings: Floats) -> tuple[Floats, Floats]:
        """The mean and the standard deviation."""
        now = self.now(settings)
        if self._ahead is None:
            return now.location, now.scale
        codes, count, variance = self.response.own_codes(settings), self._ahead.shape[1], now.scale**2
        for start in range(0, len(variance), size := max(_BLOCK, count)):
            joint = self.source.joint(np.hstack((self._ahead, codes[:, start : start + size])), noise=False)
            explained = self._whitening @ joint.modelled_covariance[:count, count:]
            variance[start : start + size] -= np.einsum("ij,ij->j", explained, explained)
        return now.location, np.sqrt(np.maximum(variance, 0.0))


class Quantities:
    """Rows of a `Problem`, or formulas over them, as normal variables.

    A response is on its modelled scale. A formula is in the user's units, and is linearised in its responses.
    """

    def __init__(self, problem: Problem, wanted: Sequence[int | Tree], runs: Floats) -> None:
        self.problem, self.wanted = problem, wanted
        read = {row for one in wanted for row in (one.rows if isinstance(one, Tree) else [one])}
        self._read = problem.sources(read)
        self.beliefs = {row: Belief(one, runs) for row, one in problem.responses.items() if row in self._read}
        self._formulas = [place for place, one in enumerate(wanted) if not self.is_response(one)]
        noises = {row: (belief.moments(runs)[0], belief.noise) for row, belief in self.beliefs.items()}
        self.noise = self._combined(runs, noises)[1].mean(axis=1, keepdims=True)

    def is_response(self, wanted: int | Tree) -> bool:
        return isinstance(wanted, int) and wanted in self.beliefs

    def moments(self, settings: Floats) -> tuple[Floats, Floats]:
        """The means and the standard deviations, each (quantities, m)."""
        moments = {row: belief.moments(settings) for row, belief in self.beliefs.items()}
        if (scatter := self.problem.scatter) is not None:
            about = scatter.around(self.problem.settings(settings), scatter.offsets)
            for row, belief in self.beliefs.items():
                moments[row] = (
                    belief.response.location(about).reshape(settings.shape[1], -1).mean(axis=1),
                    moments[row][1],
                )
        return self._combined(settings, moments)

    def log_novelty(self, settings: Floats) -> Floats | float:
        """The log of the share of the responses' variance that the runs ahead leave."""
        shares = [(one.moments(settings)[1] / (one.now(settings).scale + 1e-300)) ** 2 for one in self.beliefs.values()]
        return np.log(np.mean(shares, axis=0) + 1e-300)

    def _combined(self, settings: Floats, moments: dict[int, tuple[Floats, Floats | float]]) -> tuple[Floats, Floats]:
        means, stds = np.empty((2, len(self.wanted), settings.shape[1]))
        for place, one in enumerate(self.wanted):
            if place not in self._formulas:
                means[place], stds[place] = moments[one]
        if self._formulas:
            batch = self.problem.batch(settings.shape[1])
            batch[: len(settings)] = settings
            for row, (mean, _) in moments.items():
                batch[row] = self.beliefs[row].source.transform.inverse(mean)
            means[self._formulas], variance = self._evaluated(batch), 0.0
            for row, (mean, std) in moments.items():
                inverse, middle = self.beliefs[row].source.transform.inverse, batch[row].copy()
                ends = []
                for end in (mean - std, mean + std):
                    batch[row] = inverse(end)
                    ends.append(self._evaluated(batch))
                batch[row] = middle
                variance += np.nan_to_num((ends[1] - ends[0]) / 2, posinf=0.0, neginf=0.0) ** 2
            stds[self._formulas] = np.sqrt(variance)
        return means, stds

    def _evaluated(self, batch: Floats) -> Floats:
        self.problem.derive(batch, self._read - set(range(self.problem.inputs)))
        formulas = (self.wanted[place] for place in self._formulas)
        return np.array([one.evaluate(batch) if isinstance(one, Tree) else batch[one] for one in formulas])
