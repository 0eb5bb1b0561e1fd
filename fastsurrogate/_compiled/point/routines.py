"""Either kind of fitted function at one point as the user gives it: checked, coded, and with its transform undone.

`formula` is None for a kernel expansion. Numba decides `is None` while compiling, so each kind compiles alone.
`transform` is where in `layout` the inverse transform's programs start, or 0 if there is none.
"""

from ..._arrays import Floats
from ..backend.jit import brief
from ..backend.parts import inlined_part
from ..backend.scratch import on_stack
from ..kernel import expansion_point
from ..kernel.expansion_point import MOST_INPUTS
from ..trees import interpreter as trees
from .coding import code_of
from .transform import inverse_at, slope_at


@inlined_part
def _code(layout: Floats, x: Floats, code: Floats) -> None:
    if len(x) != layout[0]:
        raise ValueError("x has the wrong length: it needs one value for each input")
    for j in range(len(x)):
        code[j] = code_of(layout, j, x[j])
        if code[j] != code[j]:
            raise ValueError("x has a value that is not finite, or is not a level of its input")


@inlined_part
def _modelled(packed: Floats, formula: bool | None, code: Floats) -> float:
    if formula is None:
        return expansion_point.point_mean(packed, code)
    return trees.point_mean(packed, code)


@brief
def mean(layout: Floats, packed: Floats, formula: bool | None, transform: int, x: Floats) -> float:
    code = on_stack(MOST_INPUTS)[: len(x)]
    _code(layout, x, code)
    value = _modelled(packed, formula, code)
    return inverse_at(layout, transform, value) if transform else value


@brief
def gradient(layout: Floats, packed: Floats, formula: bool | None, transform: int, x: Floats, out: Floats) -> None:
    code, slopes = on_stack(MOST_INPUTS)[: len(x)], on_stack(MOST_INPUTS)[: len(x)]
    _code(layout, x, code)
    if len(out) != len(x):
        raise ValueError("out has the wrong length: it needs one place for each input")
    if formula is None:
        expansion_point.point_gradient(packed, code, slopes)
    else:
        trees.point_gradient(packed, code, slopes)
    factor = slope_at(layout, transform, _modelled(packed, formula, code)) if transform else 1.0
    for j in range(len(x)):
        out[j] = slopes[j] * factor


@brief
def std(
    layout: Floats, packed: Floats, whitening: Floats, spread: Floats, transform: int, x: Floats, noise: bool
) -> float:
    code = on_stack(MOST_INPUTS)[: len(x)]
    _code(layout, x, code)
    value = expansion_point.point_std(packed, whitening, spread, code, noise)
    return value * slope_at(layout, transform, expansion_point.point_mean(packed, code)) if transform else value
