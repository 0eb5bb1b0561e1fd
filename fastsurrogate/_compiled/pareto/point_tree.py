"""A k-d tree of points, to tell whether any of them beats another. Of equal points the lowest key wins."""

from ..._arrays import Bools, Floats, Ints
from ..backend.jit import compiled
from ..backend.lanes import WIDTH, item, load
from ..backend.masks import EVERY_LANE, at_most, highest_bit
from ..backend.parts import inlined_part


@inlined_part
def _partition(values: Floats, order: Ints, start: int, stop: int, pivot: float, equal_too: bool) -> int:
    """Move the values below `pivot` to the front, without a branch, and return where they end."""
    for position in range(start, stop):
        value, point = item(values, position), order[position]
        values[position], order[position] = item(values, start), order[start]
        values[start], order[start] = value, point
        start += (value < pivot) | (equal_too & (value == pivot))
    return start


@compiled
def halve_groups(objective: Floats, order: Ints, span: int, values: Floats) -> None:
    """In each group of `span` entries of `order`, put the half with the lower `objective` first."""
    seed = 1
    for position in range(len(order)):
        values[position] = item(objective, order[position])
    for group in range(0, len(order), span):
        start, middle, stop = group, group + span // 2, min(group + span, len(order))
        while start < middle < stop:
            seed = seed * 48271 % 2147483647
            pivot = item(values, start + (seed * (stop - start) >> 31))
            cut = _partition(values, order, start, stop, pivot, False)
            if cut == start:
                start = _partition(values, order, start, stop, pivot, True)
            elif cut <= middle:
                start = cut
            else:
                stop = cut


@inlined_part
def _beats(tree: Floats, keys: Ints, rival: int, values: Floats, point: int, key: int) -> bool:
    objectives, count = values.shape
    at_most_all, below_any = True, keys[rival] < key
    for objective in range(objectives):
        theirs = item(tree, (rival // WIDTH * objectives + objective) * WIDTH + rival % WIDTH)
        own = item(values, objective * count + point)
        at_most_all, below_any = at_most_all & (theirs <= own), below_any | (theirs < own)
    return at_most_all & below_any


@compiled
def search_tree(
    tree: Floats, children: Ints, keys: Ints, values: Floats, own_keys: Ints, stack: Ints, unbeaten: Bools
) -> None:
    """Mark the points, with `values` (k, m) and `own_keys`, that no point of the tree beats.

    `tree` is (nodes, k, WIDTH). The first nodes hold the points; any other holds the lowest corners of the nodes
    from `children[node]` on, and the last is the root. A point need only visit the corners that are at most itself.
    """
    nodes, objectives, _ = tree.shape
    recent, count = 0, len(own_keys)
    for point in range(count):
        beaten = _beats(tree, keys, recent, values, point, own_keys[point])
        stack[0], waiting = nodes - 1, 1
        while waiting != 0 and not beaten:
            waiting -= 1
            node, lanes = stack[waiting], EVERY_LANE
            for objective in range(objectives):
                corners = load(tree, (node * objectives + objective) * WIDTH)
                lanes &= at_most(corners, item(values, objective * count + point))
            while lanes != 0:
                lane = highest_bit(lanes)
                lanes ^= 1 << lane
                if children[node] >= 0:
                    stack[waiting] = children[node] + lane
                    waiting += 1
                elif _beats(tree, keys, node * WIDTH + lane, values, point, own_keys[point]):
                    beaten, recent = True, node * WIDTH + lane
                    break
        unbeaten[point] = not beaten
