"""How well each response is modelled."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ..models.base import Model
from ..models.validation import Validation
from ..plot.words import Words, in_a_sentence
from .tables import Table, figures, formatted, table_of

_SCORES = {
    "count": ("readings", ",.0f"),
    "r2": ("R²", ".3f"),
    "r2_log": ("R² in logs", ".3f"),
    "rmse": ("RMSE", "#.4g"),
    "mae": ("MAE", "#.4g"),
    "rmse_pct": ("RMSE, % of range", ".1f"),
    "coverage": ("in 95% interval", ".0%"),
}
_PASS_FAIL = {
    "hit_rate": ("called right", ".0%"),
    "base_rate": ("by naming the commoner", ".0%"),
    "brier": ("Brier score", ".3f"),
}


def scores(validations: Sequence[Validation]) -> Table | None:
    """A row for each response, and under it the same without the discounted readings and on its modelled scale."""
    rows = [row for one in validations for row in _scored(one)]
    if not rows:
        return None
    method = in_a_sentence(list(dict.fromkeys(one.method for one in validations)))
    frame = {key: [scored.get(key, np.nan) for _, scored in rows] for key in _SCORES}
    columns = [("response", [label for label, _ in rows]), *formatted(frame, _SCORES)]
    return table_of(f"Accuracy on runs that the model had not seen ({method})", columns)


def _scored(validation: Validation) -> Iterator[tuple[str, dict[str, float]]]:
    counts = validation.counts if (validation.counts < len(validation.measured)).any() else None
    for name, scored in validation.metrics.to_dict("index").items():
        if name in validation.pass_fail_metrics.index:
            continue
        yield name, scored | ({} if counts is None else {"count": float(counts[name])})
        if (without := validation.metrics_without_outliers) is not None and validation.discounted[name].any():
            yield f"{name}, without the discounted", without.loc[name].to_dict()
        if not (transform := validation.transforms[name]).bare.is_identity:
            yield f"{name}, {transform.phrase}", validation.modelled_metrics.loc[name].to_dict()


def pass_fail(validations: Sequence[Validation]) -> Table | None:
    rows = [one.pass_fail_metrics for one in validations if len(one.pass_fail_metrics)]
    if not rows:
        return None
    frame = pd.concat(rows)
    columns = [("response", list(frame.index)), *formatted(frame, _PASS_FAIL)]
    return table_of("Passes and fails that the model had not seen", columns)


def outliers(models: Sequence[Model]) -> Table | None:
    found = [row for model in models if hasattr(model, "outliers_") for row in model.outliers_.itertuples()]
    if not found:
        return None
    words = Words(models)
    columns = [
        ("row", [str(one.row) for one in found]),
        ("response", [one.response for one in found]),
        ("measured", figures(one.measured for one in found)),
        ("expected", [words.value(one.response, one.expected) for one in found]),
    ]
    return table_of("Discounted readings", columns, labels=2)


def ranking(compared: pd.DataFrame, response: str) -> Table:
    """One response's rows of the result of `compare`, with the best model first."""
    own = compared.loc[response].sort_values("rmse")
    logged = "r2_log" in own and np.isfinite(own["r2_log"]).any()
    title = f"{response}{', fitted in logs' if logged else ''}: best first ({compared.attrs['method']})"
    useless = response in compared.attrs["uninformative"]
    notes = [f"No model predicts {response} better than the mean of the runs does."] * useless
    return table_of(title, [("model", list(own.index)), *formatted(own, _SCORES)], notes=notes)
