"""Random genes, crossover and mutation. In postfix order a subtree is a slice, so each change is a splice."""

import math

from ..._arrays import Floats
from ..backend.parts import part
from ..backend.scratch import on_stack
from ..trees.interpreter import CONSTANT, FACTOR, LEVEL, LINK, MAX_NODES, SHIFT, VARIABLE
from .genes import admit, arity, copy_nodes, take_gene
from .scoring import add_gene, drop_gene
from .state import SPARE_GENES, Pool, Record, below, uniform

_CONSTANT_LEAVES, _CONSTANT_OPERANDS = 0.1, 0.35
_DOUBLE_WRAPS = 0.5
_WHOLE_GENE_CROSSOVERS = 0.2
_REPLACEMENTS = 0.8
# Mutations of one gene, and then of the list of genes. All are equally likely.
_REGROW, _SWAP, _WRAP, _UNWRAP, _JOLT, _EXTEND, _NEW_GENE, _DROP_GENE = range(8)


@part
def set_node(nodes: Floats, node: int, operation: int, link: int, shift: float, factor: float) -> None:
    nodes[node, 0], nodes[node, LINK], nodes[node, SHIFT], nodes[node, FACTOR] = operation, link, shift, factor


@part
def _set_leaf(control: Record, inputs: Record, row: int, constants: float, nodes: Floats, node: int) -> None:
    """A standard leaf of input `row`, or for a negative row a random leaf, a constant with the chance `constants`."""
    if row < 0 and uniform(control) < constants:
        return set_node(nodes, node, CONSTANT, 0, 0.0, (below(control, 61) - 30) / 10)
    row = below(control, len(inputs)) if row < 0 else row
    known = inputs[row]
    if known.levels:
        return set_node(nodes, node, LEVEL, row, float(below(control, known.levels)), 0.0)
    if uniform(control) < 0.5:
        return set_node(nodes, node, VARIABLE, row, known.centre, known.unit)
    return set_node(nodes, node, VARIABLE, row, known.origin, known.natural)


@part
def _random_function(control: Record) -> int:
    return control.functions[below(control, control.function_count)]


@part
def _grow(control: Record, inputs: Record, nodes: Floats, depth: int, full: bool) -> int:
    """Write a random tree into the end of `nodes`, from the root backwards. Returns where it starts."""
    depths, waiting, node = on_stack(MAX_NODES), 1, len(nodes)
    depths[0] = depth
    while waiting:
        node, waiting = node - 1, waiting - 1
        left = depths[waiting]
        if left > 1 and node >= waiting + 2 and (full or left == depth or uniform(control) < 0.5):
            operation = _random_function(control)
            set_node(nodes, node, operation, 0, 0.0, 0.0)
            depths[waiting] = depths[waiting + arity(operation) - 1] = left - 1
            waiting += arity(operation)
        else:
            _set_leaf(control, inputs, -1, _CONSTANT_LEAVES, nodes, node)
    return node


@part
def _subtree_start(nodes: Floats, root: int) -> int:
    while arity(nodes[root, 0]):
        root -= int(nodes[root, LINK])
    return root


@part
def splice(control: Record, pool: Pool, base: int, start: int, stop: int, donor: int, first: int, end: int) -> int:
    """A new gene: `base` with its nodes from `start` to `stop` replaced by the donor's from `first` to `end`.

    Returns 0 if that changes nothing or is not admissible.
    """
    same = stop - start == end - first
    for node in range(end - first if same else 0):
        old, new = pool.nodes[base, start + node], pool.nodes[donor, first + node]
        same &= old[0] == new[0] and (old[LINK], old[SHIFT], old[FACTOR]) == (new[LINK], new[SHIFT], new[FACTOR])
    size = pool.genes[base].size
    if same or first == end or size + (end - first) - (stop - start) > pool.nodes.shape[1]:
        return 0
    index = take_gene(control, pool)
    gene, nodes = pool.genes[index], pool.nodes[index]
    copy_nodes(pool.nodes[base], 0, start, nodes, 0)
    after = copy_nodes(pool.nodes[donor], first, end, nodes, start)
    gene.size = copy_nodes(pool.nodes[base], stop, size, nodes, after)
    if admit(control, pool.inputs, gene, nodes):
        return index
    control.free_genes += 1
    return 0


@part
def random_gene(control: Record, pool: Pool, depth: int) -> int:
    """Ramped half-and-half: any depth up to `depth`, and half of the trees full. 0 if it is not admissible."""
    first = _grow(control, pool.inputs, pool.nodes[0], 1 + below(control, depth), uniform(control) < 0.5)
    return splice(control, pool, 0, 0, 0, 0, first, pool.nodes.shape[1])


@part
def _replace(control: Record, child: Record, gram: Floats, position: int, gene: int) -> bool:
    """Sometimes the old gene stays too, and least squares decides between them."""
    if gene:
        if uniform(control) < _REPLACEMENTS:
            drop_gene(child, gram, position)
        add_gene(child, gene)
    return gene > 0


@part
def cross(control: Record, pool: Pool, child: Record, gram: Floats, mate: Record) -> bool:
    """Give the copy of one parent whole genes of the other, or a subtree. Returns whether it changed."""
    if uniform(control) < _WHOLE_GENE_CROSSOVERS:
        for _ in range(SPARE_GENES):
            gift, new = mate.genes[below(control, mate.count)], True
            for position in range(child.count):
                new &= child.genes[position] != gift
            if new:
                add_gene(child, gift)
        return child.count > child.known
    position, donor = below(control, child.count), int(mate.genes[below(control, mate.count)])
    base = int(child.genes[position])
    root, given = below(control, pool.genes[base].size), below(control, pool.genes[donor].size)
    start, first = _subtree_start(pool.nodes[base], root), _subtree_start(pool.nodes[donor], given)
    gene = splice(control, pool, base, start, root + 1, donor, first, given + 1)
    return _replace(control, child, gram, position, gene)


@part
def _jolt(control: Record, inputs: Record, leaf: Floats) -> None:
    """Move one of a leaf's constants far enough for tuning to find another optimum."""
    known, step = inputs[int(leaf[LINK])], 2 * uniform(control) - 1
    if leaf[0] == VARIABLE and uniform(control) < 0.5:
        leaf[SHIFT] += step * (known.upper - known.lower) / 2
    elif leaf[0] != LEVEL:
        leaf[FACTOR] *= math.exp(1.5 * step) * (-1 if uniform(control) < 0.2 else 1)


@part
def _wrap(control: Record, pool: Pool, nodes: Floats, start: int, stop: int) -> tuple[int, int]:
    """Put a subtree under one or two new operators in the scratch gene. Returns where that starts and ends.

    Two at once reach forms such as exp(−x²), whose intermediate steps would fit too badly to survive.
    """
    scratch, first, end = pool.nodes[0], 2, 2 + stop - start
    if end + 4 > len(scratch):
        return 0, 0
    copy_nodes(nodes, start, stop, scratch, first)
    for _ in range(1 + (uniform(control) < _DOUBLE_WRAPS)):
        operation = _random_function(control)
        if arity(operation) == 2:
            before = uniform(control) < 0.5
            _set_leaf(control, pool.inputs, -1, _CONSTANT_OPERANDS, scratch, first - 1 if before else end)
            first, end = first - before, end + 1 - before
        set_node(scratch, end, operation, 0, 0.0, 0.0)
        end += 1
    return first, end


@part
def mutate(control: Record, pool: Pool, child: Record, gram: Floats) -> bool:
    """Returns whether the child changed."""
    kind, position = below(control, _DROP_GENE + 1), below(control, child.count)
    if kind == _DROP_GENE:
        drop_gene(child, gram, position)
        return child.count > 0
    if kind == _NEW_GENE:
        gene = random_gene(control, pool, min(control.max_depth, 3))
        add_gene(child, gene)
        return gene > 0
    base = int(child.genes[position])
    size, nodes, scratch = pool.genes[base].size, pool.nodes[base], pool.nodes[0]
    root = size - 1 if kind == _EXTEND else below(control, size)
    start, operation = _subtree_start(nodes, root), _random_function(control)
    stop, donor, first, end = root + 1, 0, 0, 1
    if kind == _REGROW:
        depth = 1 + below(control, min(control.max_depth, 3))
        first, end = _grow(control, pool.inputs, scratch, depth, False), len(scratch)
    elif kind == _UNWRAP:
        end = start + 1 + below(control, root - start)
        donor, first = base, _subtree_start(nodes, end - 1)
    elif kind == _JOLT:
        stop = start + 1
        copy_nodes(nodes, start, stop, scratch, 0)
        _jolt(control, pool.inputs, scratch[0])
    elif kind == _SWAP and start == root:
        same_input = nodes[root, 0] != CONSTANT and uniform(control) < 0.5
        _set_leaf(control, pool.inputs, int(nodes[root, LINK]) if same_input else -1, _CONSTANT_LEAVES, scratch, 0)
    elif kind == _SWAP:
        if arity(operation) != arity(nodes[root, 0]) or operation == nodes[root, 0]:
            return False
        start = root
        set_node(scratch, 0, operation, 0, 0.0, 0.0)
    else:
        first, end = _wrap(control, pool, nodes, start, stop)
    return _replace(control, child, gram, position, splice(control, pool, base, start, stop, donor, first, end))
