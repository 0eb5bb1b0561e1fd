"""Measures of agreement between readings and predictions, each (responses, rows). A row with NaN does not count."""

import numpy as np

from ..._arrays import Bools, Floats, Ints


def r_squared(measured: Floats, predicted: Floats, baseline: Floats | None = None) -> Floats:
    """Along the last axis, against `baseline` or the mean. A constant response scores 1 if it is predicted, else 0."""
    spread = np.nansum(np.square(_centred(measured) if baseline is None else measured - baseline[..., None]), axis=-1)
    missed = np.square(measured - predicted).sum(axis=-1, where=~np.isnan(measured))
    exact = missed <= 1e-20 * np.nansum(np.square(measured), axis=-1)
    return np.where(spread > 0, 1 - _ratio(missed, spread), np.where(_count(measured), exact, np.nan))


def as_recorded(predicted: Floats, measured: Floats, censoring: Ints | None) -> Floats:
    """Where a reading is a bound, a prediction beyond it would have been recorded as that bound, and has no error."""
    return predicted if censoring is None else np.where(censoring * (predicted - measured) > 0, measured, predicted)


def errors_of(measured: Floats, predicted: Floats) -> dict[str, Floats]:
    errors, counted = np.abs(measured - predicted), ~np.isnan(measured)
    span = np.fmax.reduce(measured, axis=1) - np.fmin.reduce(measured, axis=1)
    mse, mae, mape = (mean_of(one, counted) for one in (errors**2, errors, 100 * _ratio(errors, np.abs(measured))))
    return {
        "rmse": np.sqrt(mse),
        "mae": mae,
        "mse": mse,
        "sse": mse * _count(measured),
        "r2": r_squared(measured, predicted),
        "mape": mape,
        "accuracy": 1 - mape / 100,
        "rmse_pct": 100 * _ratio(np.sqrt(mse), span),
        "mae_pct": 100 * _ratio(mae, span),
    }


def paired_tests(measured: Floats, predicted: Floats) -> dict[str, Floats]:
    from scipy import special

    rows, errors = _count(measured), measured - predicted
    predicted = np.where(np.isnan(measured), np.nan, predicted)
    measured, predicted, scatter = (np.nan_to_num(_centred(one)) for one in (measured, predicted, errors))
    norms = np.hypot.reduce([measured, predicted], axis=2)
    t = _ratio(mean_of(errors, ~np.isnan(errors)) * np.sqrt(rows * (rows - 1)), np.hypot.reduce(scatter, axis=1))
    f = _ratio(norms.max(axis=0), norms.min(axis=0)) ** 2
    pearson = np.clip(_ratio((measured * predicted).sum(axis=1), norms.prod(axis=0)), -1, 1)
    t_p, f_p = 2 * special.stdtr(rows - 1, -np.abs(t)), special.fdtrc(rows - 1, rows - 1, f)
    return {"t": t, "t_p": t_p, "f": f, "f_p": f_p, "pearson": pearson}


def mean_of(values: Floats | Bools, counted: Bools) -> Floats:
    """Along the last axis, and NaN where nothing counts."""
    return _ratio(np.sum(values, axis=-1, where=counted, dtype=np.float64), counted.sum(axis=-1, dtype=np.float64))


def _count(values: Floats) -> Ints:
    return (~np.isnan(values)).sum(axis=-1)


def _centred(values: Floats) -> Floats:
    shifted = values - np.fmin.reduce(values, axis=-1, keepdims=True)  # Exact for constant values.
    return shifted - mean_of(shifted, ~np.isnan(values))[..., None]


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom != 0)
