"""NSGA-II, on pymoo, for problems with too many inputs for a grid."""

from collections.abc import Callable, Sequence
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.repair import Repair
from pymoo.operators.mutation.pm import PM

from ... import progress
from ..._arrays import Bools, Floats
from ..._parallel import serial_blas
from ..._settings import check_integer
from ...models.base import Model
from ...space.bounds import Bounds
from ..front import Front, Outcome, assemble
from ..goals import GoalKeywords
from ..infeasible import closest, explain
from ..local.landscape import Landscape, Score, knee_score, objective_score
from ..local.multistart import explore, refine
from ..measured import run_settings
from ..pareto import archive as archives
from ..pareto.archive import Archive, Points, boxes_for, check_resolution
from ..problem import Problem
from .pymoo_adapter import PymooProblem

MAX_POPULATION, MAX_GENERATIONS = 5000, 1_000_000
_MOST_RUNS_TO_START, _KNOWN_STARTS = 200, 4


def nsga2(
    model: Model | Sequence[Model],
    *,
    bounds: Bounds | None = None,
    population: int = 100,
    generations: int | None = None,
    resolution: float | None = None,
    random_state: int = 0,
    **goals: Unpack[GoalKeywords],
) -> Front:
    """Search by evolution, and return the front of every feasible setting that was tried.

    Each objective's best setting and the knee are then polished as by `optimum`.

    Parameters
    ----------
    model : Model or list of Model
        Fitted models, with different responses.
    bounds, resolution, **goals
        As for `sweep`. With `by`, each level has its own search.
    population : int
    generations : int, optional
        By default 40 for each input, from 200 to 1,000.
    random_state : int

    Returns
    -------
    Front

    Raises
    ------
    InfeasibleError
        If no setting that was tried meets the limits.

    References
    ----------
    K. Deb, A. Pratap, S. Agarwal and T. Meyarivan, "A fast and elitist multiobjective genetic algorithm: NSGA-II",
    IEEE Transactions on Evolutionary Computation 6(2), 2002.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> model = fs.GaussianProcess().fit(runs[["material", "current", "pulse"]], runs[["Ra", "MRR"]])
    >>> front = fs.nsga2(model, minimize="Ra", maximize="MRR", population=20, generations=5)
    >>> front.picks.material["max MRR"]
    'Graphite'
    """
    resolution = check_resolution(resolution)
    population = check_integer("population", population, 4, MAX_POPULATION)
    seed = check_integer("random_state", random_state, 0)
    with serial_blas():
        problem = Problem.of(model, bounds, goals)
        if generations is None:
            generations = min(max(40 * len(problem.free), 200), 1000)
        generations = check_integer("generations", generations, 1, MAX_GENERATIONS)
        levels, outcomes, failures, room = problem.levels(), {}, {}, archives.MAX_FRONT_ROWS
        with progress.task("Searching", generations * len(levels)) as advance:
            for level, fixed in levels.items():
                search = _Search(problem, fixed, room)
                search.run(population, generations, seed, advance)
                search.polish(fixed, np.random.default_rng(seed))
                outcomes[level] = outcome = search.outcome(resolution)
                room -= outcome.batch.shape[1]
                if not outcome.feasible:
                    failures[level] = explain(problem, search.nearest, outcome.skipped, exhaustive=False)
        return assemble(problem, "nsga2", outcomes, failures)


def pymoo_problem(
    model: Model | Sequence[Model], *, bounds: Bounds | None = None, **goals: Unpack[GoalKeywords]
) -> PymooProblem:
    """The problem that `nsga2` solves, for any pymoo algorithm.

    Parameters
    ----------
    model, bounds, **goals
        As for `sweep`, but for `by`.

    Returns
    -------
    pymoo.core.problem.Problem
        With one variable for each free input. Its ``table(X)`` turns (m, variables) values into settings, and its
        ``front(X)`` into a `Front`.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> model = fs.GaussianProcess().fit(runs[["material", "current", "pulse"]], runs[["Ra", "MRR"]])
    >>> fs.pymoo_problem(model, minimize="Ra", maximize="MRR").variables
    ['material', 'current', 'pulse']
    """
    if goals.get("by") is not None:
        raise ValueError("by asks for one problem per level; make each with that level fixed in bounds")
    with serial_blas():
        return PymooProblem(Problem.of(model, bounds, goals), {})


class _Search(PymooProblem):
    """Keeps the best of all that it evaluates, since a population is too small to hold a front."""

    def __init__(self, problem: Problem, fixed: dict[int, Floats], room: int) -> None:
        super().__init__(problem, fixed)
        self.carried = sorted({*range(problem.inputs), *problem.needed})
        self.archive = Archive(self.n_obj, self.n_obj + len(self.carried), room=room)
        self.tried = self.inside = self.feasible = 0
        self.nearest = problem.batch(0)
        # An input in logs evolves as its share of the way along its range.
        spans = enumerate(problem.domains[name] for name in self.variables)
        self._logs = {column: span for column, span in spans if span.in_logs and span.values is None}
        self.xl[list(self._logs)], self.xu[list(self._logs)] = 0.0, 1.0

    def run(self, population: int, generations: int, seed: int, advance: Callable[..., None]) -> None:
        first = self._first_generation(population, np.random.default_rng(seed))
        algorithm = NSGA2(population, sampling=first, mutation=_Mutation(eta=20), repair=_Snap())
        algorithm.setup(self, termination=("n_gen", generations), seed=seed)
        left = generations
        while left and algorithm.has_next():
            algorithm.next()
            left -= 1
            advance()
        advance(left)

    def polish(self, fixed: dict[int, Floats], random: np.random.Generator) -> None:
        """Take each objective's best point, and then the knee, to full precision."""
        problem = self.problem

        def improve(score: Score) -> None:
            landscape, front = Landscape(problem, fixed, score), self.outcome(None).batch
            known = front[: problem.inputs, np.argsort(score(front))[:_KNOWN_STARTS]]
            best = refine(landscape, explore(landscape, random, known), random).take(slice(1)).batch
            objectives, _, inside, feasible = self.judge(best)
            self._record(best, objectives, inside, feasible)

        for objective in range(self.n_obj):
            improve(objective_score(problem, objective))
        if self.n_obj > 1 and self.feasible:
            values, signs = self.archive.front().values[: self.n_obj], problem.goals.signs
            improve(knee_score(problem, values.min(axis=1) * signs, values.max(axis=1) * signs))

    def outcome(self, resolution: float | None) -> Outcome:
        points = self.archive.front()
        if resolution is not None:
            objectives = points.values[: self.n_obj]
            thinned = Archive(self.n_obj, len(points.values), boxes_for(resolution, objectives, objectives))
            thinned.add(points)
            points = thinned.front()
        batch = self.problem.batch(len(points.keys))
        batch[self.carried] = points.values[self.n_obj :]
        return Outcome(batch, self.inside, self.tried - self.inside, self.feasible)

    def _first_generation(self, population: int, random: np.random.Generator) -> Floats:
        """Random settings and actual runs. With many inputs hardly any random setting is like the runs."""
        problem = self.problem
        first = random.uniform(self.xl, self.xu, (population, self.n_var))
        for column, (values, _) in self.choices.items():
            first[:, column] = random.choice(values, population)
        runs = problem.factors.points(run_settings(problem))[:, problem.free]
        for column, span in self._logs.items():
            runs[:, column] = span.to_unit(runs[:, column])
        runs = np.unique(runs.clip(self.xl, self.xu), axis=0)
        return self.snap(np.vstack([first, random.permutation(runs)[:_MOST_RUNS_TO_START]]))

    def _batch(self, X: ArrayLike) -> Floats:
        variables = np.array(X, dtype=np.float64)
        for column, span in self._logs.items():
            variables[:, column] = span.from_unit(variables[:, column])
        return super()._batch(variables)

    def _record(self, batch: Floats, objectives: Floats, inside: Bools, feasible: Bools) -> None:
        found = np.flatnonzero(feasible)
        self.archive.add(Points(self.tried + found, np.vstack([objectives, batch[self.carried]]).take(found, axis=1)))
        self.tried += len(inside)
        self.inside += int(inside.sum())
        self.feasible += len(found)
        if not self.feasible:
            candidates = np.hstack([self.nearest, batch])
            self.nearest = candidates.take(closest(self.problem, candidates, confident=True), axis=1)


class _Snap(Repair):
    """Moves each listed variable to its nearest value, so that pymoo recognises duplicates."""

    def _do(self, problem: PymooProblem, X: Floats, **kwargs: object) -> Floats:
        return problem.snap(X)


class _Mutation(PM):
    """Polynomial mutation seldom moves far enough to reach another level, so levels and listed values also jump."""

    def _do(
        self, problem: PymooProblem, X: Floats, *args: object, random_state: np.random.Generator, **kwargs: object
    ) -> Floats:
        X = super()._do(problem, X, *args, random_state=random_state, **kwargs)
        for column, (values, _) in problem.choices.items():
            rows = np.flatnonzero(random_state.random(len(X)) < 0.5 / max(problem.n_var, 2))
            if problem.variables[column] in problem.problem.factors.levels:
                X[rows, column] = random_state.choice(values, len(rows))
            else:
                moved = problem.nearest_choice(column, X[rows, column]) + random_state.choice((-1, 1), len(rows))
                X[rows, column] = values.take(moved, mode="clip")
        return X
