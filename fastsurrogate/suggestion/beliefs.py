"""What the models believe of each quantity that the goals read, allowing for runs whose results are still to come."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from .._arrays import Floats
from .._trees import Tree
from ..models.surrogate import FittedResponse
from ..models.transforms import TRANSFORMS, Transform
from ..optimize.problem import Problem
from ..optimize.problem.scatter import Scatter
from ..optimize.responses import Response


class Belief:
    """One response's underlying function, on the modelled scale. `noise` is a measurement's standard deviation."""

    def __init__(self, response: Response, source: FittedResponse, runs: Floats) -> None:
        self.response, self.source = response, source
        first = response.own_codes(runs[:, :1])
        measured, underlying = (self.source.predictive(first, noise).scale.item() for noise in (True, False))
        self.noise = max(measured**2 - underlying**2, 0.0) ** 0.5
        self._covariance: Callable[[Floats], Floats] | None = None

    def anticipate(self, settings: Floats) -> None:
        """Take the function as known at these settings, to be what is predicted: means stay, and variances shrink."""
        codes = self._codes(settings)
        self._covariance = self.source.function.covariance_with(codes)
        values, vectors = np.linalg.eigh(self._covariance(codes))
        kept = values > 1e-8 * max(values[-1], 1e-200)
        self._whitening = vectors[:, kept].T / np.sqrt(values[kept, None])

    def moments(self, settings: Floats, anticipating: bool = True) -> tuple[Floats, Floats]:
        """The mean and the standard deviation."""
        codes, mean, std = self._codes(settings), np.empty(settings.shape[1]), np.empty(settings.shape[1])
        self.source.function.mean_and_std(codes, mean, std, False)
        if self._covariance is None or not anticipating:
            return mean, std
        explained = self._whitening @ self._covariance(codes)
        return mean, np.sqrt(np.maximum(std**2 - np.einsum("ij,ij->j", explained, explained), 0.0))

    def _codes(self, settings: Floats) -> Floats:
        return self.source.modelled_codes(self.response.own_codes(settings))


class Quantities:
    """Rows of a `Problem`, or formulas over them, as normal variables.

    A response is on its modelled scale. A formula is in the user's units, and is linearised in its responses.
    """

    def __init__(
        self, problem: Problem, wanted: Sequence[int | Tree], runs: Floats, sources: Mapping[int, FittedResponse]
    ) -> None:
        """`sources` stand in for the models of these responses."""
        self.problem, self.wanted = problem, wanted
        read = {row for one in wanted for row in (one.rows if isinstance(one, Tree) else [one])}
        self._read = problem.sources(read)
        self.beliefs = {
            row: Belief(one, sources.get(row, one.source), runs)
            for row, one in problem.responses.items()
            if row in self._read
        }
        self._rows = {place: row for place, row in enumerate(wanted) if isinstance(row, int) and row in self.beliefs}
        self._formulas = [place for place in range(len(wanted)) if place not in self._rows]
        noises = {row: (belief.moments(runs)[0], belief.noise) for row, belief in self.beliefs.items()}
        self.noise = self._combined(runs, noises)[1].mean(axis=1, keepdims=True)

    def transform(self, place: int) -> Transform:
        """From one quantity's scale to the user's units."""
        return self.beliefs[self._rows[place]].source.transform if place in self._rows else TRANSFORMS[None]()

    def moments(self, settings: Floats) -> tuple[Floats, Floats]:
        """The means and the standard deviations, each (quantities, m)."""
        return self._combined(settings, {row: belief.moments(settings) for row, belief in self.beliefs.items()})

    def scattered(self, settings: Floats, scatter: Scatter) -> Floats:
        """(quantities, m, nodes): the means at the settings that each one scatters to."""
        about = scatter.around(self.problem.settings(settings), scatter.offsets)[: len(settings)]
        means = {row: (belief.moments(about, False)[0], 0.0) for row, belief in self.beliefs.items()}
        return self._combined(about, means)[0].reshape(len(self.wanted), settings.shape[1], -1)

    def log_novelty(self, settings: Floats) -> Floats:
        """The log of the share of the responses' variance that the runs ahead leave."""
        shares = [
            (one.moments(settings)[1] / (one.moments(settings, False)[1] + 1e-300)) ** 2
            for one in self.beliefs.values()
        ]
        return np.log(np.mean(shares, axis=0) + 1e-300)

    def _combined(
        self, settings: Floats, moments: Mapping[int, tuple[Floats, Floats | float]]
    ) -> tuple[Floats, Floats]:
        means, stds = np.empty((2, len(self.wanted), settings.shape[1]))
        for place, row in self._rows.items():
            means[place], stds[place] = moments[row]
        if self._formulas:
            batch = self.problem.batch(settings.shape[1])
            batch[: len(settings)] = settings
            for row, (mean, _) in moments.items():
                batch[row] = self.beliefs[row].source.transform.inverse(mean)
            means[self._formulas], variance = self._evaluated(batch), np.zeros(stds[self._formulas].shape)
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
