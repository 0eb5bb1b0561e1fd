"""Multi-gene genetic programming: a formula found by evolution."""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..._arrays import Floats
from ..._compiled.mggp.constants import ROUNDING_LOSS
from ..._compiled.mggp.evolution import evolve
from ..._compiled.mggp.state import MAX_FUNCTIONS, MAX_GENES, MAX_TOURNAMENT, bytes_of_run
from ..._memory import check_fits
from ..._parallel import get_threads, parallel_map
from ..._settings import as_names, check_integer, check_number, listed
from ..._trees import OPERATIONS
from ...data.training import Training
from ..scales import LogChoice, RangeChoice, TransformChoice
from ..symbolic.model import FormulaModel
from ..symbolic.tree_sum import OPERATOR_COSTS
from ..transforms import Transform
from ..validation.scores import r_squared
from .sample import MOST_SEARCHED_ROWS, Sample
from .search import Clock, Found, Search
from .tradeoff import MOST_ROWS, EvolvedSum, Finisher, on_training_rows, root_mean_square

LEAST_ROWS = 4
MAX_POPULATION = 100_000
MAX_RUNS = 1000
MAX_DEPTH = 20

_SPELLINGS = {
    "add": ("+", "plus"),
    "subtract": ("-", "−", "sub", "minus"),
    "multiply": ("*", "×", "mul", "times"),
    "divide": ("/", "÷", "div"),
    "plog": ("log",),
    "psqrt": ("sqrt",),
}
_FUNCTIONS = {spelling: name for name in OPERATOR_COSTS for spelling in (name, *_SPELLINGS.get(name, ()))}

# The clock of the fit in progress, which all of its responses share.
_clock: ContextVar[Clock] = ContextVar("clock")


class MGGP(FormulaModel[EvolvedSum]):
    """Multi-gene genetic programming: y = b + Σ wᵢ gᵢ(x), with evolved trees gᵢ and least-squares weights.

    Parameters
    ----------
    population, generations, runs : int
        Each of `runs` independent runs breeds `population` candidates for `generations`. With a `timeout`,
        `generations` may be None.
    max_genes, max_depth : int
        A candidate has up to so many trees, of this depth or less. A leaf has depth 1.
    functions : sequence of str
        The operators that trees may use.
    tournament : int
        Parents win tournaments of this size.
    pareto_tournament : float
        The share of tournaments that weigh complexity too.
    elitism : float
        The best share of each generation, which survives.
    crossover, mutation : float
        The probabilities that a child comes from each. Otherwise it is a copy.
    tuning : float
        The share of the work that goes to fitting the constants inside genes.
    target : float, optional
        A run stops when a candidate's training RMSE is this or less.
    timeout : float, optional
        Seconds for the whole fit.
    categorical, transform, response_range, log_inputs, outliers
        As for every `Model`.
    random_state : int, optional
        Without a timeout, one seed gives one result.

    References
    ----------
    Searson, D. P., Leahy, D. E. and Willis, M. J. (2010). GPTIPS: an open source genetic programming toolbox for
    multigene symbolic regression. Proceedings of the International MultiConference of Engineers and Computer
    Scientists, 1, 77–80.

    Examples
    --------
    >>> import numpy as np
    >>> import fastsurrogate as fs
    >>> X = np.random.default_rng(0).uniform(1, 3, (40, 2))
    >>> fs.MGGP(generations=20).fit(X, 2 * X[:, 0] * X[:, 1]).formula()
    2*x0*x1
    """

    _function_type = EvolvedSum

    def __init__(
        self,
        *,
        population: int = 200,
        generations: int | None = 100,
        runs: int = 4,
        max_genes: int = 8,
        max_depth: int = 4,
        functions: Sequence[str] = ("+", "-", "*", "/", "square", "sqrt", "exp", "log", "sin", "cos", "tanh"),
        tournament: int = 4,
        pareto_tournament: float = 0.5,
        elitism: float = 0.25,
        crossover: float = 0.5,
        mutation: float = 0.5,
        tuning: float = 0.3,
        target: float | None = None,
        timeout: float | None = None,
        categorical: Sequence[str] | None = None,
        transform: TransformChoice = "auto",
        response_range: RangeChoice = "auto",
        log_inputs: LogChoice = "auto",
        outliers: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.population, self.generations, self.runs = population, generations, runs
        self.max_genes, self.max_depth, self.functions = max_genes, max_depth, functions
        self.tournament, self.pareto_tournament, self.elitism = tournament, pareto_tournament, elitism
        self.crossover, self.mutation, self.tuning = crossover, mutation, tuning
        self.target, self.timeout = target, timeout
        self.categorical, self.transform, self.random_state = categorical, transform, random_state
        self.response_range, self.log_inputs, self.outliers = response_range, log_inputs, outliers

    @property
    def evaluations_(self) -> int:
        """The new candidates that were scored, over all runs and responses. Elites and copies do not count."""
        return sum(response.function.evaluations for response in self._responses)

    @property
    def tradeoff_(self) -> pd.DataFrame:
        """Each response's front of error on the training rows against complexity, the simplest formula first."""
        rows = []
        for response, fitted in enumerate(self._responses):
            evolved, training, measured = fitted.function, fitted.training, fitted.training.measured[response]
            for position, (complexity, function) in enumerate(evolved.rows):
                predicted = on_training_rows(function, training, fitted.transform)
                rmse, r2 = root_mean_square(predicted - measured), r_squared(measured[None], predicted[None])[0]
                formula = self._expression(response, function)
                rows.append((training.responses[response], complexity, rmse, r2, formula, position == evolved.chosen))
        return pd.DataFrame(rows, columns=["response", "complexity", "rmse", "r2", "formula", "selected"])

    def select(self, row: int) -> Self:
        """From now on, predict that row's response by another formula.

        Parameters
        ----------
        row : int
            Of `tradeoff_`.

        Returns
        -------
        self
        """
        places = [
            (response, at) for response, one in enumerate(self._responses) for at in range(len(one.function.rows))
        ]
        response, position = places[check_integer("row", row, 0, len(places) - 1)]
        responses, evolved = list(self._responses), self._responses[response].function
        responses[response] = replace(
            responses[response], function=EvolvedSum(evolved.rows, position, evolved.evaluations)
        )
        self._surrogate = replace(self._surrogate, responses=responses)
        return self

    def _worth_threads(self, training: Training) -> bool:
        return self.runs % get_threads() != 0

    def _fit_training(self, training: Training, transforms: Sequence[Transform] | None = None) -> Self:
        self._check(training)
        seconds = self.timeout
        if seconds is not None:
            if not evolve.signatures:  # type: ignore[attr-defined]
                MGGP(generations=1, runs=1).fit(np.eye(LEAST_ROWS), np.arange(LEAST_ROWS))  # Compile off the clock.
            seconds -= min(len(training.responses) * _seconds_to_finish(training.rows), seconds / 2)
        token = _clock.set(Clock(seconds, self.runs * len(training.responses)))
        try:
            return super()._fit_training(training, transforms)
        finally:
            _clock.reset(token)

    def _check(self, training: Training) -> None:
        settings = self._settings()
        check_integer("runs", self.runs, 1, MAX_RUNS)
        if self.generations is not None:
            check_integer("generations", self.generations, 1)
        elif self.timeout is None:
            raise ValueError("generations=None runs until the timeout, so give a timeout in seconds")
        if self.timeout is not None:
            check_number("timeout", self.timeout, 0, ends="()")
        if self.target is not None:
            check_number("target", self.target, 0)
        if self.random_state is not None:
            check_integer("random_state", self.random_state, 0)
        if (rows := int(np.isfinite(training.measured).sum(axis=1).min())) < LEAST_ROWS:
            raise ValueError(f"y has {rows} rows, too few to choose a formula; MGGP needs {LEAST_ROWS} rows")
        at_once = min(self.runs * len(training.responses), get_threads())
        size = at_once * bytes_of_run(settings["population"], settings["max_genes"], settings["max_depth"])
        check_fits(size, "the populations", "lower population, max_genes or max_depth")

    def _settings(self) -> dict[str, Any]:
        """The settings that compiled code needs, checked."""
        names = as_names(self.functions)
        if unknown := [name for name in names if name not in _FUNCTIONS]:
            raise ValueError(f"functions has the unknown {listed(unknown)}; choose from {listed(_FUNCTIONS, 40)}")
        if not 1 <= len(names) <= MAX_FUNCTIONS:
            raise ValueError(f"functions must list from 1 to {MAX_FUNCTIONS} names, not {len(names)}")
        population = check_integer("population", self.population, 2, MAX_POPULATION)
        elitism = check_number("elitism", self.elitism, 0, 1, ends="[)")
        shares = {name: check_number(name, getattr(self, name), 0, 1) for name in ("crossover", "mutation")}
        if not 0 < sum(shares.values()) <= 1 + 1e-9:
            raise ValueError(
                f"crossover and mutation must add up to over 0 and at most 1, not {sum(shares.values()):g}"
            )
        return shares | {
            "population": population,
            "elites": min(round(elitism * population), population - 1),
            "max_genes": check_integer("max_genes", self.max_genes, 1, MAX_GENES),
            "max_depth": check_integer("max_depth", self.max_depth, 1, MAX_DEPTH),
            "functions": [OPERATIONS[_FUNCTIONS[name]] for name in names],
            "tournament": check_integer("tournament", self.tournament, 1, MAX_TOURNAMENT),
            "pareto_tournament": check_number("pareto_tournament", self.pareto_tournament, 0, 1),
            "tuning": check_number("tuning", self.tuning, 0, 1, ends="[)"),
        }

    def _fit_response(self, training: Training, response: int, target: Floats, transform: Transform) -> EvolvedSum:
        sample = Sample(training, target, transform)
        search, finisher = Search(sample, self._settings()), Finisher(training, response, target, transform, sample)

        def meets_target(found: Found) -> bool:
            return finisher.rmse(finisher.finish(found)[0]) * (1 + ROUNDING_LOSS) <= (self.target or 0)

        def run(number: int) -> tuple[list[Found], int]:
            with _clock.get().turn() as is_over:
                if number and is_over():
                    return [], 0
                return search.run(
                    seeds[number], self.generations, is_over, None if self.target is None else meets_target
                )

        seeds = np.random.SeedSequence(self.random_state).generate_state(self.runs, np.uint64)
        fronts, evaluations = zip(*parallel_map(run, range(self.runs)), strict=True)
        return finisher.trade_off((found for front in fronts for found in front), sum(evaluations))

    def _describe(self, response: int) -> list[str]:
        evolved = self._responses[response].function
        choice = (
            f"Complexity {evolved.rows[evolved.chosen].complexity}, one of {len(evolved.rows)} formulas in tradeoff_"
        )
        return [*super()._describe(response), f"{choice}, from {evolved.evaluations:,} candidates"]


def _seconds_to_finish(rows: int) -> float:
    """Roughly what it takes to turn one response's fronts into its trade-off."""
    return MOST_ROWS * (3e-4 + 6e-8 * (min(rows, MOST_SEARCHED_ROWS) + rows))
