"""The rows that an evolution searches on, and what they say about the formulas that it may try."""

import math

import numpy as np

from ..._arrays import Floats
from ..._compiled.backend.scratch import on_cache_line
from ..._compiled.mggp.state import INPUT, PROBES, padded
from ...data.factors import Factors, centre_and_scale
from ...data.runs import renumbered
from ...data.training import Training
from ..symbolic.tree_sum import decimal_places, round_centres
from ..transforms import Transform

# A longer table is searched on a random choice of this many rows. The final weights use them all.
MOST_SEARCHED_ROWS = 20_000
_CHECKED_POINTS = 1024
# An input's own zero is of use only within this many standard deviations of its runs.
_NEAR_ZERO = 50
# New settings often lie a few gaps between runs outside their range, so formulas have to be sane there too.
_MARGIN_GAPS, _WIDEST_MARGIN = 4, 0.25


class Sample:
    """The distinct settings of each run: `codes` (d, n), each one's share of the rows, and its mean `target`.

    `points` are corners and inner points of the input range. `evidence` is the number of independent results: a
    run counts once if its rows are near copies of each other, and by its rows if they are spread like the table's.
    `noise` is the variance that `repeats` rows with the same settings show to be in the means.
    """

    def __init__(self, training: Training, target: Floats, transform: Transform) -> None:
        random, factors = np.random.default_rng(0), training.factors
        rows = np.sort(random.permutation(training.rows)[:MOST_SEARCHED_ROWS])
        codes, runs = training.codes[:, rows], training.runs[rows]
        labels = renumbered(np.array([row.tobytes() for row in np.vstack([runs, codes]).T], dtype=object))
        _, first, counts = np.unique(labels, return_index=True, return_counts=True)
        self.codes, self.shares = np.ascontiguousarray(codes[:, first]), counts / len(rows)
        self.runs = renumbered(runs[first]) if runs.min() < runs.max() else np.arange(len(first))
        self.centre, self.scale = map(float, centre_and_scale(target))
        self.target = np.bincount(labels, (target[rows] - self.centre) / self.scale) / counts
        self.repeats = len(rows) - len(first)
        scatter = (target[rows] - self.centre) / self.scale - self.target[labels]
        self.noise = float(scatter @ scatter) / max(self.repeats, 1) * len(first) / len(rows)
        self.varying = np.flatnonzero(np.ptp(self.codes, axis=1))
        self.evidence = self._evidence(factors)
        self.inputs = _describe_inputs(factors, min(_MARGIN_GAPS / self.evidence, _WIDEST_MARGIN))
        self.points = _points_across(self.inputs, random)
        self.lowest, self.highest = ((bound - self.centre) / self.scale for bound in _plausible(target, transform))

    @property
    def widest_angle(self) -> float:
        """How far the argument of a sine may range: a half turn for every two distinct values or eight results."""
        distinct = [len(np.unique(self.codes[row])) for row in self.varying if not self.inputs["levels"][row]]
        return math.pi * float(np.clip(min((np.median(distinct or 0) - 1) / 2, self.evidence / 8), 1, 30))

    def for_search(self) -> tuple[Floats, Floats, float, float]:
        """A pool's `codes` and `table`, and the mean and standard deviation that `target` was scaled by for it."""
        count, mean = len(self.target), float(self.shares @ self.target)
        codes, table = on_cache_line(len(self.varying), padded(count) + PROBES), on_cache_line(2, padded(count))
        codes[:] = self.codes[self.varying, :1]
        codes[:, :count], codes[:, -PROBES:] = self.codes[self.varying], self.points[self.varying, :PROBES]
        table[0, :count] = np.sqrt(self.shares)
        table[1, :count] = table[0, :count] * (self.target - mean)
        std = float(np.linalg.norm(table[1]))
        table[1] /= std or 1.0
        return codes, table, mean, std

    def _evidence(self, factors: Factors) -> float:
        sizes = np.bincount(self.runs)
        if len(sizes) == len(self.runs):
            return len(sizes)
        scaled = ((self.codes - factors.centre[:, None]) / factors.scale[:, None])[self.varying]
        within = sum(((row - (np.bincount(self.runs, row) / sizes)[self.runs]) ** 2).sum() for row in scaled)
        return float(min(len(sizes) + within / max(len(scaled), 1), len(self.runs)))


def _plausible(target: Floats, transform: Transform) -> tuple[float, float]:
    """The measured range, widened by itself on each side, but to at most 4 times a response's height over its floor."""
    transform = transform.bare
    low, high, floor = float(target.min()), float(target.max()), transform.range[0]
    with np.errstate(all="ignore"):
        ceiling = transform.forward(floor + 4 * (transform.inverse(np.array([high])) - floor))
    return 2 * low - high, float(np.fmin(high + (high - low), ceiling[0]))


def _points_across(inputs: np.ndarray, random: np.random.Generator) -> Floats:
    counts, lower, upper = (inputs[field][:, None] for field in ("levels", "lower", "upper"))
    shares = random.uniform(size=(len(inputs), _CHECKED_POINTS))
    levels = np.floor(shares * counts)
    shares[:, ::2] = shares[:, ::2].round()
    return np.where(counts > 0, levels, lower + shares * (upper - lower))


def _describe_inputs(factors: Factors, margin: float) -> np.ndarray:
    """Each input's standard leaves. One is standardised; the other keeps the input's zero and, if it can, its unit."""
    inputs = np.zeros(len(factors.names), INPUT)
    lower, upper, extra = factors.lower, factors.upper, margin * (factors.upper - factors.lower)
    # The margin stays well clear of zero, where logarithms and ratios have their poles.
    inputs["lower"] = lower - np.where(lower >= 0, np.minimum(extra, lower / 4), extra)
    inputs["upper"] = upper + np.where(upper <= 0, np.minimum(extra, -upper / 4), extra)
    inputs["levels"], inputs["centre"] = factors.level_counts, round_centres(factors)
    for known, scale in zip(inputs, np.maximum(factors.scale, 1e-300).tolist(), strict=True):
        known["unit"] = float(f"{1 / scale:.0e}")
        if abs(known["centre"]) > _NEAR_ZERO * scale:
            known["origin"] = round(float(known["lower"]) - 2 * scale, decimal_places(scale))
        known["natural"] = 1.0 if 0.1 <= scale <= 6 else float(f"1e{decimal_places(3 * scale)}")
    return inputs
