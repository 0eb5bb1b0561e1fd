"""Where runs fail. One failure may be an accident, but failures side by side mark settings that do not work."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ..._arrays import Floats
from ..bounds import ROUNDING
from .clouds import Cloud, thinned

# A failure counts if another is among this many of its nearest runs.
_NEIGHBOURS = 3
# Halfway to a failure a run may well fail, so a setting must be this many times as near to a finished one.
_CAUTION = 2.0
# Offsets are shrunk by this and the gain undoes it, which leaves a cloud's distance from its nearest run alone.
_GAIN = 2.0**40


@dataclass(frozen=True)
class Failures(Cloud):
    """The distance goes as that from the nearest of the finished `runs` over that from the nearest of the `failed`."""

    failed: Floats = field(kw_only=True)

    @classmethod
    def among(cls, inputs: list[int], finished: Floats, failed: Floats) -> Self | None:
        """For distinct (len(inputs), n) settings. None if no failures lie side by side."""
        every = np.hstack([thinned(failed), thinned(finished)])
        centre, spans, count = every.min(axis=1), np.ptp(every, axis=1), thinned(failed).shape[1]
        unit = (every.T - centre) / spans
        # Where distances are equal, as in a factorial, a finished run comes first.
        handicap, marked = ROUNDING * (np.arange(len(unit)) < count), []
        for own in unit[:count]:
            nearest = (np.square(unit - own).sum(axis=1) + handicap).argsort()[: 1 + _NEIGHBOURS]
            if np.count_nonzero(nearest < count) > 1:
                marked.append(own)
        weights = np.diag(1 / spans / _GAIN)
        return cls(inputs, centre, weights, unit[count:].copy(), _GAIN, failed=np.array(marked)) if marked else None

    def raise_to(self, rows: Floats, columns: Floats, out: Floats, exact: bool) -> None:
        finished, failed = self._nearest(rows, columns)
        with np.errstate(invalid="ignore"):
            np.fmax(out, _CAUTION**2 * finished / (failed * (1 + ROUNDING) + ROUNDING**2), out=out)

    def bounds(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        middle = self.offsets(list((low + high) / 2), low.shape[1])
        radius = np.sqrt(np.square(_GAIN * self.weights @ ((high - low)[self.inputs] / 2)).sum(axis=0)) + 4 * ROUNDING
        finished, failed = np.sqrt(self._nearest(np.zeros((len(middle), 1)), middle))
        least = np.maximum(finished - radius, 0.0) / (failed + radius)
        most = (finished + radius) / np.maximum(failed - radius, ROUNDING**2)
        return np.square(_CAUTION * least), np.square(_CAUTION * most)

    def _nearest(self, rows: Floats, columns: Floats) -> Floats:
        squares = np.zeros((2, rows.shape[1] * columns.shape[1]))
        for runs, out in zip((self.runs, self.failed), squares, strict=True):
            Cloud(self.inputs, self.centre, self.weights, runs, self.gain).raise_to(rows, columns, out, exact=True)
        return squares
