"""Bounds on a fitted function over boxes of its codes."""

import copy
import math
from abc import ABC, abstractmethod

import numpy as np

from ...._arrays import Floats
from ...._compiled.bounds.affine import enclose_sum
from ...._compiled.bounds.taylor import enclose
from ...._compiled.kernel.kernels import padded
from ...._compiled.kernel.products import ROWS
from ....models.fitted import Fitted
from ....models.kernel.expansion import KernelExpansion
from ....models.symbolic.tree_sum import TreeSum
from .intervals import EPSILON

_MOST_MOMENTS = 2**22


class Enclosure(ABC):
    """`cost` is roughly the nanoseconds that one box takes."""

    cost: float

    @abstractmethod
    def fill(self, ends: Floats, bounds: Floats, plane: Floats) -> Floats | None:
        """For boxes with `ends` (2, d, m), fill in the `bounds` (2, m) of the mean, and its `plane` (2 + d, m).

        They hold for the mean as any routine computes it, and NaN means no bound. All are C-contiguous.
        Returns each input's share of the plane's error, where that is known.
        """


class ExpansionEnclosure(Enclosure):
    """A Taylor polynomial, and a remainder in proportion to the norm √(αᵀ K α)."""

    def __init__(self, function: KernelExpansion) -> None:
        basis, centres, (inputs, count) = function.basis, function.centres, function.centres.shape
        self.packed, alpha = function.packed, function.weights[:count]
        self._moments, per_centre = np.empty((0, 0)), 0.5 + 0.3 * inputs + 0.02 * inputs**2
        if basis.kernel == "rbf" and count * inputs**2 <= _MOST_MOMENTS:
            start, stop = len(self.packed) - len(function.weights) - inputs * padded(count), -len(function.weights)
            x, (j, k) = self.packed[start:stop].reshape(inputs, -1)[:, :count], np.tril_indices(inputs, -1)
            spare = np.zeros((-(2 * inputs + len(j)) % ROWS, count))
            self._moments = np.vstack([x, x * x, x[j] * x[k], spare]) * alpha
            per_centre = 0.3 + 0.07 * inputs + 0.009 * inputs**2
        self.cost = 8.0 * inputs + count * per_centre
        size, slips = np.abs(alpha), (count + basis.trend_size + 8 * inputs + 40) * EPSILON
        if basis.kernel == "poly":
            size = size * np.sqrt(basis.features(centres, centres)[:count].diagonal())
        terms = np.split(function.weights[count:], np.cumsum(basis.terms))
        self.rounding = slips * (size.sum() + sum(np.abs(own).sum() for own in terms))
        kernel_part = copy.copy(function)
        kernel_part.packed = basis.packed(centres, np.append(alpha, np.zeros(basis.trend_size)))
        kernel_part.mean(centres, at_centres := np.empty(count))
        self.norm = math.sqrt(max(math.fsum(alpha * at_centres), 0.0) + slips * size.sum() ** 2)

    def fill(self, ends: Floats, bounds: Floats, plane: Floats) -> Floats:
        shares = np.empty(ends.shape[1:])
        enclose(self.packed, self._moments, self.norm, self.rounding, ends, bounds, plane, shares)
        return shares


class SumEnclosure(Enclosure):
    """Affine arithmetic."""

    def __init__(self, function: TreeSum) -> None:
        sizes = [len(tree.nodes) for _, tree in function.terms]
        self.packed, self.largest = function.packed, max(sizes, default=0)
        inputs = len({row for _, tree in function.terms for row in tree.rows})
        self.cost = 10.0 + (sum(sizes) + len(sizes)) * (0.5 + 0.1 * inputs)

    def fill(self, ends: Floats, bounds: Floats, plane: Floats) -> None:
        enclose_sum(self.packed, self.largest, ends, bounds, plane)


def enclosure_of(function: Fitted) -> Enclosure:
    if isinstance(function, KernelExpansion):
        return ExpansionEnclosure(function)
    if isinstance(function, TreeSum):
        return SumEnclosure(function)
    raise TypeError(f"a {type(function).__name__} has no bounds")
