"""A `Problem` in pymoo's terms."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pymoo.core.problem import Problem as BaseProblem

from ..._arrays import Bools, Floats, Ints
from ..._parallel import serial_blas
from ...space.bounds import nearest
from ..front import Front, Outcome, assemble
from ..infeasible import explain
from ..pareto.exact import nondominated
from ..problem import Problem

# pymoo lets NaN reach its front, and does arithmetic on the rest, so what is undefined gets these instead.
_WORST_OBJECTIVE, _WORST_CONSTRAINT = 1e100, 1e12


class PymooProblem(BaseProblem):
    """One variable for each input that is not defined, named in `variables`, and in the user's units.

    A level is given as in arrays, and an input with levels or listed values takes the nearest. `F` has the objectives,
    negated where they are maximised. `G` has the limits, then the distance from the runs unless extrapolating.
    """

    def __init__(self, problem: Problem, fixed: dict[int, Floats]) -> None:
        self.problem = problem
        self.variables = [problem.names[row] for row in problem.free]
        # For each variable with listed values: those values, and their codes.
        self.choices: dict[int, tuple[Floats, Floats]] = {}
        ends = []
        for column, (row, name) in enumerate(zip(problem.free, self.variables, strict=True)):
            span = problem.domains[name]
            if span.values is None:
                ends.append((span.low, span.high))
                continue
            codes = fixed.get(row, problem.space.choices[row])
            values = (
                problem.factors.level_values[row][codes.astype(np.intp)] if name in problem.factors.levels else codes
            )
            self.choices[column] = values, codes
            ends.append((values[0], values[-1]))
        lower, upper = np.array(ends).T
        constraints = len(problem.limits) + problem.guarded
        super().__init__(n_var=len(ends), n_obj=len(problem.objectives), n_ieq_constr=constraints, xl=lower, xu=upper)

    def table(self, X: ArrayLike) -> pd.DataFrame:
        """The settings that these rows of variables stand for."""
        batch = self._batch(X)
        self.problem.space.follow(batch)
        return self.problem.factors.table(batch[: self.problem.inputs])

    def front(self, X: ArrayLike) -> Front:
        """The `Front` of these rows of variables, such as `result.pop.get("X")`."""
        problem = self.problem
        with serial_blas():
            batch = problem.evaluate(self._batch(X))
            objectives, _, inside, feasible = self.judge(batch)
            best = np.flatnonzero(feasible)[nondominated(objectives[:, feasible])]
            outcome = Outcome(batch.take(best, axis=1), int(inside.sum()), int((~inside).sum()), int(feasible.sum()))
            if not len(best):
                raise explain(problem, batch.compress(inside, axis=1), outcome.skipped, exhaustive=False)
            return assemble(problem, "nsga2", {None: outcome}, {})

    def nearest_choice(self, column: int, given: Floats) -> Ints:
        return nearest(self.choices[column][0], given)

    def snap(self, X: Floats) -> Floats:
        """With each variable within its range, and each listed one at its nearest value."""
        for column, (values, _) in self.choices.items():
            X[:, column] = values[self.nearest_choice(column, X[:, column])]
        return X.clip(self.xl, self.xu)

    def judge(self, batch: Floats) -> tuple[Floats, Floats, Bools, Bools]:
        """Of an evaluated batch: the objectives, the constraints, and which are like the runs and which feasible."""
        problem = self.problem
        objectives = batch[problem.objectives] * problem.goals.signs[:, None]
        constraints = problem.excess(problem.limit_values(batch))
        inside = np.ones(batch.shape[1], dtype=bool)
        if problem.guarded:
            distance = batch[problem.distance]
            inside = distance <= problem.largest
            constraints = np.vstack([constraints, np.log1p((distance - problem.largest) / (1 + problem.largest))])
        defined = np.isfinite(objectives).all(axis=0)
        objectives[:, ~defined], constraints[:, ~defined] = _WORST_OBJECTIVE, _WORST_CONSTRAINT
        constraints = np.fmin(constraints, _WORST_CONSTRAINT)
        return objectives, constraints, inside, np.logical_and(defined, (constraints <= 0).all(axis=0))

    def _batch(self, X: ArrayLike) -> Floats:
        variables = np.atleast_2d(np.asarray(X, dtype=np.float64))
        if variables.shape[1:] != (self.n_var,) or not np.isfinite(variables).all():
            raise ValueError(f"X must have one row of {self.n_var} finite numbers for each setting")
        batch = self.problem.batch(len(variables))
        batch[self.problem.free] = variables.T
        for column, (_, codes) in self.choices.items():
            batch[self.problem.free[column]] = codes[self.nearest_choice(column, variables[:, column])]
        self.problem.confine(batch)
        return batch

    def _evaluate(self, X: Floats, out: dict[str, Floats], *args: object, **kwargs: object) -> None:
        batch = self.problem.evaluate(self._batch(X))
        objectives, constraints, inside, feasible = self.judge(batch)
        self._record(batch, objectives, inside, feasible)
        out["F"] = objectives.T
        if len(constraints):
            out["G"] = constraints.T

    def _record(self, batch: Floats, objectives: Floats, inside: Bools, feasible: Bools) -> None:
        """Called with each batch. This class keeps nothing, so that pymoo can copy it."""
