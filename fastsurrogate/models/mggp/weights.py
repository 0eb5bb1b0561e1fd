"""The final weights of a formula's genes, by QR, and its error on runs that are left out of them."""

from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._trees import Tree

_BLOCK_ROWS = 2048
_NUDGE = 1e-9


class Fit(NamedTuple):
    """`error` is the mean squared residual. `means` and `stds` describe the genes' outputs."""

    intercept: float
    weights: Floats
    error: float
    means: Floats
    stds: Floats


def outputs_of(trees: list[Tree], codes: Floats) -> Floats:
    outputs = np.empty((len(trees), codes.shape[1]))
    for tree, output in zip(trees, outputs, strict=True):
        tree.evaluate(codes, output)
    return outputs


def least_squares(outputs: Floats, target: Floats, shares: Floats) -> tuple[Fit, Floats, Floats]:
    """The fit with these row weights, which sum to 1; an orthonormal basis of its terms; and its weighted residuals."""
    roots, means, level = np.sqrt(shares), outputs @ shares, float(target @ shares)
    centred, residuals = (outputs - means[:, None]) * roots, (target - level) * roots
    basis, triangle = np.linalg.qr(centred.T)
    weights = np.linalg.solve(triangle, residuals @ basis)
    residuals -= weights @ centred
    stds = np.linalg.norm(triangle, axis=0)
    fit = Fit(level - float(weights @ means), weights, float(residuals @ residuals), means, stds)
    return fit, np.column_stack([roots, basis]), residuals


def fit_in_blocks(trees: list[Tree], codes: Floats, target: Floats, start: Fit) -> Fit:
    """The fit to a long table, as a correction to that on some of its rows, which keeps normal equations accurate."""
    products = np.zeros((len(trees) + 2, len(trees) + 2))
    for first in range(0, len(target), _BLOCK_ROWS):
        outputs = outputs_of(trees, np.ascontiguousarray(codes[:, first : first + _BLOCK_ROWS]))
        residuals = target[first : first + _BLOCK_ROWS] - start.intercept - start.weights @ outputs
        scaled = (outputs - start.means[:, None]) / start.stds[:, None]
        block = np.vstack([np.ones(len(residuals)), scaled, residuals])
        products += block @ block.T
    change = np.linalg.lstsq(products[:-1, :-1], products[:-1, -1])[0]
    weights = change[1:] / start.stds
    intercept = start.intercept + float(change[0] - weights @ start.means)
    error = max(float(products[-1, -1] - change @ products[:-1, -1]) / len(target), 0.0)
    return start._replace(intercept=intercept, weights=start.weights + weights, error=error)


def held_out_error(basis: Floats, residuals: Floats, runs: Ints, undefined: float) -> float:
    """The mean squared error when each run in turn is left out of the weights, in closed form.

    A run that alone decides a weight has the error 0/0, which two nudges turn into about `undefined`.
    """
    whole, residuals = 1 + _NUDGE, residuals + _NUDGE * undefined * basis[:, 0]
    sizes = np.bincount(runs)
    errors, alone = residuals / (whole - (basis**2).sum(axis=1)), sizes[runs] == 1
    total = float(errors[alone] @ errors[alone])
    order = np.argsort(runs, kind="stable") if len(sizes) < len(runs) else runs
    for size in np.unique(sizes[sizes > 1]):
        rows = order[sizes[runs[order]] == size].reshape(-1, size)
        block, own = basis[rows], residuals[rows, None]
        if size <= basis.shape[1]:
            errors = np.linalg.solve(whole * np.eye(size) - block @ block.mT, own)
        else:  # By Woodbury's identity, the system is no larger than the number of terms.
            errors = own + block @ np.linalg.solve(whole * np.eye(basis.shape[1]) - block.mT @ block, block.mT @ own)
        total += float((errors**2).sum())
    return total
