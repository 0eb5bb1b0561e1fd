"""Repeated rows as one centre with less noise. The posterior is the same, and far cheaper."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ...data.factors import centre_and_scale
from ...data.runs import identical_rows, renumbered
from ...data.training import Training


@dataclass(frozen=True)
class Replicates:
    """Each row belongs to a centre, whose `target` is its rows' weighted mean.

    The noise of a row, and that of a centre, is its `share` times a common variance. While hyperparameters are
    sought, a centre may also have a `fixed_noise`.
    """

    centre_of_row: Ints
    row_target: Floats
    row_share: Floats
    codes: Floats
    target: Floats
    share: Floats
    runs: Ints
    fixed_noise: Floats | float = 0.0

    @classmethod
    def of(cls, training: Training, target: Floats, share: Floats, centre_of_row: Ints | None = None) -> Self:
        """By default, rows of one run with identical inputs are merged."""
        if centre_of_row is None:
            centre_of_row = training.runs if training.run_count == len(target) else repeats_of(training)
        if centre_of_row.max() == len(target) - 1:
            return cls(centre_of_row, target, share, training.codes, target, share, training.runs)
        first, precision = np.unique(centre_of_row, return_index=True)[1], np.bincount(centre_of_row, 1 / share)
        # Averaging the differences from one row keeps equal values exact.
        means = target[first] + np.bincount(centre_of_row, (target - target[first][centre_of_row]) / share) / precision
        return cls(
            centre_of_row, target, share, training.codes.take(first, 1), means, 1 / precision, training.runs[first]
        )

    @property
    def count(self) -> int:
        return len(self.target)

    @property
    def repeats(self) -> int:
        return len(self.row_target) - len(self.target)

    @cached_property
    def scatter(self) -> float:
        """The rows' sum of squares about their centres, each over its share."""
        if not self.repeats:
            return 0.0
        return float(np.sum((self.row_target - self.target[self.centre_of_row]) ** 2 / self.row_share))

    def probes(self, categorical: Bools, count: int = 512) -> Floats:
        """The codes of settings like the runs: each is a run moved by most of the difference between two others."""
        drawn = self._order[np.random.default_rng(0).integers(self.count, size=(3, count))]
        start, towards, away = (self.codes.take(rows, axis=1) for rows in drawn)
        moved = start + 0.7 * (towards - away) * ~categorical[:, None]
        return np.clip(moved, self.codes.min(axis=1, keepdims=True), self.codes.max(axis=1, keepdims=True))

    @cached_property
    def _order(self) -> Ints:
        """The centres by rising response, whatever the order of rows and columns."""
        return np.lexsort((self._tie_break, np.round(self.target, 9)))

    @cached_property
    def _tie_break(self) -> Floats:
        centre, scale = centre_and_scale(self.codes)
        return np.round(np.exp((self.codes - centre[:, None]) / scale[:, None] / 2).sum(axis=0), 9)

    def sample(self, most: int) -> "Replicates":
        """At most so many centres, spread over the response's range, in whole runs where runs are small."""
        if self.count <= most:
            return self
        runs = self.runs if self.count < 10 * (self.runs.max() + 1) else np.arange(self.count)
        run_means = np.round(np.bincount(runs, self.target) / np.bincount(runs), 9)
        chosen_runs = _evenly(
            np.lexsort((np.bincount(runs, self._tie_break), run_means)), len(run_means) * most // self.count
        )
        chosen = _evenly(self._order[np.isin(runs, chosen_runs)[self._order]], most)
        chosen.sort()
        rows = np.isin(self.centre_of_row, chosen)
        centre_of_row = np.searchsorted(chosen, self.centre_of_row[rows])
        centres = self.codes.take(chosen, 1), self.target[chosen], self.share[chosen], renumbered(self.runs[chosen])
        fixed_noise = np.broadcast_to(self.fixed_noise, self.count)[chosen]
        return Replicates(centre_of_row, self.row_target[rows], self.row_share[rows], *centres, fixed_noise)


def repeats_of(training: Training) -> Ints:
    """Number from 0 the sets of rows that have the same run and inputs."""
    return identical_rows(np.vstack([training.codes, training.runs]))


def _evenly(items: Ints, count: int) -> Ints:
    count = min(count, len(items))
    return items[((np.arange(count) + 0.5) * len(items) / count).astype(np.intp)]
