"""A response's inverse transform at one value, with the slope and the factor for a standard deviation.

Each of the three is a program: its number of nodes, and then the nodes of a tree whose one variable is the modelled
value. Simpler programs, or for the identity none, serve between two such values, where a range has no effect.
The C library's functions are quicker on one value than those written for `Lanes`.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..._arrays import Floats
from ..backend.lanes import item
from ..backend.parts import inlined_part, part
from ..backend.scratch import on_stack
from ..trees import interpreter as tree
from ..trees.interpreter import FACTOR, LINK, MAX_NODES, NODE

INVERSE, SLOPE, SPREAD = range(3)
# A packed transform starts with those two values, and then has the offset of each program, or 0.
_LOW, _HIGH, _WITHIN, _BEYOND, _PROGRAMS = 0, 1, 2, 5, 8


def pack_transform(ends: tuple[float, float], within: Sequence[Floats], beyond: Sequence[Floats]) -> Floats:
    """From the three trees' nodes. `within` is empty for the identity."""
    programs = [np.append(nodes.size // NODE, nodes) for nodes in (*within, *beyond)]
    starts = np.cumsum([_PROGRAMS, *map(len, programs)])[:-1]
    return np.concatenate([ends, np.zeros(3 - len(within)), starts, *programs])


@inlined_part
def _operate(operation: int, a: float, b: float) -> float:
    if operation == tree.EXP:
        return math.exp(a)
    if operation == tree.MULTIPLY or operation == tree.SQUARE:
        return a * b
    if operation == tree.ADD or operation == tree.SUBTRACT:
        return a + b if operation == tree.ADD else a - b
    if operation == tree.DIVIDE:
        return a / b
    if operation == tree.MAXIMUM or operation == tree.MINIMUM:
        return b if (a < b if operation == tree.MAXIMUM else b < a) or b != b else a
    if operation == tree.LOG:
        return math.log(a)
    if operation == tree.SQRT:
        return math.sqrt(a)
    if operation == tree.POWER:
        return a**b
    if operation == tree.TANH:
        return math.tanh(a)
    return -a if operation == tree.NEGATE else abs(a)


@part
def _run(programs: Floats, start: int, z: float) -> float:
    values, value = on_stack(MAX_NODES), z
    for node in range(int(item(programs, start))):
        at = start + 1 + node * NODE
        operation = int(item(programs, at))
        if operation < tree.ADD:
            value = item(programs, at + FACTOR) if operation == tree.CONSTANT else z
        else:
            value = _operate(operation, item(values, node - int(item(programs, at + LINK))), value)
        values[node] = value
    return value


@inlined_part
def undo(programs: Floats, start: int, which: int, z: float) -> float:
    """One function of the transform that is packed from `start` on. A `start` of 0 stands for the identity."""
    if start:
        within = item(programs, start + _LOW) <= z <= item(programs, start + _HIGH)
        if not within or item(programs, start + _WITHIN):
            return _run(programs, start + int(item(programs, start + which + (_WITHIN if within else _BEYOND))), z)
    return z if which == INVERSE else 1.0
