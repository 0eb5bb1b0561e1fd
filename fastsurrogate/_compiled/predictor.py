"""`Predictor`: one response at one point, through the same routines from Python and inside a user's `@njit`."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from typing import Any

import numpy as np
from numba import typeof, types
from numba.core import cgutils, imputils
from numba.extending import (
    NativeValue,
    make_attribute_wrapper,
    models,
    overload_method,
    register_model,
    typeof_impl,
    unbox,
)

from .._arrays import Floats
from . import point
from .jit import FINGERPRINT

_NO_STD = "only a Gaussian process gives a deviation"
_FLAT = types.float64[::1]
# What compiled code sees of a predictor.
_MEMBERS = {
    "lower": _FLAT.copy(readonly=True),
    "upper": _FLAT.copy(readonly=True),
    "_layout": _FLAT,
    "_body": _FLAT,
    "_whitening": types.float64[:, ::1],
    "_spread": _FLAT,
    "_logged": types.boolean,
}


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """One response of a model, for hot loops. `lower` and `upper` are the training range.

    A point is a 1-D array in the order of `inputs`. A level that is a number is given by value, and any other by
    its index. Pass the predictor as an argument into a `@njit` function to call it there with no allocation.
    """

    response: str
    inputs: tuple[str, ...]
    _layout: Floats
    _body: Floats
    _formula: bool | None
    _logged: bool
    _whitening: Floats = field(default_factory=lambda: np.empty((0, 0)))
    _spread: Floats = field(default_factory=lambda: np.empty(0))

    @cached_property
    def lower(self) -> Floats:
        return self._bounds(0)

    @cached_property
    def upper(self) -> Floats:
        return self._bounds(1)

    def mean(self, x: Any) -> float:
        """The prediction; the median for a response fitted in logs."""
        x = np.array(x, np.float64)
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
        return _bound(point.mean, (self._layout, self._body, self._formula, self._logged), _FLAT)

    @cached_property
    def _gradient(self) -> Callable[..., None]:
        return _bound(point.gradient, (self._layout, self._body, self._formula, self._logged), _FLAT, _FLAT)

    @cached_property
    def _std(self) -> Callable[..., float]:
        if not len(self._spread):
            raise ValueError(_NO_STD)
        given = (self._layout, self._body, self._whitening, self._spread, self._logged)
        return _bound(point.std, given, _FLAT, types.boolean)

    @cached_property
    def _numba_type_(self) -> "_PredictorType":
        return _PredictorType(bool(self._formula), len(self._spread) > 0)


def _bound(routine: Any, given: tuple[Any, ...], *others: Any) -> Callable[..., Any]:
    """The machine code itself, which skips Numba's dispatch and so trusts the types of its arguments."""
    return partial(routine.compile((*map(typeof, given), *others)), *given)


class _PredictorType(types.Type):
    def __init__(self, formula: bool, has_std: bool) -> None:
        self.formula, self.has_std = formula, has_std
        # With the fingerprint in the name, a user's cached function is compiled again after an upgrade.
        super().__init__(f"Predictor_{FINGERPRINT}({formula}, {has_std})")


@typeof_impl.register(Predictor)
def _typeof(predictor: Predictor, context: Any) -> _PredictorType:
    return predictor._numba_type_


@register_model(_PredictorType)
class _PredictorModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [(f"member{name}", member) for name, member in _MEMBERS.items()])


for _name in _MEMBERS:
    make_attribute_wrapper(_PredictorType, f"member{_name}", _name)


@unbox(_PredictorType)
def _unbox(kind: Any, instance: Any, unboxing: Any) -> Any:
    native = cgutils.create_struct_proxy(kind)(unboxing.context, unboxing.builder)
    for name, member in _MEMBERS.items():
        attribute = unboxing.pyapi.object_getattr_string(instance, name)
        setattr(native, f"member{name}", unboxing.unbox(member, attribute).value)
        unboxing.pyapi.decref(attribute)
    return NativeValue(native._getvalue())


@imputils.lower_constant(_PredictorType)
def _constant(context: Any, builder: Any, kind: Any, predictor: Predictor) -> Any:
    """For a predictor that a jitted function finds among its globals."""
    native = cgutils.create_struct_proxy(kind)(context, builder)
    for name, member in _MEMBERS.items():
        setattr(native, f"member{name}", context.get_constant_generic(builder, member, getattr(predictor, name)))
    return native._getvalue()


def _check_point(x: Any) -> None:
    if not isinstance(x, types.Array) or x.ndim != 1:
        raise ValueError(f"x must be one point, as a 1-D array, not {x}")


# Numba requires each pair of signatures below to be identical, annotations included.
_INLINE = {"jit_options": {"forceinline": True}}


@overload_method(_PredictorType, "mean", **_INLINE)
def _mean(p: Any, x: Any) -> Any:
    _check_point(x)
    formula = p.formula or None

    def mean(p: Any, x: Any) -> Any:
        return point.mean(p._layout, p._body, formula, p._logged, x)

    return mean


@overload_method(_PredictorType, "gradient", **_INLINE)
def _gradient(p: Any, x: Any, out: Any = None) -> Any:
    _check_point(x)
    formula = p.formula or None

    def into_out(p: Any, x: Any, out: Any = None) -> Any:
        point.gradient(p._layout, p._body, formula, p._logged, x, out)
        return out

    def into_new(p: Any, x: Any, out: Any = None) -> Any:
        return p.gradient(x, np.empty(len(x)))

    if out is None or isinstance(out, types.NoneType | types.Omitted):
        return into_new
    if not isinstance(out, types.Array) or out.ndim != 1 or out.dtype != types.float64:
        raise ValueError(f"out must be a 1-D float64 array, not {out}")
    return into_out


@overload_method(_PredictorType, "std", **_INLINE)
def _std(p: Any, x: Any, noise: Any = True) -> Any:
    _check_point(x)
    if not p.has_std:
        raise ValueError(_NO_STD)

    def std(p: Any, x: Any, noise: Any = True) -> Any:
        return point.std(p._layout, p._body, p._whitening, p._spread, p._logged, x, bool(noise))

    return std
