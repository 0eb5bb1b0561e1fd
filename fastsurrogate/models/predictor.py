"""`Predictor`: one point at a time, through the same routines from Python and inside a user's `@njit`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_list_like

from .._arrays import Floats, Ints
from .._compiled.backend.jit import bound
from .._compiled.backend.predictor_type import NO_STD, ONLY_ONE, PredictorType
from .._compiled.backend.scratch import on_cache_line
from .._compiled.kernel.point_layout import repack
from .._compiled.point import routines
from .._compiled.point.transform import pack_transform
from .._memory import check_fits
from ..data.factors import Factors
from .surrogate import Surrogate
from .transforms import Transform

Point: TypeAlias = ArrayLike | Mapping[str, object] | pd.Series

_FLAT = np.empty(0)


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """A fitted model for hot loops, made by ``model.predictor()``. It is immutable, and pickles.

    A point is a 1-D array in the order of `inputs`. A level that is a number is given by value, and any other by
    its index. From Python, a mapping or a labelled Series is matched by name, and gives its levels as they are.

    Pass the predictor as an argument into a ``@njit`` function to call it there with no allocation. NaN, infinity
    or an unknown level then gives NaN, and from Python it raises `ValueError`.

    Attributes
    ----------
    inputs, responses : tuple of str
    response : str or None
        The one response, or None for a predictor of several.
    lower, upper : ndarray of shape (inputs,)
        The range of the runs.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> model = fs.GaussianProcess().fit(runs[["current", "pulse"]], runs[["Ra", "MRR"]])
    >>> p = model.predictor("Ra")
    >>> p.mean([9.0, 5.0]) == p.mean({"pulse": 5.0, "current": 9.0})
    True
    >>> model.predictor().means([9.0, 5.0]).shape
    (2,)
    """

    responses: tuple[str, ...]
    response: str | None
    _factors: Factors
    _has_std: bool
    # As `routines` describes them.
    _layout: Floats
    _floors: int
    _packed: Floats
    _formula: bool | None
    _sections: Ints

    @classmethod
    def _of(cls, surrogate: Surrogate, chosen: str | Sequence[str] | None) -> Self:
        if chosen is None and len(surrogate.responses) > 1:
            chosen = surrogate.training.responses
        factors, several = surrogate.training.factors, is_list_like(chosen)
        asked: Any = chosen if several else [chosen]
        if not (responses := [surrogate.responses[surrogate.position(name)] for name in asked]):
            raise ValueError("response is an empty list")
        matrices = sum(array.nbytes for one in responses for array in one.function.packed_std)
        check_fits(matrices, "the predictor's arrays", "make it for one response, or of `model.compact()`")
        formula, logs = responses[0].function.is_formula, surrogate.training.log_inputs.floors
        layout = np.append(factors.layout, [logs.get(j, 0) for j in range(len(factors.names))])
        packed: list[Floats] = []
        sections = []
        for response in responses:
            function, transform, start = response.function, response.transform, sum(map(len, packed))
            packed.append(function.packed if formula else repack(function.packed, *function.packed_std))
            sections.append((start, start + len(packed[-1]), 0 if transform.is_identity else len(layout)))
            layout = np.append(layout, _packed_transform(transform))
        names, floors = tuple(one.name for one in responses), len(factors.layout) if logs or factors.levels else 0
        has_std = all(one.function.packed_std for one in responses)
        arrays = layout, floors, _joined(packed), formula or None, np.array(sections, np.int64)
        return cls(names, None if several else names[0], factors, has_std, *arrays)

    def __post_init__(self) -> None:
        # Unpickled arrays may lie anywhere, and be read-only.
        if self._packed.ctypes.data % 64 or not self._packed.flags.writeable:
            vars(self)["_packed"] = _joined([self._packed])
        vars(self).update(_layout=self._layout.copy(), _sections=self._sections.copy())

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return tuple(self._factors.names)

    @cached_property
    def lower(self) -> Floats:
        return self._end(self._factors.lower)

    @cached_property
    def upper(self) -> Floats:
        return self._end(self._factors.upper)

    def mean(self, x: Point) -> float:
        """The prediction of the one response; the median if that is transformed.

        Parameters
        ----------
        x : array of shape (inputs,), mapping or Series
        """
        plain = type(x) is np.ndarray and x.shape == self._shape  # Spelled out to save a call in the hottest path.
        value = self._mean(x := np.ascontiguousarray(x, np.float64) if plain else self._point(x))
        if value != value:
            self._check(x)
        return value

    def means(self, x: Point, out: Floats | None = None) -> Floats:
        """The prediction of each response.

        Parameters
        ----------
        x : array of shape (inputs,), mapping or Series
        out : float64 array of shape (responses,), optional
            Filled and returned. Without it, an array is allocated.
        """
        if not self._means(x := self._point(x), values := np.empty(len(self.responses))):
            self._check(x)
        return _into(out, values)

    def gradient(self, x: Point, out: Floats | None = None) -> Floats:
        """The slope of `mean`, in the order of `inputs`. It is 0 for a categorical input.

        Parameters
        ----------
        x : array of shape (inputs,), mapping or Series
        out : float64 array of shape (inputs,), optional
            Filled and returned. Without it, an array is allocated.
        """
        if not self._gradient(x := self._point(x), slopes := np.empty(len(x))):
            self._check(x)
        return _into(out, slopes)

    def std(self, x: Point, noise: bool = True) -> float:
        """A Gaussian process's standard deviation for the one response.

        Parameters
        ----------
        x : array of shape (inputs,), mapping or Series
        noise : bool
            Whether it is that of a new measurement, or else of the underlying function.
        """
        self._need_one("std")
        return self.mean_and_std(x, noise)[1]

    def mean_and_std(self, x: Point, noise: bool = True, out: Floats | None = None) -> tuple[Any, Any]:
        """A Gaussian process's prediction and standard deviation, in the time of the second alone.

        Parameters
        ----------
        x : array of shape (inputs,), mapping or Series
        noise : bool
            As in `std`.
        out : float64 array of shape (2, responses), optional
            Filled, and returned as its two rows.

        Returns
        -------
        mean, std : float, or with several responses or `out` ndarray of shape (responses,)
        """
        x = self._point(x)
        if self.response is not None and out is None:
            mean, std = self._mean_and_std(x, bool(noise))
            if mean != mean:
                self._check(x)
            return mean, std
        if not self._means_and_stds(x, bool(noise), both := np.empty((2, len(self.responses)))):
            self._check(x)
        both = _into(out, both)
        return both[0], both[1]

    def __repr__(self) -> str:
        return f"Predictor({', '.join(map(repr, self.responses))} from {', '.join(self.inputs)})"

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Predictor, tuple(getattr(self, one.name) for one in fields(self))

    def _end(self, codes: Floats) -> Floats:
        return np.frombuffer(self._factors.points(codes[:, None]).tobytes())

    def _point(self, x: Any) -> Floats:
        """The compiled routines trust the type of what this returns."""
        if type(x) is not np.ndarray and isinstance(x, Mapping | pd.Series):
            x = self._factors.points(self._factors.point_codes(x)[:, None])[0]
        x = np.array(x, np.float64)
        if x.shape != self._shape:
            problem = "x has the wrong length" if x.ndim == 1 else "x must be one point, as a 1-D array"
            raise ValueError(f"{problem}; the inputs are {list(self.inputs)}, and x is {x}")
        return x

    def _check(self, x: Floats) -> None:
        """Raise for a value that has no code. A formula can also give NaN at a valid point."""
        self._factors.codes(x[None])

    def _need_one(self, method: str) -> None:
        if self.response is None:
            raise ValueError(ONLY_ONE.format(method))

    def _need_std(self) -> None:
        if not self._has_std:
            raise ValueError(NO_STD)

    def _bound(self, routine: Callable[..., Any], given: tuple[object, ...], *others: object) -> Callable[..., Any]:
        return bound(routine, (self._layout, self._floors, self._packed, *given), _FLAT, *others)

    @cached_property
    def _shape(self) -> tuple[int]:
        return (len(self.inputs),)

    @cached_property
    def _transform(self) -> int:
        return int(self._sections[0, routines.TRANSFORM])

    @cached_property
    def _mean(self) -> Callable[[Floats], float]:
        self._need_one("mean")
        return self._bound(routines.mean, (self._formula, self._transform))

    @cached_property
    def _means(self) -> Callable[[Floats, Floats], bool]:
        return self._bound(routines.means, (self._formula, self._sections), _FLAT)

    @cached_property
    def _gradient(self) -> Callable[[Floats, Floats], bool]:
        self._need_one("gradient")
        return self._bound(routines.gradient, (self._formula, self._transform), _FLAT)

    @cached_property
    def _mean_and_std(self) -> Callable[[Floats, bool], tuple[float, float]]:
        self._need_std()
        return self._bound(routines.mean_and_std, (self._transform,), True)

    @cached_property
    def _means_and_stds(self) -> Callable[[Floats, bool, Floats], bool]:
        self._need_std()
        return self._bound(routines.means_and_stds, (self._sections,), True, np.empty((2, 2)))

    @cached_property
    def _numba_type_(self) -> PredictorType:
        return PredictorType(len(self.inputs), bool(self._formula), self._has_std, self.response is None)


def _joined(arrays: list[Floats]) -> Floats:
    return np.concatenate(arrays, out=on_cache_line(sum(map(len, arrays))))


def _packed_transform(transform: Transform) -> Floats:
    within, beyond = (
        [] if one.is_identity else [tree.packed for tree in (one.inverse_tree, one.slope_tree, one.spread_tree)]
        for one in (transform.bare, transform)
    )
    return pack_transform(transform.straight, within, beyond)


def _into(out: Floats | None, values: Floats) -> Floats:
    if out is None:
        return values
    if not isinstance(out, np.ndarray) or out.shape != values.shape or out.dtype != np.float64:
        raise ValueError(f"out must be a float64 array of shape {values.shape}")
    out[:] = values
    return out
