"""Score several models on the same folds."""

from collections.abc import Iterable, Mapping

import pandas as pd

from ..data.columns import as_table
from ..data.frames import Data
from ..data.readings import read_responses
from ..data.training import read_training
from ..models.base import Model
from ..models.registry import FAMILIES
from ..notices import Notice, announce
from .cross_validation import check_model, validate


def compare(
    X: Data,
    y: Data,
    models: Mapping[str, Model] | Iterable[Model] | None = None,
    folds: int | None = None,
    groups: Data | None = None,
) -> pd.DataFrame:
    """Cross-validate several models on the same folds.

    Parameters
    ----------
    X, y, groups : as in `Model.fit`
    models : list of Model, or a mapping from names to them, optional
        By default the four families, or with bounds or pass/fail readings those that can fit them.
    folds : int, optional
        As in `cross_validate`.

    Returns
    -------
    DataFrame indexed by (response, model)
        `Validation.metrics`, and `r2_log` for a response that was fitted in logs. In `attrs`, "method" says how the
        models were validated, "uninformative" lists the responses that none predicts better than the mean, and
        "notices" has what bears on all of them.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> models = [fs.GaussianProcess(), fs.ResponseSurface(degree=1)]
    >>> fs.compare(runs[["material", "current", "pulse"]], runs["Ra"], models)["rmse"].idxmin()
    ('Ra', 'GaussianProcess')
    """
    scores, useful, notices = {}, set(), None
    for name, model in _named(_able_families(X, y) if models is None else models).items():
        validation = validate(model, read_training(X, y, groups, model.categorical), folds)
        scores[name] = validation.metrics.assign(r2_log=validation.log_metrics["r2"])
        useful |= set(validation.metrics.index) - set(validation.uninformative)
        notices = [notice for notice in validation.notices if notices is None or notice in notices]
    table = pd.concat(scores, names=["model"]).swaplevel().loc[validation.metrics.index]
    table = table if table["r2_log"].notna().any() else table.drop(columns="r2_log")
    table.attrs["method"] = validation.method
    table.attrs["uninformative"] = [name for name in validation.metrics.index if name not in useful]
    table.attrs["notices"] = [notice for notice in notices or () if notice.code != "uninformative"] + [
        Notice("uninformative", f"No model predicts {name} better than the mean of the runs does.", warns=True)
        for name in table.attrs["uninformative"]
    ]
    announce(*table.attrs["notices"])
    return table


def _able_families(X: Data, y: Data) -> list[Model]:
    readings = read_responses(y, len(as_table(X, "X", "x")))
    models = [family.model_class()() for family in FAMILIES]
    is_exact = readings.censoring is None and not readings.pass_fail
    return [model for model in models if is_exact or model._fits_inexact_readings]


def _named(models: Mapping[str, Model] | Iterable[Model]) -> dict[str, Model]:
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
