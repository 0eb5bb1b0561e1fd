"""The settings that are like the runs of all the models in a search."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from ..._arrays import Floats
from ..._trees import Node, Tree
from ...data.factors import Factors
from ...models.base import Model
from ...notices import Notice
from ...space.bounds import Bounds
from ...space.region.extent import FARTHEST, Region, Side
from ...space.tiles import FoldedGrid, Tile
from ...space.totals import Total
from ..responses import level_maps

_PIECE = 8192


class _Member:
    """One table's `region`, whose inputs are these `rows` of the shared ones."""

    def __init__(self, region: Region, shared: Factors) -> None:
        self.region, self.rows = region, [shared.position(name) for name in region.factors.names]
        self.maps = level_maps(region.factors, shared)

    def side(self, side: Side) -> Side:
        own = [(side[row], self.maps.get(row)) for row in self.rows]
        return [codes if codes is None or table is None else table[codes.astype(np.intp)] for codes, table in own]

    def codes(self, batch: Floats) -> Floats:
        return np.array(self.side(list(batch)))


class SharedRegion:
    """Inputs are numbered, and their levels coded, as in `shared`. A distance is an extrapolation."""

    def __init__(self, models: list[Model], shared: Factors) -> None:
        self.shared, self.tables = shared, [model._training.factors for model in models]
        regions = [model._surrogate.region for model in models]
        if len(regions) > 1:
            keys = (
                (*k.factors.names, repr(k.factors.levels), k.training.codes.tobytes(), k.usual.tobytes())
                for k in regions
            )
            regions = list(dict(zip(keys, regions, strict=True)).values())
        self.members = [_Member(region, shared) for region in regions]

    @property
    def notices(self) -> list[Notice]:
        return list(dict.fromkeys(notice for member in self.members for notice in member.region.notices))

    @cached_property
    def totals(self) -> list[Total]:
        totals: list[Total] = []
        for member in self.members:
            for own in member.region.totals:
                rows = tuple(member.rows[row] for row in own.rows)
                if not any(set(rows) & set(total.rows) for total in totals):
                    totals.append(Total(rows, own.value))
        return totals

    @property
    def has_clouds(self) -> bool:
        return any(member.region.clouds for member in self.members)

    def holds_box(self, lower: Floats, upper: Floats) -> bool:
        """Whether every setting between these (inputs,) corners is certain to be like the runs."""
        plain = (
            k.region.is_box and (lower[k.rows] >= k.region.lower).all() and (upper[k.rows] <= k.region.upper).all()
            for k in self.members
        )
        return all(plain) or bool(self.bounds(lower[:, None], upper[:, None])[1][0] <= 1)

    def usual_bounds(self) -> Bounds:
        """For each input whose range or levels are narrower without the stray runs and lone levels, those."""
        shared = self.shared
        bounds: dict[str, object] = {}
        lower, upper, levels = shared.lower.copy(), shared.upper.copy(), dict(shared.levels)
        for member in (member for member in self.members if not member.region.usual.all()):
            region, rows = member.region, member.rows
            lower[rows], upper[rows] = np.maximum(lower[rows], region.lower), np.minimum(upper[rows], region.upper)
            for row, codes in region.levels.items():
                own = region.factors.levels[name := region.factors.names[row]]
                levels[name] = [level for level in levels[name] if own.index(level) in codes]
        for row, name in enumerate(shared.names):
            if name in levels:
                bounds |= {name: levels[name]} if 0 < len(levels[name]) < len(shared.levels[name]) else {}
            elif lower[row] <= upper[row] and (lower[row], upper[row]) != (shared.lower[row], shared.upper[row]):
                bounds[name] = (lower[row], upper[row])
        return bounds

    def within_range(self, row: int, values: Floats) -> bool:
        """Whether a numeric input's values are all in the range that the runs evidently came from."""
        members = [member for member in self.members if row in member.rows]
        return all(member.region.within_range(member.rows.index(row), values).all() for member in members)

    def solved(self, candidates: list[int]) -> dict[int, Tree]:
        """Formulas for those of the `candidates` that follow from other inputs in the runs, totals apart."""
        trees: dict[int, Tree] = {}
        for member in self.members:
            rows, taken = member.rows, set(trees).union(*(tree.rows for tree in trees.values()))
            own = [position for position, row in enumerate(rows) if row in candidates and row not in taken]
            for position, tree in member.region.planes.solved(own).items():
                nodes = (
                    Node(*node)._replace(row=rows[node.row]) if node.name == "variable" else node for node in tree.nodes
                )
                trees[rows[position]] = Tree(tuple(nodes))
        return trees

    def level_ranges(self) -> Iterator[tuple[int, int, Floats]]:
        """A categorical input, a numeric one that depends on it, and the (2, levels) ends that each was run with."""
        for member in self.members:
            for (level, other), ends in member.region.level_ranges.items():
                own = member.maps.get(member.rows[level])
                yield member.rows[level], member.rows[other], ends if own is None else ends[:, own.astype(np.intp)]

    def measure(self, batch: Floats, out: Floats, exact: bool) -> None:
        """The distance of each setting. Unless `exact`, only whether it is at most 1 is right."""
        out[:] = 0.0
        for start in range(0, len(out), _PIECE):
            codes, piece = list(batch[: len(self.shared.names), start : start + _PIECE]), out[start : start + _PIECE]
            for member in self.members:
                member.region.raise_to([None] * len(member.rows), member.side(codes), piece[None], exact)
        np.fmin(out, FARTHEST, out=out)

    def cloud_distances(self, batch: Floats) -> Floats:
        """(clouds, m): the part of the distance that is no matter of ranges."""
        return np.vstack([member.region.cloud_distances(member.codes(batch)) for member in self.members])

    def on_grid(self, grid: FoldedGrid, rows: Sequence[int]) -> Callable[[Tile, Floats], int]:
        """For a grid whose axes hold the inputs `rows`: a function that does an inexact `measure` of a tile.

        It writes to the start of a flat array, and returns how many points are inside.
        """

        def mark(tile: Tile, out: Floats) -> int:
            sides = [dict(zip(rows, grid.row_codes(tile.rows), strict=False))]
            sides.append(dict(zip(rows[grid.leading :], grid.column_codes(tile.columns), strict=True)))
            down, across = ([side.get(row) for row in range(len(rows))] for side in sides)
            matrix = out[: len(tile.rows) * len(tile.columns)].reshape(tile.shape)
            matrix[:] = 0.0
            for member in self.members:
                member.region.raise_to(member.side(down), member.side(across), matrix, exact=False)
            return int(np.count_nonzero(matrix <= 1))

        return mark

    def bounds(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """The least and the most distance that boxes with these (inputs, m) corners can hold. They may be loose."""
        parts = [member.region.bounds(member.codes(low), member.codes(high)) for member in self.members]
        return np.max([least for least, _ in parts], axis=0), np.max([most for _, most in parts], axis=0)
