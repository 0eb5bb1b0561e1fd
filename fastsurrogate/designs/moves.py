"""How a run may move within a space, as the compiled exchange takes it."""

import itertools

import numpy as np

from .._arrays import Floats
from .._compiled.designs.exchange import Moves
from .._trees import apply, variable
from ..space.bounds import ROUNDING
from ..space.space import Space
from .dial import Dial


def moves_in(space: Space, dial: Dial, divisions: int) -> Moves:
    """An input moves over its dial's values: if it is part of a total, against each other part, and else alone.

    It also moves against those that a limit adds it to, so that runs can slide along that limit.
    """
    rows = range(len(space.names))
    values = [dial.values(row, divisions) for row in rows]
    starts = np.cumsum([0, *map(len, values)])
    varying = space.lower < space.upper
    lines = []
    for row in np.flatnonzero(varying).tolist():
        parts = next((total.rows for total in space.totals if row in total.rows), [-1, *_added_to(space, row)])
        partners = [part for part in parts if part != row and (part < 0 or varying[part])]
        edges = range(starts[row], starts[row + 1] + 1) if space.factors.categorical[row] else starts[row : row + 2]
        lines += [(row, partner, *span) for partner in partners for span in itertools.pairwise(edges)]
    choices = [space.choices.get(row, ()) for row in rows]
    return Moves(
        np.array(lines, dtype=np.int64).reshape(-1, 4),
        np.concatenate(values),
        np.column_stack([space.lower, space.upper, ROUNDING / 10 * (space.upper - space.lower)]),
        np.concatenate(choices, dtype=np.float64),
        np.cumsum([0, *map(len, choices)], dtype=np.int64),
        _packed_limits(space),
    )


def _added_to(space: Space, row: int) -> list[int]:
    """The inputs in which some limit has the same slope as in this one, and which are part of no total."""
    probes = space.from_unit(np.tile([0.3, 0.6], (len(space.names), 1)))
    found: set[int] = set()
    for own, tree in space.trees.items():
        if own >= len(space.names) and row in tree.rows:
            slopes = tree.gradient(probes)
            found |= {other for other in tree.rows if slopes[row].all() and (slopes[other] == slopes[row]).all()}
    return sorted(found.difference(*(total.rows for total in space.totals)))


def _packed_limits(space: Space) -> Floats:
    parts = [np.empty(0)]
    for limit in space.limits:
        row = space.rows.index(limit.name)
        tree = variable(row) if row < len(space.names) else space.trees[row]
        tree = tree if limit.sign > 0 else apply("negate", tree)
        # A sum that is on a limit may be rounded to either side of it.
        slack = -ROUNDING * (abs(limit.value) or 1e-3) if limit.strict else 1e-13 * abs(limit.value)
        parts += [np.array([limit.sign * limit.value + slack, len(tree.nodes)]), tree.packed.ravel()]
    return np.concatenate(parts)
