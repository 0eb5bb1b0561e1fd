"""Sequential quadratic programming from many starts at once, in the unit cube.

Python evaluates a *stencil* around each live start's trial point, or the slopes at that point, and `advance` takes the
next step. Term 0 is the objective, and the others are constraints, met at or below 0; all are of the order of 1. The
Hessian is a damped BFGS estimate, and steps are judged by an exact penalty (Nocedal and Wright, Numerical Optimization,
chapter 18).
"""

import math
from typing import NamedTuple

from ..._arrays import Floats, Ints
from ..backend.jit import compiled
from ..backend.parts import part

# The columns of `Starts.numbers`: the share of the step on trial, the change in merit that the whole step promises,
# how far inside its constraints the start aims, the steps taken, and the best feasible objective.
LENGTH, PROMISE, INSET, STEPS, BEST, NUMBERS = range(6)
FIRST_INSET = 1e-12
# Wide enough for the rounding of a noise-free kernel model, whose weights are huge.
_SPACING = 1e-4
# Constraints enter a step as stiff springs, so that there is a step even where they contradict each other.
_STIFFNESS, _LARGEST_MULTIPLIER = 1e7, 1e3
# A start is given up if so many times what it promises would not bring it level with the best.
_HOPE = 200.0


class Starts(NamedTuple):
    """Each array has a first axis of starts; d counts variables, and c constraints."""

    low: Floats  # (d,)
    high: Floats
    point: Floats
    step: Floats
    best: Floats
    terms: Floats  # (1 + c,)
    slopes: Floats  # (1 + c, d)
    hessian: Floats  # (d, d)
    multipliers: Floats  # (c,)
    penalties: Floats
    active: Ints  # (d + c,): −1 or 1 for a variable at its low or high end, and 1 for a constraint that binds
    numbers: Floats


@part
def _trial(starts: Starts, k: int, j: int) -> float:
    value = starts.point[k, j] + starts.numbers[k, LENGTH] * starts.step[k, j]
    low, high = starts.low[k, j], starts.high[k, j]
    return low if value < low + 1e-15 else high if value > high - 1e-15 else value


@part
def _offsets(starts: Starts, k: int, j: int) -> tuple[float, float]:
    """Central where there is room, and else both to one side."""
    x, low, high = _trial(starts, k, j), starts.low[k, j], starts.high[k, j]
    h = min(_SPACING, (high - low) / 4)
    return (h, 2 * h) if x - h < low else (-h, -2 * h) if x + h > high else (-h, h)


@part
def _merit(starts: Starts, k: int, terms: Floats) -> float:
    merit = terms[0]
    for i in range(1, len(terms)):
        merit += starts.penalties[k, i - 1] * max(terms[i] + starts.numbers[k, INSET], 0.0)
        merit += 0.0 * terms[i]  # What is undefined must not pass for met.
    return merit


@part
def _move(starts: Starts, k: int, values: Floats, work: Floats) -> None:
    """To the trial point, with these `values`. The first must be of a stencil, which also shows the curvature."""
    size, first, hessian = starts.point.shape[1], starts.numbers[k, STEPS] == 0, starts.hessian[k]
    moved, turned, bent = work[0], work[1], work[2]
    steepest = 1e-9
    for j in range(size):
        a, b = _offsets(starts, k, j)
        moved[j], turned[j], bent[j] = _trial(starts, k, j) - starts.point[k, j], 0.0, 0.0
        starts.point[k, j] = _trial(starts, k, j)
        for i in range(len(values)):
            slope = values[i, j + 1]
            if values.shape[1] > size + 1:
                near, far = (values[i, 2 * j + 1] - values[i, 0]) / a, (values[i, 2 * j + 2] - values[i, 0]) / b
                slope = (near * b - far * a) / (b - a)
                slope = slope if math.isfinite(slope) else near if math.isfinite(near) else far
                bent[j] = bent[j] if i else abs(2 * (far - near) / (b - a))
            slope = slope if math.isfinite(slope) else 0.0
            turned[j] += (slope - starts.slopes[k, i, j]) * (starts.multipliers[k, i - 1] if i else 1.0)
            starts.slopes[k, i, j] = slope
        steepest = max(steepest, abs(starts.slopes[k, 0, j]))
    for i in range(len(values)):
        starts.terms[k, i] = values[i, 0]
    if first:
        for j in range(size):
            for other in range(size):
                hessian[j, other] = 0.0
            hessian[j, j] = (bent[j] if math.isfinite(bent[j]) else 0.0) + abs(starts.slopes[k, 0, j]) + 0.1 * steepest
        return
    expected = found = 0.0
    for j in range(size):
        bent[j] = 0.0
        for other in range(size):
            bent[j] += hessian[j, other] * moved[other]
        expected, found = expected + moved[j] * bent[j], found + moved[j] * turned[j]
    if expected > 1e-300:
        share = 1.0 if found >= 0.2 * expected else 0.8 * expected / (expected - found)
        found = share * found + (1 - share) * expected
        for j in range(size):
            turned[j] = share * turned[j] + (1 - share) * bent[j]
        for j in range(size):
            for other in range(size):
                hessian[j, other] += turned[j] * turned[other] / found - bent[j] * bent[other] / expected


@part
def _force(starts: Starts, k: int, i: int) -> float:
    """On constraint i at the end of the step: its multiplier if positive, and else a sign that it does not bind."""
    reached = starts.terms[k, i + 1] + starts.numbers[k, INSET]
    for j in range(starts.step.shape[1]):
        reached += starts.slopes[k, i + 1, j] * starts.step[k, j]
    return starts.multipliers[k, i] + _STIFFNESS * reached


@part
def _pull(starts: Starts, k: int, out: Floats) -> None:
    """The gradient of the quadratic model at the end of the step."""
    size = starts.step.shape[1]
    for j in range(size):
        out[j] = starts.slopes[k, 0, j]
        for other in range(size):
            out[j] += starts.hessian[k, j, other] * starts.step[k, other]
    for i in range(starts.multipliers.shape[1]):
        if starts.active[k, size + i]:
            force = _force(starts, k, i)
            for j in range(size):
                out[j] += force * starts.slopes[k, i + 1, j]


@part
def _step_on_face(starts: Starts, k: int, work: Floats, free: Ints) -> None:
    """The model's minimum for the present active set, by a Cholesky factor in the rows of `work` from 3 on."""
    size, count, pull, solved = starts.step.shape[1], 0, work[0], work[1]
    for j in range(size):
        end = starts.low[k, j] if starts.active[k, j] < 0 else starts.high[k, j]
        starts.step[k, j] = end - starts.point[k, j] if starts.active[k, j] else 0.0
        if not starts.active[k, j]:
            free[count] = j
            count += 1
    _pull(starts, k, pull)
    for row in range(count):
        solved[row] = -pull[free[row]]
        for column in range(row + 1):
            entry = starts.hessian[k, free[row], free[column]]
            for i in range(starts.multipliers.shape[1]):
                if starts.active[k, size + i]:
                    entry += _STIFFNESS * starts.slopes[k, i + 1, free[row]] * starts.slopes[k, i + 1, free[column]]
            least = 1e-14 * entry + 1e-300
            for inner in range(column):
                entry -= work[3 + row, inner] * work[3 + column, inner]
            if column < row:
                work[3 + row, column] = entry / work[3 + column, column]
                solved[row] -= work[3 + row, column] * solved[column]
            else:
                work[3 + row, row] = math.sqrt(max(entry, least))
        solved[row] /= work[3 + row, row]
    for row in range(count - 1, -1, -1):
        for later in range(row + 1, count):
            solved[row] -= work[3 + later, row] * solved[later]
        solved[row] /= work[3 + row, row]
        starts.step[k, free[row]] = solved[row]


@part
def _plan(starts: Starts, k: int, work: Floats, wanted: Ints) -> None:
    """The next step, by block principal pivoting (Júdice and Pires, 1994), and what it promises."""
    size, limits, active = starts.step.shape[1], starts.multipliers.shape[1], starts.active[k]
    fewest, chances = size + limits + 1, 3
    for _ in range(20 + 4 * (size + limits)):
        _step_on_face(starts, k, work, wanted)
        _pull(starts, k, work[0])
        wrong = last = 0
        for j in range(size + limits):
            if j >= size:
                wanted[j] = _force(starts, k, j - size) > 0
            elif active[j]:
                wanted[j] = active[j] if active[j] * work[0, j] <= 0 or starts.low[k, j] == starts.high[k, j] else 0
            else:
                end = starts.point[k, j] + starts.step[k, j]
                wanted[j] = -1 if end <= starts.low[k, j] - 1e-15 else 1 if end >= starts.high[k, j] + 1e-15 else 0
            if wanted[j] != active[j]:
                wrong, last = wrong + 1, j
        if wrong == 0:
            break
        fewest, chances = min(wrong, fewest), 3 if wrong < fewest else chances - 1
        for j in range(0 if chances > 0 else last, last + 1):
            active[j] = wanted[j]
    promise = 0.0
    for j in range(size):
        promise += starts.slopes[k, 0, j] * starts.step[k, j]
    for i in range(limits):
        force, now = _force(starts, k, i), starts.terms[k, i + 1] + starts.numbers[k, INSET]
        then = (force - starts.multipliers[k, i]) / _STIFFNESS
        starts.multipliers[k, i] = min(max(force, 0.0), _LARGEST_MULTIPLIER)
        needed = 1.5 * starts.multipliers[k, i] + 1e-6
        starts.penalties[k, i] = max(needed, (needed + starts.penalties[k, i]) / 2)
        promise += starts.penalties[k, i] * (max(then, 0.0) - max(now, 0.0))
    starts.numbers[k, LENGTH], starts.numbers[k, PROMISE] = 1.0, promise


@part
def _goes_on(starts: Starts, k: int, values: Floats, leader: float, work: Floats, wanted: Ints) -> bool:
    """Take or shorten the step on trial."""
    numbers = starts.numbers[k]
    gain = _merit(starts, k, values[:, 0]) - _merit(starts, k, starts.terms[k])
    promised, rounding = numbers[LENGTH] * numbers[PROMISE], 4e-16 * abs(starts.terms[k, 0]) + 1e-26
    if not math.isfinite(gain) and numbers[STEPS] == 0:
        return False
    if numbers[STEPS] == 0 or gain <= 1e-4 * promised + rounding:
        _move(starts, k, values, work)
        numbers[STEPS] += 1
        _plan(starts, k, work, wanted)
        going = numbers[PROMISE] < -rounding
    else:
        numbers[LENGTH] *= max(promised / (promised - gain) / 2, 0.1) if math.isfinite(gain) else 0.25
        going = numbers[LENGTH] > 1e-5 and promised < -rounding
    worst = -math.inf
    for i in range(1, len(values)):
        worst = max(worst, starts.terms[k, i])
    if worst <= 0 and starts.terms[k, 0] <= numbers[BEST] + 1e-9:
        numbers[BEST] = starts.terms[k, 0]
        for j in range(starts.point.shape[1]):
            starts.best[k, j] = starts.point[k, j]
    if not going and 0 < worst < 1e-3 and numbers[INSET] < 1e-3:
        # Rounding or a kink left it just outside, so it aims further in.
        numbers[INSET] = 4 * max(numbers[INSET], worst)
        _plan(starts, k, work, wanted)
        return True
    return going and (numbers[STEPS] < 4 or starts.terms[k, 0] + _HOPE * numbers[PROMISE] <= leader)


@compiled
def advance(starts: Starts, live: Ints, values: Floats, stencil: Floats, width: int, work: Floats, wanted: Ints) -> int:
    """Go on from the `values` of the `live` starts, or begin if there are none.

    They are (1 + c, starts, 2d + 1) over stencils, or (1 + c, starts, 1 + d) with each term and then its slopes.
    The starts that are still live move to the front of `live`, and their count is returned. Their (d, count, `width`)
    stencils fill the flat `stencil`, where `width` is 2d + 1 or 1. `work` (d + 3, d) and `wanted` (d + c) are scratch.
    """
    size, count, leader = starts.point.shape[1], 0, math.inf
    for k in range(len(starts.point)):
        leader = min(leader, starts.numbers[k, BEST])
    for position in range(len(live)):
        if values.shape[1] == 0 or _goes_on(starts, live[position], values[:, position], leader, work, wanted):
            live[count] = live[position]
            count += 1
    for j in range(size):
        for position in range(count):
            first, x = (j * count + position) * width, _trial(starts, live[position], j)
            for point in range(width):
                stencil[first + point] = x
            if width > 1:
                a, b = _offsets(starts, live[position], j)
                stencil[first + 2 * j + 1], stencil[first + 2 * j + 2] = x + a, x + b
    return count
