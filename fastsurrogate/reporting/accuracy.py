"""How well each response is modelled."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ..models.validation import Validation
from ..notices import Notice
from ..plot.words import in_a_sentence
from .tables import Table, formatted, table_of

_SCORES = {
    "r2": ("R²", ".3f"),
    "r2_log": ("R² in logs", ".3f"),
    "rmse": ("RMSE", "#.4g"),
    "mae": ("MAE", "#.4g"),
    "rmse_pct": ("RMSE, % of range", ".1f"),
    "coverage": ("in 95% interval", ".0%"),
}


def scores(validations: Sequence[Validation]) -> Table | None:
    if not validations:
        return None
    rows = pd.concat([rows for one in validations for rows in _scored(one)])
    method = in_a_sentence(list(dict.fromkeys(one.method for one in validations)))
    title = f"Accuracy on runs that the model had not seen ({method})"
    return table_of(title, [("response", list(rows.index)), *formatted(rows, _SCORES)])


def _scored(validation: Validation) -> Iterator[pd.DataFrame]:
    yield validation.metrics
    if any(transform.name == "log" for transform in validation._transforms):
        yield validation.log_metrics.rename(lambda name: f"{name}, in logs")


def doubts(validation: Validation) -> list[Notice]:
    return [Notice("uninformative", validation.verdicts[name], warns=True) for name in validation.uninformative]


def record(validation: Validation) -> dict[str, object]:
    return {
        "method": validation.method,
        "metrics": validation.metrics.to_dict("index"),
        "log_metrics": validation.log_metrics.to_dict("index"),
        "verdicts": validation.verdicts,
        "uninformative": list(validation.uninformative),
    }


def ranking(compared: pd.DataFrame, response: str) -> Table:
    """One response's rows of the result of `compare`, with the best model first."""
    own = compared.loc[response].sort_values("rmse")
    logged = "r2_log" in own and np.isfinite(own["r2_log"]).any()
    title = f"{response}{', fitted in logs' if logged else ''}: best first ({compared.attrs['method']})"
    useless = response in compared.attrs["uninformative"]
    notes = [f"Every model predicts {response} no better than the mean of the runs does."] * useless
    return table_of(title, [("model", list(own.index)), *formatted(own, _SCORES)], notes=notes)
