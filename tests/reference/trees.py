"""Expression trees as nested tuples, (name, *operands), evaluated by recursion.

The leaves are ("constant", value), ("variable", row, shift, factor) and ("level", row, code).
"""

import numpy as np

LEAVES = ("constant", "variable", "level")
BINARY = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "power": lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, np.power(a, b)),
    "minimum": np.minimum,
    "maximum": np.maximum,
}
UNARY = {
    "square": np.square,
    "exp": np.exp,
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
    "plog": lambda a: np.where(a == 0, 0.0, np.log(np.abs(a))),
    "psqrt": lambda a: np.sqrt(np.abs(a)),
    "log": np.log,
    "sqrt": np.sqrt,
    "negate": np.negative,
    "absolute": np.abs,
}


@np.errstate(all="ignore")
def operate(name, *operands):
    return (BINARY | UNARY)[name](*operands)


def evaluate(tree, rows):
    name, *rest = tree
    if name == "constant":
        return np.full(rows.shape[1], rest[0], dtype=rows.dtype)
    if name == "variable":
        return operate("multiply", operate("subtract", rows[rest[0]], rest[1]), rest[2])
    if name == "level":
        return (rows[rest[0]] == rest[1]).astype(rows.dtype)
    return operate(name, *(evaluate(operand, rows) for operand in rest))


def nested(nodes):
    """From postfix nodes (name, row, shift, factor). Fails unless they make exactly one tree."""
    stack = []
    for name, row, shift, factor in nodes:
        leaves = {"constant": (factor,), "variable": (row, shift, factor), "level": (row, shift)}
        operands = leaves[name] if name in leaves else [stack.pop() for _ in range(1 + (name in BINARY))][::-1]
        stack.append((name, *operands))
    (tree,) = stack
    return tree


def subtrees(tree):
    yield tree
    for operand in () if tree[0] in LEAVES else tree[1:]:
        yield from subtrees(operand)


def depth(tree):
    return 1 if tree[0] in LEAVES else 1 + max(map(depth, tree[1:]))


def complexity(tree):
    """The sum of the sizes of all subtrees."""
    return sum(len(list(subtrees(subtree))) for subtree in subtrees(tree))


def least_squares(outputs, target):
    """The intercept and the weights of the rows of `outputs`, and the residuals."""
    design = np.column_stack([np.ones(len(target)), *outputs])
    sizes = np.abs(design).max(axis=0)
    weights = np.linalg.lstsq(design / sizes, target)[0] / sizes
    return weights, target - design @ weights
