"""The posterior over hyperparameters for given rows, as the compiled descent takes it."""

import numpy as np

from ..._arrays import Floats
from ..._compiled.backend.lanes import WIDTH
from ..._compiled.kernel.descent import Descent, descend
from ..._compiled.kernel.likelihood import LikelihoodTerms, Workspace
from ..._parallel import stop_if_abandoned

# Ctrl-C is heard only outside compiled code, so a descent pauses after about this many multiplications.
_BETWEEN_PAUSES = 2e9


class Objective:
    """−log posterior over θ, less a constant."""

    def __init__(self, problem: LikelihoodTerms, prior: Floats) -> None:
        (inputs, stride), count, terms, size = problem.inputs.shape, problem.size, len(problem.features), prior.shape[1]
        self.problem, self.prior, self.state = problem, prior, Descent.over(size)
        self.work = Workspace(
            spec=problem.spec.copy(),
            centres=np.zeros((inputs + 1, stride)),
            shifts=np.zeros((inputs, stride)),
            matrix=np.zeros((count, stride)),
            solved=np.empty((terms + 1, stride)),
            gram=np.empty((terms + 1, terms + 1)),
            images=np.empty((size, stride)),
            projected=np.empty((size, stride)),
            traces=np.empty((size, WIDTH)),
            column=np.empty((count, WIDTH)),
        )
        self._steps_at_once = max(int(_BETWEEN_PAUSES / (count**2 * (count + 20 * inputs) + (size + terms) ** 3)), 1)

    def at(self, theta: Floats) -> float:
        stop_if_abandoned()
        descend(self.problem, self.work, self.prior, theta, self.state, 0, 0.0, False, 0)
        return float(self.state.progress[0])

    def minimise(self, theta: Floats, steps: int, tolerance: float) -> float:
        """Improve `theta` in place. `work` and `state` are left with the weights and slopes there."""
        resume = done = False
        while not done:
            stop_if_abandoned()
            done = descend(
                self.problem, self.work, self.prior, theta, self.state, steps, tolerance, resume, self._steps_at_once
            )
            resume = True
        return float(self.state.progress[0])
