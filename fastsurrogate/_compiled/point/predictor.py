"""`Predictor`: one response at one point, through the same routines from Python and inside a user's `@njit`."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from typing import Any

import numpy as np
from numba import typeof, types

from ..._arrays import Floats
from ..backend.predictor_type import NO_STD, PredictorType
from . import routines as point

_FLAT = types.float64[::1]


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """One response of a model, for hot loops. `lower` and `upper` are the training range.

    A point is a 1-D array in the order of `inputs`. A level that is a number is given by value, and any other by
    its index. Pass the predictor as an argument into a `@njit` function to call it there with no allocation.
    """

    response: str
    inputs: tuple[str, ...]
    _layout: Floats
    _packed: Floats
    _formula: bool | None
    _transform: int
    _whitening: Floats = field(default_factory=lambda: np.empty((0, 0)))
    _spread: Floats = field(default_factory=lambda: np.empty(0))

    @cached_property
    def lower(self) -> Floats:
        return self._bounds(0)

    @cached_property
    def upper(self) -> Floats:
        return self._bounds(1)

    def mean(self, x: Any) -> float:
        """The prediction; the median for a transformed response."""
        x = np.array(x, np.float64)  # `_checked`, spelled out to save a call in the hottest path.
        if x.ndim != 1:
            raise self._bad_point(x)
        try:
            return self._mean(x)
        except ValueError as error:
            raise self._bad_point(x, error) from None

    def gradient(self, x: Any, out: Floats | None = None) -> Floats:
        """The slope of `mean`, in `out` if that is given. It is 0 for a categorical input."""
        slopes = np.empty(len(self.inputs))
        self._checked(self._gradient, x, slopes)
        if out is None:
            return slopes
        if not isinstance(out, np.ndarray) or out.shape != slopes.shape or out.dtype != np.float64:
            raise ValueError(f"out must be a float64 array of shape {slopes.shape}")
        out[:] = slopes
        return out

    def std(self, x: Any, noise: bool = True) -> float:
        """The deviation of a new measurement, or without `noise` that of the underlying function."""
        return self._checked(self._std, x, bool(noise))

    def __repr__(self) -> str:
        return f"Predictor({self.response!r} from {', '.join(self.inputs)})"

    def __reduce__(self) -> Any:
        return Predictor, tuple(getattr(self, one.name) for one in fields(self))

    def _bounds(self, which: int) -> Floats:
        count = len(self.inputs)
        return np.frombuffer(self._layout[1 + which * count :][:count].tobytes())

    def _checked(self, routine: Callable[..., Any], x: Any, last: Any) -> Any:
        x = np.array(x, np.float64)
        if x.ndim != 1:
            raise self._bad_point(x)
        try:
            return routine(x, last)
        except ValueError as error:
            raise self._bad_point(x, error) from None

    def _bad_point(self, x: Floats, problem: Any = "x must be one point, as a 1-D array") -> ValueError:
        return ValueError(f"{problem}; the inputs are {list(self.inputs)}, and x is {x}")

    @cached_property
    def _mean(self) -> Callable[..., float]:
        return _bound(point.mean, (self._layout, self._packed, self._formula, self._transform), _FLAT)

    @cached_property
    def _gradient(self) -> Callable[..., None]:
        return _bound(point.gradient, (self._layout, self._packed, self._formula, self._transform), _FLAT, _FLAT)

    @cached_property
    def _std(self) -> Callable[..., float]:
        if not len(self._spread):
            raise ValueError(NO_STD)
        given = (self._layout, self._packed, self._whitening, self._spread, self._transform)
        return _bound(point.std, given, _FLAT, types.boolean)

    @cached_property
    def _numba_type_(self) -> PredictorType:
        return PredictorType(bool(self._formula), len(self._spread) > 0)


def _bound(routine: Any, given: tuple[Any, ...], *others: Any) -> Callable[..., Any]:
    """The machine code itself, which skips Numba's dispatch and so trusts the types of its arguments."""
    return partial(routine.compile((*map(typeof, given), *others)), *given)
