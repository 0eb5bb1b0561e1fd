"""Coordinate exchange for the mean prediction variance, trace(A W), with annealing.

A is the inverse of the information matrix, W holds the terms' moments over the space, and B = A W A. With
v(f, g) = fᵀA g and w(f, g) = fᵀB g, replacing a run's terms f by g lowers the variance by

    ((1 − v(f, f)) w(g, g) + 2 v(f, g) w(f, g) − (1 + v(g, g)) w(f, f)) / ((1 − v(f, f)) (1 + v(g, g)) + v(f, g)²).

A move of size t changes at most two leaves, so g gains t × linear + t² × square in only the terms that hold them.
All four forms are then polynomials in t, and each value that is tried costs a few operations.
"""

from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..backend.jit import compiled
from ..backend.lanes import WIDTH, item, load, store
from ..backend.parts import inlined_part, part
from ..simd.maths import fma
from ..trees.interpreter import NODE, forward_point
from .standard_errors import BIAS, GAIN, INPUT, IS_LEVEL, SHIFT

# An exchange that leaves less than this share of the determinant would make the design all but singular.
_LEAST_RATIO = 1e-4
# The rows of the working vectors. The first eight come in pairs, for A and for B.
_OF_F, _OF_G, _Y, _Z, _TERMS, _LINEAR, _SQUARE = 0, 2, 4, 6, 8, 9, 10


class Polynomial(NamedTuple):
    """Term k is leaf `first[k]` × leaf `second[k]`, and `term_of` (leaves, leaves) leads back, with −1 for none.

    `leaves` is as for `standard_errors`. `leaf_of` has each input's first leaf, or −1.
    """

    leaves: Floats
    first: Ints
    second: Ints
    term_of: Ints
    leaf_of: Ints


class Moves(NamedTuple):
    """A row of `lines` is (input, partner, start, stop): the input tries `values[start:stop]`.

    A partner other than −1 makes up the difference. It stays within its `ends` (d, 3): least, most and rounding; and
    if it has any, on `choices[spans[partner] : spans[partner + 1]]`. A level is a line with one value.
    `limits` holds, for each limit, the most that a tree may be, its number of nodes, and those nodes.
    """

    lines: Ints
    values: Floats
    ends: Floats
    choices: Floats
    spans: Ints
    limits: Floats


@part
def _add_rows(forms: Floats, count: int, rows: Ints, vectors: Floats, weights: int, out: int) -> None:
    """Add to the pair of vectors at `out` these rows of A and of B, weighted by the vector at `weights`."""
    terms, width = forms.shape[1], forms.shape[2]
    for start in range(0, width, WIDTH):
        a, b = load(vectors, out * width + start), load(vectors, (out + 1) * width + start)
        for k in range(count):
            at, weight = rows[k] * width + start, item(vectors, weights * width + k)
            a, b = fma(load(forms, at), weight, a), fma(load(forms, terms * width + at), weight, b)
        store(vectors, out * width + start, a)
        store(vectors, (out + 1) * width + start, b)


@part
def _direction(term_of: Ints, leaves: Floats, a: int, da: float, b: int, db: float, rows: Ints, vectors: Floats) -> int:
    """List the terms that change as leaves a and b do at these rates. A leaf of −1 is none."""
    count = 0
    for side in range(2):
        leaf, rate = (b, db) if side else (a, da)
        for other in range(len(leaves) if leaf >= 0 else 0):
            if term_of[leaf, other] >= 0 and not (side and other == a):
                other_rate = da if other == a else db if other == b else 0.0
                rows[count], vectors[_SQUARE, count] = term_of[leaf, other], rate * other_rate
                vectors[_LINEAR, count] = rate * leaves[other] + other_rate * leaves[leaf]
                count += 1
    return count


@part
def _along(forms: Floats, form: int, count: int, rows: Ints, vectors: Floats) -> tuple[float, ...]:
    """The coefficients of t to t⁴ in one form of (g, g), and of t and t² in that of (f, g)."""
    g1 = g2 = g3 = g4 = f1 = f2 = 0.0
    for k in range(count):
        linear, square, by_linear = vectors[_LINEAR, k], vectors[_SQUARE, k], 0.0
        at, of_f, of_g = (form * forms.shape[1] + rows[k]) * forms.shape[2], _OF_F + form, _OF_G + form
        for j in range(count):
            by_linear += item(forms, at + rows[j]) * vectors[_LINEAR, j]
        for j in range(count if square else 0):
            g4 += square * item(forms, at + rows[j]) * vectors[_SQUARE, j]
        g1 += 2 * linear * vectors[of_g, rows[k]]
        g2 += 2 * square * vectors[of_g, rows[k]] + linear * by_linear
        g3 += 2 * square * by_linear
        f1, f2 = f1 + linear * vectors[of_f, rows[k]], f2 + square * vectors[of_f, rows[k]]
    return g1, g2, g3, g4, f1, f2


@inlined_part
def _moved(form: tuple[float, ...], slopes: tuple[float, ...], t: float) -> tuple[float, float, float]:
    """A form's values for (f, f), (f, g) and (g, g), after a move."""
    g1, g2, g3, g4, f1, f2 = slopes
    return form[0], form[1] + t * (f1 + t * f2), form[2] + t * (g1 + t * (g2 + t * (g3 + t * g4)))


@inlined_part
def _gain(v: tuple[float, ...], w: tuple[float, ...]) -> float:
    ratio = (1 - v[0]) * (1 + v[2]) + v[1] * v[1]
    return ((1 - v[0]) * w[2] + 2 * v[1] * w[1] - (1 + v[2]) * w[0]) / ratio if ratio > _LEAST_RATIO else -np.inf


@part
def _allowed(moves: Moves, point: Floats, partner: int, tape: Floats) -> bool:
    if partner >= 0:
        value, slack = point[partner], moves.ends[partner, 2]
        low, high = moves.spans[partner], moves.spans[partner + 1] - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if moves.choices[middle] < value - slack else (low, middle)
        if low == high and abs(moves.choices[low] - value) > slack:
            return False
        if not moves.ends[partner, 0] - slack <= value <= moves.ends[partner, 1] + slack:
            return False
    at = 0
    while at < len(moves.limits):
        size = int(moves.limits[at + 1])
        if not forward_point(moves.limits, at + 2, size, point, tape) <= moves.limits[at]:
            return False
        at += 2 + size * NODE
    return True


@part
def _replace(forms: Floats, v: tuple[float, ...], w: tuple[float, ...], vectors: Floats) -> None:
    """Woodbury's identity: with U = A [f g] and V = B [f g], A loses Y Uᵀ, and B loses Y Zᵀ + Z Yᵀ."""
    terms, width = forms.shape[1], forms.shape[2]
    ratio = (1 - v[0]) * (1 + v[2]) + v[1] * v[1]
    for at in range(0, width, WIDTH):
        of_f, of_g = load(vectors, _OF_F * width + at), load(vectors, _OF_G * width + at)
        y0, y1 = (of_g * v[1] - of_f * (1 + v[2])) / ratio, (of_f * v[1] + of_g * (1 - v[0])) / ratio
        store(vectors, _Y * width + at, y0)
        store(vectors, (_Y + 1) * width + at, y1)
        store(vectors, _Z * width + at, load(vectors, (_OF_F + 1) * width + at) - (y0 * w[0] + y1 * w[1]) * 0.5)
        store(vectors, (_Z + 1) * width + at, load(vectors, (_OF_G + 1) * width + at) - (y0 * w[1] + y1 * w[2]) * 0.5)
    for row in range(terms):
        y0, y1, z0, z1 = -vectors[_Y, row], -vectors[_Y + 1, row], -vectors[_Z, row], -vectors[_Z + 1, row]
        for at in range(0, width, WIDTH):
            in_a, in_b = row * width + at, (terms + row) * width + at
            a = fma(load(vectors, _OF_F * width + at), y0, load(forms, in_a))
            store(forms, in_a, fma(load(vectors, _OF_G * width + at), y1, a))
            b = fma(load(vectors, _Z * width + at), y0, fma(load(vectors, _Y * width + at), z0, load(forms, in_b)))
            b = fma(load(vectors, (_Z + 1) * width + at), y1, b)
            store(forms, in_b, fma(load(vectors, (_Y + 1) * width + at), z1, b))


@part
def _take_out(model: Polynomial, forms: Floats, point: Floats, leaves: Floats, rows: Ints, vectors: Floats) -> tuple:
    """Set the leaves and vectors for g = f, the terms at this point. Returns v(f, f) and w(f, f)."""
    for k in range(len(leaves)):
        value = point[int(model.leaves[k, INPUT])] - model.leaves[k, SHIFT]
        value = (1.0 if value == 0 else 0.0) if model.leaves[k, IS_LEVEL] else value
        leaves[k] = value * model.leaves[k, GAIN] + model.leaves[k, BIAS]
    terms, v, w = forms.shape[1], 0.0, 0.0
    for k in range(terms):
        rows[k], vectors[_TERMS, k] = k, leaves[model.first[k]] * leaves[model.second[k]]
        vectors[_OF_F, k] = vectors[_OF_F + 1, k] = 0.0
    _add_rows(forms, terms, rows, vectors, _TERMS, _OF_F)
    for k in range(terms):
        vectors[_OF_G, k], vectors[_OF_G + 1, k] = vectors[_OF_F, k], vectors[_OF_F + 1, k]
        v, w = v + vectors[_TERMS, k] * vectors[_OF_F, k], w + vectors[_TERMS, k] * vectors[_OF_F + 1, k]
    return v, w


@compiled
def exchange(
    model: Polynomial, moves: Moves, forms: Floats, points: Floats, temperatures: Floats, noise: Floats, least: float
) -> None:
    """For each temperature, move each of the (n, d) `points` along each line to the value that scores best.

    A score is the gain plus temperature × the next of `noise`; staying put scores `least` more. `forms` is A and B,
    (2, terms, a multiple of WIDTH), padded with zeros, and is kept up to date.
    """
    vectors, rows = np.zeros((_SQUARE + 1, forms.shape[2])), np.zeros(forms.shape[2], np.int64)
    leaves, tape, drawn = np.zeros(len(model.leaves)), np.zeros(len(moves.limits)), 0
    for step in range(len(temperatures) * len(points)):
        temperature, point, moved = temperatures[step // len(points)], points[step % len(points)], False
        vf, wf = _take_out(model, forms, point, leaves, rows, vectors)
        v, w = (vf, vf, vf), (wf, wf, wf)
        for line in range(len(moves.lines)):
            own, partner = moves.lines[line, 0], moves.lines[line, 1]
            start, stop, now, a = moves.lines[line, 2], moves.lines[line, 3], point[own], model.leaf_of[own]
            is_level, both = a >= 0 and model.leaves[a, IS_LEVEL] != 0, now + point[partner]
            b = model.leaf_of[partner] if partner >= 0 else -1
            da, db = model.leaves[a, GAIN], -model.leaves[b, GAIN]
            if is_level:
                if moves.values[start] == now:
                    continue
                # The first level has no leaf.
                b, db = a + int(now) - 1 if now else -1, -da
                a = a + int(moves.values[start]) - 1 if moves.values[start] else -1
            count = _direction(model.term_of, leaves, a, da, b, db, rows, vectors)
            in_v, in_w = _along(forms, 0, count, rows, vectors), _along(forms, 1, count, rows, vectors)
            best, chosen, partner_now = _gain(v, w) + least + temperature * noise[drawn], now, point[partner]
            for k in range(start, stop):
                drawn = drawn + 1 if drawn + 2 < len(noise) else 0
                t = 1.0 if is_level else moves.values[k] - now
                score = _gain(_moved(v, in_v, t), _moved(w, in_w, t)) + temperature * noise[drawn]
                if score > best and moves.values[k] != now:
                    point[partner] = both - moves.values[k] if partner >= 0 else partner_now
                    point[own] = moves.values[k]
                    if _allowed(moves, point, partner, tape):
                        best, chosen = score, moves.values[k]
            drawn += 1
            point[partner] = both - chosen if partner >= 0 and chosen != now else partner_now
            point[own] = chosen
            if chosen != now:
                t, moved = 1.0 if is_level else chosen - now, True
                v, w = _moved(v, in_v, t), _moved(w, in_w, t)
                for k in range(count):
                    vectors[_TERMS, k] = t * (vectors[_LINEAR, k] + t * vectors[_SQUARE, k])
                _add_rows(forms, count, rows, vectors, _TERMS, _OF_G)
                if a >= 0:
                    leaves[a] += t * da
                if b >= 0:
                    leaves[b] += t * db
        if moved:
            _replace(forms, v, w, vectors)
