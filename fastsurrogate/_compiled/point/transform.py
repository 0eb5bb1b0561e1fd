"""A response's inverse transform, and its slope, at one value.

Each is a `program`: its number of nodes, and then the nodes of a tree whose one variable is the modelled value.
The C library's functions are quicker on one value than those written for `Lanes`.
"""

import math

from ..._arrays import Floats
from ..backend.lanes import item
from ..backend.parts import inlined_part, part
from ..backend.scratch import on_stack
from ..trees import interpreter as tree
from ..trees.interpreter import FACTOR, LINK, MAX_NODES, NODE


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
def inverse_at(programs: Floats, start: int, z: float) -> float:
    """Run the program that begins at `start`."""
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
def slope_at(programs: Floats, start: int, z: float) -> float:
    """Run the program that follows the one at `start`."""
    return inverse_at(programs, start + 1 + NODE * int(item(programs, start)), z)
