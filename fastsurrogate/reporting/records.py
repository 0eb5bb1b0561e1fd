"""Findings for scripts, with every digit."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Bools
from ..notices import Notice
from .terms import is_surface

if TYPE_CHECKING:
    import pandas as pd

    from ..models.base import Model
    from ..models.validation import Validation

Record = dict[str, object]


def notice_records(notices: Iterable[Notice]) -> list[Record]:
    return [{"code": notice.code, "text": notice.text, "warns": notice.warns} for notice in notices]


def labelled_records(key: str, table: "pd.DataFrame") -> list[Record]:
    """Each row, with the last level of its label under `key`."""
    labels = table.index.get_level_values(-1).tolist()
    return [{key: label} | row for label, row in zip(labels, table.to_dict("records"), strict=True)]


def model_record(model: "Model") -> Record:
    training = model._training

    def rows_where(marked: Iterable[Bools]) -> dict[str, list[object]]:
        pairs = zip(model.responses_, marked, strict=True)
        return {name: training.labels[rows].tolist() for name, rows in pairs if rows.any()}

    record: Record = {
        "model": type(model).__name__,
        "inputs": model.inputs_,
        "responses": model.responses_,
        "levels": model.levels_,
        "transforms": model.transforms_,
        "log_inputs": model.log_inputs_,
        "ranges": model.ranges_,
        "pass_fail": training.pass_fail,
        "missing": rows_where(np.isnan(training.measured)),
        "censored": {} if training.censoring is None else rows_where(training.censoring != 0),
        "outliers": model.outliers_.to_dict("records") if hasattr(model, "outliers_") else [],
    }
    if is_surface(model):
        record["terms"], record["anova"] = (
            one.reset_index().to_dict("records") for one in (model.terms_, model.anova_)
        )
        record["centres"] = model.centres_.to_dict("index")
    return record


def validation_record(validation: "Validation") -> Record:
    frames = {
        key: getattr(validation, key)
        for key in ("metrics", "log_metrics", "modelled_metrics", "metrics_without_outliers", "pass_fail_metrics")
    }
    return {
        "method": validation.method,
        **{key: None if frame is None else frame.to_dict("index") for key, frame in frames.items()},
        "counts": validation.counts.to_dict(),
        "verdicts": validation.verdicts,
        "uninformative": list(validation.uninformative),
    }
