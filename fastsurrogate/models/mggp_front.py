"""From the runs' fronts to one trade-off of finished formulas, and the choice among them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from .._arrays import Floats
from .._compiled.threads import stop_if_abandoned
from .._compiled.trees import CONSTANT, DIVIDE, FACTOR, LINK, MULTIPLY, SHIFT, SQUARE, VARIABLE
from .._settings import check_integer
from ..data.training import Training
from .mggp_sample import MOST_SEARCHED_ROWS, Sample
from .mggp_search import Found
from .tree_sum import TreeSum, decimal_places
from .trees import Tree

MOST_ROWS = 40
DUMP = None


class Row(NamedTuple):
    complexity: int
    function: TreeSum


class EvolvedSum(TreeSum):
    """The `chosen` one of a response's `rows`, which run from the simplest formula to the most accurate."""

    def __init__(self, rows: Sequence[Row], chosen: int, evaluations: int) -> None:
        super().__init__(rows[chosen].function.intercept, rows[chosen].function.terms)
        self.rows, self.chosen, self.evaluations = rows, chosen, evaluations

    def state(self) -> dict[str, Any]:
        rows = [{"complexity": row.complexity, **row.function.state()} for row in self.rows]
        return {"rows": rows, "chosen": self.chosen, "evaluations": self.evaluations}

    @classmethod
    def restore(cls, state: dict[str, Any], training: Training, target: Floats) -> Self:
        try:
            rows = [
                Row(check_integer("complexity", row["complexity"], 0, 10**9), TreeSum.restore(row, training, target))
                for row in state["rows"]
            ]
            chosen = check_integer("chosen", state["chosen"], 0, len(rows) - 1)
            return cls(rows, chosen, check_integer("evaluations", state["evaluations"], 0))
        except (KeyError, TypeError) as error:
            raise ValueError(f"the trade-off is incomplete or malformed ({error!r})") from None


class Finisher:
    """Gives candidates their final weights, on all rows and in the response's units, and judges them."""

    def __init__(self, training: Training, response: int, target: Floats, logged: bool, sample: Sample) -> None:
        self.training, self.sample, self.logged = training, sample, logged
        self.measured, self.target = training.measured[response], (target - sample.centre) / sample.scale
        self._columns = np.hstack([sample.codes, sample.points])

    def finish(self, found: Found) -> tuple[TreeSum, float]:
        """The formula, and the logarithm of an estimate of its squared error on new runs."""
        sample, trees = self.sample, [_plain(gene, self.sample) for gene in found.genes]
        rows, points = np.split(_outputs(trees, self._columns), [len(sample.target)], axis=1)
        fit = _least_squares(rows, sample.target, sample.shares)
        held_out = _held_out_error(fit, sample)
        predicted = fit.intercept + fit.weights @ points
        beyond = max(predicted.max() - sample.highest, sample.lowest - predicted.min(), 0)
        nodes = sum(len(tree.nodes) for tree in trees)
        if DUMP is not None:
            spread = (
                float((np.linalg.solve(fit.triangle.T, points - fit.means[:, None]) ** 2).sum(axis=0)[1::2].mean())
                if trees
                else 0
            )
            self.features = (
                held_out,
                fit.error,
                len(trees),
                nodes,
                found.constants,
                found.complexity,
                beyond / (sample.highest - sample.lowest),
                sample.evidence,
                spread,
            )
        spare = max(sample.evidence - len(trees) - found.constants - 1, 0.3)
        estimate = math.log((held_out + 1e-14) * (fit.error + 1e-14)) / 2 + (3 * nodes + found.constants) / spare
        # Only a formula that predicts very well is believed where it leaves the plausible values.
        if beyond > 0 and beyond / (sample.highest - sample.lowest) > math.exp(-estimate / 2) / 30 - 0.1:
            estimate = math.inf
        if self.training.rows > MOST_SEARCHED_ROWS:
            shares = np.full(self.training.rows, 1 / self.training.rows)
            fit = _least_squares(_outputs(trees, self.training.codes), self.target, shares)
        return self._in_few_digits(fit, trees), estimate

    def rmse(self, function: TreeSum) -> float:
        return training_rmse(function, self.training, self.measured, self.logged)

    def trade_off(self, candidates: Iterable[Found], evaluations: int) -> EvolvedSum:
        """The candidates that no other beats in both complexity and error, after the constant."""
        rows, estimates, least = [], [], math.inf
        for found in [Found(0, 1.0, 0, []), *_spread_front(candidates)]:
            stop_if_abandoned()
            function, estimate = self.finish(found)
            if (rmse := self.rmse(function)) < least:
                rows.append(Row(found.complexity, function))
                estimates.append(estimate)
                least = rmse
                if DUMP is not None:
                    function.features = self.features
        return EvolvedSum(rows, int(np.argmin(estimates)), evaluations)

    def _in_few_digits(self, fit: "_Fit", trees: list[Tree]) -> TreeSum:
        """Rounding moves each term by a hundredth of the fit's error at most."""
        scale = self.sample.scale
        slack = max(1e-2 * math.sqrt(fit.error) * bool(trees), 1e-12) * scale
        exact = fit.weights * scale
        weights = [_round_within(*pair) for pair in zip(exact.tolist(), (slack / fit.deviations).tolist(), strict=True)]
        intercept = self.sample.centre + (fit.intercept * scale + float((exact - weights) @ fit.means))
        return TreeSum(_round_within(intercept, slack), [term for term in zip(weights, trees, strict=True) if term[0]])


def training_rmse(function: TreeSum, training: Training, measured: Floats, logged: bool) -> float:
    """In the user's units."""
    predicted = np.empty(training.rows)
    function.mean(training.codes, predicted)
    errors = (np.exp(predicted) if logged else predicted) - measured
    size = float(np.abs(errors).max())
    return size and size * math.sqrt(np.mean((errors / size) ** 2))


def _spread_front(candidates: Iterable[Found]) -> list[Found]:
    """The non-dominated candidates, less those that gain least on the one before, if there are too many."""
    front: list[Found] = []
    for found in sorted(candidates, key=lambda one: (one.complexity, one.error)):
        if not front or found.error < front[-1].error:
            front.append(found)
    while len(front) >= MOST_ROWS:
        del front[min(range(1, len(front) - 1), key=lambda at: front[at - 1].error / front[at].error)]
    return front


def _plain(gene: Floats, sample: Sample) -> Tree:
    """The gene without the digits that its weight or the intercept can take over."""
    gene, factors = gene.copy(), [len(gene) - 1]
    while factors:
        node = factors.pop()
        operation, link, _, factor = gene[node].tolist()
        if operation in (MULTIPLY, DIVIDE, SQUARE):
            factors += {node - int(link), node - 1}
        elif operation in (CONSTANT, VARIABLE) and factor:
            gene[node, FACTOR] = float(f"1e{-decimal_places(3 * abs(factor))}")
    if len(gene) == 1 and gene[0, 0] == VARIABLE and sample.inputs[int(gene[0, LINK])]["origin"] == 0:
        gene[0, SHIFT] = 0.0
    return Tree.unpack(gene)


def _round_within(value: float, slack: float) -> float:
    return round(value, decimal_places(max(slack, 1e-300)))


def _outputs(trees: list[Tree], codes: Floats) -> Floats:
    outputs = np.empty((len(trees), codes.shape[1]))
    for tree, output in zip(trees, outputs, strict=True):
        tree.evaluate(codes, output)
    return outputs


class _Fit(NamedTuple):
    """`basis` has orthonormal rows that span the weighted genes, and `residuals` are weighted alike."""

    intercept: float
    weights: Floats
    error: float
    means: Floats
    deviations: Floats
    basis: Floats
    residuals: Floats
    triangle: Floats


def _least_squares(outputs: Floats, target: Floats, shares: Floats) -> _Fit:
    roots, means, level = np.sqrt(shares), outputs @ shares, float(target @ shares)
    centred, residuals = (outputs - means[:, None]) * roots, (target - level) * roots
    basis, triangle = np.linalg.qr(centred.T)
    weights = np.linalg.solve(triangle, residuals @ basis)
    residuals -= weights @ centred
    deviations = np.linalg.norm(triangle, axis=0)
    return _Fit(
        level - float(weights @ means),
        weights,
        float(residuals @ residuals),
        means,
        deviations,
        basis.T,
        residuals,
        triangle,
    )


def _held_out_error(fit: _Fit, sample: Sample) -> float:
    """The mean squared error when each run in turn is left out of the weights, in closed form."""
    basis, runs = np.vstack([np.sqrt(sample.shares), fit.basis]).T, sample.runs
    whole = 1 + 1e-9  # A run that alone decides a weight gets a huge error instead of an undefined one.
    if runs[-1] == len(runs) - 1:
        errors = fit.residuals / (whole - (basis**2).sum(axis=1))
    else:
        order = np.argsort(runs, kind="stable")
        basis, residuals, runs = basis[order], fit.residuals[order], runs[order]
        starts = np.flatnonzero(np.diff(runs, prepend=-1))
        overlaps = np.stack([np.add.reduceat(basis * column[:, None], starts) for column in basis.T], axis=1)
        pulls = np.add.reduceat(basis * residuals[:, None], starts)
        shifts = np.linalg.solve(whole * np.eye(basis.shape[1]) - overlaps, pulls[..., None])[..., 0]
        errors = residuals + (basis * shifts[runs]).sum(axis=1)
    return float(errors @ errors)
