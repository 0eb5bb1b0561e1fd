"""Either kind of fitted function at one point as the user gives it: coded, and with its transform undone.

A value that has no code gives NaN, or False from a routine that fills `out`. Callers check the lengths of arrays.

- `layout` is that of `coding`, followed by more. `floors` is where it has each input's floor: one that is positive
  means that the input is modelled as log(max(x, floor)). With no levels and no logs, `floors` is 0.
- `transform` is where in `layout` the packed transform starts, or 0 if there is none.
- `packed` has each response's function. With several, a row of `responses` has its start, end and `transform`.
- `formula` is None for a kernel expansion. Numba decides `is None` while compiling, so each kind compiles alone.
"""

import math

from ..._arrays import Floats, Ints
from ..backend.jit import brief
from ..backend.lanes import item
from ..backend.parts import inlined_part
from ..backend.scratch import on_stack
from ..kernel import expansion_point
from ..kernel.expansion_point import MOST_INPUTS
from ..trees import interpreter as trees
from .coding import code_of, has_levels
from .transform import INVERSE, SLOPE, SPREAD, undo

START, END, TRANSFORM = range(3)


@inlined_part
def _code(layout: Floats, floors: int, x: Floats, code: Floats) -> bool:
    """Whether every value has a code."""
    for j in range(len(x)):
        value = float(x[j])
        if floors and has_levels(layout, j):
            value = code_of(layout, j, value)
        if not abs(value) < math.inf:
            return False
        if floors and item(layout, floors + j) > 0:
            value = math.log(max(value, item(layout, floors + j)))
        code[j] = value
    return True


@inlined_part
def _modelled(packed: Floats, formula: bool | None, code: Floats) -> float:
    if formula is None:
        return expansion_point.point_mean(packed, code)
    return trees.point_mean(packed, code)


@inlined_part
def _undone(layout: Floats, transform: int, location: float, scale: float) -> tuple[float, float]:
    return undo(layout, transform, INVERSE, location), scale * undo(layout, transform, SPREAD, location)


@brief
def mean(layout: Floats, floors: int, packed: Floats, formula: bool | None, transform: int, x: Floats) -> float:
    code = on_stack(MOST_INPUTS)[: len(x)]
    if not _code(layout, floors, x, code):
        return math.nan
    return undo(layout, transform, INVERSE, _modelled(packed, formula, code))


@brief
def gradient(
    layout: Floats, floors: int, packed: Floats, formula: bool | None, transform: int, x: Floats, out: Floats
) -> bool:
    code, slopes = on_stack(MOST_INPUTS)[: len(x)], on_stack(MOST_INPUTS)[: len(x)]
    if not _code(layout, floors, x, code):
        return False
    if formula is None:
        value = expansion_point.point_mean_and_gradient(packed, code, slopes)
    else:
        trees.point_gradient(packed, code, slopes)
        value = trees.point_mean(packed, code) if transform else 0.0
    factor = undo(layout, transform, SLOPE, value)
    for j in range(len(x)):
        if floors and item(layout, floors + j) > 0:
            slopes[j] = slopes[j] / x[j] if x[j] >= item(layout, floors + j) else 0.0
        out[j] = slopes[j] * factor
    return True


@brief
def mean_and_std(
    layout: Floats, floors: int, packed: Floats, transform: int, x: Floats, noise: bool
) -> tuple[float, float]:
    code = on_stack(MOST_INPUTS)[: len(x)]
    if not _code(layout, floors, x, code):
        return math.nan, math.nan
    location, scale = expansion_point.point_mean_and_std(packed, code, noise)
    return _undone(layout, transform, location, scale)


@brief
def means(
    layout: Floats, floors: int, packed: Floats, formula: bool | None, responses: Ints, x: Floats, out: Floats
) -> bool:
    code = on_stack(MOST_INPUTS)[: len(x)]
    if not _code(layout, floors, x, code):
        return False
    for r in range(len(responses)):
        value = _modelled(packed[responses[r, START] : responses[r, END]], formula, code)
        out[r] = undo(layout, responses[r, TRANSFORM], INVERSE, value)
    return True


@brief
def means_and_stds(
    layout: Floats, floors: int, packed: Floats, responses: Ints, x: Floats, noise: bool, out: Floats
) -> bool:
    """`out` is (2, responses)."""
    code = on_stack(MOST_INPUTS)[: len(x)]
    if not _code(layout, floors, x, code):
        return False
    for r in range(len(responses)):
        location, scale = expansion_point.point_mean_and_std(packed[responses[r, START] :], code, noise)
        out[0, r], out[1, r] = _undone(layout, responses[r, TRANSFORM], location, scale)
    return True
