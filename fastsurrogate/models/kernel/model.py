"""What a Gaussian process and an LS-SVM share beyond the common contract."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from ..._parallel import serial_blas
from ..._settings import check_number
from ...notices import Notice
from ..base import Model
from ..surrogate import Surrogate
from ..validation import Validation, closed_form
from .compaction import Fit, compacted, probes


class KernelModel(Model[Fit]):
    _compaction_unit = "a standard deviation"

    @property
    def weights_(self) -> pd.DataFrame:
        """α, by training row and response. The mean is the trend plus Σ αᵢ k(x, xᵢ). A row with no reading has 0."""
        alphas = np.zeros(self._training.measured.shape)
        for row, one in zip(alphas, self._responses, strict=True):
            row[one.rows] = self._kernel_scale(one.function) * one.function.row_alpha()
        return pd.DataFrame(alphas.T, index=self._training.index, columns=self.responses_)

    @property
    def n_centres_(self) -> pd.Series:
        """For each response, the number of kernel terms in its mean."""
        return self._by_response("n_centres", lambda one: one.centres.shape[1])

    def compact(self, tolerance: float = 0.05) -> Self:
        """A copy with as few centres as keep its mean close to this model's, which predicts that much sooner.

        The error is measured at 30,000 settings across the region that a search would try, corners included. A rough
        response may need every centre, and then keeps them. `n_centres_` and `notices_` give the outcome.

        Parameters
        ----------
        tolerance : float, default 0.05
            The most that the mean may move, as a share of the standard deviation of a new measurement. For an LS-SVM,
            which has none, it is a share of the leave-one-out RMSE.

        Returns
        -------
        Model
            It predicts, searches, saves and exports like this one, but has no `update`, `loo` or `weights_`.

        References
        ----------
        Harbrecht, Peters and Schneider, "On the low-rank approximation by the pivoted Cholesky decomposition",
        Applied Numerical Mathematics 62, 2012.

        Examples
        --------
        >>> import fastsurrogate as fs, numpy as np
        >>> random = np.random.default_rng(0)
        >>> X = random.random((300, 2))
        >>> model = fs.GaussianProcess().fit(X, np.sin(3 * X.sum(axis=1)) + random.normal(0, 0.1, 300))
        >>> bool(model.compact().n_centres_["y"] < 75)
        True
        """
        check_number("tolerance", tolerance, 0, ends="(]")
        responses = list(self._responses)
        for position, response in enumerate(responses):
            with serial_blas():
                reduced = compacted(response.function, probes(self._surrogate), tolerance)
            responses[position] = replace(response, function=reduced)
        model = copy.copy(self)
        model._surrogate = Surrogate(self._training, responses)
        return model

    def _family_notices(self) -> list[Notice]:
        notices = []
        for response in self._responses:
            if (inducing := response.function.inducing) is not None:
                text = f"{response.name} has {len(inducing):,} centres for {response.training.rows:,} rows."
                if (error := response.function.compaction_error) is not None:
                    text += f" That moved its mean by at most {error:.2g} of {self._compaction_unit}."
                notices.append(Notice("fewer-centres", text))
        return notices

    def loo(self) -> Validation:
        """Leave out one run at a time in closed form, with hyperparameters held.

        This flatters the model, because the hyperparameters have seen every run. Use `cross_validate` to judge it.
        """
        training = self._training
        if training.run_count < 2:
            raise ValueError("leaving out a run needs at least 2 runs, but all rows belong to one")
        with serial_blas():
            held_out = [one.function.held_out() for one in self._responses]
        return closed_form(
            self._surrogate, held_out, "leaving out one run at a time in closed form, with hyperparameters held"
        )

    def _kernel_scale(self, function: Fit) -> float:
        """The variance in the response's units that this family's kernel leaves out."""
        return 1.0

    def _by_response(self, name: str, value: Callable[[Fit], float]) -> pd.Series:
        return pd.Series([value(one.function) for one in self._responses], index=self.responses_, name=name)
