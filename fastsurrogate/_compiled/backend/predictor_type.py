"""How Numba sees a `Predictor`, so that it can be passed into a user's `@njit` function.

Numba counts a reference to every array of an object at each method call, which would cost more than a prediction.
So the arrays here are uncounted, and one counted `owner` keeps the Python object, and with it the arrays, alive.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils, imputils
from numba.extending import (
    NativeValue,
    intrinsic,
    make_attribute_wrapper,
    models,
    overload_attribute,
    overload_method,
    register_jitable,
    register_model,
    unbox,
)

from ..point import routines as point
from .jit import if_known
from .sources import fingerprint
from .values import INT, emit_call

NO_STD = (
    "of predictors, only a Gaussian process's gives a standard deviation; "
    "a response surface gives one through `model.predict(X, return_std=True)`"
)
ONLY_ONE = "`{}` needs a predictor of one response, from `model.predictor(name)`; this one has `means`"

_FLAT, _OWNER = types.float64[::1], types.MemInfoPointer(types.voidptr)
_MEMBERS = {
    "lower": _FLAT.copy(readonly=True),
    "upper": _FLAT.copy(readonly=True),
    "_layout": _FLAT,
    "_floors": types.int64,
    "_packed": _FLAT,
    "_sections": types.int64[:, ::1],
    "_transform": types.int64,
}


class PredictorType(types.Type):
    def __init__(self, inputs: int, formula: bool, has_std: bool, several: bool) -> None:
        self.inputs, self.formula, self.has_std, self.several = inputs, formula, has_std, several
        # With the fingerprint in the name, a user's cached function is compiled again after an upgrade.
        super().__init__(f"Predictor_{fingerprint(__name__)}({inputs}, {formula}, {has_std}, {several})")


@register_model(PredictorType)
class _PredictorModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("owner", _OWNER), *((f"own{k}", one) for k, one in _MEMBERS.items())])

    def traverse(self, builder: Any) -> Any:
        """The members whose references are counted."""
        return [(_OWNER, lambda value: self.get(builder, value, "owner"))]


for _name in _MEMBERS:
    make_attribute_wrapper(PredictorType, f"own{_name}", f"_{_name.lstrip('_')}")


def _with_owner(context: Any, builder: Any, kind: Any, array: Any, owner: Any) -> Any:
    view = cgutils.create_struct_proxy(kind)(context, builder, array)
    view.meminfo = owner
    return view._getvalue()


@unbox(PredictorType)
def _unbox(kind: Any, instance: Any, unboxing: Any) -> Any:
    context, builder, python = unboxing.context, unboxing.builder, unboxing.pyapi
    native = cgutils.create_struct_proxy(kind)(context, builder)
    for name, member in _MEMBERS.items():
        attribute = python.object_getattr_string(instance, name)
        value = unboxing.unbox(member, attribute).value
        python.decref(attribute)
        if isinstance(member, types.Array):
            context.nrt.decref(builder, member, value)
            value = _with_owner(context, builder, member, value, cgutils.voidptr_t(None))
        setattr(native, f"own{name}", value)
    native.owner = python.nrt_meminfo_new_from_pyobject(cgutils.voidptr_t(None), instance)
    return NativeValue(native._getvalue())


@imputils.lower_constant(PredictorType)
def _constant(context: Any, builder: Any, kind: Any, predictor: Any) -> Any:
    """For a predictor that a jitted function finds among its globals."""
    native = cgutils.create_struct_proxy(kind)(context, builder)
    for name, member in _MEMBERS.items():
        value = getattr(predictor, name)
        value = value if isinstance(member, types.Array) else int(value)
        setattr(native, f"own{name}", context.get_constant_generic(builder, member, value))
    return native._getvalue()


@intrinsic
def _counted(typing: Any, p: Any, array: Any) -> Any:
    """One of the predictor's arrays, made safe to outlive it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        owner = cgutils.create_struct_proxy(p)(context, builder, values[0]).owner
        return imputils.impl_ret_borrowed(
            context, builder, array, _with_owner(context, builder, array, values[1], owner)
        )

    return array(p, array), emit


overload_attribute(PredictorType, "lower")(lambda p: lambda p: _counted(p, p._lower))
overload_attribute(PredictorType, "upper")(lambda p: lambda p: _counted(p, p._upper))


@intrinsic
def _holds_gil(typing: Any) -> Any:
    return types.intc(), lambda context, builder, signature, values: emit_call(builder, "PyGILState_Check", INT)


@register_jitable(forceinline=True, **if_known(_nrt=False))
def _fits(length: int, needed: int) -> bool:
    """Raises where it can: a parallel loop, which runs without the GIL, would lose the exception.

    With a constant for the number of inputs, LLVM then unrolls each loop over them.
    """
    if length != needed and _holds_gil():
        raise ValueError("x or out has the wrong length")
    return length == needed


@register_jitable(**if_known(_nrt=False))
def _fill_with_nan(out: Any) -> None:
    for position in range(len(out)):
        out[position] = math.nan


def _check(p: PredictorType, x: Any, for_one: str = "", std: bool = False) -> None:
    if not isinstance(x, types.Array) or x.ndim != 1:
        raise ValueError(f"x must be one point, as a 1-D array, not {x}")
    if for_one and p.several:
        raise ValueError(ONLY_ONE.format(for_one))
    if std and not p.has_std:
        raise ValueError(NO_STD)


def _is_given(out: Any, dimensions: int = 1) -> bool:
    if out is None or isinstance(out, types.NoneType | types.Omitted):
        return False
    if not isinstance(out, types.Array) or out.ndim != dimensions or out.dtype != types.float64:
        raise ValueError(f"out must be a {dimensions}-D float64 array, not {out}")
    return True


# Numba requires the signatures within each method below to be identical, annotations included.
_INLINE: dict[str, Any] = {"jit_options": {"forceinline": True}}
_UNCOUNTED: dict[str, Any] = {"jit_options": {"forceinline": True, **if_known(_nrt=False)}}


@overload_method(PredictorType, "mean", **_UNCOUNTED)
def _mean(p: Any, x: Any) -> Any:
    _check(p, x, for_one="mean")
    inputs, formula = p.inputs, p.formula or None

    def mean(p: Any, x: Any) -> Any:
        if not _fits(len(x), inputs):
            return math.nan
        return point.mean(p._layout, p._floors, p._packed, formula, p._transform, x)

    return mean


@overload_method(PredictorType, "means", **_INLINE)
def _means(p: Any, x: Any, out: Any = None) -> Any:
    _check(p, x)
    inputs, formula = p.inputs, p.formula or None

    def into_out(p: Any, x: Any, out: Any = None) -> Any:
        fits = _fits(len(x), inputs) and _fits(len(out), len(p._sections))
        if not (fits and point.means(p._layout, p._floors, p._packed, formula, p._sections, x, out)):
            _fill_with_nan(out)
        return out

    def into_new(p: Any, x: Any, out: Any = None) -> Any:
        return p.means(x, np.empty(len(p._sections)))

    return into_out if _is_given(out) else into_new


@overload_method(PredictorType, "gradient", **_INLINE)
def _gradient(p: Any, x: Any, out: Any = None) -> Any:
    _check(p, x, for_one="gradient")
    inputs, formula = p.inputs, p.formula or None

    def into_out(p: Any, x: Any, out: Any = None) -> Any:
        fits = _fits(len(x), inputs) and _fits(len(out), inputs)
        if not (fits and point.gradient(p._layout, p._floors, p._packed, formula, p._transform, x, out)):
            _fill_with_nan(out)
        return out

    def into_new(p: Any, x: Any, out: Any = None) -> Any:
        return p.gradient(x, np.empty(len(x)))

    return into_out if _is_given(out) else into_new


@overload_method(PredictorType, "std", **_UNCOUNTED)
def _std(p: Any, x: Any, noise: Any = True) -> Any:
    _check(p, x, for_one="std", std=True)
    inputs = p.inputs

    def std(p: Any, x: Any, noise: Any = True) -> Any:
        if not _fits(len(x), inputs):
            return math.nan
        return point.mean_and_std(p._layout, p._floors, p._packed, p._transform, x, bool(noise))[1]

    return std


@overload_method(PredictorType, "mean_and_std", **_INLINE)
def _mean_and_std(p: Any, x: Any, noise: Any = True, out: Any = None) -> Any:
    _check(p, x, std=True)
    inputs = p.inputs

    def of_one(p: Any, x: Any, noise: Any = True, out: Any = None) -> Any:
        if not _fits(len(x), inputs):
            return math.nan, math.nan
        return point.mean_and_std(p._layout, p._floors, p._packed, p._transform, x, bool(noise))

    def into_out(p: Any, x: Any, noise: Any = True, out: Any = None) -> Any:
        fits = _fits(len(x), inputs) and _fits(len(out), 2) and _fits(out.shape[1], len(p._sections))
        if fits and point.means_and_stds(p._layout, p._floors, p._packed, p._sections, x, bool(noise), out):
            return out[0], out[1]
        for row in range(len(out)):
            _fill_with_nan(out[row])
        return np.full(len(p._sections), math.nan), np.full(len(p._sections), math.nan)

    def into_new(p: Any, x: Any, noise: Any = True, out: Any = None) -> Any:
        return p.mean_and_std(x, noise, np.empty((2, len(p._sections))))

    return into_out if _is_given(out, 2) else into_new if p.several else of_one
