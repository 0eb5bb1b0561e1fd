"""From the runs' fronts to one trade-off of finished formulas, and the choice among them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ..._arrays import Floats
from ..._compiled.mggp.scoring import EXACT
from ..._compiled.trees.interpreter import CONSTANT, DIVIDE, FACTOR, LEVEL, LINK, MULTIPLY, SHIFT, SQUARE, VARIABLE
from ..._parallel import stop_if_abandoned
from ..._settings import check_integer
from ..._trees import Tree
from ...data.training import Training
from ..symbolic.tree_sum import TreeSum, decimal_places
from ..transforms import Transform
from .sample import MOST_SEARCHED_ROWS, Sample
from .search import Found
from .weights import Fit, fit_in_blocks, held_out_error, least_squares, outputs_of

MOST_ROWS = 40
# A formula may overshoot the plausible values by their width if its error is about this many times below the spread.
_TRUST = 30
# Each step of rounding may move a prediction by this share of the fit's error, or else of y's standard deviation.
_SLACK, _LEAST_SLACK = 1e-2, 1e-12


class TradeoffPoint(NamedTuple):
    complexity: int
    function: TreeSum


class EvolvedSum(TreeSum):
    """The `chosen` one of a response's `rows`, which run from the simplest formula to the most accurate."""

    def __init__(self, rows: Sequence[TradeoffPoint], chosen: int, evaluations: int) -> None:
        super().__init__(rows[chosen].function.intercept, rows[chosen].function.terms)
        self.rows, self.chosen, self.evaluations = rows, chosen, evaluations

    def state(self) -> dict[str, Any]:
        rows = [{"complexity": row.complexity, **row.function.state()} for row in self.rows]
        return {"rows": rows, "chosen": self.chosen, "evaluations": self.evaluations}

    @classmethod
    def restore(cls, state: dict[str, Any], training: Training, target: Floats) -> Self:
        rows = [
            TradeoffPoint(
                check_integer("complexity", row["complexity"], 0, 10**9), TreeSum.restore(row, training, target)
            )
            for row in state["rows"]
        ]
        chosen = check_integer("chosen", state["chosen"], 0, len(rows) - 1)
        return cls(rows, chosen, check_integer("evaluations", state["evaluations"], 0))


class Finisher:
    """Gives candidates their final weights, on all rows and in the response's units, and judges them."""

    def __init__(self, training: Training, response: int, target: Floats, transform: Transform, sample: Sample) -> None:
        self.training, self.sample, self.transform = training, sample, transform
        self.measured, self.target = training.measured[response], (target - sample.centre) / sample.scale
        self._columns = np.hstack([sample.codes, sample.points])

    def finish(self, found: Found) -> tuple[TreeSum, float]:
        """The formula, and the logarithm of an estimate of its squared error on new runs."""
        sample, count = self.sample, len(self.sample.target)
        trees = [_plain(gene, sample) for gene in found.genes]
        outputs = outputs_of(trees, self._columns)
        fit, basis, residuals = least_squares(outputs[:, :count], sample.target, sample.shares)
        # A term that rests on one run is believed only where the runs were repeated.
        undefined = math.sqrt(2 * sample.noise) if sample.repeats >= count else 10.0
        error = max(held_out_error(basis, residuals, sample.runs, undefined), sample.noise, EXACT)
        estimate = math.log(error) + _optimism(found, sample)
        predicted = fit.intercept + fit.weights @ outputs[:, count:]
        beyond = max(predicted.max() - sample.highest, sample.lowest - predicted.min())
        # The better a formula predicts, the further it is believed where it leaves the plausible values.
        if trees and beyond > (sample.highest - sample.lowest) * max(math.exp(-estimate / 2) / _TRUST - 0.1, 0):
            estimate = math.inf
        if self.training.rows > MOST_SEARCHED_ROWS:
            fit = fit_in_blocks(trees, self.training.codes, self.target, fit)
        return self._in_few_digits(fit, trees), estimate

    def rmse(self, function: TreeSum) -> float:
        return root_mean_square(on_training_rows(function, self.training, self.transform) - self.measured)

    def trade_off(self, candidates: Iterable[Found], evaluations: int) -> EvolvedSum:
        """The candidates that no other beats in both complexity and error, after the constant."""
        rows, estimates, least = [], [], math.inf
        for found in [Found(0, 1.0, 0, []), *_spread_front(candidates)]:
            stop_if_abandoned()
            function, estimate = self.finish(found)
            if (rmse := self.rmse(function)) < least:
                rows.append(TradeoffPoint(found.complexity, function))
                estimates.append(estimate)
                least = rmse
        return EvolvedSum(rows, int(np.argmin(estimates)), evaluations)

    def _in_few_digits(self, fit: Fit, trees: list[Tree]) -> TreeSum:
        scale = self.sample.scale
        slack = max(_SLACK * math.sqrt(fit.error) if trees else 0, _LEAST_SLACK) * scale
        exact = fit.weights * scale
        weights = [_round_within(*pair) for pair in zip(exact.tolist(), (slack / fit.stds).tolist(), strict=True)]
        intercept = self.sample.centre + (fit.intercept * scale + float((exact - weights) @ fit.means))
        return TreeSum(_round_within(intercept, slack), [term for term in zip(weights, trees, strict=True) if term[0]])


def on_training_rows(function: TreeSum, training: Training, transform: Transform) -> Floats:
    """The predictions in the user's units."""
    predicted = np.empty(training.rows)
    function.mean(training.codes, predicted)
    return transform.invert(predicted)


def root_mean_square(errors: Floats) -> float:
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


def _optimism(found: Found, sample: Sample) -> float:
    """How much lower the log of the held-out error is than on new runs, because genes were picked to fit these.

    As in Akaike's corrected criterion, each node and constant costs more as the fit uses up the degrees of freedom.
    """
    nodes, leaves = sum(map(len, found.genes)), sum(int((gene[:, 0] <= LEVEL).sum()) for gene in found.genes)
    alternatives = np.maximum(sample.inputs["levels"][sample.varying], 1).sum()
    # The best of k useless alternatives gains about 2 ln k.
    choices = 3 * (nodes - leaves) + 2 * math.log(max(alternatives, 4)) * leaves + 2 * found.constants
    spare = sample.evidence - len(found.genes) - found.constants - 2
    return choices / max(spare, min(sample.repeats, 3), 0.3)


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
