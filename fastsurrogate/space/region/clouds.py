"""Where runs lie whose inputs vary together: within an ellipsoid and, if they are many, near one of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._arrays import Bools, Floats
from ...data.factors import centre_and_scale
from ..bounds import ROUNDING

MOST_RUNS = 4096
# This share of the runs have another within the radius, before that is widened to hold so many times the volume.
_NEIGHBOURED, _VOLUME = 0.9, 2.5
# A run is stray if it lies this many times as far from the centre as any of the rest.
_STRAY = 3.0
_LEAST_THICKNESS, _ROUNDED_THICKNESS = 1e-8, 0.02


@dataclass(frozen=True)
class Cloud:
    """The offset of a setting x is `weights` @ (x[`inputs`] − `centre`). It is inside if that is at most 1 long.

    If there are `runs` (n, directions), the offset times `gain` must also be within 1 of one of them.
    """

    inputs: list[int]
    centre: Floats
    weights: Floats
    runs: Floats
    gain: float = 1.0

    @classmethod
    def around(cls, inputs: list[int], settings: Floats, with_gaps: bool) -> Self:
        """The ellipsoid of the covariance that just holds these distinct (len(inputs), n) settings."""
        centre, weights = _whitening(settings, _LEAST_THICKNESS)
        offsets = weights @ (settings - centre[:, None])
        noise = np.abs(weights) @ np.spacing(np.abs(settings).max(axis=1))
        reach = np.sqrt(np.square(offsets).sum(axis=0).max()) * (1 + ROUNDING) + 8 * noise.sum()
        if not with_gaps:
            return cls(inputs, centre, weights / reach, np.empty((0, len(inputs))))
        runs = thinned(offsets).T
        radius = np.quantile(_neighbour_distances(runs), _NEIGHBOURED) * _VOLUME ** (1 / len(inputs))
        return cls(inputs, centre, weights / reach, np.ascontiguousarray(runs / radius), reach / radius)

    def offsets(self, values: Sequence[Floats | None], count: int) -> Floats:
        """(directions, count): the share of those inputs that have `values`. The shares of all inputs add up."""
        offsets = np.zeros((len(self.weights), count))
        with np.errstate(invalid="ignore", over="ignore"):
            for row, centre, weights in zip(self.inputs, self.centre, self.weights.T, strict=True):
                if (own := values[row]) is not None:
                    offsets += weights[:, None] * (own - centre)
        return offsets

    def raise_to(self, rows: Floats, columns: Floats, out: Floats, exact: bool) -> None:
        """Raise the flat `out` to the squared distance of each sum of an offset in `rows` and one in `columns`."""
        from ..._compiled.backend.lanes import WIDTH
        from ..._compiled.search.clouds import cloud_distances

        cloud_distances(rows, columns, self.runs, self.gain, exact, np.empty(len(rows) * WIDTH), out)

    def bounds(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """The least and the most squared distance over boxes with these (d, m) corners."""
        middle = self.offsets(list((low + high) / 2), low.shape[1])
        reach = np.abs(self.weights) @ ((high - low)[self.inputs] / 2) + ROUNDING
        least = np.square(np.maximum(np.abs(middle) - reach, 0.0)).sum(axis=0)
        most = np.square(np.abs(middle) + reach).sum(axis=0)
        if len(self.runs):
            # A distance changes no faster than the offset, or `gain` times that.
            radius, central = np.sqrt(np.square(reach).sum(axis=0)) * max(self.gain, 1.0), np.zeros(len(most))
            self.raise_to(np.zeros((len(middle), 1)), middle, central, exact=True)
            least = np.maximum(least, np.square(np.maximum(np.sqrt(central) - radius, 0.0)))
            most = np.square(np.sqrt(central) + radius)
        return least, most


def thinned(settings: Floats) -> Floats:
    """At most `MOST_RUNS` of the columns, chosen with no regard to their order."""
    count = settings.shape[1]
    return settings if count <= MOST_RUNS else settings[:, np.random.default_rng(0).permutation(count)[:MOST_RUNS]]


def strays(settings: Floats) -> Bools:
    """Which of these distinct (d, n) settings lie far outside the ellipsoid of the others."""
    inputs, count = settings.shape
    if not inputs or count < 2 * inputs + 8:
        return np.zeros(count, dtype=bool)

    def distances(among: Floats) -> Floats:
        centre, weights = _whitening(among, _ROUNDED_THICKNESS)
        return np.square(weights * (np.ptp(among, axis=1) > 0) @ (settings - centre[:, None])).sum(axis=0)

    # Strays would hide each other, so the farthest few are set aside together.
    rest = distances(settings).argsort()[: -1 - count // 20 if count < 200 else -10 - count // 1000]
    own = distances(settings[:, rest])
    return own > _STRAY**2 * max(own[rest].max(), 1.0)


def _whitening(settings: Floats, least_thickness: float) -> tuple[Floats, Floats]:
    """The centre, and the matrix that gives offsets from it unit covariance."""
    centre, scale = centre_and_scale(settings)
    standard = (settings - centre[:, None]) / scale[:, None]
    variances, directions = np.linalg.eigh(standard @ standard.T / max(settings.shape[1] - 1, 1))
    return centre, directions.T / np.sqrt(np.maximum(variances, least_thickness**2))[:, None] / scale


def _neighbour_distances(runs: Floats) -> Floats:
    squares, least = np.square(runs).sum(axis=1), []
    for start in range(0, len(runs), 256):
        between = squares - 2 * runs[start : start + 256] @ runs.T
        np.fill_diagonal(between[:, start:], np.inf)
        least.append(between.min(axis=1))
    return np.sqrt(np.maximum(np.concatenate(least) + squares, ROUNDING))
