"""The choice between a full scan and a pruned sweep, and the refusal of work that would take days."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from ..._arrays import Floats, Ints
from ..._parallel import get_threads
from ..infeasible import closest
from ..pareto.archive import boxes_for
from .costs import least_planning_cost
from .full_scan import FullScan
from .outline import Outline
from .scanning import Scan
from .selection import Selector

if TYPE_CHECKING:
    from .pruning.rounds import PrunedSweep

Prune = bool | Literal["auto"]

MAX_SCANNED_POINTS = 10**12
MAX_HOURS = 24
# How many cores an executor is taken to have, since it does not tell.
_EXECUTOR_CORES = 1000
# A grid of up to this many points, as the default one is, does not repay compiling the bounds.
_SMALL_GRID = 2**22
# The nanoseconds that go into estimates at most.
_MOST_PLANNING = 1e9
# The nanoseconds of a sweep that nobody need be asked about, and of the estimate that tells.
_QUICK, _QUICK_PLANNING = 6e9, 1e8
# In nanoseconds: the search that fixes `resolution`'s boxes, and that for the point nearest to the limits.
_BOXES_EFFORT, _NEAREST_EFFORT = 5e6, 1e8
# The share of a scan's cost that may go into an estimate, and how far an estimate must undercut the scan.
_ALLOWANCE, _MARGIN = 0.04, 0.6


class Method(NamedTuple):
    """How one level's grid is swept. `boxes` are for its archive."""

    scan: Scan
    selector: Selector
    boxes: Floats | None
    work: "FullScan | PrunedSweep"


def choose(scans: list[Scan], prune: Prune, resolution: float | None, planning: float = _MOST_PLANNING) -> list[Method]:
    """A method for each level's scan. At most about `planning` nanoseconds go into estimates."""
    methods = []
    for scan in scans:
        full, boxes = FullScan(scan, selector := Selector(scan), count_all=not prune), None
        if resolution is not None:
            # Thinned fronts merge only if the boxes are fixed beforehand.
            (outline := Outline(scan, selector)).grow(_BOXES_EFFORT)
            boxes = boxes_for(resolution, outline.front.values, outline.sample)
        methods.append(Method(scan, selector, boxes, full))
        short = _is_short(full)
        if prune and not (short and prune == "auto"):
            from .pruning.rounds import PrunedSweep

            pruned = PrunedSweep(scan, selector, boxes, min(_ALLOWANCE * full.cost, planning / len(scans)))
            if short or pruned.cost < _MARGIN * full.cost or scan.size > MAX_SCANNED_POINTS:
                methods[-1] = Method(scan, selector, boxes, pruned)
    return methods


def is_quick(scans: list[Scan]) -> bool:
    return sum(method.work.cost for method in choose(scans, "auto", None, _QUICK_PLANNING)) <= _QUICK


def _is_short(full: FullScan) -> bool:
    return full.scan.size <= _SMALL_GRID or _ALLOWANCE * full.cost < least_planning_cost(full.scan)


def nearest(method: Method) -> tuple[Ints, bool]:
    """Where nothing is feasible: the points that come nearest to the limits, and whether all others were tried."""
    scan, selector, _, work = method
    full = FullScan(scan, selector)
    if isinstance(work, FullScan) or _is_short(full):
        return full.nearest(), True
    work.outline.grow(_NEAREST_EFFORT)
    numbers = work.outline.nearest
    return numbers[closest(scan.problem, scan.problem.evaluate(scan.settings(numbers)))], False


def check_work(methods: list[Method], on_executor: bool) -> None:
    size, remedy = sum(one.scan.size for one in methods), "use fewer points, fix some inputs with bounds, or use nsga2"
    if sum(one.scan.size for one in methods if isinstance(one.work, FullScan)) > MAX_SCANNED_POINTS:
        raise ValueError(
            f"the grid has {size:.3g} points, and without pruning the limit is {MAX_SCANNED_POINTS:,}; {remedy}"
        )
    cores = _EXECUTOR_CORES if on_executor else get_threads()
    if (hours := sum(one.work.cost for one in methods) / cores / 3.6e12) > MAX_HOURS:
        raise ValueError(
            f"a sweep of these {size:.3g} points would take about {hours / 24:,.0f} days on {cores:,} cores, and the "
            f"limit is {MAX_HOURS} hours; {remedy}"
        )
