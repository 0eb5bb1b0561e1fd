"""Roughly what the parts of a sweep take, in nanoseconds on one core.

Choices go by these and never by the clock, so that they are the same on every run.
"""

from ...models.fitted import Fitted
from ...models.kernel.expansion import KernelExpansion
from ..problem import Problem
from .scanning import Scan

# For one point: a centre in the matrix product, the limits and the dominance filter, a node of a formula, and
# writing out or gathering one input's code.
PRODUCT_COST, SCREENING_COST, _NODE_COST, _CODE_COST = 0.018, 2.0, 0.4, 0.8
# A limit with no closed form is judged by about so many draws, which each take this.
_DRAWS, _DRAW_COST = 512, 10.0
# The roughest estimate takes this, and as much as so many points that are predicted one by one.
_PLANNING_COST, _PLANNING_POINTS = 2e7, 20_000
# A guess at how many points meet the limits.
_FEASIBLE_SHARE = 0.2


def centres_if_folded(scan: Scan, row: int) -> int:
    """How many centres a response has, if on this grid it is a product of rows' and columns' factors, and else 0."""
    response, leading = scan.problem.responses[row], scan.grid.leading
    function, sides = response.fitted, (scan.rows[:leading], scan.rows[leading:])
    if scan.problem.pointwise or not isinstance(function, KernelExpansion) or function.basis.kernel == "poly":
        return 0
    folded = scan.grid.rows > 1 and all(set(side) & set(response.inputs) for side in sides)
    return function.centres.shape[1] if folded else 0


def mean_cost(function: Fitted) -> float:
    """Of one point by itself. A Matérn kernel has a polynomial for each input."""
    matern = isinstance(function, KernelExpansion) and function.basis.kernel.startswith("matern")
    return function.cost * (1.5 if matern else 1.0)


def point_cost(scan: Scan, folded: bool = True) -> float:
    """Of one point, but for the responses that are `folded`."""
    problem = scan.problem
    cost = _NODE_COST * sum(len(tree.nodes) for row, tree in problem.trees.items() if row in problem.needed)
    for row in scan.responses:
        response = problem.responses[row]
        cost += _NODE_COST * (len(response.transform.bare.inverse_tree.nodes) - 1)
        if not (folded and centres_if_folded(scan, row)):
            cost += mean_cost(response.fitted) + _CODE_COST * len(response.inputs)
    cost *= problem.scatter.offsets.shape[1] if problem.scatter else 1
    return SCREENING_COST + cost + (0.0 if problem.margin is None else _FEASIBLE_SHARE * _std_cost(problem))


def region_cost(scan: Scan) -> float:
    """Of telling whether one point is like the runs."""
    problem = scan.problem
    if not problem.restricted:
        return 0.0
    clouds = [cloud for member in problem.region.members for cloud in member.region.clouds]
    return 2.0 * problem.inputs + sum(0.6 * cloud.weights.size + 0.02 * cloud.runs.size for cloud in clouds)


def confidence_cost(problem: Problem) -> float:
    """Of `Problem.confident` at one grid point."""
    if not problem.uncertain:
        return 0.0
    means = sum(one.fitted.cost for one in problem.chance.responses.values()) if problem.scatter else 0.0
    draws = _DRAWS * (_DRAW_COST * len(problem.uncertain) + means) if problem.chance.sampled else 0.0
    return 8.0 * problem.inputs + _std_cost(problem) + draws


def scan_cost(scan: Scan) -> float:
    """Of the whole grid."""
    return scan.size * (point_cost(scan) + PRODUCT_COST * sum(centres_if_folded(scan, row) for row in scan.responses))


def least_planning_cost(scan: Scan) -> float:
    """Of the roughest estimate of a pruned sweep, with the norm of each kernel expansion."""
    functions = [scan.problem.responses[row].fitted for row in scan.responses]
    norms = sum(one.cost * one.centres.shape[1] for one in functions if isinstance(one, KernelExpansion))
    return _PLANNING_COST + norms + _PLANNING_POINTS * (point_cost(scan, folded=False) + region_cost(scan))


def _std_cost(problem: Problem) -> float:
    return sum(one.fitted.std_cost for one in problem.chance.responses.values())
