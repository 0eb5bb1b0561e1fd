"""Design problems, pyoptex's answer to each, and the mean prediction variance by which both sides are judged."""

import itertools
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import qmc


class Problem(NamedTuple):
    """Numeric factors from −1 to 1 and a categorical one, or the parts of a mixture. `cut` limits x0 + x1."""

    numeric: int
    runs: int
    levels: int = 0
    cut: float | None = None
    mixture: bool = False

    @property
    def names(self) -> list[str]:
        return [f"x{k}" for k in range(self.numeric)]

    def __str__(self) -> str:
        extras = f", {self.levels} levels" * bool(self.levels) + ", a limit" * (self.cut is not None)
        return f"{self.numeric} {'parts' if self.mixture else 'factors'}{extras}, {self.runs} runs"

    def arguments(self) -> dict[str, Any]:
        """For `fs.design`."""
        factors: dict[str, Any] = dict.fromkeys(self.names, (0, 1) if self.mixture else (-1, 1))
        return {
            "factors": factors | ({"tool": list("ABCDEF"[: self.levels])} if self.levels else {}),
            "runs": self.runs,
            "limits": None if self.cut is None else f"x0 + x1 <= {self.cut}",
            "mixture": {tuple(self.names): 1} if self.mixture else None,
        }

    def mean_variance(self, sheet: pd.DataFrame) -> float:
        """Of a quadratic's prediction over 2¹⁶ evenly spread points, for noise of unit variance."""
        unit = qmc.Sobol(self.numeric + 1, rng=0).random(2**16)
        numbers, tools = unit[:, 1:] * 2 - 1, (unit[:, 0] * self.levels).astype(int)
        if self.mixture:
            numbers = np.diff(np.sort(unit[:, 2:]), prepend=0, append=1)
        inside = numbers[:, 0] + numbers[:, 1] <= (np.inf if self.cut is None else self.cut)
        own_tools = sheet["tool"].map("ABCDEF".index).to_numpy() if self.levels else np.zeros(len(sheet))
        planned, points = self._terms(sheet[self.names].to_numpy(float), own_tools), self._terms(numbers, tools)[inside]
        return float(np.trace(np.linalg.solve(planned.T @ planned, points.T @ points / len(points))))

    def _terms(self, numbers: np.ndarray, tools: np.ndarray) -> np.ndarray:
        columns = [np.ones(len(numbers)), *numbers.T[int(self.mixture) :]]
        by_level = [(tools == level) * column for level in range(1, self.levels) for column in columns]
        return np.column_stack([a * b for a, b in itertools.combinations_with_replacement(columns, 2)] + by_level)


# Both sides may find the same design, or its mirror image, which the points that judge it tell apart by a hair.
AS_GOOD = 0.9999
PROBLEMS = [
    Problem(3, 14),
    Problem(5, 29),
    Problem(4, 32, levels=3),
    Problem(3, 16, cut=0.5),
    Problem(4, 15, mixture=True),
]


def pyoptex_design(problem: Problem, seed: int = 0) -> pd.DataFrame:
    """With its defaults: the best of ten starts of coordinate exchange."""
    from pyoptex._seed import set_seed
    from pyoptex.doe import fixed_structure as doe
    from pyoptex.doe.constraints import parse_constraints_script
    from pyoptex.doe.fixed_structure.metric import Iopt
    from pyoptex.utils.model import mixtureY2X, model2Y2X, partial_rsm_names

    set_seed(seed)
    if problem.mixture:
        factors = [doe.Factor(name, type="mixture", levels=np.linspace(0, 1, 11)) for name in problem.names[:-1]]
        terms = mixtureY2X(factors, mixture_effects=(problem.names[:-1], "tfi"))
    else:
        # Its three default values cannot reach a limit that cuts the box.
        values = None if problem.cut is None else np.linspace(-1, 1, 11)
        factors = [doe.Factor(name, type="continuous", levels=values) for name in problem.names]
        if problem.levels:
            factors.append(doe.Factor("tool", type="categorical", levels=list("ABCDEF"[: problem.levels])))
        effects = {str(factor.name): "quad" if factor.is_continuous else "tfi" for factor in factors}
        terms = model2Y2X(partial_rsm_names(effects), factors)
    broken = None if problem.cut is None else parse_constraints_script(f"`x0` + `x1` > {problem.cut + 1e-9}", factors)
    # On a mixture it does far better when it averages over the listed values.
    functions = doe.default_fn(factors, Iopt(complete=not problem.mixture), terms, constraints=broken)
    sheet = doe.create_fixed_structure_design(doe.create_parameters(factors, functions, problem.runs))[0]
    return sheet.assign(**{problem.names[-1]: 1 - sheet.sum(axis=1)}) if problem.mixture else sheet
