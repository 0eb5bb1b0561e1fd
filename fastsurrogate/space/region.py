"""Where the runs lie: the ellipsoid of their covariance that just holds them all."""

from collections.abc import Sequence

import numpy as np

from .._arrays import Floats, Ints
from ..data.factors import Factors, centre_and_scale
from ..data.indicators import indicator_columns
from ..data.training import Training

# The runs lie on a plane if their standardised deviation from it is below this. Mixtures with rounded shares do.
_THIN = 0.01
_LEAST_THICKNESS = 1e-8
_ROUNDING = 1e-9


def level_map(name: str, own: Factors, shared: Factors) -> Ints:
    """For each of an input's levels in `shared`, its code in a model's `own` factors."""
    return np.array([own.levels[name].index(level) for level in shared.levels[name]], dtype=np.int64)


class Region:
    """Maps settings to offsets whose squared length is their squared Mahalanobis distance over the runs' largest.

    A categorical input counts as one indicator per level. Where the runs have no spread, as across a mixture's plane,
    the ellipsoid is as thick as rounding. Inputs are numbered, and their levels coded, as in `shared`. A squared
    length of up to `largest` is within rounding of 1.
    """

    def __init__(self, training: Training, shared: Factors) -> None:
        own = training.factors
        columns, parts = indicator_columns(training)
        centre, scale = centre_and_scale(columns)
        standard = (columns - centre[:, None]) / scale[:, None]
        _, singular, directions = np.linalg.svd(np.linalg.qr(standard.T, mode="r"))
        spread = np.zeros(len(columns))
        spread[: len(singular)] = singular / np.sqrt(training.rows - 1)

        varied = np.ptp(columns, axis=1) > 0
        noise = np.finfo(np.float64).eps * np.hypot.reduce(np.abs(columns).max(axis=1) / scale * varied)
        thickness = np.maximum(spread, max(_LEAST_THICKNESS, 100 * noise))
        reach = np.sqrt(np.square(directions @ standard / thickness[:, None]).sum(axis=0).max()) or 1.0
        self.largest = 1 + _ROUNDING + 8 * noise / thickness[spread == thickness].min(initial=np.inf) / reach
        self.largest += (8 * noise / thickness.min() / reach) ** 2
        # The directions in which the runs have next to no spread, and what makes an offset along each standardised.
        self.thin = np.flatnonzero(spread < _THIN)
        self.thin_units = thickness[self.thin] * reach
        self.collinear = len(self.thin) > np.count_nonzero(~varied)

        weights = directions / (reach * thickness[:, None] * scale)
        self.slopes, self.centres = np.zeros((len(weights), len(shared.names))), np.zeros(len(shared.names))
        self.level_offsets: dict[int, Floats] = {}
        for name, part in zip(own.names, parts, strict=True):
            row = shared.position(name)
            if name in own.levels:
                indicators = level_map(name, own, shared) == np.arange(1, part.stop - part.start + 1)[:, None]
                self.level_offsets[row] = weights[:, part] @ (indicators - centre[part, None])
            else:
                self.slopes[:, row], self.centres[row] = weights[:, part.start], centre[part.start]

    def offsets(self, codes: Floats, inputs: Sequence[int]) -> Floats:
        """(directions, m): the share of these `inputs`, whose values are `codes`. The shares of all inputs add up."""
        rows = np.array(inputs, dtype=np.intp)
        offsets = self.slopes.take(rows, axis=1).dot(codes - self.centres.take(rows)[:, None])
        for row, table in self.level_offsets.items():
            if row in inputs:
                offsets += table.take(codes[inputs.index(row)].astype(np.intp), axis=1)
        return offsets
