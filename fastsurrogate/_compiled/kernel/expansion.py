"""A kernel expansion, Σ weight × feature, at many points.

The features are the kernel at each of n centres, then the trend's terms input by input, then the constant 1.

A `packed` array holds the whole function. It starts with the kernel's spec. Then come the HEADER values, a
record of RECORD values per input, a padded row per input of the centres' coordinates, and the weights.

An input's code x is standardised to z = (x − centre) / scale, and c is z held between `low` and `high`.
The kernel's coordinate is stretch × z, or with a warp b, stretch × ((exp(b c) − 1) / b + exp(b c) (z − c)).
A numeric input has up to two trend terms, c (or z, where the header says `unbounded`) and c²; a categorical input
has none or an indicator per level.
"""

import math
from typing import Any

import numpy as np

from ..._arrays import Floats
from ..backend.jit import compiled
from ..backend.lanes import WIDTH, Lanes, item, load_some, repeat, store, store_some
from ..backend.parts import inlined_part, part
from ..backend.scratch import aligned
from ..simd.maths import exp_in_range, fma, if_equal, maximum, minimum
from .kernels import CAPS, INPUTS, kernel_rows

COUNT, STRIDE, FEATURES, UNBOUNDED, HEADER = range(5)
CENTRE, SCALE, STRETCH, WARP, LOW, HIGH, TERMS, RECORD = range(8)

FARTHEST = 1e150  # Its square is finite.


@inlined_part
def layout_of(packed: Floats) -> tuple[int, int, int, int]:
    """Where the header, the records, the centres and the weights start."""
    inputs = int(item(packed, INPUTS))
    header = CAPS + inputs
    centres = header + HEADER + RECORD * inputs
    return header, header + HEADER, centres, centres + inputs * int(item(packed, header + STRIDE))


@inlined_part
def standardised(packed: Floats, record: int, code: Any) -> tuple[Any, Any]:
    """z and c, for one code or for `Lanes`."""
    z = (code - item(packed, record + CENTRE)) * (1 / item(packed, record + SCALE))
    z = minimum(maximum(z, -FARTHEST), FARTHEST)
    return z, minimum(maximum(z, item(packed, record + LOW)), item(packed, record + HIGH))


@inlined_part
def coordinate(packed: Floats, record: int, z: Any, c: Any) -> Any:
    warp = item(packed, record + WARP)
    if warp != 0:
        slope = exp_in_range(c * warp)
        z = fma(slope, z - c, (slope - 1.0) * (1 / warp))
    return z * item(packed, record + STRETCH)


@part
def place(packed: Floats, codes: Floats, first: int, placed: Floats, out: Floats, out_step: int) -> Lanes:
    """For WIDTH points from `first` on, put the coordinates in `placed` (d, WIDTH), and return the trend.

    Unless `out_step` is 0, trend feature f, counted after the centres, goes to out[f × out_step].
    """
    header, record, _, weights = layout_of(packed)
    feature, trend, count = int(item(packed, header + COUNT)), repeat(0.0), codes.shape[1]
    for j in range(len(codes)):
        code = load_some(codes, j * count + first, count - first)
        z, c = standardised(packed, record, code)
        store(placed, j * WIDTH, coordinate(packed, record, z, c))
        for term in range(int(item(packed, record + TERMS))):
            if item(packed, CAPS + j) < math.inf:
                value = if_equal(code, term, 1.0, 0.0)
            else:
                value = c * c if term else z if item(packed, header + UNBOUNDED) else c
            trend = fma(value, item(packed, weights + feature), trend)
            if out_step > 0:
                store(out, feature * out_step, value)
            feature += 1
        record += RECORD
    if out_step > 0:
        store(out, feature * out_step, repeat(1.0))
    return trend


@part
def evaluate(packed: Floats, codes: Floats, first: int, placed: Floats, out: Floats, out_step: int) -> Lanes:
    """The mean at WIDTH points. Unless `out_step` is 0, `out` gets every feature, and then the whole trend."""
    header, _, centres, weights = layout_of(packed)
    count, features = int(item(packed, header + COUNT)), int(item(packed, header + FEATURES))
    trend, constant = place(packed, codes, first, placed, out, out_step), item(packed, weights + features - 1)
    if out_step > 0:
        store(out, features * out_step, trend + constant)
    return kernel_rows(packed, placed, 0, WIDTH, packed, centres, count, out, out_step) + trend + constant


@compiled
def means(packed: Floats, codes: Floats, out: Floats, features: Floats, feature_step: int, block_step: int) -> None:
    """The mean at each point, and unless `feature_step` is 0 also what `evaluate` puts out.

    Feature f of the b-th block of WIDTH points goes to features[f × feature_step + b × block_step].
    """
    placed = aligned(np.empty(len(codes) * WIDTH + 8))
    for first in range(0, len(out), WIDTH):
        block = features[first // WIDTH * block_step :]
        store_some(out, first, len(out) - first, evaluate(packed, codes, first, placed, block, feature_step))


@compiled
def place_centres(packed: Floats, codes: Floats) -> None:
    """Write the coordinates of the centres, which have these codes, into the packed parameters."""
    header, _, centres, _ = layout_of(packed)
    placed, stride = np.empty(len(codes) * WIDTH), int(item(packed, header + STRIDE))
    for first in range(0, codes.shape[1], WIDTH):
        place(packed, codes, first, placed, placed, 0)
        for j in range(len(codes)):
            store(packed, centres + j * stride + first, load_some(placed, j * WIDTH, codes.shape[1] - first))
