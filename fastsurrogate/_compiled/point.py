"""Either kind of fitted function at one point as the user gives it: checked, coded, and with logarithms undone.

`formula` is None for a kernel expansion. Numba decides `is None` while compiling, so each kind compiles alone.
"""

import math

from .._arrays import Floats
from . import expansion_point, trees
from .coding import code_of
from .expansion_point import MOST_INPUTS
from .jit import brief
from .parts import inlined_part
from .scratch import on_stack


@inlined_part
def _code(layout: Floats, x: Floats, code: Floats) -> None:
    if len(x) != layout[0]:
        raise ValueError("x has the wrong length: it needs one value for each input")
    for j in range(len(x)):
        code[j] = code_of(layout, j, x[j])
        if code[j] != code[j]:
            raise ValueError("x has a value that is not finite, or is not a level of its input")


@inlined_part
def _modelled(body: Floats, formula: bool | None, code: Floats) -> float:
    if formula is None:
        return expansion_point.point_mean(body, code)
    return trees.point_mean(body, code)


@brief
def mean(layout: Floats, body: Floats, formula: bool | None, logged: bool, x: Floats) -> float:
    code = on_stack(MOST_INPUTS)[: len(x)]
    _code(layout, x, code)
    value = _modelled(body, formula, code)
    return math.exp(value) if logged else value


@brief
def gradient(layout: Floats, body: Floats, formula: bool | None, logged: bool, x: Floats, out: Floats) -> None:
    code, slopes = on_stack(MOST_INPUTS)[: len(x)], on_stack(MOST_INPUTS)[: len(x)]
    _code(layout, x, code)
    if len(out) != len(x):
        raise ValueError("out has the wrong length: it needs one place for each input")
    if formula is None:
        expansion_point.point_gradient(body, code, slopes)
    else:
        trees.point_gradient(body, code, slopes)
    factor = math.exp(_modelled(body, formula, code)) if logged else 1.0
    for j in range(len(x)):
        out[j] = slopes[j] * factor


@brief
def std(layout: Floats, body: Floats, whitening: Floats, spread: Floats, logged: bool, x: Floats, noise: bool) -> float:
    code = on_stack(MOST_INPUTS)[: len(x)]
    _code(layout, x, code)
    value = expansion_point.point_std(body, whitening, spread, code, noise)
    return value * math.exp(expansion_point.point_mean(body, code)) if logged else value
