"""`Validation`: errors, coverage and tests, from measured and predicted values."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from .._arrays import Bools, Floats
from ..notices import Notice
from .predictive import Predictive
from .transforms import Transform

# Some of the rows, and what was predicted there for each response.
Fold = tuple[slice | Bools, Sequence[Predictive]]

# A model whose held-out R² is under this has shown nothing that the mean does not.
_UNINFORMATIVE = 0.05
_GRADES = ((0.9, "well"), (0.7, "fairly well"), (0.4, "only roughly"), (_UNINFORMATIVE, "poorly"))


def r_squared(measured: Floats, predicted: Floats) -> Floats:
    """Along the last axis. A constant response scores 1 if it is predicted, and else 0."""
    shifted = measured - measured[..., :1]
    spread = np.square(shifted - shifted.mean(axis=-1, keepdims=True)).sum(axis=-1)
    missed = np.square(measured - predicted).sum(axis=-1)
    exact = missed <= 1e-20 * np.square(measured).sum(axis=-1)
    return np.where(spread > 0, 1 - _ratio(missed, spread), exact)


class Validation:
    """Predictions for rows whose responses were measured, and how well the two agree.

    `measured`, `predictions`, `std`, `lower` and `upper` are DataFrames of row × response in the user's units; the
    last three are None for a model with no deviation. `method` says how the predictions were made, and `refitted`
    whether each came from a model that had not seen its run. `notices` has what else bears on the result.
    """

    def __init__(
        self,
        responses: Sequence[str],
        measured: Floats,
        folds: Sequence[Fold],
        method: str,
        index: pd.Index | None = None,
        transforms: Sequence[Transform] | None = None,
        notices: Sequence[Notice] = (),
    ) -> None:
        """`measured` is (responses, rows). Refits choose their own scales, so `transforms` has the whole table's."""
        self.method, self.refitted, self.notices = method, transforms is not None, list(notices)
        self._transforms = [one.transform for one in folds[0][1]] if transforms is None else list(transforms)
        self._responses, self._index, self._measured, self._folds = list(responses), index, measured, folds
        self._has_std = not np.isnan(folds[0][1][0].scale).all()

    @cached_property
    def measured(self) -> pd.DataFrame:
        return self._by_row(self._measured)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return self._by_row(self._predicted)

    @cached_property
    def std(self) -> pd.DataFrame | None:
        """Of a new measurement. For a transformed response, by the delta method."""
        return self._by_row(self._gathered(lambda one: one.std)) if self._has_std else None

    @cached_property
    def lower(self) -> pd.DataFrame | None:
        """The lower end of the 95% interval."""
        return self._by_row(self._interval[0]) if self._has_std else None

    @cached_property
    def upper(self) -> pd.DataFrame | None:
        """The upper end of the 95% interval."""
        return self._by_row(self._interval[1]) if self._has_std else None

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """By response. `mape` and the `_pct` columns are percentages, the latter of the response's range.

        `accuracy` is 1 − mape/100, and `coverage` is the share of rows inside the 95% interval. What is undefined,
        such as `mape` where a measurement is 0, is NaN.
        """
        return self._scores(self._measured, self._predicted)

    @cached_property
    def log_metrics(self) -> pd.DataFrame:
        """The same for the natural logarithms, with a row for each response that was fitted in logs."""
        with np.errstate(all="ignore"):
            return self._scores(*self._modelled)[[transform.name == "log" for transform in self._transforms]]

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Measured against predicted, by response: a paired t-test (two-sided), an F-test of the larger variance
        over the smaller (one-sided), and Pearson's r."""
        from scipy import special

        rows, errors = self._measured.shape[1], self._measured - self._predicted
        measured, predicted, scatter = (
            one - one.mean(axis=1, keepdims=True) for one in (self._measured, self._predicted, errors)
        )
        norms = np.hypot.reduce([measured, predicted], axis=2)
        t = _ratio(errors.mean(axis=1) * np.sqrt(rows * (rows - 1)), np.hypot.reduce(scatter, axis=1))
        f = _ratio(norms.max(axis=0), norms.min(axis=0)) ** 2
        pearson = np.clip(_ratio((measured * predicted).sum(axis=1), norms.prod(axis=0)), -1, 1)
        t_p, f_p = 2 * special.stdtr(rows - 1, -np.abs(t)), special.fdtrc(rows - 1, rows - 1, f)
        return self._by_response({"t": t, "t_p": t_p, "f": f, "f_p": f_p, "pearson": pearson})

    @cached_property
    def uninformative(self) -> list[str]:
        """The responses that are predicted no better than by their mean, on the scale that was modelled."""
        return [name for name, score in zip(self._responses, self._modelled_r2, strict=True) if score < _UNINFORMATIVE]

    @cached_property
    def verdicts(self) -> dict[str, str]:
        """For each response, a sentence on how far to trust the model."""
        verdicts = {}
        for name, score, transform, values in zip(
            self._responses, self._modelled_r2, self._transforms, self._measured, strict=True
        ):
            figure = f"R² {score:.2f}" + ("" if transform.is_identity else f" {transform.phrase}")
            if values.min() == values.max():
                verdicts[name] = f"{name} is the same in every run, so nothing shows what would change it."
            elif score < _UNINFORMATIVE:
                verdicts[name] = (
                    f"The model predicts {name} no better than the mean of the runs does ({figure}). "
                    f"Do not rely on what it recommends for {name}."
                )
            else:
                grade = next(words for least, words in _GRADES if score >= least)
                verdicts[name] = f"{name} is predicted {grade} ({figure})."
        return verdicts

    def __repr__(self) -> str:
        return f"Validation by {self.method}\n{self.metrics[['rmse', 'mae', 'r2', 'coverage']]}"

    @cached_property
    def _predicted(self) -> Floats:
        return self._gathered(lambda one: one.median)

    @cached_property
    def _interval(self) -> Floats:
        return self._gathered(lambda one: np.array(one.interval(0.95)), 2)

    @cached_property
    def _modelled(self) -> tuple[Floats, Floats]:
        """Measured and predicted values on each response's own scale.

        A fold on another scale may predict what this one cannot hold, so it is taken to stay within the measurements.
        """
        measured, predicted = np.empty((2, *self._measured.shape))
        for response, (transform, values) in enumerate(zip(self._transforms, self._measured, strict=True)):
            least, most = np.where(np.isfinite(transform.range), (values.min(), values.max()), transform.range)
            with np.errstate(all="ignore"):
                measured[response] = transform.forward(values)
                predicted[response] = transform.forward(self._predicted[response].clip(least, most))
            for rows, predictives in self._folds:
                if predictives[response].transform == transform:
                    predicted[response, rows] = predictives[response].location
        return measured, predicted

    @cached_property
    def _modelled_r2(self) -> Floats:
        with np.errstate(all="ignore"):
            modelled = r_squared(*self._modelled)
        return np.where(np.isfinite(modelled), modelled, r_squared(self._measured, self._predicted))

    def _gathered(self, ask: Callable[[Predictive], Floats], *leading: int) -> Floats:
        """(*leading, responses, rows): each fold's answer, in that fold's rows."""
        answers = np.empty((*leading, *self._measured.shape))
        for rows, predictives in self._folds:
            for response, predictive in enumerate(predictives):
                answers[..., response, :][..., rows] = ask(predictive)
        return answers

    def _scores(self, measured: Floats, predicted: Floats) -> pd.DataFrame:
        errors, span = np.abs(measured - predicted), np.ptp(measured, axis=1)
        sse, mae = np.square(errors).sum(axis=1), errors.mean(axis=1)
        mse, mape = sse / errors.shape[1], 100 * _ratio(errors, np.abs(measured)).mean(axis=1)
        coverage = np.full(len(errors), np.nan)
        if self._has_std:
            coverage = np.mean((self._interval[0] <= self._measured) & (self._measured <= self._interval[1]), axis=1)
        columns = {"rmse": np.sqrt(mse), "mae": mae, "mse": mse, "sse": sse, "r2": r_squared(measured, predicted)}
        columns |= {"mape": mape, "accuracy": 1 - mape / 100}
        columns |= {"rmse_pct": 100 * _ratio(np.sqrt(mse), span), "mae_pct": 100 * _ratio(mae, span)}
        return self._by_response(columns | {"coverage": coverage})

    def _by_row(self, values: Floats) -> pd.DataFrame:
        return pd.DataFrame(values.T, index=self._index, columns=self._responses)

    def _by_response(self, columns: dict[str, Floats]) -> pd.DataFrame:
        index = pd.Index(self._responses, name="response")
        return pd.DataFrame(np.transpose(list(columns.values())), index=index, columns=list(columns))


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom != 0)
