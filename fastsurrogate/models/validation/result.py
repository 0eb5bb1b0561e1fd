"""`Validation`: errors, coverage and verdicts, from measured and predicted values."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from ..._arrays import Bools, Floats, Ints
from ...data.curvature import pivotal_rows
from ...data.readings import ABOVE, BELOW
from ...data.training import Training
from ...notices import Notice
from ..predictive import Predictive
from ..surrogate import Surrogate
from ..transforms import IDENTITY, Bounded, Transform
from .scores import as_recorded, errors_of, mean_of, paired_tests, r_squared
from .verdicts import UNINFORMATIVE, narrow_intervals, unchecked_curvature, verdict

# Some of the rows, and what was predicted there for each response.
Fold = tuple[slice | Bools, Sequence[Predictive]]

# A run that alone shows curvature goes unscored if it is missed by so many times the others' root mean square error.
_OUT_OF_LINE = 2.0


class Validation:
    """Predictions for rows whose responses were measured, and how well the two agree.

    `cross_validate`, `evaluate` and a kernel model's `loo` make one. A missing reading counts nowhere. Where a reading
    is a bound, a prediction beyond it has no error.

    Attributes
    ----------
    method : str
        How the predictions were made.
    refitted : bool
        Whether each came from a model that had not seen its run.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> validation = fs.cross_validate(fs.ResponseSurface(degree=1), {"x": [1, 2, 3, 4]}, [3, 5, 7, 9])
    >>> validation.verdicts
    {'y': 'y is predicted well (R² 1.00).'}
    """

    def __init__(
        self,
        table: Training,
        folds: Sequence[Fold],
        method: str,
        *,
        transforms: Sequence[Transform] | None = None,
        discounted: Sequence[Ints] = (),
        each_run_left_out: bool = False,
        notices: Sequence[Notice] = (),
    ) -> None:
        """Refits choose their own scales, so `transforms` has the whole table's. `discounted` has each one's rows."""
        self.method, self.refitted = method, transforms is not None
        self._table, self._folds, self._each_run_left_out, self._notices = table, folds, each_run_left_out, notices
        self._responses, self._measured = table.responses, table.measured
        self._pass_fail = np.array([name in table.pass_fail for name in table.responses])
        self._discounted = np.zeros(self._measured.shape, dtype=bool)
        for mask, rows in zip(self._discounted, discounted, strict=False):
            mask[rows] = True
        self._discounted[:, table.left_out] = ~np.isnan(self._measured[:, table.left_out])
        scales = [one.transform for one in folds[0][1]] if transforms is None else transforms
        trusted = np.where(self._discounted, np.nan, self._measured)
        self._transforms = [_holding(*pair) for pair in zip(scales, trusted, strict=True)]
        self._has_std = any(not np.isnan(one.scale).all() for _, predictives in folds for one in predictives)

    @cached_property
    def measured(self) -> pd.DataFrame:
        """Row × response: the readings, with NaN for a missing one, and 1 for a pass."""
        return self._by_row(self._measured)

    @cached_property
    def censoring(self) -> pd.DataFrame:
        """Row × response: 1 where the true value is over the reading, −1 where it is under, and else 0."""
        return self._by_row(self._sides)

    @cached_property
    def discounted(self) -> pd.DataFrame:
        """Row × response: whether the model takes the reading for an outlier, or left its row out for a wild input."""
        return self._by_row(self._discounted)

    @cached_property
    def scored(self) -> pd.DataFrame:
        """Row × response: whether the reading counts. A missed run that alone shows curvature does not."""
        return self._by_row(self._scored)

    @cached_property
    def counts(self) -> pd.Series:
        """By response, the number of readings that count."""
        return self.scored.sum().rename("readings").rename_axis("response")

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Row × response, in the user's units."""
        return self._by_row(self._predicted)

    @cached_property
    def std(self) -> pd.DataFrame | None:
        """Of a new measurement, as `predict` gives it, or None for a model that gives none."""
        return self._by_row(self._gathered(lambda one: one.std)) if self._has_std else None

    @cached_property
    def lower(self) -> pd.DataFrame | None:
        """The lower end of the 95% interval."""
        return self._by_row(self._interval[0]) if self._has_std else None

    @cached_property
    def upper(self) -> pd.DataFrame | None:
        """The upper end of the 95% interval."""
        return self._by_row(self._interval[1]) if self._has_std else None

    @property
    def transforms(self) -> dict[str, Transform]:
        """Each response's scale, as chosen from the whole table."""
        return dict(zip(self._responses, self._transforms, strict=True))

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """By response. `mape` and the `_pct` columns are percentages, the latter of the response's range.

        `accuracy` is 1 − mape/100, and `coverage` is the share of rows inside the 95% interval. What is undefined,
        such as `mape` where a measurement is 0, is NaN. A pass/fail response scores its probabilities against 1 and 0.
        """
        return self._scores(self._measured, self._recorded, self._scored)

    @cached_property
    def metrics_without_outliers(self) -> pd.DataFrame | None:
        """`metrics` without the discounted readings, or None if there are none."""
        return self._scores(self._measured, self._recorded, self._trusted) if self._discounted.any() else None

    @cached_property
    def modelled_metrics(self) -> pd.DataFrame:
        """What the verdicts rest on: `metrics` on each response's own scale, without any discounted reading."""
        return self._scores(*self._modelled, self._trusted)

    @cached_property
    def log_metrics(self) -> pd.DataFrame:
        """The rows of `modelled_metrics` for the responses that were fitted in natural logarithms."""
        return self.modelled_metrics[[transform.name == "log" for transform in self._transforms]]

    @cached_property
    def pass_fail_metrics(self) -> pd.DataFrame:
        """By pass/fail response: the `brier` score, the `hit_rate` of the likelier outcome, and the `base_rate`, which
        is the hit rate of always naming the commoner one."""
        passes = mean_of(self._measured, self._scored)
        columns = {
            "brier": mean_of((self._measured - self._predicted) ** 2, self._scored),
            "hit_rate": mean_of((self._predicted > 0.5) == self._measured, self._scored),
            "base_rate": np.maximum(passes, 1 - passes),
        }
        return self._by_response(columns)[self._pass_fail]

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Measured against predicted, by response: a paired t-test (two-sided), an F-test of the larger variance
        over the smaller (one-sided), and Pearson's r."""
        return self._by_response(paired_tests(np.where(self._scored, self._measured, np.nan), self._recorded))

    @cached_property
    def uninformative(self) -> list[str]:
        """The responses that are predicted no better than by their mean, on the scale that was modelled."""
        return [name for name, score in zip(self._responses, self._modelled_r2, strict=True) if score < UNINFORMATIVE]

    @cached_property
    def verdicts(self) -> dict[str, str]:
        """For each response, a sentence on how far to trust the model."""
        verdicts = {}
        for response, (name, score) in enumerate(zip(self._responses, self._modelled_r2.tolist(), strict=True)):
            transform, outliers = self._transforms[response], np.flatnonzero(self._discounted[response])
            figure = f"R² {score:.2f}" + ("" if transform.bare.is_identity else f" {transform.phrase}")
            if name in self._table.pass_fail:
                rates = self.pass_fail_metrics.loc[name]
                figure = (
                    f"right in {rates['hit_rate']:.0%} of rows; always the commoner outcome: {rates['base_rate']:.0%}"
                )
            if len(outliers):
                figure += f" without {self._table.name_rows(outliers)}; with all, {self.metrics['r2'][name]:.2f}"
            is_constant = len(np.unique(self._measured[response, self._scored[response]])) == 1
            verdicts[name] = verdict(name, score, figure, is_constant, name in self._table.pass_fail)
        return verdicts

    @cached_property
    def notices(self) -> list[Notice]:
        """What else bears on the result, and where it gives cause for distrust."""
        notices, by_rows = list(self._notices), defaultdict(list)
        for name, unscored in zip(self._responses, ~self._scored & ~np.isnan(self._measured), strict=True):
            if unscored.any():
                by_rows[self._table.name_rows(np.flatnonzero(unscored))].append(name)
        notices += [unchecked_curvature(rows, names) for rows, names in by_rows.items()]
        notices += [Notice("uninformative", self.verdicts[name], warns=True) for name in self.uninformative]
        for name, covered, counted in zip(self._responses, *self._covered(self._trusted), strict=True):
            notices += narrow_intervals(name, int(covered[counted].sum()), int(counted.sum()))
        return notices

    def __repr__(self) -> str:
        return f"Validation by {self.method}\n{self.metrics[['rmse', 'mae', 'r2', 'coverage']]}"

    @cached_property
    def _sides(self) -> Ints:
        return np.array([self._table.censoring_of(response) for response in range(len(self._responses))])

    @cached_property
    def _predicted(self) -> Floats:
        return self._gathered(lambda one: one.median)

    @cached_property
    def _recorded(self) -> Floats:
        return as_recorded(self._predicted, self._measured, self._table.censoring)

    @cached_property
    def _interval(self) -> Floats:
        return self._gathered(lambda one: np.array(one.interval(0.95)), 2)

    @cached_property
    def _scored(self) -> Bools:
        scored = ~np.isnan(self._measured)
        if not self._each_run_left_out:
            return scored
        squares, pivotal_of = np.square(np.subtract(*self._modelled)), {}
        for own, errors, trusted in zip(scored, squares, ~self._discounted, strict=True):
            if (key := own.tobytes()) not in pivotal_of:
                pivotal_of[key] = pivotal = np.zeros(len(own), dtype=bool)
                pivotal[own] = pivotal_rows(
                    (self._table if own.all() else self._table.subset(own.nonzero()[0])).modelled
                )
            pivotal = pivotal_of[key]
            if mean_of(errors, pivotal & trusted) > _OUT_OF_LINE**2 * mean_of(errors, own & ~pivotal & trusted):
                own &= ~pivotal
        return scored

    @cached_property
    def _trusted(self) -> Bools:
        return self._scored & ~self._discounted

    @cached_property
    def _modelled(self) -> tuple[Floats, Floats]:
        """Measured and predicted values on each response's own scale.

        A fold on another scale may predict what this one cannot hold, so it is taken to stay within the measurements.
        """
        measured, predicted = self._measured.copy(), self._recorded.copy()
        for response, transform in enumerate(self._transforms):
            if transform.bare.is_identity or self._pass_fail[response]:
                continue
            values, own = self._measured[response], self._recorded[response]
            within = own.clip(np.fmin.reduce(values), np.fmax.reduce(values))
            measured[response], predicted[response] = transform.placed(values), transform.placed(within)
            for rows, predictives in self._folds:
                if predictives[response].transform.name == transform.name:
                    scaled = transform.placed(own[rows])
                    predicted[response, rows] = np.where(np.isfinite(scaled), scaled, predicted[response, rows])
        return measured, predicted

    @cached_property
    def _modelled_r2(self) -> Floats:
        return self._r_squared(*self._modelled, self._trusted)

    def _r_squared(self, measured: Floats, predicted: Floats, counted: Bools) -> Floats:
        """The mean that the model has to beat includes any run that is not scored."""
        unscored = ~self._scored & ~np.isnan(measured)
        baseline = mean_of(measured, counted | unscored) if unscored.any() else None
        return r_squared(np.where(counted, measured, np.nan), predicted, baseline)

    def _covered(self, scored: Bools) -> tuple[Bools, Bools]:
        """Whether each interval holds its reading, and whether that counts. One beyond a range counts as at its end."""
        if not self._has_std:
            return np.zeros_like(scored), np.zeros_like(scored)
        low, high = np.array([transform.range for transform in self._transforms]).T[..., None]
        (lower, upper), y = self._interval, self._measured.clip(low, high)
        covered = ((lower <= y) | (self._sides == ABOVE)) & ((y <= upper) | (self._sides == BELOW))
        return covered, scored & ~np.isnan(lower) & ~self._pass_fail[:, None]

    def _gathered(self, ask: Callable[[Predictive], Floats], *leading: int) -> Floats:
        """(*leading, responses, rows): each fold's answer, in that fold's rows."""
        answers = np.empty((*leading, *self._measured.shape))
        for rows, predictives in self._folds:
            for response, predictive in enumerate(predictives):
                answers[..., response, :][..., rows] = ask(predictive)
        return answers

    def _scores(self, measured: Floats, predicted: Floats, scored: Bools) -> pd.DataFrame:
        errors = errors_of(np.where(scored, measured, np.nan), predicted)
        return self._by_response(
            errors | {"r2": self._r_squared(measured, predicted, scored), "coverage": mean_of(*self._covered(scored))}
        )

    def _by_row(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values.T, index=self._table.index, columns=self._responses)

    def _by_response(self, columns: dict[str, Floats]) -> pd.DataFrame:
        index = pd.Index(self._responses, name="response")
        return pd.DataFrame(np.transpose(list(columns.values())), index=index, columns=list(columns))


def _holding(transform: Transform, y: Floats) -> Transform:
    """New rows may have a reading with no place on the model's scale, such as 0 in logs. Then none is used."""
    y = y[~np.isnan(y)]
    return transform if np.isfinite(transform.placed(y)).all() else Bounded.around(IDENTITY, y, *transform.range)


def closed_form(surrogate: Surrogate, moments: Sequence[tuple[Floats, Floats]], method: str) -> Validation:
    """From each response's held-out means and standard deviations at its own rows, on the modelled scale."""
    predicted = []
    for response, own in zip(surrogate.responses, moments, strict=True):
        everywhere = np.full((2, surrogate.training.rows), np.nan)
        everywhere[:, response.rows] = own
        if len(left_out := surrogate.training.left_out):  # The model itself has not seen these.
            unseen = response.predictive(surrogate.training.codes.take(left_out, axis=1))
            everywhere[:, left_out] = unseen.location, unseen.scale
        predicted.append(response.distribution(*everywhere))
    discounted = [response.discounted_rows for response in surrogate.responses]
    return Validation(
        surrogate.training, [(slice(None), predicted)], method, discounted=discounted, each_run_left_out=True
    )
