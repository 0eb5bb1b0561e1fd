"""Judge a model on rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .. import progress
from .._arrays import Bools, Ints
from .._parallel import parallel_map, serial_blas
from .._settings import check_integer
from ..data.frames import Data
from ..data.readings import read_responses
from ..data.runs import joined
from ..data.training import Training, check_same_rows, read_training, row_index
from ..models.base import Model
from ..models.predictive import Predictive
from ..models.transforms import Transform
from ..models.validation import Validation
from ..notices import Notice, announce

_MOST_LEFT_OUT_SINGLY, _DEFAULT_FOLDS = 50, 10
# Beyond so many runs, one fifth of them judges a model well, and ten refits would take long.
_MOST_CROSS_VALIDATED = 2000


def cross_validate(
    model: Model, X: Data | None = None, y: Data | None = None, folds: int | None = None, groups: Data | None = None
) -> Validation:
    """Predict each row with a copy of the model that was fitted from scratch without that row's run.

    Only the levels come from the whole table. A useless model or too narrow intervals get a `SurrogateWarning`.

    Parameters
    ----------
    model : Model
        It is not changed, and need not be fitted.
    X, y, groups : as in `Model.fit`, optional
        Without them, a fitted model is judged on its own training rows.
    folds : int, optional
        By default one run is left out at a time up to 50 runs; then there are 10 folds; and above 2,000 runs one split
        holds out a fifth.

    Returns
    -------
    Validation

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> validation = fs.cross_validate(fs.GaussianProcess(), runs[["material", "current", "pulse"]], runs["Ra"])
    >>> validation.method
    'leaving out one run at a time, refitted'
    >>> bool(validation.metrics.loc["Ra", "r2"] > 0.8)
    True
    """
    check_model(model)
    if X is None and y is None and groups is None:
        training = model._training
    elif X is None or y is None:
        raise ValueError("give both X and y, or neither of them and no groups to use the model's training rows")
    else:
        training = read_training(X, y, groups, model.categorical)
        training = training if groups is not None else _as_fitted(model, training)
    validation = validate(model, training, folds)
    announce(*validation.notices)
    return validation


def evaluate(model: Model, X: Data, y: Data) -> Validation:
    """Score a fitted model on these rows, with no refitting. On its training rows that flatters it.

    Parameters
    ----------
    model : Model
    X, y : as in `Model.fit`

    Returns
    -------
    Validation

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> line = fs.ResponseSurface(degree=1).fit({"x": [1, 2, 3]}, [3, 5, 7])
    >>> float(fs.evaluate(line, {"x": [1.5, 2.5]}, [4.5, 5.5]).metrics.loc["y", "rmse"])
    0.5
    """
    check_model(model)
    check_same_rows(X, y=y)
    factors, pass_fail = model._training.factors, model._training.pass_fail
    codes = factors.codes(X)
    if (rows := codes.shape[1]) == 0:
        raise ValueError("X has no rows to score the model on")
    names, measured, censoring, *_ = read_responses(y, rows, model.responses_, pass_fail)
    by_row = codes, names, measured, np.arange(rows)
    table = Training(factors, *by_row, False, None, row_index(X, y), censoring, pass_fail)
    predicted = [response.predictive(codes) for response in model._responses]
    return Validation(table, [(slice(None), predicted)], "predicting the given rows")


def check_model(model: object) -> None:
    if not isinstance(model, Model):
        raise ValueError(f"model must be a fastsurrogate model, such as GaussianProcess(), not {model!r}")


def _was_fitted_to(model: Model, training: Training) -> bool:
    own = getattr(model, "_training", None)
    return (
        own is not None
        and np.array_equal(own.codes, training.codes)
        and np.array_equal(own.measured, training.measured, equal_nan=True)
    )


def _as_fitted(model: Model, training: Training) -> Training:
    """On the very rows that a model was fitted to, its groups and known noise still hold."""
    if not _was_fitted_to(model, training):
        return training
    fitted = model._training
    runs = training.runs if np.array_equal(fitted.runs, training.runs) else joined(fitted.runs, training.runs)
    return replace(training, runs=runs, known_std=fitted.known_std)


def validate(model: Model, training: Training, folds: int | None) -> Validation:
    """`cross_validate` for a table that is already checked, announcing nothing."""
    model._check(training)
    model._check_readings(training)
    held_out, method = _folds(training, folds)
    # A fold may have too few rows to see that an input has slipped.
    slipped = model._without_slips(training).left_out

    def refit(table: Training, held: Bools) -> tuple[list[Predictive], list[Ints]]:
        kept = np.setdiff1d(np.flatnonzero(~held), slipped, assume_unique=True)
        refitted = model._clone_for_folds_of(table)._fit_training(table.subset(kept))._responses
        codes = table.codes.compress(held, axis=1)
        return [one.predictive(codes) for one in refitted], [kept[one.discounted_rows] for one in refitted]

    def first_refit(held: Bools) -> tuple[list[Predictive], list[Ints]]:
        found = refit(training, held)
        advance()
        return found

    with serial_blas(), progress.task("Cross-validating", len(held_out)) as advance:
        refits = parallel_map(first_refit, held_out, model._worth_threads(training))
        predicted, by_fold = map(list, zip(*refits, strict=True))
        training, transforms, discounted = _as_a_whole(model, training, by_fold)
        # With fewer rows a refit may believe a reading that the model discounts, and so be no test of that model.
        for fold, held in enumerate(held_out if any(map(len, discounted)) else ()):
            if any(
                len(np.setdiff1d(rows[~held[rows]], own)) for rows, own in zip(discounted, by_fold[fold], strict=True)
            ):
                predicted[fold] = refit(training.without(discounted), held)[0]
    if len(held_out) == 1:
        text = f"With {training.run_count:,} runs, the model is validated on one held-out split."
        table, only = training.subset(np.flatnonzero(held_out[0])), [(slice(None), predicted[0])]
        discounted = [np.flatnonzero(np.isin(np.flatnonzero(held_out[0]), rows)) for rows in discounted]
        notices = [Notice("single-split", text)]
        return Validation(table, only, method, transforms=transforms, discounted=discounted, notices=notices)
    each = list(zip(held_out, predicted, strict=True))
    return Validation(training, each, method, transforms=transforms, discounted=discounted, each_run_left_out=True)


def _as_a_whole(
    model: Model, training: Training, discounted_by_fold: Sequence[list[Ints]]
) -> tuple[Training, list[Transform], list[Ints]]:
    """What a fit to the whole table makes of its inputs, each response's transform, and its discounted rows."""
    if _was_fitted_to(model, training):
        scaled, transforms = model._training, [one.transform for one in model._responses]
        discounted = [one.discounted_rows for one in model._responses]
    else:
        discounted = [_in_most(rows) for rows in zip(*discounted_by_fold, strict=True)]
        scaled, transforms = model._scales(model._without_slips(training).without(discounted))
    return training.leaving_out(scaled.left_out).with_log_inputs(scaled.log_inputs), transforms, discounted


def _in_most(rows_by_fold: Sequence[Ints]) -> Ints:
    """The rows that most of the refits which saw them discounted."""
    rows, votes = np.unique(np.concatenate(rows_by_fold), return_counts=True)
    return rows[2 * votes > len(rows_by_fold) - 1]


def _folds(training: Training, folds: int | None) -> tuple[list[Bools], str]:
    """A mask of each fold's rows, and a phrase for the method."""
    present = ~np.isnan(training.measured)
    for name, rows in zip(training.responses, present, strict=True):
        sizes = np.bincount(training.runs[rows])
        if sizes.sum() - sizes.max() < 2:
            raise ValueError(
                f"cross-validation needs 2 rows outside each run, but {name!r} has {sizes.sum()} rows in "
                f"{np.count_nonzero(sizes)} runs"
            )
    # A run with no reading yet takes no place in the shuffle, and is predicted with the first fold.
    read = np.flatnonzero(present.any(axis=0))
    done = training if len(read) == training.rows else training.subset(read)
    runs, places = done.run_count, np.zeros(training.run_count, dtype=np.int64)
    places[training.runs[read]] = _shuffled_runs(done)[done.runs]
    split = folds is None and runs > _MOST_CROSS_VALIDATED
    if folds is None:
        folds = 5 if split else runs if runs <= _MOST_LEFT_OUT_SINGLY else _DEFAULT_FOLDS
    fold_of_row = places[training.runs] % check_integer("folds", folds, 2, runs)
    held_out = [fold_of_row == fold for fold in range(1 if split else folds)]
    if min((present & ~held).sum(axis=1).min() for held in held_out) < 2:
        raise ValueError(f"with folds={folds}, a fold leaves fewer than 2 rows to fit to; use more folds")
    if split:
        return held_out, "one held-out split of a fifth of the runs, refitted"
    return (
        held_out,
        "leaving out one run at a time, refitted" if folds == runs else f"{folds} folds of whole runs, refitted",
    )


def _shuffled_runs(training: Training) -> Ints:
    """Each run's place in a fixed shuffle that does not depend on the order of the rows or columns."""
    order = np.argsort(training.ranks())
    rank = np.argsort(np.argsort(np.unique(training.runs[order], return_index=True)[1]))
    return np.random.default_rng(0).permutation(training.run_count)[rank]
