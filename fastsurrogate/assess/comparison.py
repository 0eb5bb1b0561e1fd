"""Score several models on the same folds."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from ..data.training import read_training
from ..models.base import Model
from ..models.registry import FAMILIES
from .cross_validation import check_model, validate


def compare(
    X: Any,
    y: Any,
    models: Mapping[str, Model] | Iterable[Model] | None = None,
    folds: int | None = None,
    groups: Any = None,
) -> pd.DataFrame:
    """`cross_validate`'s metrics for each model, indexed by (response, model).

    `models` is a list, or a mapping from names; by default the four families with their default settings.
    `r2_log` is R² of the logarithms, for a response that was fitted in logs. `attrs["method"]` says how
    the models were validated, and `attrs["uninformative"]` lists the responses that none predicts better than the mean.
    """
    scores, useful = {}, set()
    for name, model in _named(models).items():
        validation = validate(model, read_training(X, y, groups, model.categorical), folds)
        scores[name] = validation.metrics.assign(r2_log=validation.log_metrics["r2"])
        useful |= set(validation.metrics.index) - set(validation.uninformative)
    table = pd.concat(scores, names=["model"]).swaplevel().loc[validation.metrics.index]
    table = table if table["r2_log"].notna().any() else table.drop(columns="r2_log")
    table.attrs["method"] = validation.method
    table.attrs["uninformative"] = [name for name in validation.metrics.index if name not in useful]
    return table


def _named(models: Mapping[str, Model] | Iterable[Model] | None) -> dict[str, Model]:
    if models is None:
        models = [family.model_class()() for family in FAMILIES]
    if not isinstance(models, Mapping):
        given = list(models) if isinstance(models, Iterable) else [models]
        # Settings go into the names only where the family alone would not tell two models apart.
        kinds = [type(model).__name__ for model in given]
        models = {kind if kinds.count(kind) == 1 else repr(one): one for kind, one in zip(kinds, given, strict=True)}
    if not models:
        raise ValueError("models is empty; leave it out to compare the four families")
    for model in models.values():
        check_model(model)
    return dict(models)
