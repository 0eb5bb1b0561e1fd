"""Follow settings downhill, with slopes by finite differences, so that every kind of goal has them."""

from collections.abc import Callable

import numpy as np

from ..._arrays import Floats, Ints
from ..._compiled import sqp
from .landscape import Landscape

_STEPS, _STEPS_PER_VARIABLE = 60, 8


def descend(landscape: Landscape, codes: Floats, rows: list[int]) -> Floats:
    """Where each of these (inputs, m) settings ends, when only the inputs in `rows` move, between their steps too."""
    problem = landscape.problem
    domains = [problem.domains[problem.names[row]] for row in rows]
    origin, span = np.array([(one.low, one.high - one.low) for one in domains]).T[:, :, None]
    logs = [position for position, one in enumerate(domains) if one.log]

    def terms(unit: Floats, starts: Ints) -> Floats:
        batch = problem.batch(unit.shape[1])
        batch[: problem.inputs] = codes.take(starts, axis=1).repeat(unit.shape[1] // len(starts), axis=1)
        batch[rows] = origin + span * unit
        for position in logs:
            batch[rows[position]] = domains[position].from_unit(unit[position])
        return landscape.terms(batch)

    given = np.array([codes, *problem.ranges_at(codes)])
    first, low, high = np.stack([one.to_unit(given[:, row]) for row, one in zip(rows, domains, strict=True)], axis=2)
    low, high = low.clip(0, 1), high.clip(0, 1)
    found, ends = codes.copy(), minimise(terms, first.clip(low, high), low, high)
    for row, one, unit in zip(rows, domains, ends.T, strict=True):
        found[row] = one.from_unit(unit)
    found[rows] = found[rows].clip(given[1, rows], given[2, rows])
    return found


def minimise(terms: Callable[[Floats, Ints], Floats], first: Floats, low: Floats, high: Floats) -> Floats:
    """From each row of `first`, the best feasible point on its way, or else its last. All are (starts, d).

    `terms(points, starts)` takes (d, m) points, equally many for each of these starts in turn. It gives (1 + c, m):
    the objective, and the constraints, which are met at or below 0.
    """
    (count, size), width = first.shape, 2 * first.shape[1] + 1
    live, stencil, work = np.arange(count), np.empty(size * count * width), np.empty((size + 3, size))
    limits = len(terms(first[:1].T, live[:1])) - 1
    shapes = [(size,), (size,), (1 + limits,), (1 + limits, size), (size, size), (limits,), (limits,)]
    active, numbers = np.zeros((count, size + limits), dtype=np.int64), np.zeros((count, sqp.NUMBERS))
    active[:, :size], numbers[:, sqp.INSET], numbers[:, sqp.BEST] = low == high, sqp.FIRST_INSET, np.inf
    arrays = (np.zeros((count, *shape)) for shape in shapes)
    starts = sqp.Starts(low.copy(), high.copy(), first.copy(), *arrays, active, numbers)  # type: ignore[call-arg]
    values, wanted = np.empty((1, 0, width)), np.empty(size + limits, dtype=np.int64)
    for _ in range(_STEPS + _STEPS_PER_VARIABLE * size):
        if not len(live := live[: sqp.advance(starts, live, values, stencil, work, wanted)]):
            break
        values = terms(stencil[: size * len(live) * width].reshape(size, -1), live).reshape(-1, len(live), width)
    return np.where(np.isfinite(numbers[:, [sqp.BEST]]), starts.best, starts.point)
