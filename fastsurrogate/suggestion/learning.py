"""With no goals: the runs that most reduce the variance of predictions, averaged over the space (Cohn, 1996)."""

from collections.abc import Iterator

import numpy as np

from .._arrays import Floats
from ..data.runs import identical_rows
from ..optimize.problem import Problem
from .batches import Choice
from .beliefs import Belief
from .history import History
from .options import Options

# The settings that stand for the space, and from which runs are chosen, are drawn afresh after so many runs.
_SAMPLED, _RUNS_PER_SAMPLE = 600, 50


class _Covariance:
    """One response's, between the settings from `first` on. Those before are taken as run."""

    def __init__(self, belief: Belief, settings: Floats, first: int) -> None:
        self.matrix = belief.source.joint(belief.response.own_codes(settings), noise=False).modelled_covariance
        self.noise = belief.noise**2 + 1e-8 * self.matrix.diagonal().max() + 1e-300
        for place in range(first):
            self.run(place)
        self.matrix = self.matrix[first:, first:]
        self.total = np.abs(self.matrix.diagonal()).sum() + 1e-300

    def shares(self) -> Floats:
        """How much of the total variance a run at each setting would remove."""
        return np.einsum("ij,ij->j", self.matrix, self.matrix) / (abs(self.matrix.diagonal()) + self.noise) / self.total

    def run(self, place: int) -> None:
        self.matrix -= np.outer(self.matrix[place], self.matrix[place] / (abs(self.matrix[place, place]) + self.noise))


def teaching(problem: Problem, history: History, options: Options) -> Iterator[Choice]:
    """Each response counts equally. This goes on until no setting is left."""
    beliefs = [Belief(one, one.source, history.finished) for one in problem.responses.values()]
    ahead = np.hstack((history.under_way, history.failed))
    while True:
        settings, aim = _untried(options, np.hstack((ahead, history.finished))), "teaches most"
        if not settings.size and not options.is_listed and history.repeats_differ is not False:
            settings, aim = _untried(options, ahead), "the repeat that teaches most"
        if not (count := settings.shape[1]):
            return
        covariances = [_Covariance(belief, np.hstack((ahead, settings)), ahead.shape[1]) for belief in beliefs]
        chance = np.ones(count) if history.success is None else history.success.predictive(settings).probability(0.0)
        is_taken = np.zeros(count, dtype=bool)
        for _ in range(min(count, _RUNS_PER_SAMPLE)):
            shares = np.mean([covariance.shares() for covariance in covariances], axis=0)
            place = int(np.where(is_taken, -1.0, shares * chance).argmax())
            yield Choice(settings[:, [place]], f"{aim}: removes {shares[place]:.1%} of the predictions' variance")
            ahead, is_taken[place] = np.hstack((ahead, settings[:, [place]])), True
            for covariance in covariances:
                covariance.run(place)


def _untried(options: Options, taken: Floats) -> Floats:
    """Distinct settings from all over."""
    settings = np.hstack((taken, options.spread(_SAMPLED + taken.shape[1])))
    first = np.sort(np.unique(identical_rows(settings), return_index=True)[1])
    return settings.take(first[first >= taken.shape[1]][:_SAMPLED], axis=1)
