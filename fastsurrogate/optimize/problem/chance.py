"""How likely a new part is to meet the limits, given the models' uncertainty and the inputs' scatter.

Responses count as independent. Limits directly on them have a closed form. Formulas and scatter are worked out at
fixed nodes, so a setting's result never depends on the others in its batch.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from ..._arrays import Floats
from ...models.predictive import Predictive
from .quantities import Quantities
from .scatter import normal_nodes, pieces

# The usual confidences are whole numbers of nodes. Past 0.99 there are more, so that four still lie in the tail.
_NODES, _MOMENT_NODES, _MOST_SAMPLED_CONFIDENCE = 400, 32, 0.9999
# With no uncertainty to go by, a margin is counted in this share of each quantity's spread.
_NOMINAL_STD = 0.05


class Chance:
    """`ranges` has the limits of each row that is uncertain, and `responses` are those that such rows read.

    `known` says whether all of those have a standard deviation, and `sampled` whether there is no closed form.
    """

    def __init__(self, problem: Quantities) -> None:
        self.problem, scattered = problem, set(problem.scatter.rows if problem.scatter else ())
        self._all = {problem.names.index(name): ends for name, ends in problem.goals.ranges.items()}
        causes = problem.responses.keys() | scattered
        self.ranges = {row: ends for row, ends in self._all.items() if problem.sources([row]) & causes}
        sources = problem.sources(self.ranges)
        self.responses = {row: response for row, response in problem.responses.items() if row in sources}
        self.known = bool(self.ranges) and all(response.fitted.has_std for response in self.responses.values())
        self.sampled = bool(scattered) or not self.ranges.keys() <= self.responses.keys()
        confidence = (problem.goals.confidence or 0.5) if self.sampled and self.ranges else 0.5
        if confidence > _MOST_SAMPLED_CONFIDENCE:
            raise ValueError(
                f"with tolerance or a limit on a formula, confidence is at most {_MOST_SAMPLED_CONFIDENCE}"
            )
        self._nodes = _NODES * math.ceil(0.01 / (1 - confidence) - 1e-9)

    def probability(self, batch: Floats, known: Mapping[int, Predictive] | None = None) -> Floats:
        """That every limit holds. `known` has the responses' distributions at the batch, if they are at hand."""
        probability = np.ones(batch.shape[1])
        if self.sampled:
            for piece, draws in self.draws(batch, list(self.ranges), known=known):
                probability[piece] = (self._worst(draws) <= 0).mean(axis=1)
            return probability
        for row, ends in self.ranges.items():
            probability *= (known[row] if known else self.responses[row].predictive(batch)).probability(*ends)
        return probability.clip(0.0, 1.0)

    def shortfall(self, batch: Floats, wanted: float) -> Floats:
        """A continuous measure that is at most 0 where `probability` is at least the `wanted`."""
        if not self.sampled:
            return wanted - self.probability(batch)
        shortfall = np.empty(batch.shape[1])
        for piece, draws in self.draws(batch, list(self.ranges)):
            rank = math.ceil(wanted * draws.shape[2]) - 1
            shortfall[piece] = np.partition(self._worst(draws), rank, axis=1)[:, rank]
        return shortfall

    def ends(self, batch: Floats, rows: list[int], confidence: float) -> Floats:
        """(rows, 2, m): the lower and the upper value that each stays within, each with this probability."""
        if self.problem.scatter is None and all(row in self.problem.responses for row in rows):
            return np.array([self.problem.responses[row].predictive(batch).bounds(confidence) for row in rows])
        ends = np.empty((len(rows), 2, batch.shape[1]))
        for piece, draws in self.draws(batch, rows):
            # Node k stands for the probability (k + ½) / count. Too many undefined values break either limit.
            count = draws.shape[2]
            place = min(confidence * count - 0.5, count - 1.0)
            rank = min(int(place), count - 2)
            draws.sort()
            for side, (inner, outer) in enumerate([(-1 - rank, -2 - rank), (rank, rank + 1)]):
                with np.errstate(invalid="ignore"):
                    ends[:, side, piece] = draws[..., inner] + (place - rank) * (draws[..., outer] - draws[..., inner])
            ends[:, 0, piece][np.isnan(draws[..., rank + 1])] = np.nan
        return ends

    def margin(self, batch: Floats) -> Floats:
        """How many standard deviations of one normal limit are as safe as these limits. It never saturates."""
        from scipy.special import ndtr, ndtri

        tails, least = [], np.full(batch.shape[1], np.inf)
        with np.errstate(all="ignore"):
            for mean, std, (low, high) in self._moments(batch):
                sides = [(mean - low) / std] * (low > -math.inf) + [(high - mean) / std] * (high < math.inf)
                tails.append(np.log1p(-np.minimum(sum(ndtr(-side) for side in sides), 1 - 1e-16)))
                least = np.minimum.reduce([least, *sides])
            return np.nan_to_num(np.minimum(-ndtri(-np.expm1(sum(tails))), least), nan=-1e6).clip(-1e12, 1e12)

    def draws(
        self, batch: Floats, rows: list[int], count: int | None = None, known: Mapping[int, Predictive] | None = None
    ) -> Iterator[tuple[slice, Floats]]:
        """Pieces of the batch, each with (rows, settings, nodes) values of new parts."""
        problem, scatter = self.problem, self.problem.scatter
        sources = problem.sources(rows)
        responses = {row: response for row, response in problem.responses.items() if row in sources}
        nodes = normal_nodes(len(responses) + len(scatter.rows if scatter else ()), count or self._nodes)
        count, errors = nodes.shape[1], dict(zip(responses, nodes[::-1], strict=False))
        for row, response in responses.items():
            errors[row] = _with_tails(errors[row], response.fitted.degrees_of_freedom)
        for piece in pieces(batch.shape[1], count):
            own = problem.batch(len(batch[0, piece]))
            own[: problem.inputs] = batch[: problem.inputs, piece]
            wide = scatter.around(own, scatter.offsets_at(nodes)) if scatter else own.repeat(count, axis=1)
            for row, response in responses.items():
                if not response.fitted.has_std:
                    response.predict(wide, wide[row])
                    continue
                one = _piece_of(known[row], piece) if known else response.predictive(own)
                location = response.location(wide).reshape(-1, count) if scatter else one.location[:, None]
                wide[row] = response.transform.invert((location + one.scale[:, None] * errors[row]).ravel())
            problem.derive(wide, {row for row in sources if row >= problem.inputs})
            yield piece, wide[rows].reshape(len(rows), -1, count)

    def _worst(self, draws: Floats) -> Floats:
        """(settings, nodes): the most by which each part breaks a limit."""
        worst, spreads = np.full(draws.shape[1:], -np.inf), self.problem.spreads
        with np.errstate(invalid="ignore"):
            for values, (row, (low, high)) in zip(draws, self.ranges.items(), strict=True):
                np.maximum(worst, np.maximum(low - values, values - high) / spreads[row], out=worst)
        return np.where(np.isnan(worst), np.inf, worst)

    def _moments(self, batch: Floats) -> Iterator[tuple[Floats, Floats | float, tuple[float, float]]]:
        """Each limited quantity's mean, standard deviation and limits, on a scale where it is about normal."""
        if not self.known:
            for row, ends in (self.ranges or self._all).items():
                yield batch[row], _NOMINAL_STD * self.problem.spreads[row], ends
        elif self.sampled:
            moments = np.empty((len(self.ranges), 2, batch.shape[1]))
            for piece, draws in self.draws(batch, list(self.ranges), _MOMENT_NODES):
                moments[:, 0, piece], moments[:, 1, piece] = draws.mean(axis=2), draws.std(axis=2)
            for (mean, std), ends in zip(moments, self.ranges.values(), strict=True):
                yield mean, np.maximum(std, 1e-300), ends
        else:
            for row, (low, high) in self.ranges.items():
                one = self.responses[row].predictive(batch)
                (least, most), (start, end) = one.transform.range, one.transform.modelled_range(low, high)
                ends = (start if low > least else -math.inf, end if high < most else math.inf)
                yield one.location, np.maximum(one.scale, 1e-300), ends


def _piece_of(predictive: Predictive, piece: slice) -> Predictive:
    return replace(predictive, location=predictive.location[piece], scale=predictive.scale[piece])


def _with_tails(normal: Floats, degrees_of_freedom: float) -> Floats:
    if degrees_of_freedom == math.inf:
        return normal
    from scipy.special import ndtr, stdtrit

    return stdtrit(degrees_of_freedom, ndtr(normal))
