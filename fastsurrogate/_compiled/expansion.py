"""A kernel expansion, Σ weight × feature, at many points.

The features are the kernel at each of n centres, then the trend's terms input by input, then the constant 1.

A `body` array holds the whole function. It starts with the kernel's spec. Then come the HEADER values, a
record of RECORD values per input, a padded row per input of the centres' coordinates, and the weights.

An input's code x is standardised to z = (x − centre) / scale, and c is z held between `low` and `high`.
The kernel's coordinate is stretch × z, or with a bend b, stretch × ((exp(b c) − 1) / b + exp(b c) (z − c)).
A numeric input has up to two trend terms, c (or z, where the header says `unbounded`) and c²; a categorical input
has none or an indicator per level.
"""

import math
from typing import Any

import numpy as np

from .._arrays import Floats
from .jit import compiled
from .kernels import CAPS, INPUTS, kernel_rows
from .lanes import WIDTH, Lanes, item, load_some, repeat, store, store_some
from .maths import exp_in_range, fma, if_equal, maximum, minimum
from .parts import inlined_part, part
from .scratch import aligned

COUNT, STRIDE, FEATURES, UNBOUNDED, HEADER = range(5)
CENTRE, SCALE, STRETCH, BEND, LOW, HIGH, TERMS, RECORD = range(8)

_FARTHEST = 1e150  # Its square is finite.


@inlined_part
def layout_of(body: Floats) -> tuple[int, int, int, int]:
    """Where the header, the records, the centres and the weights start."""
    inputs = int(item(body, INPUTS))
    header = CAPS + inputs
    centres = header + HEADER + RECORD * inputs
    return header, header + HEADER, centres, centres + inputs * int(item(body, header + STRIDE))


@inlined_part
def standardised(body: Floats, record: int, code: Any) -> tuple[Any, Any]:
    """z and c, for one code or for `Lanes`."""
    z = (code - item(body, record + CENTRE)) * (1 / item(body, record + SCALE))
    z = minimum(maximum(z, -_FARTHEST), _FARTHEST)
    return z, minimum(maximum(z, item(body, record + LOW)), item(body, record + HIGH))


@inlined_part
def coordinate(body: Floats, record: int, z: Any, c: Any) -> Any:
    bend = item(body, record + BEND)
    if bend != 0:
        slope = exp_in_range(c * bend)
        z = fma(slope, z - c, (slope - 1.0) * (1 / bend))
    return z * item(body, record + STRETCH)


@part
def place(body: Floats, codes: Floats, first: int, placed: Floats, out: Floats, out_step: int) -> Lanes:
    """For WIDTH points from `first` on, put the coordinates in `placed` (d, WIDTH), and return the trend.

    Unless `out_step` is 0, trend feature f, counted after the centres, goes to out[f × out_step].
    """
    header, record, _, weights = layout_of(body)
    feature, trend, count = int(item(body, header + COUNT)), repeat(0.0), codes.shape[1]
    for j in range(len(codes)):
        code = load_some(codes, j * count + first, count - first)
        z, c = standardised(body, record, code)
        store(placed, j * WIDTH, coordinate(body, record, z, c))
        for term in range(int(item(body, record + TERMS))):
            if item(body, CAPS + j) < math.inf:
                value = if_equal(code, term, 1.0, 0.0)
            else:
                value = c * c if term else z if item(body, header + UNBOUNDED) else c
            trend = fma(value, item(body, weights + feature), trend)
            if out_step > 0:
                store(out, feature * out_step, value)
            feature += 1
        record += RECORD
    if out_step > 0:
        store(out, feature * out_step, repeat(1.0))
    return trend


@part
def evaluate(body: Floats, codes: Floats, first: int, placed: Floats, out: Floats, out_step: int) -> Lanes:
    """The mean at WIDTH points. Unless `out_step` is 0, `out` gets every feature, and then the whole trend."""
    header, _, centres, weights = layout_of(body)
    count, features = int(item(body, header + COUNT)), int(item(body, header + FEATURES))
    trend, constant = place(body, codes, first, placed, out, out_step), item(body, weights + features - 1)
    if out_step > 0:
        store(out, features * out_step, trend + constant)
    return kernel_rows(body, placed, 0, WIDTH, body, centres, count, out, out_step) + trend + constant


@compiled
def means(body: Floats, codes: Floats, out: Floats, features: Floats, feature_step: int, block_step: int) -> None:
    """The mean at each point, and unless `feature_step` is 0 also what `evaluate` puts out.

    Feature f of the b-th block of WIDTH points goes to features[f × feature_step + b × block_step].
    """
    placed = aligned(np.empty(len(codes) * WIDTH + 8))
    for first in range(0, len(out), WIDTH):
        block = features[first // WIDTH * block_step :]
        store_some(out, first, len(out) - first, evaluate(body, codes, first, placed, block, feature_step))


@compiled
def place_centres(body: Floats, codes: Floats) -> None:
    """Write the coordinates of the centres, which have these codes, into the body."""
    header, _, centres, _ = layout_of(body)
    placed, stride = np.empty(len(codes) * WIDTH), int(item(body, header + STRIDE))
    for first in range(0, codes.shape[1], WIDTH):
        place(body, codes, first, placed, placed, 0)
        for j in range(len(codes)):
            store(body, centres + j * stride + first, load_some(placed, j * WIDTH, codes.shape[1] - first))
