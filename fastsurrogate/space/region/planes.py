"""Equations that the runs' inputs obey. Few settings meet one by chance, so a search works some inputs out instead."""

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats
from ..._trees import Tree, variable
from ...data.factors import centre_and_scale
from ..formulas import weighted_sum
from ..totals import Total
from .clouds import Cloud

# Sums are constant if they vary by this share of what independent parts would give; for percentages and the like,
# whose rounding can be coarse, if they vary by the second share and all lie within the third of the whole.
_CONSTANT, _ROUNDED, _OFF_TOTAL = 0.03, 0.35, 0.03
_WHOLES = (1.0, 100.0, 1000.0)
# The runs lie on a plane if their standardised distance from it is below this. If they are few, it must be exact.
_THIN, _EXACT, _SPARE_RUNS = 0.01, 1e-7, 4
# An input with less than this standardised part in an equation is not solved for.
_LEAST_PART = 0.02
# Twice the log of the likelihood ratio that chance passes once in 200 times.
_LIKELIHOOD_RATIO = 7.9


class Planes(NamedTuple):
    """Each row of `weights` @ ((x − `centre`) / `scale`) is about 0 in the runs. The rows are orthonormal."""

    weights: Floats
    centre: Floats
    scale: Floats

    def solved(self, candidates: list[int]) -> dict[int, Tree]:
        """Formulas for as many of the `candidates` as the equations allow, by elimination with full pivoting."""
        weights = self.weights.copy()
        pivots: dict[int, int] = {}
        while len(pivots) < min(len(weights), len(candidates)):
            parts = np.abs(weights[:, candidates])
            parts[list(pivots)] = 0
            equation, column = np.unravel_index(parts.argmax(), parts.shape)
            if parts.max() < _LEAST_PART:
                break
            pivot = weights[equation] / weights[equation, row := candidates[column]]
            weights -= np.outer(weights[:, row], pivot)
            weights[equation], pivots[int(equation)] = pivot, row
        trees = {}
        for own, row in pivots.items():
            others = [j for j in np.flatnonzero(np.abs(weights[own]) > 1e-13).tolist() if j not in pivots.values()]
            terms = [(-weights[own, j] * self.scale[row] / self.scale[j], variable(j, self.centre[j])) for j in others]
            trees[row] = weighted_sum(terms, self.centre[row])
        return trees


def find_planes(settings: Floats, inputs: list[int]) -> Planes:
    """Among these `inputs` of the distinct (d, n) settings."""
    (centre, scale), count = centre_and_scale(settings), settings.shape[1]
    standard = ((settings - centre[:, None]) / scale[:, None])[inputs]
    variances, directions = np.linalg.eigh(standard @ standard.T / max(count - 1, 1))
    thin = variances < (_THIN if count >= len(inputs) + _SPARE_RUNS else _EXACT) ** 2
    weights = np.zeros((thin.sum(), len(settings)))
    weights[:, inputs] = directions.T[thin]
    return Planes(weights, centre, scale)


def slab(settings: Floats, totals: list[Total], planes: Planes) -> Cloud:
    """The settings that miss the totals and the planes by no more than these distinct (d, n) ones do."""
    weights, centre = [*(planes.weights / planes.scale)], planes.centre.copy()
    for total in totals:
        weights.append(np.isin(np.arange(len(centre)), total.rows).astype(np.float64))
        centre[total.rows[-1]] += total.value - centre[list(total.rows)].sum()
    inputs = np.flatnonzero(np.any(weights, axis=0)).tolist()
    normals, centre, settings = np.array(weights)[:, inputs], centre[inputs], settings[inputs]
    misses = normals @ (settings - centre[:, None])
    rounding = np.abs(normals) @ (_EXACT * planes.scale[inputs] + 64 * np.spacing(np.abs(settings).max(axis=1)))
    thickness = (np.abs(misses).max(axis=1) + rounding)[:, None]
    reach = max(np.sqrt(np.square(misses / thickness).sum(axis=0).max()) * (1 + _EXACT), 1.0)
    return Cloud(inputs, centre, normals / thickness / reach, np.empty((0, len(normals))))


def find_totals(settings: Floats, inputs: list[int]) -> tuple[list[Total], Bools]:
    """The totals among these varied `inputs` of the (d, n) settings, and which few settings miss one by far."""
    inputs = [row for row in inputs if settings[row].min() >= 0]
    totals, missed = [], np.zeros(settings.shape[1], dtype=bool)
    if len(inputs) < 2 or settings.shape[1] < 3:
        return [], missed
    values = settings[inputs]
    centre, scale = centre_and_scale(values)
    standard = (values - centre[:, None]) / scale[:, None]
    precision = np.linalg.inv(standard @ standard.T / (values.shape[1] - 1) + 1e-9 * np.eye(len(inputs)))
    taken = np.zeros(len(inputs), dtype=bool)
    for part in np.argsort(-precision.diagonal()).tolist():
        if taken[part] or precision[part, part] < 2:
            continue
        # Regressed on all the others, a part has a slope of −1 on each of its fellows.
        slopes = precision[part] / precision[part, part] * scale[part] / scale
        parts = _refined(values, (np.abs(slopes - 1) < 0.5) & ~taken, ~taken)
        if parts.sum() > 1 and (found := _constant_sum(values[parts])):
            totals.append(Total(tuple(np.array(inputs)[parts].tolist()), found[0]))
            taken, missed = taken | parts, missed | found[1]
    return totals, missed


def _refined(values: Floats, parts: Bools, allowed: Bools) -> Bools:
    """A regression cannot tell a small part from a process input, so each must make the sum clearly better."""
    # A likelihood-ratio test, but a part that halves the misfit always counts.
    clearly = min(math.exp(_LIKELIHOOD_RATIO / values.shape[1]), 2.0)

    def misfit(sums: Floats) -> Floats:
        variance, mean = sums.var(axis=-1), sums.mean(axis=-1)
        return np.minimum(4 * variance, variance + np.square(mean[..., None] - _WHOLES).min(axis=-1))

    for _ in range(len(parts)):
        sums = values[parts].sum(axis=0)
        toggled = np.where(allowed, misfit(sums + np.where(parts, -1.0, 1.0)[:, None] * values), np.inf)
        toggled *= np.where(parts, 1 / clearly, clearly)
        if parts.sum() < 2 or toggled.min() >= misfit(sums) or (parts.sum() == 2 and parts[toggled.argmin()]):
            break
        parts = parts ^ (np.arange(len(parts)) == toggled.argmin())
    return parts


def _constant_sum(parts: Floats) -> tuple[float, Bools] | None:
    """The total that was meant, and the settings that miss it by more than rounding."""
    sums, count = parts.sum(axis=0), parts.shape[1]
    middle = float(np.median(sums))
    missed = np.abs(sums - middle) > _OFF_TOTAL * middle
    if middle <= 0 or count <= len(parts) or missed.sum() > count // 8:
        return None
    sums = sums[~missed]
    share = sums.std() / math.sqrt(parts[:, ~missed].var(axis=1).sum() or math.inf)
    if not np.ptp(parts[:, ~missed], axis=1).all():
        return None
    for whole in _WHOLES:
        if share < _ROUNDED and abs(middle - whole) <= np.ptp(sums) + _EXACT * whole:
            return whole, missed
    if count < len(parts) + 2 or share > (_CONSTANT if count >= len(parts) + _SPARE_RUNS else _EXACT):
        return None
    roundings = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next(one for one in roundings if abs(one - middle) <= np.ptp(sums) + 1e-12 * middle), missed
