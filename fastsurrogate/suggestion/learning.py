"""With no goals: the runs that most reduce the variance of predictions, averaged over the space (Cohn, 1996)."""

from collections.abc import Iterator

import numpy as np

from ..optimize.problem import Problem
from .batches import Choice, best_new
from .beliefs import Belief
from .history import History
from .options import Options

# The settings that stand for the space, and from which runs are chosen, are drawn afresh after so many runs.
_SAMPLED, _RUNS_PER_SAMPLE = 600, 50


def teaching(problem: Problem, history: History, options: Options) -> Iterator[Choice]:
    """Each response counts equally. This goes on until no setting is left."""
    beliefs = [Belief(one, one.source, history.finished) for one in problem.responses.values()]
    ahead = np.hstack((history.under_way, history.failed))
    while True:
        settings, known = np.hstack((ahead, options.spread(_SAMPLED + ahead.shape[1]))), ahead.shape[1]
        if settings.shape[1] == known:
            return
        covariances = [one.source.joint(one.response.own_codes(settings), False).modelled_covariance for one in beliefs]
        totals = [covariance.diagonal()[known:].sum() + 1e-300 for covariance in covariances]
        noises = [
            one.noise**2 + 1e-8 * k.diagonal().max() + 1e-300 for one, k in zip(beliefs, covariances, strict=True)
        ]
        chance = 1.0 if history.success is None else history.success.predictive(settings, False).probability(0.0)
        for place in range(known + _RUNS_PER_SAMPLE):
            if place >= known:
                shares = sum(
                    np.einsum("ij,ij->j", covariance[known:], covariance[known:])
                    / (covariance.diagonal() + noise)
                    / total
                    for covariance, noise, total in zip(covariances, noises, totals, strict=True)
                ) / len(beliefs)
                setting = best_new(settings, shares * chance, np.hstack((ahead, history.finished)), 0.0)
                if setting is None and not options.is_listed and history.repeats_differ is not False:
                    setting = best_new(settings, shares * chance, ahead, 0.0)
                if setting is None:
                    return
                place = int((settings == setting).all(axis=0).argmax())
                yield Choice(setting, f"teaches most: removes {shares[place]:.1%} of the predictions' variance")
                ahead = np.hstack((ahead, setting))
            for covariance, noise in zip(covariances, noises, strict=True):
                covariance -= np.outer(
                    covariance[place], covariance[place] / (max(covariance[place, place], 0) + noise)
                )
