"""What a Gaussian process and an LS-SVM share beyond the common contract."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pandas as pd

from .._compiled.threads import serial_blas
from .kernel_fit import KernelFit
from .model import Model

if TYPE_CHECKING:
    from ..metrics import Validation

Fit = TypeVar("Fit", bound=KernelFit)


class KernelModel(Model[Fit]):
    @property
    def weights_(self) -> pd.DataFrame:
        """α, by training row and response. The mean is the trend plus Σ αᵢ k(x, xᵢ)."""
        alphas = [self._kernel_scale(function) * function.row_alpha() for function in self.fitted_]
        return pd.DataFrame(np.transpose(alphas), index=self.training_.index, columns=self.responses_)

    def loo(self) -> "Validation":
        """Leave out one run at a time in closed form, with hyperparameters held.

        This flatters the model, because the hyperparameters have seen every run. Use `cross_validate` to judge it.
        """
        from ..metrics import Validation

        training = self.training_
        if training.run_count < 2:
            raise ValueError("leaving out a run needs at least 2 runs, but all rows belong to one")
        with serial_blas():
            means, stds = zip(*(function.held_out() for function in self.fitted_), strict=True)
        method = "leaving out one run at a time in closed form, with hyperparameters held"
        std = np.array(stds) if self.fitted_type.has_std else None
        return Validation(
            training.responses, training.measured, np.array(means), std, self.logged_, method, training.index
        )

    def _kernel_scale(self, function: Fit) -> float:
        """The variance in the response's units that this family's kernel leaves out."""
        return 1.0

    def _by_response(self, name: str, value: Callable[[Fit], float]) -> pd.Series:
        return pd.Series([value(function) for function in self.fitted_], index=self.responses_, name=name)
