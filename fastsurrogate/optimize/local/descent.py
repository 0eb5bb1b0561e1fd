"""Follow settings downhill. Slopes come from finite differences, so that every kind of goal has them."""

from collections.abc import Callable

import numpy as np

from ..._arrays import Floats, Ints
from ..._compiled.search import sqp
from ..responses import Response
from .landscape import Landscape

_STEPS, _STEPS_PER_VARIABLE = 60, 8

# From (d, m) points of the unit cube, equally many for each of these starts in turn.
Terms = Callable[[Floats, Ints], Floats]


def descend(landscape: Landscape, codes: Floats, rows: list[int]) -> Floats:
    """Where each of these (inputs, m) settings ends, when only the inputs in `rows` move, between their steps too."""
    problem, space, count = landscape.problem, landscape.space, codes.shape[1]
    least, most = problem.ranges_at(codes)
    unit = space.to_unit(np.hstack([codes, least, most]), stepped=False)[rows].T.clip(0, 1)
    first, low, high = unit.reshape(3, count, -1)

    def settings(unit: Floats, starts: Ints) -> Floats:
        batch = problem.batch(unit.shape[1])
        batch[: problem.inputs] = codes.take(starts, axis=1).repeat(unit.shape[1] // len(starts), axis=1)
        batch[rows] = space.along(rows, unit)
        return batch

    if (response := landscape.sole_response) and set(rows) <= set(response.inputs):
        ends = minimise(*_own_slopes(landscape, response, codes, rows), first=first.clip(low, high), low=low, high=high)
    else:
        ends = minimise(lambda *given: landscape.terms(settings(*given)), None, first.clip(low, high), low, high)
    found = codes.copy()
    found[rows] = space.along(rows, ends.T).clip(least[rows], most[rows])
    return found


def _own_slopes(landscape: Landscape, response: Response, codes: Floats, rows: list[int]) -> tuple[Terms, Terms]:
    """A response alone is followed on its modelled scale, with its own gradient, which is several times cheaper."""
    source, space, own = response.source, landscape.space, [response.inputs.index(row) for row in rows]
    modelled = source.modelled_codes(response.own_codes(np.column_stack([space.lower, space.upper, codes])))
    origin, span, modelled = modelled[own, :1], modelled[own, 1:2] - modelled[own, :1], modelled[:, 2:]
    whole, sign = own == list(range(len(modelled))), landscape.problem.goals.signs[0]

    def points(unit: Floats, starts: Ints) -> Floats:
        if whole:
            return origin + span * unit
        points = modelled.take(starts, axis=1).repeat(unit.shape[1] // len(starts), axis=1)
        points[own] = origin + span * unit
        return points

    def terms(unit: Floats, starts: Ints) -> Floats:
        response.fitted.mean(points(unit, starts), mean := np.empty(unit.shape[1]))
        return weight * mean[None]

    def with_slopes(unit: Floats, starts: Ints) -> Floats:
        values = np.empty((1 + len(own), len(starts)))
        slopes = response.fitted.mean_and_gradient(points(unit, starts), values[0])
        values[1:] = slopes if whole else slopes[own]
        return np.multiply(values.T, weights, order="C")[None]

    weight = sign / (float(np.ptp(source.transform.placed(response.readings))) or 1.0)
    weights = weight * np.append(1.0, span)
    return terms, with_slopes


def minimise(terms: Terms, with_slopes: Terms | None, first: Floats, low: Floats, high: Floats) -> Floats:
    """From each row of `first`, the best feasible point on its way, or else its last. All are (starts, d).

    `terms` gives (1 + c, m): the objective, and the constraints, which are met at or below 0. Where there are none,
    `with_slopes` may give (1, m, 1 + d): the objective, and then its slopes.
    """
    (count, size), width = first.shape, 2 * first.shape[1] + 1
    live, stencil, work = np.arange(count), np.empty(size * count * width), np.empty((size + 3, size))
    limits = 0 if with_slopes else len(terms(first[:1].T.copy(), live[:1])) - 1
    shapes = [(size,), (size,), (1 + limits,), (1 + limits, size), (size, size), (limits,), (limits,)]
    active, numbers = np.zeros((count, size + limits), dtype=np.int64), np.zeros((count, sqp.NUMBERS))
    active[:, :size], numbers[:, sqp.INSET], numbers[:, sqp.BEST] = low == high, sqp.FIRST_INSET, np.inf
    starts = sqp.Starts._make(
        [low.copy(), high.copy(), first.copy(), *(np.zeros((count, *k)) for k in shapes), active, numbers]
    )
    values, wanted = np.empty((1, 0, width)), np.empty(size + limits, dtype=np.int64)
    for _ in range(_STEPS + _STEPS_PER_VARIABLE * size):
        if not len(live := live[: sqp.advance(starts, live, values, stencil, width, work, wanted)]):
            break
        points = stencil[: size * len(live) * width].reshape(size, -1)
        if with_slopes is not None and width == 1:
            values = with_slopes(points, live)
        else:
            values, width = terms(points, live).reshape(-1, len(live), width), width if with_slopes is None else 1
    return np.where(np.isfinite(numbers[:, sqp.BEST, None]), starts.best, starts.point)
