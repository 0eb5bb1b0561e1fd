"""Routines that become machine code only as part of the `compiled` routine that uses them.

Numba optimises and emits every routine together with all that it calls, and again for each constant argument, so
the time to compile multiplies with the depth of the calls. A part is typed once and optimised once.
Under a Numba that lacks the internals for this, it is a plain `njit` function.
"""

from functools import cache, wraps
from typing import Any

from numba import types
from numba.extending import lower_builtin, type_callable

from . import unoptimised
from .jit import Function, jitted


def _define(function: Function, inline: bool) -> Function:
    if not unoptimised.AVAILABLE:
        return jitted(function, forceinline=inline)
    translate = cache(lambda kinds: unoptimised.translate(function, kinds, inline))

    @wraps(function)
    def typer(*arguments: Any) -> Any:
        return translate(tuple(map(types.unliteral, arguments))).signature

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return unoptimised.emit_call(context, builder, translate(tuple(signature.args)), arguments)

    type_callable(function)(lambda context: typer)
    lower_builtin(function, types.VarArg(types.Any))(emit)
    return function


def part(function: Function) -> Function:
    """Only compiled code calls it, with positional arguments. It cannot allocate arrays."""
    return _define(function, inline=False)


def inlined_part(function: Function) -> Function:
    """Like `part`, and always inlined."""
    return _define(function, inline=True)
