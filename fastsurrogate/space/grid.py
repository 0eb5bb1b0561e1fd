"""A lazy product of axes."""

import math
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
import pandas as pd

from .._settings import check_integer, listed
from ..data.factors import Factors
from ..exceptions import CoarseGridError
from .bounds import MAX_AXIS_VALUES, Bounds, Domain, Trained, as_axis, axis_codes, factors_of, input_domains
from .tiles import FoldedGrid

MAX_POINTS = 10**18
DEFAULT_POINTS = 2_000_000
FEWEST_DEFAULT_VALUES = 8


class Grid:
    """Every combination of the values of its axes. No point is stored.

    Parameters
    ----------
    axes : mapping
        Each input's name and its values, in the order given. Points are numbered in C order, so the last axis varies
        fastest. A grid has at most 10¹⁸ points, and an axis at most 10⁷ values.

    Attributes
    ----------
    axes : dict of ndarray
    shape : tuple of int
    size : int

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> fs.Grid({"tool": ["A", "B"], "speed": range(100, 200, 10)})
    <Grid of 20 points: tool (2) × speed (10)>
    """

    def __init__(self, axes: Mapping[str, object]) -> None:
        if not isinstance(axes, Mapping) or not axes:
            raise ValueError("axes must map each input's name to its values")
        self.axes = {str(name): as_axis(str(name), values) for name, values in axes.items()}
        self.shape = tuple(map(len, self.axes.values()))
        self.size = _checked_size(self.shape)
        # The bounds behind a grid that `over` made.
        self.domains: Mapping[str, Domain] | None = None

    @classmethod
    def over(cls, model: Trained | Sequence[Trained], points: int | None = None, bounds: Bounds | None = None) -> Self:
        """The grid over a model's training range and all its levels. An input in logs is spaced evenly in logs.

        Parameters
        ----------
        model : Model or list of Model
        points : int, optional
            The number of values in each range. By default the grid has about two million points.
        bounds : mapping, optional
            By name, a tuple ``(low, high)`` or ``(low, high, step)``, a set or list of values, or one fixed value.

        Returns
        -------
        Grid

        Raises
        ------
        CoarseGridError
            If the default would leave under 8 values in each range.

        Examples
        --------
        >>> import fastsurrogate as fs
        >>> runs = fs.datasets.edm()
        >>> model = fs.GaussianProcess().fit(runs[["material", "current", "pulse"]], runs.Ra)
        >>> fs.Grid.over(model, 11, {"current": (5, 9, 0.5)}).shape
        (2, 9, 11)
        """
        return cls.spanning(input_domains(factors_of(model), bounds), points)

    @classmethod
    def spanning(cls, domains: Mapping[str, Domain], points: int | None) -> Self:
        """`over`, for bounds that are already checked."""
        counts = [len(one.values) for one in domains.values() if one.values is not None]
        ranges = len(domains) - len(counts)
        if points is None:
            points = _default_points(ranges, math.prod(counts))
        _checked_size((*counts, *[check_integer("points", points, 2)] * ranges))
        check_integer("points", points, 2, MAX_AXIS_VALUES)
        grid = cls({name: one.axis(points) for name, one in domains.items()})
        grid.domains = domains
        return grid

    def fold(self, factors: Factors) -> tuple[FoldedGrid, list[int]]:
        """The grid in a model's codes, and for each of the model's inputs the axis along which it varies."""
        names = list(self.axes)
        if missing := [name for name in factors.names if name not in names]:
            raise ValueError(f"the grid has no axis for {listed(missing)}; its axes are {listed(names)}")
        if unknown := [name for name in names if name not in factors.names]:
            raise ValueError(f"the grid has an axis {listed(unknown)}, but the inputs are {listed(factors.names)}")
        folded = FoldedGrid([axis_codes(name, axis, factors) for name, axis in self.axes.items()])
        return folded, [names.index(name) for name in factors.names]

    def table(self, start: int = 0, stop: int | None = None) -> pd.DataFrame:
        """The points numbered from `start` up to `stop`, one per row."""
        numbers = range(self.size)[start:stop]
        rest, columns = np.arange(numbers.start, numbers.stop), {}
        for name, axis in reversed(self.axes.items()):
            rest, position = np.divmod(rest, len(axis))
            columns[name] = pd.Index(axis).take(position) if axis.dtype == object else axis[position]
        return pd.DataFrame({name: columns[name] for name in self.axes}, index=numbers, copy=False)

    def __repr__(self) -> str:
        axes = " × ".join(f"{name} ({len(axis):,})" for name, axis in self.axes.items())
        return f"<Grid of {self.size:,} points: {axes}>"


def _checked_size(shape: tuple[int, ...]) -> int:
    if (size := math.prod(map(int, shape))) > MAX_POINTS:
        raise ValueError(
            f"the grid would have about 10^{math.log10(size):.1f} points, and the limit is {MAX_POINTS:,}; "
            "use fewer points, fix some inputs with bounds, or search with nsga2"
        )
    return size


def _default_points(ranges: int, combinations: int) -> int:
    """The number of values for each of `ranges` inputs, beside `combinations` of listed values."""
    if not ranges:
        return 2
    points = round((DEFAULT_POINTS / combinations) ** (1 / ranges))
    if points < FEWEST_DEFAULT_VALUES:
        raise CoarseGridError(
            f"a grid of about {DEFAULT_POINTS:,} points would have only {max(points, 1)} values for each of "
            f"{ranges} numeric inputs; use optimum or nsga2, fix some inputs with bounds, or choose points yourself"
        )
    # An odd count includes the middle of each range.
    return points | 1 if points > 100 else points
