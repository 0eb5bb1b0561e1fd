"""A Gaussian process's negative log likelihood over its hyperparameters, with gradient and curvature.

The covariance of the n centres is K = σf² R + σr² [same run] + diag(σn² share + fixed). The q trend features
have Gaussian coefficients that are integrated out, or with `restricted` off, maximised over.

θ holds the logarithms of: σf², σn², σr², one variance per group of trend features, and the length scales;
then come the warps. With warp b, the kernel sees an input z as (exp(b z) − 1) / b.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..backend.lanes import WIDTH, item, load, repeat, store, total
from ..backend.lapack import (
    LEFT,
    NOT_UNIT,
    PLAIN,
    RIGHT,
    TRANSPOSED,
    UPPER,
    dgemm,
    dlauum,
    dpotrf,
    dsymm,
    dsyrk,
    dtrmm,
    dtrsm,
    dtrtri,
)
from ..backend.parts import part
from ..simd.maths import absolute, fma, if_equal, if_less, minimum
from .kernels import CAPS, INPUTS, KIND, decay, kernel_rows

SIGNAL, NOISE, RUN, GROUPS = range(4)
# Rows of `LikelihoodTerms.rows`.
TARGET, NOISE_SHARE, RUN_LABEL, FIXED_NOISE = range(4)

# Added to a Gram matrix's diagonal in proportion, so that collinear features can be factorised.
GUARD = 2e-14

_LANE_NUMBERS = np.arange(float(WIDTH))


class LikelihoodTerms(NamedTuple):
    """Arrays with a value per centre have rows of a `padded` length, filled up with zeros."""

    size: int
    spec: Floats  # The kernel, with its caps in the units of `inputs`.
    inputs: Floats  # (d, padded), centred, in the units that a warp acts on.
    stretch: Floats  # For each input, the kernel's t for one such unit at a length scale of 1.
    length_of: Ints  # For each input, its place in θ.
    warp_of: Ints  # For each input, its warp's place in θ, or −1.
    rows: Floats  # (4, padded).
    features: Floats  # (q, padded).
    group_of: Ints  # For each feature, its variance's place in θ, or −1 for a flat prior.
    repeats: int  # How many rows were merged into centres, and
    scatter: float  # their sum of squares about their centres' means.
    floor: float  # The least noise, over σf², with which K can be factorised.
    restricted: bool


class Workspace(NamedTuple):
    """What `value` leaves for `slopes`, and scratch for both."""

    spec: Floats
    centres: Floats  # (d + 1, padded).
    shifts: Floats  # (d, padded): ∂centres/∂warp.
    matrix: Floats  # (n, padded): K, then its factor, then its inverse.
    solved: Floats  # (q + 1, padded): the features and the target, on their way through the factors.
    gram: Floats  # (q + 1, q + 1).
    images: Floats  # (θ, padded): ∂K/∂θ α.
    projected: Floats  # (θ, padded).
    traces: Floats  # (θ, WIDTH).
    column: Floats  # (n, WIDTH).


@part
def value(problem: LikelihoodTerms, work: Workspace, theta: Floats) -> float:
    """−log likelihood less a constant, or infinity if K cannot be factorised."""
    n, stride, q = problem.size, problem.rows.shape[1], len(problem.features)
    rows, matrix, solved, gram, centres, spec = (
        problem.rows,
        work.matrix,
        work.solved,
        work.gram,
        work.centres,
        work.spec,
    )
    signal, noise, run = math.exp(theta[SIGNAL]), math.exp(theta[NOISE]), math.exp(theta[RUN])
    for j in range(len(problem.inputs)):
        shrink = problem.stretch[j] * math.exp(-theta[problem.length_of[j]])
        spec[CAPS + j] = problem.spec[CAPS + j] * shrink
        warp = theta[problem.warp_of[j]] if problem.warp_of[j] >= 0 else 0.0
        for i in range(n):
            z = problem.inputs[j, i]
            x = warp * z  # Near 0, series replace the quotients.
            grown = math.expm1(x) / x if abs(x) > 1e-5 else 1 + x / 2 + x * x / 6
            centres[j, i] = shrink * z * grown
            work.shifts[j, i] = shrink * z * z * ((1 + x * grown - grown) / x if abs(x) > 1e-5 else 0.5 + x / 3)
    for first in range(0, n, WIDTH):
        kernel_rows(spec, centres, first, stride, centres, 0, n, work.column, WIDTH)
        labels = load(rows, RUN_LABEL * stride + first)
        for i in range(first, n):
            shared = if_equal(labels, item(rows, RUN_LABEL * stride + i), run, 0.0)
            store(matrix, i * stride + first, fma(load(work.column, i * WIDTH), signal, shared))
        for f in range(q):
            store(solved, f * stride + first, load(problem.features, f * stride + first))
        store(solved, q * stride + first, load(rows, TARGET * stride + first))
    for i in range(n):
        matrix[i, i] += math.sqrt((noise * rows[NOISE_SHARE, i]) ** 2 + (signal * problem.floor) ** 2)
        matrix[i, i] += rows[FIXED_NOISE, i]
    if dpotrf(UPPER, n, matrix, stride) != 0:
        return math.inf
    dtrsm(LEFT, UPPER, TRANSPOSED, NOT_UNIT, n, q + 1, 1.0, matrix, stride, solved, stride)
    dsyrk(UPPER, TRANSPOSED, q + 1, n, 1.0, solved, stride, 0.0, gram, q + 1)
    twice = problem.repeats * theta[NOISE] + problem.scatter / noise
    for f in range(q):
        group = problem.group_of[f]
        gram[f, f] += GUARD * gram[f, f] + (math.exp(-theta[group]) if group >= 0 else 0.0)
        twice += theta[group] if group >= 0 else 0.0
    gram[q, q] += GUARD * gram[q, q] + 1.0  # The last pivot is the residual's norm, which must not be 0.
    if dpotrf(UPPER, q + 1, gram, q + 1) != 0:
        return math.inf
    twice += gram[q, q] ** 2
    for f in range(q if problem.restricted else 0):
        twice += 2 * math.log(gram[f, f])
    for i in range(n):
        twice += 2 * math.log(matrix[i, i])
    return twice / 2 if twice == twice else math.inf


@part
def slopes(problem: LikelihoodTerms, work: Workspace, theta: Floats, gradient: Floats, curvature: Floats) -> None:
    """After `value` at the same θ: its gradient, and the average-information matrix, which is near its Hessian."""
    n, stride, q, size = problem.size, problem.rows.shape[1], len(problem.features), len(theta)
    matrix, solved, gram, images = work.matrix, work.solved, work.gram, work.images
    signal, noise, pivot = math.exp(theta[SIGNAL]), math.exp(theta[NOISE]), gram[q, q]
    # Make the last row of `solved` α, and the matrix P = K⁻¹ less the part that the trend explains.
    dtrtri(UPPER, NOT_UNIT, q + 1, gram, q + 1)
    dtrtri(UPPER, NOT_UNIT, n, matrix, stride)
    for f in range(q + 1):
        gram[q, f] *= pivot
    dtrmm(RIGHT, UPPER, PLAIN, NOT_UNIT, n, q + 1, 1.0, gram, q + 1, solved, stride)
    dtrmm(LEFT, UPPER, PLAIN, NOT_UNIT, n, q + 1, 1.0, matrix, stride, solved, stride)
    dlauum(UPPER, n, matrix, stride)
    if problem.restricted:
        dsyrk(UPPER, PLAIN, n, q, -1.0, solved, stride, 1.0, matrix, stride)

    _contract(problem, work, signal, math.exp(theta[RUN]))
    for k in range(size):
        gradient[k] = total(load(work.traces, k * WIDTH))
    for i in range(n):
        own, least = (noise * problem.rows[NOISE_SHARE, i]) ** 2, (signal * problem.floor) ** 2
        both = math.sqrt(own + least)
        gradient[NOISE] += matrix[i, i] * own / both
        gradient[SIGNAL] += matrix[i, i] * least / both
        images[NOISE, i] = solved[q, i] * own / both
        images[SIGNAL, i] += solved[q, i] * least / both
    for f in range(q):
        group, variance = problem.group_of[f], 0.0
        if group >= 0:
            for later in range(f, q):
                variance += gram[later, f] ** 2
            gradient[group] += 1.0 - variance * math.exp(-theta[group])
            for i in range(n):
                images[group, i] -= gram[q, f] * problem.features[f, i]
    for k in range(size):
        for i in range(n):
            gradient[k] -= images[k, i] * solved[q, i]
        gradient[k] /= 2
    dsymm(LEFT, UPPER, n, size, 0.5, matrix, stride, images, stride, 0.0, work.projected, stride)
    dgemm(TRANSPOSED, PLAIN, size, size, n, 1.0, images, stride, work.projected, stride, 0.0, curvature, size)
    gradient[NOISE] += (problem.repeats - problem.scatter / noise) / 2
    curvature[NOISE, NOISE] += problem.scatter / noise / 2


@part
def _contract(problem: LikelihoodTerms, work: Workspace, signal: float, run: float) -> None:
    """∂K/∂θ α and the trace of P ∂K/∂θ, for σf², σr² and the length scales, with no n × n × d array."""
    n, stride, spec, centres = problem.size, problem.rows.shape[1], work.spec, work.centres
    images, traces, column, alpha_at = work.images, work.traces, work.column, len(problem.features) * stride
    rows, solved, matrix, kind = problem.rows, work.solved, work.matrix, item(spec, KIND)
    shifts = work.shifts
    for k in range(len(images)):
        store(traces, k * WIDTH, repeat(0.0))
        for first in range(0, n, WIDTH):
            store(images, k * stride + first, repeat(0.0))
    for first in range(0, n, WIDTH):
        kernel_rows(spec, centres, first, stride, centres, 0, n, column, WIDTH)
        numbers, labels = load(_LANE_NUMBERS, 0) + first, load(rows, RUN_LABEL * stride + first)
        for i in range(n):
            alpha, covariance = item(solved, alpha_at + i), load(column, i * WIDTH) * signal
            # P is stored as a triangle, in which an entry off the diagonal stands for two.
            entry = load(matrix, i * stride + first)
            weight = if_less(numbers, i, entry + entry, if_equal(numbers, i, entry, 0.0))
            for j in range(-2, int(item(spec, INPUTS))):
                if j == -2:
                    k, change = SIGNAL, covariance
                elif j == -1:
                    k, change = RUN, if_equal(labels, item(rows, RUN_LABEL * stride + i), run, 0.0)
                else:
                    apart = load(centres, j * stride + first) - item(centres, j * stride + i)
                    t = minimum(absolute(apart), item(spec, CAPS + j))
                    falling = covariance * decay(kind, t)
                    k, change = (
                        problem.warp_of[j],
                        falling * apart * (item(shifts, j * stride + i) - load(shifts, j * stride + first)),
                    )
                    if k >= 0:
                        store(traces, k * WIDTH, fma(change, weight, load(traces, k * WIDTH)))
                        store(images, k * stride + first, fma(change, alpha, load(images, k * stride + first)))
                    k, change = problem.length_of[j], falling * t * t
                store(traces, k * WIDTH, fma(change, weight, load(traces, k * WIDTH)))
                store(images, k * stride + first, fma(change, alpha, load(images, k * stride + first)))
