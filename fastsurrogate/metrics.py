"""`Validation`: errors, coverage and tests, from measured and predicted values."""

from collections.abc import Sequence
from functools import cached_property
from statistics import NormalDist

import numpy as np
import pandas as pd

from ._arrays import Bools, Floats

_Z95 = NormalDist().inv_cdf(0.975)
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
    whether each came from a model that had not seen its run.
    """

    def __init__(
        self,
        responses: Sequence[str],
        measured: Floats,
        mean: Floats,
        std: Floats | None,
        logged: Sequence[bool],
        method: str,
        index: pd.Index | None = None,
        refitted_in_logs: Bools | None = None,
    ) -> None:
        """Arrays are (responses, rows). `mean` and `std` are of the logarithm where a response is `logged`.

        A refitted model decides that for itself, so for refits `refitted_in_logs` says it row by row.
        """
        self.method, self.refitted = method, refitted_in_logs is not None
        as_fitted = np.broadcast_to(np.array(logged)[:, None], mean.shape)
        self._in_logs = as_fitted if refitted_in_logs is None else refitted_in_logs
        self._responses, self._index, self._logged = list(responses), index, list(logged)
        self._measured, self._mean, self._std = measured, mean, std

    @cached_property
    def measured(self) -> pd.DataFrame:
        return self._by_row(self._measured)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return self._by_row(self._predicted)

    @cached_property
    def std(self) -> pd.DataFrame | None:
        """Of a new measurement. For a response fitted in logs: the prediction times the logarithm's deviation."""
        if self._std is None:
            return None
        return self._by_row(self._std * np.where(self._in_logs, self._predicted, 1.0))

    @cached_property
    def lower(self) -> pd.DataFrame | None:
        """The lower end of the 95% interval."""
        return None if self._std is None else self._by_row(self._in_units(self._mean - _Z95 * self._std))

    @cached_property
    def upper(self) -> pd.DataFrame | None:
        return None if self._std is None else self._by_row(self._in_units(self._mean + _Z95 * self._std))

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
            return self._scores(np.log(self._measured), self._log_predicted)[self._logged]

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
        for name, score, logged, values in zip(
            self._responses, self._modelled_r2, self._logged, self._measured, strict=True
        ):
            figure = f"R² {score:.2f}{' in logs' if logged else ''}"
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
        return self._in_units(self._mean)

    @cached_property
    def _modelled(self) -> Floats:
        """The measurements on the scale of `_mean`. One that has no logarithm is infinitely far away."""
        values = self._measured.copy()
        with np.errstate(divide="ignore"):
            values[self._in_logs] = np.log(np.maximum(values[self._in_logs], 0.0))
        return values

    @cached_property
    def _modelled_r2(self) -> Floats:
        with np.errstate(all="ignore"):
            in_logs = r_squared(np.log(self._measured), self._log_predicted)
        return np.where(self._logged & np.isfinite(in_logs), in_logs, r_squared(self._measured, self._predicted))

    @cached_property
    def _log_predicted(self) -> Floats:
        """A fold that did without logs may predict 0 or less, so it is taken to predict at least the least value."""
        with np.errstate(all="ignore"):
            floored = np.log(np.maximum(self._mean, self._measured.min(axis=1, keepdims=True)))
        return np.where(self._in_logs, self._mean, floored)

    def _in_units(self, modelled: Floats) -> Floats:
        values = modelled.copy()
        values[self._in_logs] = np.exp(values[self._in_logs])
        return values

    def _scores(self, measured: Floats, predicted: Floats) -> pd.DataFrame:
        errors, span = np.abs(measured - predicted), np.ptp(measured, axis=1)
        sse, mae = np.square(errors).sum(axis=1), errors.mean(axis=1)
        mse, mape = sse / errors.shape[1], 100 * _ratio(errors, np.abs(measured)).mean(axis=1)
        coverage = np.full(len(errors), np.nan)
        if self._std is not None:
            coverage = np.mean(np.abs(self._modelled - self._mean) <= _Z95 * self._std, axis=1)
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
