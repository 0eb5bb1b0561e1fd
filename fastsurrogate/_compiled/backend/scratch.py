"""Working memory that starts on a cache line, where vector loads and stores are twice as quick."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..._arrays import Floats

_LINE = 64


def on_cache_line(*shape: int) -> Floats:
    """Zeros, made in Python."""
    flat = np.zeros(math.prod(shape) + 8)
    return flat[-flat.ctypes.data % _LINE // 8 :][: len(flat) - 8].reshape(shape)


@intrinsic(prefer_literal=True)
def on_stack(typing: Any, length: Any) -> Any:
    """An unfilled array of a constant length, which lasts until the calling routine returns."""
    if not isinstance(length, types.IntegerLiteral):
        return None
    kind = types.float64[::1]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.goto_entry_block():
            data = builder.alloca(ir.DoubleType(), length.literal_value)
            data.align = _LINE
        array = cgutils.create_struct_proxy(kind)(context, builder)
        array.data, array.nitems, array.itemsize = data, cgutils.intp_t(length.literal_value), cgutils.intp_t(8)
        array.shape, array.strides = (cgutils.pack_array(builder, [one]) for one in (array.nitems, array.itemsize))
        return array._getvalue()

    return kind(length), emit


@intrinsic
def aligned(typing: Any, array: Any) -> Any:
    """A flat array of doubles from its first cache line on. Allocate 8 more than are needed."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = cgutils.create_struct_proxy(array)(context, builder, values[0])
        address = builder.ptrtoint(view.data, cgutils.intp_t)
        skipped = builder.lshr(builder.and_(builder.neg(address), cgutils.intp_t(_LINE - 1)), cgutils.intp_t(3))
        view.data = builder.gep(view.data, [skipped])
        view.nitems = builder.sub(view.nitems, cgutils.intp_t(8))
        view.shape = cgutils.pack_array(builder, [view.nitems])
        if context.enable_nrt:
            context.nrt.incref(builder, array, values[0])
        return view._getvalue()

    return (array(array), emit) if array == types.float64[::1] else None
