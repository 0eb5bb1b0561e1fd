"""The log of the expected hypervolume improvement, times the probability that the limits hold.

Objectives are independent normal variables, and less is better. What the front does not dominate is cut into boxes,
whose corners are *knots* on each objective's axis. With one objective there is one box, and this is the expected
improvement.
"""

import math

import numpy as np
from scipy.special import erfcx

from ..._arrays import Floats, Ints
from ..backend.jit import compiled
from ..backend.lanes import WIDTH, Lanes, Value, elementwise, load, load_some, repeat, store, store_some
from ..backend.parts import part
from ..simd.elementary import exp, log
from ..simd.maths import absolute, fma, if_less, maximum, minimum, polynomial

_LOG_ROOT_2PI = math.log(2 * math.pi) / 2
# Added to the normal density. Far from any gain the score then falls as 1/z², and so still shows the way.
_TAIL = 1e-30
_TINY = 1e-300


def _fraction_terms() -> list[float]:
    def fraction_over_t(centred: Floats) -> Floats:
        t = (centred + 1) / 2
        a = 4 / t - 4
        return (1 / (math.sqrt(math.pi / 2) * erfcx(a / math.sqrt(2))) - a) / t

    chebyshev, nodes = np.polynomial.chebyshev, np.polynomial.chebyshev.chebpts1(19)
    return chebyshev.cheb2poly(chebyshev.chebfit(nodes, fraction_over_t(nodes), 18))[::-1].tolist()


_FRACTION_TERMS = _fraction_terms()


@elementwise
def _fraction(a: Value) -> Value:
    """C in Φ(−a) = φ(a) / (a + C), for a ≥ 0. Also φ(a) − a Φ(−a) = φ(a) C / (a + C), with no cancellation."""
    t = a.constant(4.0) / (a + 4.0)
    return t * polynomial(t.fma(2.0, -1.0), _FRACTION_TERMS)


@part
def _shortfall(z: Lanes) -> Lanes:
    """E max(z − Z, 0) for a standard normal Z."""
    a = absolute(z)
    fraction = _fraction(a)
    return fma(exp(-0.5 * a * a - _LOG_ROOT_2PI) + _TAIL, fraction / (a + fraction), maximum(z, 0.0))


@part
def _log_cdf(z: Lanes) -> Lanes:
    a = minimum(absolute(z), 1e100)
    tail = -0.5 * a * a - _LOG_ROOT_2PI - log(a + _fraction(a))
    return if_less(z, 0.0, tail, log(1.0 - exp(tail)))


@compiled
def log_improvement(
    location: Floats,
    scale: Floats,
    knots: Floats,
    slopes: Floats,
    folded: Ints,
    boxes: Ints,
    ends: Floats,
    out: Floats,
) -> None:
    """`location` and `scale` > 0 have a row for each objective, and then one for each limited quantity.

    `knots` (objectives, K) rise, and stand after one at −∞ that has the number 0. `slopes` has the length that counts
    for each unit between a knot and the one before. A `folded` objective is its variable's absolute value. `boxes` is
    (count, 2, objectives), by knot number; with none, only the limits count. `ends` is (limits, 2).
    """
    objectives, count, stride = len(knots), len(out), (knots.shape[1] + 1) * WIDTH
    lengths = np.zeros(objectives * stride)
    for first in range(0, count, WIDTH):
        left, score = count - first, repeat(0.0)
        if len(boxes):
            for j in range(objectives):
                centre = load_some(location, j * count + first, left)
                spread = load_some(scale, j * count + first, left)
                centre = absolute(centre) if folded[j] else centre
                before = 2.0 * _shortfall(-centre / spread) if folded[j] else repeat(0.0)
                length = repeat(0.0)
                for k in range(knots.shape[1]):
                    reached = _shortfall((knots[j, k] - centre) / spread)
                    if folded[j]:
                        reached += _shortfall((-knots[j, k] - centre) / spread)
                    length, before = fma(reached - before, spread * slopes[j, k], length), reached
                    store(lengths, j * stride + (k + 1) * WIDTH, length)
            for box in range(len(boxes)):
                volume = repeat(1.0)
                for j in range(objectives):
                    low, high = j * stride + boxes[box, 0, j] * WIDTH, j * stride + boxes[box, 1, j] * WIDTH
                    volume *= load(lengths, high) - load(lengths, low)
                score += volume
            score = log(maximum(_TINY, score))
        for limit in range(len(ends)):
            at = (objectives + limit) * count + first
            centre, spread = load_some(location, at, left), load_some(scale, at, left)
            low_end, high_end = (ends[limit, 0] - centre) / spread, (ends[limit, 1] - centre) / spread
            # Of Φ(high) − Φ(low) and Φ(−low) − Φ(−high), the one whose terms are smaller.
            within = _log_cdf(minimum(high_end, -low_end))
            if ends[limit, 0] > -math.inf and ends[limit, 1] < math.inf:
                within += log(maximum(_TINY, 1.0 - exp(_log_cdf(minimum(low_end, -high_end)) - within)))
            score += within
        store_some(out, first, left, maximum(score, -math.inf))


@compiled
def undominated_boxes(front: Ints, top: int, most: int) -> Ints:
    """(count, 2, objectives): disjoint boxes that fill what no row of `front` dominates, from 0 to `top`.

    Boxes beyond `most` are left out.
    """
    objectives = front.shape[1]
    boxes, count = np.zeros((most + 1, 2, objectives), np.int64), 1
    for j in range(objectives):
        boxes[0, 1, j] = top
    for point in front:
        for box in range(count - 1, -1, -1):
            cut = True
            for j in range(objectives):
                cut &= point[j] < boxes[box, 1, j]
            if not cut:
                continue
            for j in range(objectives):
                if boxes[box, 0, j] < point[j]:
                    for k in range(objectives):
                        boxes[count, 0, k], boxes[count, 1, k] = boxes[box, 0, k], boxes[box, 1, k]
                    boxes[count, 1, j] = boxes[box, 0, j] = point[j]
                    count += count < most
            count -= 1
            for k in range(objectives):
                boxes[box, 0, k], boxes[box, 1, k] = boxes[count, 0, k], boxes[count, 1, k]
    return boxes[:count]
