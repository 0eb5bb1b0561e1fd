"""The region of one table's runs, and how far from it a setting lies."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ...data.log_inputs import LogInputs
from ...data.runs import identical_rows
from ...data.training import Training
from ...notices import Notice
from ..bounds import ROUNDING
from .clouds import Cloud, strays, thinned
from .dependence import confined, is_planned, linked_groups
from .failures import Failures
from .planes import Planes, find_planes, find_totals, slab

# The extrapolation of levels that were never run together, and the most that is reported.
UNSEEN, FARTHEST = 4.0, 1e6
# A level that was run at one setting is lone if the typical level has this many.
_USUAL_SETTINGS = 6
# A scattered sample came from a wider range: by these multiples of its largest gap and of its span, if that is less.
_END_GAPS, _END_SHARE, _FEWEST_SCATTERED = 1.5, 0.15, 8

# For each input, its codes along one side of a tile, or None if it varies along the other.
Side = Sequence[Floats | None]


class Region:
    """`lower` and `upper` are the range of the `usual` rows, and `totals` are what those add up to.

    All else is worked out on first use.
    """

    def __init__(self, training: Training) -> None:
        self.training, self.factors = training, training.factors
        self.usual = np.count_nonzero(~np.isnan(training.measured), axis=0) > 0
        self.usual[[row for _, row in training.wild_cells]] = self.usual[training.left_out] = False
        self.notices: list[Notice] = []
        self._setting_of_row = identical_rows(training.codes)
        self._drop_lone_levels()
        rows, numeric = self._distinct(), np.flatnonzero(~self.factors.categorical)
        settings = training.codes[:, rows]
        self.totals, stray = find_totals(settings, numeric[np.ptp(settings[numeric], axis=1) > 0].tolist())
        # The widest part of a total is left out. Without a trace additive, the rest would still seem to be tied.
        self._widest_parts = [max(total.rows, key=lambda row: settings[row].std()) for total in self.totals]
        stray |= strays(training.log_inputs.modelled(settings)[np.setdiff1d(numeric, self._widest_parts)])
        if len(dropped := self._drop(rows[stray])):
            text = f"The inputs of {training.name_rows(dropped)} are unlike those of all other runs"
            self.notices.append(Notice("stray-run", f"{text}, so searches do not go there. Check them.", warns=True))
        self._settings = settings[:, ~stray]
        self.lower, self.upper = self._settings.min(axis=1), self._settings.max(axis=1)

    def extrapolation(self, codes: Floats) -> Floats:
        """For (d, m) codes: above 1 is unlike any run. It is the square of a distance over the farthest allowed."""
        out = np.zeros(codes.shape[1])
        self.raise_to([None] * len(codes), list(codes), out[None], exact=True)
        return np.fmin(out, FARTHEST, out=out)

    def raise_to(self, rows: Side, columns: Side, out: Floats, exact: bool) -> None:
        """Raise the contiguous matrix `out` to the extrapolation of each row's codes with each column's.

        Unless `exact`, only whether it is at most 1 is right.
        """
        rows, columns = self._modelled(rows), self._modelled(columns)
        for side, shape in ((rows, (-1, 1)), (columns, (1, -1))):
            if own := [row for row, values in enumerate(side) if values is not None and row in self._numeric]:
                low, high = self._box[:, own, None]
                np.maximum(
                    out, _distance(np.array([side[row] for row in own]), low, high).max(axis=0).reshape(shape), out=out
                )
        codes = [np.asarray(b) if a is None else a[:, None] for a, b in zip(rows, columns, strict=True)]
        for (level, other), table in self._by_level.items():
            np.maximum(out, self._level_distance(other, table, codes[level], codes[other]), out=out)
        for cloud in self.clouds:
            cloud.raise_to(cloud.offsets(rows, len(out)), cloud.offsets(columns, out.shape[1]), out.reshape(-1), exact)

    def bounds(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """The least and the most extrapolation that boxes with these (d, m) corners can hold. They may be loose."""
        low, high = self._logs.modelled(low), self._logs.modelled(high)
        parts = [(np.zeros(low.shape[1]),) * 2, *(cloud.bounds(low, high) for cloud in self.clouds)]
        if rows := self._numeric:
            least, most = _distance_bounds(low[rows], high[rows], *self._box[:, rows, None])
            parts.append((least.max(axis=0), most.max(axis=0)))
        for (level, other), table in self._by_level.items():
            known = low[level] == high[level]
            if self.factors.categorical[other]:
                known &= low[other] == high[other]
                least = most = self._level_distance(other, table, low[level], low[other])
            else:
                least, most = _distance_bounds(low[other], high[other], *table[:, low[level].astype(np.intp)])
            parts.append((np.where(known, least, 0.0), np.where(known, most, np.inf)))
        return np.max([least for least, _ in parts], axis=0), np.max([most for _, most in parts], axis=0)

    def within_range(self, row: int, values: Floats) -> Bools:
        """Whether a numeric input's values are in the range that the runs evidently came from."""
        return _distance(self._logs.modelled_axis(row, values), *self._box[:, row]) <= 1

    def cloud_distances(self, codes: Floats) -> Floats:
        """(clouds, m): the part of the extrapolation that is no matter of ranges."""
        modelled, count = list(self._logs.modelled(codes)), codes.shape[1]
        distances = np.zeros((len(self.clouds), count))
        for cloud, out in zip(self.clouds, distances, strict=True):
            cloud.raise_to(np.zeros((len(cloud.weights), 1)), cloud.offsets(modelled, count), out, exact=True)
        return distances

    @property
    def is_box(self) -> bool:
        return not self.clouds and not self._by_level

    @cached_property
    def levels(self) -> dict[int, Ints]:
        """For each categorical input, the codes of its usual levels."""
        rows = np.flatnonzero(self.factors.categorical).tolist()
        return {row: np.unique(self._settings[row]).astype(np.int64) for row in rows}

    @cached_property
    def level_ranges(self) -> dict[tuple[int, int], Floats]:
        """By a categorical and a numeric input that depends on it: the (2, levels) ends of what each was run with."""
        ranges = {}
        for level, other in self._confined:
            if not self.factors.categorical[other]:
                codes, values = self._settings[level].astype(np.intp), self._settings[other]
                ends = np.array([[self.upper[other]], [self.lower[other]]]).repeat(self.factors.level_counts[level], 1)
                np.minimum.at(ends[0], codes, values)
                np.maximum.at(ends[1], codes, values)
                ranges[level, other] = np.sort(ends, axis=0)
        return ranges

    @cached_property
    def planes(self) -> Planes:
        """The equations that the runs obey, beside their totals."""
        return find_planes(self._settings, self._varied)

    @cached_property
    def clouds(self) -> list[Cloud]:
        settings, solved = self._logs.modelled(self._settings), self.planes.solved(self._varied)
        inputs = [row for row in self._varied if row not in solved]
        parts = [[inputs.index(row) for row in total.rows if row in inputs] for total in self.totals]
        clouds = [slab(self._settings, self.totals, self.planes)] if self.totals or len(self.planes.weights) else []
        for group in linked_groups(thinned(settings[inputs]), parts):
            if (size := len(group)) > 1:
                rows = [inputs[position] for position in group]
                own = settings[rows]
                own = own[:, np.unique(identical_rows(own), return_index=True)[1]]
                # A few runs cannot show a gap, and a design's gaps are meant.
                clouds.append(Cloud.around(rows, own, own.shape[1] > 5 * size + 2 and not all(map(is_planned, own))))
        return clouds + self._failures()

    def _failures(self) -> list[Cloud]:
        """Of the settings that failed, and that no repeat finished."""
        training, setting = self.training, self._setting_of_row
        if len(training.failed) < 2 or not self._varied:
            return []
        rows = training.failed[~np.isin(setting[training.failed], setting[self.usual])]
        rows = rows[np.unique(setting[rows], return_index=True)[1]]
        finished, failed = (self._logs.modelled(k)[self._varied] for k in (self._settings, training.codes[:, rows]))
        return [found] if (found := Failures.among(self._varied, finished, failed)) else []

    @cached_property
    def _numeric(self) -> list[int]:
        return np.flatnonzero(~self.factors.categorical).tolist()

    @cached_property
    def _varied(self) -> list[int]:
        """The numeric inputs that vary, but for one part of each total."""
        return [row for row in self._numeric if self.upper[row] > self.lower[row] and row not in self._widest_parts]

    @cached_property
    def _logs(self) -> LogInputs:
        """Distances are on the scale that was modelled, but an equation is not linear there."""
        plain = {row for total in self.totals for row in total.rows}
        floors = self.training.log_inputs.floors
        plain |= {row for row in floors if (np.abs(self.planes.weights[:, row]) > ROUNDING).any()}
        return LogInputs({row: floor for row, floor in floors.items() if row not in plain})

    @cached_property
    def _box(self) -> Floats:
        """(2, d), modelled."""
        ordered = np.sort(self._logs.modelled(self._settings), axis=1)
        gaps, (low, high) = np.diff(ordered), ordered[:, [0, -1]].T
        scattered = 1 + np.count_nonzero(gaps, axis=1) >= max(ordered.shape[1] / 2, _FEWEST_SCATTERED)
        slack = scattered * np.minimum(_END_GAPS * gaps.max(axis=1, initial=0.0), _END_SHARE * (high - low))
        return np.array([low - slack, high + slack])

    @cached_property
    def _confined(self) -> list[tuple[int, int]]:
        """Each categorical input whose levels narrow another input, with that other."""
        settings, categorical = thinned(self._settings), self.factors.categorical
        varied = np.flatnonzero(self.upper > self.lower).tolist()
        pairs = [(level, other) for level in varied if categorical[level] for other in varied if other != level]
        return [(a, b) for a, b in pairs if confined(settings[a], settings[b], not categorical[b], len(pairs))]

    @cached_property
    def _by_level(self) -> dict[tuple[int, int], Floats]:
        """`level_ranges` as modelled; and by two categorical inputs, or one twice, each pair of levels' distance."""
        tables = {pair: self._logs.modelled_axis(pair[1], ends) for pair, ends in self.level_ranges.items()}
        counts = self.factors.level_counts
        lacking = [(row, row) for row, codes in self.levels.items() if len(codes) < counts[row]]
        for pair in lacking + [pair for pair in self._confined if pair not in tables]:
            tables[pair] = np.full(counts[list(pair)], UNSEEN)
            tables[pair][tuple(self._settings[list(pair)].astype(np.intp))] = 0.0
        return tables

    def _level_distance(self, other: int, table: Floats, levels: Floats, values: Floats) -> Floats:
        if self.factors.categorical[other]:
            return table[levels.astype(np.intp), values.astype(np.intp)]
        return _distance(values, *table[:, levels.astype(np.intp)])

    def _modelled(self, side: Side) -> Side:
        return [None if values is None else self._logs.modelled_axis(row, values) for row, values in enumerate(side)]

    def _distinct(self) -> Ints:
        """One usual row for each setting."""
        rows = np.flatnonzero(self.usual)
        return rows[np.unique(self._setting_of_row[rows], return_index=True)[1]]

    def _drop(self, rows: Ints) -> Ints:
        """Count neither these rows nor their repeats as usual, and return them all."""
        dropped = np.flatnonzero(np.isin(self._setting_of_row, self._setting_of_row[rows])) if len(rows) else rows
        self.usual[dropped] = False
        return dropped

    def _drop_lone_levels(self) -> None:
        for name, levels in self.factors.levels.items():
            rows = self._distinct()
            codes = self.training.codes[self.factors.position(name), rows].astype(np.intp)
            counts = np.bincount(codes)
            if np.median(counts[counts > 0]) >= _USUAL_SETTINGS:
                for code in np.flatnonzero(counts == 1).tolist():
                    where = self.training.name_rows(self._drop(rows[codes == code]))
                    text = f"{name} = {levels[code]!r} was run at one setting only ({where}), so searches leave it out."
                    self.notices.append(Notice("lone-level", f"{text} Check its spelling.", warns=True))


def _distance(values: Floats, low: Floats, high: Floats) -> Floats:
    """From the middle of a range, squared, and 1 at its ends. What is not a number is farthest."""
    half = (high - low) / 2 * (1 + ROUNDING) + 8 * np.spacing(np.maximum(np.abs(low), np.abs(high)))
    with np.errstate(over="ignore"):
        return np.fmin(np.square((values - (low + high) / 2) / half), FARTHEST)


def _distance_bounds(first: Floats, last: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Of `_distance`, for values from `first` to `last`."""
    least = _distance(np.clip((low + high) / 2, first, last), low, high)
    return least, np.maximum(_distance(first, low, high), _distance(last, low, high))
