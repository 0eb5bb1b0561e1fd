"""A kernel expansion laid out for one point at a time: inputs and centres lie across the lanes.

Each of these starts on a cache line, and none depends on the processor:

- the kernel's spec, and then the HEADER values;
- for each LINE inputs, a record of RECORD lines, with a lane per input;
- for each PANEL centres, a row of their coordinates per input, and a row of their weights;
- the trend's weights;
- for a standard deviation, the whitening matrix in strips of LINE rows, of which the first may be short. A strip
  has its columns up to the diagonal, in a multiple of four, and then each row's signed gain.
"""

import math

import numpy as np

from ..._arrays import Floats
from ..backend.lanes import LINE
from ..backend.parts import inlined_part
from . import expansion as batch
from . import products
from .kernels import CAPS, INPUTS, LOG2_E

COUNT, NUMERIC, WARPS, UNBOUNDED, CONSTANT, TREND, DEPTH, WHITENING, PRIOR, NOISE, UNIT = range(11)
HEADER = 2 * LINE
# With z and c as in `expansion` and e = 2^−(HALVINGS c), the coordinate is
# (e − 1) (BEND + STRETCH (z − c)) + STRETCH (z − WARPED c), and the trend is ON_Z z + ON_C c + ON_SQUARE c².
CENTRE, PER_CODE, LOW, HIGH, HALVINGS, STRETCH, BEND, WARPED, ON_Z, ON_C, ON_SQUARE, TERMS, RECORD = range(
    0, 13 * LINE, LINE
)
PANEL = 32


@inlined_part
def sections(inputs: int) -> tuple[int, int, int]:
    """Where the header, the records and the centres start."""
    header = (CAPS + inputs + LINE - 1) & -LINE
    return header, header + HEADER, header + HEADER + ((inputs + LINE - 1) & -LINE) * (RECORD // LINE)


@inlined_part
def centre_at(centre: int, inputs: int) -> int:
    """Where a centre's first coordinate is, from the start of the centres."""
    return (centre & -PANEL) * (inputs + 1) + (centre & (PANEL - 1))


def repack(packed: Floats, whitening: Floats | None = None, spread: Floats | None = None) -> Floats:
    """From the arrays that `expansion` and `products` take. The length is a whole number of lines."""
    inputs = int(packed[INPUTS])
    sizes = [CAPS + inputs, batch.HEADER, batch.RECORD * inputs]
    spec, given, records, rest = np.split(packed, np.cumsum(sizes))
    count, stride, features = (int(given[k]) for k in (batch.COUNT, batch.STRIDE, batch.FEATURES))
    centres, weights, trend = np.split(rest[: inputs * stride + features], np.cumsum([inputs * stride, count]))
    records, numeric, header = records.reshape(inputs, -1).T, spec[CAPS:] == math.inf, np.zeros(HEADER)
    pieces = [_in_lines(spec), header, _records(records, numeric, trend, bool(given[batch.UNBOUNDED]))]
    rows = np.zeros((inputs + 1, count + -count % PANEL))
    rows[:-1, :count], rows[-1, :count] = centres.reshape(inputs, stride)[:, :count], weights
    pieces.append(rows.reshape(inputs + 1, -1, PANEL).swapaxes(0, 1).ravel())
    header[TREND] = sum(map(len, pieces))
    pieces.append(_in_lines(trend))
    header[[COUNT, NUMERIC, CONSTANT]] = count, numeric.all(), trend[-1]
    header[[WARPS, UNBOUNDED]] = records[batch.WARP].any(), given[batch.UNBOUNDED]
    if whitening is not None and spread is not None:
        header[[DEPTH, PRIOR, NOISE, UNIT]] = spread[[products.DEPTH, products.PRIOR, products.NOISE, products.UNIT]]
        header[WHITENING] = sum(map(len, pieces))
        gains = np.where(np.arange(header[DEPTH]) < count, -1, 1) * spread[products.GAIN]
        pieces += [_strip(whitening, gains, reach) for reach in range(len(gains), 0, -LINE)[::-1]]
    return np.concatenate(pieces)


def _in_lines(values: Floats) -> Floats:
    return np.append(values, np.zeros(-len(values) % LINE))


def _records(given: Floats, numeric: np.ndarray, trend: Floats, unbounded: bool) -> Floats:
    warp, stretch, terms = given[batch.WARP], given[batch.STRETCH], given[batch.TERMS].astype(int)
    first = np.cumsum(terms) - terms
    line, square = (np.where(numeric & (terms > k), trend.take(first + k, mode="clip"), 0.0) for k in (0, 1))
    fields = {
        CENTRE: given[batch.CENTRE],
        PER_CODE: 1 / given[batch.SCALE],
        LOW: given[batch.LOW],
        HIGH: given[batch.HIGH],
        HALVINGS: -warp * LOG2_E,
        STRETCH: stretch,
        BEND: np.divide(stretch, warp, out=np.zeros(len(warp)), where=warp != 0),
        WARPED: warp != 0,
        ON_Z: line * unbounded,
        ON_C: line * (not unbounded),
        ON_SQUARE: square,
        TERMS: terms,
    }
    return np.stack([_in_lines(fields[at]).reshape(-1, LINE) for at in range(0, RECORD, LINE)], axis=1).ravel()


def _strip(whitening: Floats, gains: Floats, reach: int) -> Floats:
    rows = slice(max(reach - LINE, 0), reach)
    strip, height = np.zeros((reach + -reach % 4 + 1, LINE)), reach - rows.start
    strip[:reach, :height], strip[-1, :height] = whitening[rows, :reach].T, gains[rows]
    return strip.ravel()
