"""Whether a gene is admissible, and its output on the table."""

import math

from ..._arrays import Floats
from ..backend.lanes import WIDTH, load, repeat, store, total
from ..backend.parts import part
from ..backend.scratch import on_stack
from ..simd.maths import fma, maximum, minimum
from ..trees.interpreter import (
    ADD,
    BLOCK,
    CONSTANT,
    COS,
    DIVIDE,
    FACTOR,
    LEVEL,
    LINK,
    MAX_NODES,
    MULTIPLY,
    NODE,
    PLOG,
    PSQRT,
    SHIFT,
    SIN,
    SQUARE,
    SUBTRACT,
    VARIABLE,
    forward,
    operate,
)
from .state import PROBES, Pool, Record

# No node may exceed this, and no gene vary by less than its inverse, so that squares and slopes keep their digits.
_LARGEST = 1e30
# An output that varies by less than this share of its mean has lost too many digits.
_LEAST_VARIATION = 1e-4


@part
def arity(operation: float) -> int:
    return 0 if operation < ADD else 2 if operation < SQUARE else 1


@part
def own_shift(shift: float, known: Record) -> bool:
    """Whether a leaf's shift is a constant of its own, and not one that every leaf of that input may have."""
    return shift != known.centre and shift != known.origin


@part
def own_factor(factor: float, known: Record) -> bool:
    return factor != known.unit and factor != known.natural


@part
def operator_range(operation: int, a: float, b: float, c: float, d: float) -> tuple[float, float]:
    """Bounds of an operator with its first operand in [a, b] and its last in [c, d]. NaN at a pole or a cusp."""
    spans_zero = c <= 0 <= d
    if (spans_zero and operation in (DIVIDE, PLOG)) or (operation == PSQRT and c < 0 < d):
        return math.nan, math.nan
    if operation == ADD:
        return a + c, b + d
    if operation == SUBTRACT:
        return a - d, b - c
    if operation == DIVIDE:
        operation, c, d = MULTIPLY, 1 / d, 1 / c
    if operation == MULTIPLY:
        low = minimum(minimum(a * c, a * d), minimum(b * c, b * d))
        return low, maximum(maximum(a * c, a * d), maximum(b * c, b * d))
    at_start, at_end = operate(operation, c, c), operate(operation, d, d)
    low, high = minimum(at_start, at_end), maximum(at_start, at_end)
    if operation in (SIN, COS):
        first_peak = 0.25 if operation == SIN else 0.0
        start, end = c / math.tau - first_peak, d / math.tau - first_peak
        high = 1.0 if math.floor(start) < math.floor(end) else high
        low = -1.0 if math.floor(start + 0.5) < math.floor(end + 0.5) else low
    return 0.0 if operation == SQUARE and spans_zero else low, high


@part
def admit(control: Record, inputs: Record, gene: Record, nodes: Floats) -> bool:
    """Link and measure a new gene. Interval arithmetic has to prove it finite over the whole input range.

    Complexity is the sum of the sizes of all subtrees. A leaf's own shift or factor counts as two more nodes.
    """
    lows, highs, sizes, depths = on_stack(MAX_NODES), on_stack(MAX_NODES), on_stack(MAX_NODES), on_stack(MAX_NODES)
    roots, height, complexity, low, high = on_stack(MAX_NODES), 0, 0.0, 0.0, 0.0
    gene.constants = 0
    for node in range(gene.size):
        operation, shift, factor = int(nodes[node, 0]), nodes[node, SHIFT], nodes[node, FACTOR]
        size, depth = 1.0, 1.0
        if operation == VARIABLE:
            known = inputs[int(nodes[node, LINK])]
            start, end = (known.lower - shift) * factor, (known.upper - shift) * factor
            low, high = minimum(start, end), maximum(start, end)
            own = own_shift(shift, known) + own_factor(factor, known)
            gene.constants += own
            size += 2 * own
        elif operation == LEVEL:
            low, high = 0.0, 1.0
        elif operation == CONSTANT:
            low = high = factor
            gene.constants += 1
        else:
            last = height - 1
            height -= arity(operation)
            nodes[node, LINK] = node - roots[height]
            size += sizes[last] + (sizes[height] if height < last else 0.0)
            depth += maximum(depths[height], depths[last])
            # A wave that turns faster than the runs can follow would fit them by aliasing.
            if operation in (SIN, COS) and high - low > control.widest_angle:
                return False
            low, high = operator_range(operation, lows[height], highs[height], low, high)
            # A function of constants or of one indicator is only a long way to write those.
            if low == high or (height == last and nodes[node - 1, 0] == LEVEL):
                return False
        if not (low > -_LARGEST and high < _LARGEST and depth <= control.max_depth):
            return False
        lows[height], highs[height], sizes[height], depths[height], roots[height] = low, high, size, depth, node
        complexity += size
        height += 1
    gene.complexity, gene.reach, gene.slot = int(complexity), high - low, -1
    return gene.reach > 1 / _LARGEST


@part
def inner_products(outputs: Floats, rows: int, slots: Floats, count: int, products: Floats) -> None:
    """The products of the output in `slots[count]` with those in the earlier slots, four for each pass over it.

    Up to three more entries of `products` are overwritten.
    """
    width = outputs.shape[1]
    own = int(slots[count]) * width
    for first in range(0, count, 4):
        a, b = int(slots[first]) * width, int(slots[min(first + 1, count)]) * width
        c, d = int(slots[min(first + 2, count)]) * width, int(slots[min(first + 3, count)]) * width
        with_a = with_b = with_c = with_d = repeat(0.0)
        for lane in range(0, rows, WIDTH):
            values = load(outputs, own + lane)
            with_a, with_b = fma(values, load(outputs, a + lane), with_a), fma(values, load(outputs, b + lane), with_b)
            with_c, with_d = fma(values, load(outputs, c + lane), with_c), fma(values, load(outputs, d + lane), with_d)
        products[first], products[first + 1] = total(with_a), total(with_b)
        products[first + 2], products[first + 3] = total(with_c), total(with_d)


@part
def centre_output(outputs: Floats, slot: int, table: Floats) -> tuple[float, float, float]:
    """Centre and weight a row of raw values. Returns their mean, standard deviation and covariance with the target."""
    rows, at = table.shape[1], slot * outputs.shape[1]
    sums, squares, products = repeat(0.0), repeat(0.0), repeat(0.0)
    for lane in range(0, rows, WIDTH):
        root = load(table, lane)
        sums = fma(load(outputs, at + lane) * root, root, sums)
    mean = total(sums)
    for lane in range(0, rows, WIDTH):
        centred = (load(outputs, at + lane) - mean) * load(table, lane)
        store(outputs, at + lane, centred)
        squares, products = fma(centred, centred, squares), fma(centred, load(table, rows + lane), products)
    for lane in range(at + rows, at + rows + PROBES, WIDTH):
        store(outputs, lane, load(outputs, lane) - mean)
    return mean, math.sqrt(total(squares)), total(products)


@part
def fetch_output(control: Record, pool: Pool, index: int) -> bool:
    """Have a gene's output in its slot. False if the rows show too little of what it does over the input range."""
    gene, slots, width = pool.genes[index], pool.slots, pool.codes.shape[1]
    control.clock += 1
    if gene.slot < 0 or slots[gene.slot, 0] != index:
        while slots[control.hand, 1] > control.clock - len(slots) // 2:
            control.hand = control.hand + 1 if control.hand + 1 < len(slots) else 0
        gene.slot, slots[control.hand, 0] = control.hand, index
        first, root = index * pool.nodes.shape[1] * NODE, (gene.size - 1) * BLOCK
        for start in range(0, width, BLOCK):
            count = min(BLOCK, width - start)
            forward(pool.nodes, first, gene.size, pool.codes, start, count, pool.tapes)
            for lane in range(0, count, WIDTH):
                store(pool.outputs, gene.slot * width + start + lane, load(pool.tapes, root + lane))
        gene.mean, std, covariance = centre_output(pool.outputs, gene.slot, pool.table)
        gene.scale, gene.fit = 1 / std, covariance / std
    slots[gene.slot, 1] = control.clock
    return gene.reach * gene.scale < control.widest_spread and abs(gene.mean) * gene.scale < 1 / _LEAST_VARIATION


@part
def release_output(control: Record, pool: Pool) -> None:
    """Let the next output overwrite the last one made, whose memory is still in the processor's cache."""
    pool.slots[control.hand, 1] = -len(pool.slots)


@part
def take_gene(control: Record, pool: Pool) -> int:
    """An unused gene."""
    control.free_genes -= 1
    return pool.free[control.free_genes]


@part
def copy_nodes(source: Floats, start: int, stop: int, target: Floats, first: int) -> int:
    """Returns where the copy ends."""
    for node in range(stop - start):
        for field in range(NODE):
            target[first + node, field] = source[start + node, field]
    return first + stop - start
