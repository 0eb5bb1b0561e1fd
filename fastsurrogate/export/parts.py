"""A kernel expansion in its textbook form, as every language writes it."""

import math
from dataclasses import dataclass

import numpy as np

from .._arrays import Floats
from ..data.factors import Factors
from ..models.kernel.expansion import KernelExpansion

# t for a difference of one length scale, where the RBF kernel is exp(−t²/2).
_STRETCH = {"rbf": 1.0, "poly": 1.0, "matern32": math.sqrt(3), "matern52": math.sqrt(5)}


@dataclass(frozen=True)
class InputPart:
    """One input's share of the expansion, with z, c and the warp as in `Basis`.

    A number's coordinate is `stretch` × z, or with a warp, `stretch` × the bent z. Two `levels` that differ stand
    `stretch` apart. `centres` has each centre's coordinate or level. `trend` has the weight of each level's indicator,
    or those of a number's terms in order.
    """

    levels: list[float]
    centre: float
    scale: float
    low: float
    high: float
    warp: float
    stretch: float
    centres: Floats
    trend: list[float]


def input_parts(function: KernelExpansion, factors: Factors) -> list[InputPart]:
    basis, parts = function.basis, []
    trends = np.split(function.weights[function.centres.shape[1] :], np.cumsum(basis.terms))
    for j, (codes, levels) in enumerate(zip(function.centres, factors.level_values, strict=True)):
        stretch, warp = _STRETCH[basis.kernel] / basis.length[j], basis.warp[j]
        z = (codes - basis.centre[j]) / basis.scale[j]
        if len(levels):
            stretch, centres = stretch / basis.scale[j], levels[codes.astype(np.intp)]
        elif warp:
            c = z.clip(basis.low[j], basis.high[j])
            centres = stretch * ((np.exp(warp * c) - 1) / warp + np.exp(warp * c) * (z - c))
        else:
            centres = stretch * z
        scaling = basis.centre[j], basis.scale[j], basis.low[j], basis.high[j], warp, stretch
        parts.append(InputPart(levels.tolist(), *scaling, centres, trends[j].tolist()))
    return parts
