"""Expression trees as flat postfix programs, and weighted sums of them.

A node is NODE doubles: an operation, a link, a shift and a factor. The leaves are

    CONSTANT   factor
    VARIABLE   (code[link] − shift) × factor
    LEVEL      1 if code[link] equals shift, else 0

An operator's last operand is the node just before it. Its first operand lies `link` nodes back.

A `packed` is a weighted sum: its intercept, then for each tree its weight, its number of nodes, and those nodes.
A `tape` has BLOCK values for each node of a tree, one for each of a block of points.
"""

import numpy as np

from ..._arrays import Floats
from ..backend.jit import compiled
from ..backend.lanes import WIDTH, Lanes, item, load, load_some, repeat, store, store_some
from ..backend.parts import inlined_part, part
from ..backend.scratch import aligned, on_stack
from ..simd.elementary import cos, exp, log, power, sin, tanh
from ..simd.maths import absolute, fma, if_equal, if_less, sqrt

NODE = 4
LINK, SHIFT, FACTOR = 1, 2, 3
BLOCK = 128
# The most nodes in a tree of a fitted sum, for which the routines for one point keep room on the stack.
MAX_NODES = 127

CONSTANT, VARIABLE, LEVEL = range(3)
ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, MINIMUM, MAXIMUM = range(3, 10)
SQUARE, EXP, SIN, COS, TANH, PLOG, PSQRT, LOG, SQRT, NEGATE, ABSOLUTE = range(10, 21)


@inlined_part
def operate(operation: int, a: Lanes, b: Lanes) -> Lanes:
    """One operator, on scalars or `Lanes`. With one operand, `a` and `b` are both that."""
    if operation in (MULTIPLY, SQUARE):
        return a * b
    if operation == ADD:
        return a + b
    if operation == SUBTRACT:
        return a - b
    if operation == DIVIDE:
        return a / b
    if operation == EXP:
        return exp(a)
    if operation == SIN:
        return sin(a)
    if operation == COS:
        return cos(a)
    if operation == TANH:
        return tanh(a)
    if operation in (PLOG, LOG):
        return log(if_equal(a, 0.0, 1.0, absolute(a)) if operation == PLOG else a)
    if operation in (PSQRT, SQRT):
        return sqrt(absolute(a) if operation == PSQRT else a)
    if operation == POWER:
        return power(a, b)
    if operation == MINIMUM:
        return if_less(b, a, b, if_equal(b, b, a, b))
    if operation == MAXIMUM:
        return if_less(a, b, b, if_equal(b, b, a, b))
    return -a if operation == NEGATE else absolute(a)


@inlined_part
def pass_back(operation: int, a: Lanes, b: Lanes, value: Lanes, slope: Lanes) -> tuple[Lanes, Lanes]:
    """The chain rule: from the slope in a node's value to those in its operands."""
    if operation == MULTIPLY:
        return slope * b, slope * a
    if operation == ADD:
        return slope, slope
    if operation == SUBTRACT:
        return slope, -slope
    if operation == DIVIDE:
        return slope / b, -(slope / b) * value
    if operation == POWER:
        return slope * b * power(a, b - 1.0), if_equal(value, 0.0, 0.0, slope * value * log(absolute(a)))
    if operation in (MINIMUM, MAXIMUM):
        return if_equal(value, b, 0.0, slope), if_equal(value, b, slope, 0.0)
    if operation == SQUARE:
        slope *= a + a
    elif operation == EXP:
        slope *= value
    elif operation == SIN:
        slope *= cos(a)
    elif operation == COS:
        slope *= -sin(a)
    elif operation == TANH:
        slope *= 1.0 - value * value
    elif operation in (NEGATE, ABSOLUTE):
        slope = -slope if operation == NEGATE else if_less(a, 0.0, -slope, slope)
    else:
        slope = if_equal(a, 0.0, 0.0, (slope if operation in (PLOG, LOG) else slope * value * 0.5) / a)
    return slope, slope


@part
def forward(nodes: Floats, first: int, size: int, codes: Floats, start: int, count: int, tape: Floats) -> None:
    """Fill the tape for `count` ≤ BLOCK columns of `codes` from `start`. The tree begins at flat offset `first`."""
    for node in range(size):
        at, own = first + node * NODE, node * BLOCK
        operation, link = int(item(nodes, at)), int(item(nodes, at + LINK))
        shift, factor = item(nodes, at + SHIFT), item(nodes, at + FACTOR)
        row, left, right = link * codes.shape[1] + start, own - link * BLOCK, own - BLOCK
        if operation == VARIABLE and count == BLOCK:
            for lane in range(0, BLOCK, WIDTH):
                store(tape, own + lane, (load(codes, row + lane) - shift) * factor)
        elif operation == VARIABLE:
            for lane in range(0, count, WIDTH):
                store(tape, own + lane, (load_some(codes, row + lane, count - lane) - shift) * factor)
        elif operation in (MULTIPLY, SQUARE):
            for lane in range(0, count, WIDTH):
                store(tape, own + lane, load(tape, left + lane) * load(tape, right + lane))
        elif operation in (ADD, SUBTRACT):
            sign = 1.0 if operation == ADD else -1.0
            for lane in range(0, count, WIDTH):
                store(tape, own + lane, fma(load(tape, right + lane), sign, load(tape, left + lane)))
        elif operation == LEVEL:
            for lane in range(0, count, WIDTH):
                store(tape, own + lane, if_equal(load_some(codes, row + lane, count - lane), shift, 1.0, 0.0))
        elif operation == CONSTANT:
            for lane in range(0, count, WIDTH):
                store(tape, own + lane, repeat(factor))
        else:
            for lane in range(0, count, WIDTH):
                store(tape, own + lane, operate(operation, load(tape, left + lane), load(tape, right + lane)))


@part
def backward(nodes: Floats, first: int, size: int, weight: float, count: int, tape: Floats, slopes: Floats) -> None:
    """After `forward`, fill a second tape with the slope of weight × tree in each node's value."""
    for lane in range(0, count, WIDTH):
        store(slopes, (size - 1) * BLOCK + lane, repeat(weight))
    for node in range(size - 1, 0, -1):
        operation, own = int(item(nodes, first + node * NODE)), node * BLOCK
        if operation >= ADD:
            back = int(item(nodes, first + node * NODE + LINK)) * BLOCK
            for at in range(own, own + count, WIDTH):
                a, b = load(tape, at - back), load(tape, at - BLOCK)
                left, right = pass_back(operation, a, b, load(tape, at), load(slopes, at))
                store(slopes, at - back, left)
                store(slopes, at - BLOCK, right)


@compiled
def sum_means(packed: Floats, largest: int, codes: Floats, out: Floats) -> None:
    """The sum at each column of `codes`. No tree has over `largest` nodes."""
    tape, sums = aligned(np.empty(largest * BLOCK + 8)), on_stack(BLOCK)
    for start in range(0, codes.shape[1], BLOCK):
        count = min(BLOCK, codes.shape[1] - start)
        for lane in range(0, count, WIDTH):
            store(sums, lane, repeat(item(packed, 0)))
        at = 1
        while at < len(packed):
            weight, size = item(packed, at), int(item(packed, at + 1))
            forward(packed, at + 2, size, codes, start, count, tape)
            for lane in range(0, count, WIDTH):
                store(sums, lane, fma(load(tape, (size - 1) * BLOCK + lane), weight, load(sums, lane)))
            at += 2 + size * NODE
        for lane in range(0, count, WIDTH):
            store_some(out, start + lane, count - lane, load(sums, lane))


@compiled
def add_gradients(packed: Floats, largest: int, codes: Floats, out: Floats) -> None:
    """Add the sum's gradient at each column of `codes` to that column of `out`."""
    tape, slopes = aligned(np.empty(largest * BLOCK + 8)), aligned(np.empty(largest * BLOCK + 8))
    for start in range(0, codes.shape[1], BLOCK):
        count = min(BLOCK, codes.shape[1] - start)
        at = 1
        while at < len(packed):
            size = int(item(packed, at + 1))
            forward(packed, at + 2, size, codes, start, count, tape)
            backward(packed, at + 2, size, item(packed, at), count, tape, slopes)
            at += 2
            for node in range(size):
                if item(packed, at) == VARIABLE:
                    row = int(item(packed, at + LINK)) * codes.shape[1] + start
                    for lane in range(0, count, WIDTH):
                        so_far = load_some(out, row + lane, count - lane)
                        slope = fma(load(slopes, node * BLOCK + lane), item(packed, at + FACTOR), so_far)
                        store_some(out, row + lane, count - lane, slope)
                at += NODE


@inlined_part
def forward_point(packed: Floats, first: int, size: int, code: Floats, values: Floats) -> float:
    value = 0.0
    for node in range(size):
        at = first + node * NODE
        operation, link = int(item(packed, at)), int(item(packed, at + LINK))
        if operation == VARIABLE:
            value = (item(code, link) - item(packed, at + SHIFT)) * item(packed, at + FACTOR)
        elif operation == LEVEL:
            value = if_equal(item(code, link), item(packed, at + SHIFT), 1.0, 0.0)
        elif operation == CONSTANT:
            value = item(packed, at + FACTOR)
        else:
            value = operate(operation, item(values, node - link), value)
        values[node] = value
    return value


@part
def point_mean(packed: Floats, code: Floats) -> float:
    values, mean, at = on_stack(MAX_NODES), item(packed, 0), 1
    while at < len(packed):
        size = int(item(packed, at + 1))
        mean = fma(forward_point(packed, at + 2, size, code, values), item(packed, at), mean)
        at += 2 + size * NODE
    return mean


@part
def point_gradient(packed: Floats, code: Floats, out: Floats) -> None:
    values, slopes, first = on_stack(MAX_NODES), on_stack(MAX_NODES), 3
    for position in range(len(out)):
        out[position] = 0.0
    while first < len(packed):
        size = int(item(packed, first - 1))
        forward_point(packed, first, size, code, values)
        slopes[size - 1] = item(packed, first - 2)
        for node in range(size - 1, -1, -1):
            at = first + node * NODE
            operation, link = int(item(packed, at)), int(item(packed, at + LINK))
            if operation == VARIABLE:
                out[link] += slopes[node] * item(packed, at + FACTOR)
            elif operation >= ADD:
                a, b = values[node - link], values[node - 1]
                slopes[node - link], slopes[node - 1] = pass_back(operation, a, b, values[node], slopes[node])
        first += 2 + size * NODE
