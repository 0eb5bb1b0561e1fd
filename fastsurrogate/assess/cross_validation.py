"""Judge a model on rows that it has not seen."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .. import progress
from .._arrays import Bools
from .._parallel import parallel_map, serial_blas
from .._settings import check_integer
from ..data.readings import read_responses
from ..data.runs import joined
from ..data.training import Training, check_same_rows, read_training, row_index
from ..models.base import Model
from ..models.predictive import Predictive
from ..models.scales import choose_transforms
from ..models.validation import Validation
from ..notices import Notice, announce

_MOST_LEFT_OUT_SINGLY, _DEFAULT_FOLDS = 50, 10
# Beyond so many runs, one fifth of them judges a model well, and ten refits would take long.
_MOST_CROSS_VALIDATED = 2000


def cross_validate(
    model: Model, X: Any = None, y: Any = None, folds: int | None = None, groups: Any = None
) -> Validation:
    """Predict each row with a copy of `model` that was fitted from scratch without that row's run.

    Without `X` and `y`, a fitted model is judged on its own training rows. `groups` is as in `fit`. By default one
    run is left out at a time up to 50 runs; then there are 10 folds; and above 2,000 runs one split holds out a fifth.
    Only the levels come from the whole table.
    """
    check_model(model)
    if X is None and y is None and groups is None:
        return validate(model, model._training, folds)
    if X is None or y is None:
        raise ValueError("give both X and y, or neither of them and no groups to use the model's training rows")
    training = read_training(X, y, groups, model.categorical)
    return validate(model, training if groups is not None else _as_fitted(model, training), folds)


def evaluate(model: Model, X: Any, y: Any) -> Validation:
    """Score a fitted model on these rows, with no refitting. On its training rows that flatters it."""
    check_model(model)
    check_same_rows(X, y=y)
    codes = model._training.factors.codes(X)
    if codes.shape[1] == 0:
        raise ValueError("X has no rows to score the model on")
    measured = read_responses(y, codes.shape[1], model.responses_)[1]
    predicted = [response.predictive(codes) for response in model._responses]
    return Validation(
        model.responses_, measured, [(slice(None), predicted)], "predicting the given rows", row_index(X, y)
    )


def check_model(model: Any) -> None:
    if not isinstance(model, Model):
        raise ValueError(f"model must be a fastsurrogate model, such as GaussianProcess(), not {model!r}")


def _as_fitted(model: Model, training: Training) -> Training:
    """On the very rows that a model was fitted to, its groups and known noise still hold."""
    fitted = getattr(model, "_training", None)
    if fitted and np.array_equal(fitted.codes, training.codes) and np.array_equal(fitted.measured, training.measured):
        runs = training.runs if np.array_equal(fitted.runs, training.runs) else joined(fitted.runs, training.runs)
        return replace(training, runs=runs, known_std=fitted.known_std)
    return training


def validate(model: Model, training: Training, folds: int | None) -> Validation:
    """`cross_validate` for a table that is already checked."""
    held_out, method = _folds(training, folds)

    def refit(held: Bools) -> list[Predictive]:
        refitted = model.clone()._fit_training(training.subset(np.flatnonzero(~held)))
        codes = training.codes.compress(held, axis=1)
        advance()
        return [response.predictive(codes) for response in refitted._responses]

    with serial_blas(), progress.task("Cross-validating", len(held_out)) as advance:
        transforms = choose_transforms(model.transform, training)
        predicted = parallel_map(refit, held_out)
    rows, index = np.any(held_out, axis=0), pd.RangeIndex(training.rows) if training.index is None else training.index
    notices = []
    if not rows.all():
        index = index[rows]
        notices.append(
            Notice("single-split", f"With {training.run_count:,} runs, the model is validated on one held-out split.")
        )
    announce(*notices)
    by_fold = [(held[rows], predictives) for held, predictives in zip(held_out, predicted, strict=True)]
    return Validation(training.responses, training.measured[:, rows], by_fold, method, index, transforms, notices)


def _folds(training: Training, folds: int | None) -> tuple[list[Bools], str]:
    """A mask of each fold's rows, and a phrase for the method."""
    runs = training.run_count
    if runs < 2 or training.rows - np.bincount(training.runs).max() < 2:
        raise ValueError(
            f"cross-validation needs 2 rows outside each run, but X has {training.rows} rows in {runs} runs"
        )
    split = folds is None and runs > _MOST_CROSS_VALIDATED
    if folds is None:
        folds = 5 if split else runs if runs <= _MOST_LEFT_OUT_SINGLY else _DEFAULT_FOLDS
    fold_of_row = _shuffled_runs(training)[training.runs] % check_integer("folds", folds, 2, runs)
    held_out = [fold_of_row == fold for fold in range(1 if split else folds)]
    if training.rows - max(map(np.count_nonzero, held_out)) < 2:
        raise ValueError(f"with folds={folds}, a fold leaves fewer than 2 rows to fit to; use more folds")
    if split:
        return held_out, "one held-out split of a fifth of the runs, refitted"
    return (
        held_out,
        "leaving out one run at a time, refitted" if folds == runs else f"{folds} folds of whole runs, refitted",
    )


def _shuffled_runs(training: Training) -> np.ndarray:
    """Each run's place in a fixed shuffle that does not depend on the order of the rows or columns."""
    order = np.argsort(training.ranks())
    rank = np.argsort(np.argsort(np.unique(training.runs[order], return_index=True)[1]))
    return np.random.default_rng(0).permutation(training.run_count)[rank]
