"""What a Gaussian process and an LS-SVM share beyond the common contract."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pandas as pd

from ..._parallel import serial_blas
from ..base import Model
from ..predictive import Predictive
from ..validation import Validation
from .fit import KernelFit

Fit = TypeVar("Fit", bound=KernelFit)


class KernelModel(Model[Fit]):
    @property
    def weights_(self) -> pd.DataFrame:
        """α, by training row and response. The mean is the trend plus Σ αᵢ k(x, xᵢ)."""
        alphas = [self._kernel_scale(one.function) * one.function.row_alpha() for one in self._responses]
        return pd.DataFrame(np.transpose(alphas), index=self._training.index, columns=self.responses_)

    def loo(self) -> Validation:
        """Leave out one run at a time in closed form, with hyperparameters held.

        This flatters the model, because the hyperparameters have seen every run. Use `cross_validate` to judge it.
        """
        training = self._training
        if training.run_count < 2:
            raise ValueError("leaving out a run needs at least 2 runs, but all rows belong to one")
        with serial_blas():
            held_out = [Predictive(one.transform, *one.function.held_out()) for one in self._responses]
        method = "leaving out one run at a time in closed form, with hyperparameters held"
        return Validation(training.responses, training.measured, [(slice(None), held_out)], method, training.index)

    def _kernel_scale(self, function: Fit) -> float:
        """The variance in the response's units that this family's kernel leaves out."""
        return 1.0

    def _by_response(self, name: str, value: Callable[[Fit], float]) -> pd.Series:
        return pd.Series([value(one.function) for one in self._responses], index=self.responses_, name=name)
