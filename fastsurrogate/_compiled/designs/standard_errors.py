"""A polynomial's standard deviation at many points. BLAS would make the last bits depend on how many."""

import numpy as np

from ..._arrays import Floats, Ints
from ..backend.jit import compiled
from ..backend.lanes import WIDTH, item, load, load_some, repeat, store, store_some
from ..backend.scratch import aligned
from ..simd.maths import fma, if_equal, sqrt

INPUT, IS_LEVEL, SHIFT, GAIN, BIAS = range(5)


@compiled
def standard_errors(
    leaves: Floats,
    first: Ints,
    second: Ints,
    root: Floats,
    lengths: Ints,
    noise: float,
    unit: float,
    codes: Floats,
    out: Floats,
) -> None:
    """out = `unit` × √(`noise` + |`root` × terms|²), where term k is leaf `first[k]` × leaf `second[k]`.

    Row r of `root` is zero from `lengths[r]` on.
    """
    count, width = len(out), root.shape[1]
    values, terms = aligned(np.empty(len(leaves) * WIDTH + 8)), aligned(np.empty(width * WIDTH + 8))
    for start in range(0, count, WIDTH):
        for k in range(len(leaves)):
            value = load_some(codes, int(leaves[k, INPUT]) * count + start, count - start) - leaves[k, SHIFT]
            if leaves[k, IS_LEVEL]:
                value = if_equal(value, 0.0, 1.0, 0.0)
            store(values, k * WIDTH, fma(value, leaves[k, GAIN], leaves[k, BIAS]))
        for k in range(width):
            store(terms, k * WIDTH, load(values, first[k] * WIDTH) * load(values, second[k] * WIDTH))
        variance = repeat(noise)
        for row in range(0, len(root), 2):
            # Two rows at a time share each load.
            other = row + 1 if row + 1 < len(root) else row
            a = b = repeat(0.0)
            for k in range(lengths[row] if lengths[row] > lengths[other] else lengths[other]):
                term = load(terms, k * WIDTH)
                a, b = fma(term, item(root, row * width + k), a), fma(term, item(root, other * width + k), b)
            variance = fma(a, a, fma(b, b, variance) if other > row else variance)
        store_some(out, start, count - start, sqrt(variance) * unit)
