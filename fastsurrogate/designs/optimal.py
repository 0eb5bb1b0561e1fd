"""I-optimal designs: the runs that give a polynomial the least mean prediction variance over the space."""

import numpy as np

from .._arrays import Floats
from .._compiled.backend.lanes import WIDTH
from .._compiled.designs.exchange import Moves, exchange
from .._parallel import parallel_map, serial_blas, stop_if_abandoned
from ..space.space import Space
from .dial import Dial, tidy
from .moves import moves_in
from .polynomial import PlannedModel

_SAMPLE = 20_000
# Runs beyond the model's terms that a sheet gets by default, to show the noise and any lack of fit.
_SPARE_RUNS = 5
# Starts take turns at annealing with these divisions of a range, and these first and last temperatures, in terms of
# the variance over the number of runs. Three values find the symmetric optima, and finer ones the irregular.
_ON_THREE_VALUES, _ON_FINER_VALUES = (1, 0.5, 0.05), (10, 0.2, 0.01)
# Divisions for the last touches: in a box, and where limits or totals cut it.
_IN_A_BOX, _CUT = 20, 100
# Small problems need less than the work allows.
_SWEEPS_PER_TERM, _STARTS_PER_TERM, _FEWEST_SWEEPS, _MOST_STARTS = 8, 2.4, 8, 24
# In nanoseconds: the work that is wanted in all, and the most between two chances for Ctrl-C.
_WORK, _STEP = 6e8, 5e7
# Updates gather rounding, so the matrices are worked out afresh after so many sweeps.
_SWEEPS_PER_INVERSE, _MOST_POLISHES = 30, 10
# Imagined runs, spread over the space, that keep the matrix invertible: for a random start, and afterwards.
_FIRST_PRIOR, _PRIOR = 1e-2, 1e-9
# Runs within this share of every range are twins; merging them may add this share to the variance.
_TWINS, _COST_OF_MERGING = 0.025, 0.002


def optimal(space: Space, runs: int | None, random: np.random.Generator, existing: Floats, degree: int = 2) -> Floats:
    """(d, runs) codes, to add to the `existing` (d, m) ones."""
    with serial_blas():
        sample = space.sample(_SAMPLE if space.limits or space.totals else _SAMPLE // 10, random)
        model = PlannedModel(space, sample, degree)
        runs = _checked_runs(model, runs, existing)
        search = _Search(space, model, sample, runs, existing)
        starts = list(zip(search.starts, random.spawn(len(search.starts)), strict=True))
        found = parallel_map(lambda start: search.anneal(*start[0], start[1]), starts)
        return tidy(space, search.merged(*min(found, key=lambda one: one[0]), space).T)


def _checked_runs(model: PlannedModel, runs: int | None, existing: Floats) -> int:
    known = np.linalg.matrix_rank(model.coded(existing)) if existing.size else 0
    needed = model.size - known
    if runs is None:
        return max(needed + max(_SPARE_RUNS - (existing.shape[1] - known), 0), _SPARE_RUNS)
    if runs < needed:
        beside = f" beside the {existing.shape[1]} existing ones" if existing.size else ""
        remedy = ', use kind="screening" for main effects only' if model.degree == 2 else ""
        raise ValueError(
            f"{runs} runs are too few: a {'quadratic' if model.degree == 2 else 'linear'} model in these factors has "
            f"{model.size} terms, so it needs at least {needed} runs{beside}. Allow more runs{remedy}, or vary fewer "
            "factors"
        )
    return runs


class _Search:
    def __init__(self, space: Space, model: PlannedModel, sample: Floats, runs: int, existing: Floats) -> None:
        self.model, self.runs, self.evidence = model, runs, runs + existing.shape[1]
        self.known = (terms := model.whitened(existing)) @ terms.T
        dial, is_cut = Dial(space, sample), bool(space.limits or space.totals)
        wanted = _CUT if is_cut else _IN_A_BOX
        self.pool, divisions = dial.rounded(sample[:, : max(_SAMPLE // 10, runs)], wanted, model.is_estimable_on)
        self.fine = moves_in(space, dial, divisions)
        schedules = [
            (moves_in(space, dial, coarse * divisions // wanted), hottest, coldest)
            for coarse, hottest, coldest in [_ON_FINER_VALUES, *[_ON_THREE_VALUES] * (not is_cut)]
        ]
        sweeps, most = _WORK / (runs * self._cost(schedules[0][0])), _SWEEPS_PER_TERM * model.size
        starts = int(np.clip(sweeps / most, 2, min(_STARTS_PER_TERM * model.size, _MOST_STARTS)))
        sweeps = int(np.clip(sweeps / starts, _FEWEST_SWEEPS, most))
        self.starts = [(moves, np.geomspace(hot, cold, sweeps)) for moves, hot, cold in (schedules * starts)[:starts]]

    def anneal(self, moves: Moves, temperatures: Floats, random: np.random.Generator) -> tuple[float, Floats]:
        """The mean prediction variance and the (runs, d) points that one random start leads to."""
        points, noise = self.pool.T[random.integers(self.pool.shape[1], size=self.runs)], random.gumbel(size=4001)
        self._sweep(self.fine, points, np.zeros(1), noise, _FIRST_PRIOR)
        for k, start in enumerate(range(0, len(temperatures), _SWEEPS_PER_INVERSE)):
            self._sweep(moves, points, temperatures[start : start + _SWEEPS_PER_INVERSE], noise[k:])
        self._sweep(moves, points, np.zeros(2), noise)
        variance = np.inf
        for _ in range(_MOST_POLISHES):
            self._sweep(self.fine, points, np.zeros(2), noise)
            before, variance = variance, float(self._inverse(points, _PRIOR).trace())
            if variance > before * (1 - 1e-4):
                break
        return variance, points

    def merged(self, variance: float, points: Floats, space: Space) -> Floats:
        """Near twins become true repeats, which are easier to make and show the noise, if that costs little."""
        reach = _TWINS * (space.upper - space.lower) * ~space.factors.categorical
        settings, which, counts = np.unique(points, axis=0, return_inverse=True, return_counts=True)
        for one in np.argsort(-counts, kind="stable"):
            settings[(np.abs(settings - settings[one]) <= reach).all(axis=1)] = settings[one]
        merged = settings[which.ravel()]
        return merged if self._inverse(merged, _PRIOR).trace() <= variance * (1 + _COST_OF_MERGING) else points

    def _inverse(self, points: Floats, prior: float) -> Floats:
        """Of the information matrix in whitened terms, where its trace is the mean prediction variance."""
        terms = self.model.whitened(points.T)
        return np.linalg.inv(self.known + terms @ terms.T + prior * np.eye(len(terms))).astype(float, copy=False)

    def _sweep(self, moves: Moves, points: Floats, heat: Floats, noise: Floats, prior: float = _PRIOR) -> None:
        size, whitening, inverse = self.model.size, self.model.whitening, self._inverse(points, prior)
        half = inverse @ whitening
        forms = np.zeros((2, size, size + -size % WIDTH))
        forms[:, :, :size] = (whitening.T @ half + half.T @ whitening) / 2, half.T @ half
        # A start that is nearly singular must not set the temperature.
        unit = min(float(inverse.trace()), size / self.evidence) / self.evidence
        step = max(int(_STEP / self._cost(moves)), 1)
        for some in [heat] if step >= len(heat) * len(points) else heat[:, None]:
            for start in range(0, len(points), step):
                stop_if_abandoned()
                exchange(self.model.packed, moves, forms, points[start : start + step], some * unit, noise, 1e-7 * unit)

    def _cost(self, moves: Moves) -> float:
        """Roughly the nanoseconds that one run takes in one sweep."""
        changed = len(self.model.packed.leaves) * (1 + (moves.lines[:, 1] >= 0))
        values = moves.lines[:, 3] - moves.lines[:, 2]
        return self.model.size**2 + float((100 + 2 * changed**2 + values * (8 + len(moves.limits) / 4)).sum())
