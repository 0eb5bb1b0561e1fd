"""The contract that all four families share, and the steps of a fit that are the same for each."""

import copy
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from .. import progress
from .._arrays import NO_ROWS, Floats
from .._parallel import parallel_map, serial_blas
from .._settings import check_choice
from ..data.frames import Data
from ..data.training import Training, read_training
from ..notices import Notice, announce
from .regressor import Regressor
from .scales import LogChoice, RangeChoice, TransformChoice
from .scales.inputs import choose_log_inputs
from .scales.lifting import assumed_ends, lifted, lifting_notice
from .scales.ranges import Range
from .scales.responses import ScaleOptions, choose_transforms
from .surrogate import FittedResponse, Function, Surrogate, fitted_response
from .table_notices import table_notices
from .transforms import Transform

# In nats. A model that keeps to the user's units leaves them only if its intervals would be about 40% narrower.
_RELUCTANCE_PER_ROW = 0.5


class Model(Regressor[Function]):
    """A surrogate with one fitted function per response. Every family has these settings and methods.

    Parameters
    ----------
    categorical : sequence of str, optional
        Numeric columns to take as levels. Text, category and boolean columns always are.
    transform : {"auto", "log", "sqrt", "logit", None}, or a mapping from responses to these
        The scale on which a response is modelled. "auto" takes the one with the most evidence, and None also switches
        automatic ranges off.
    response_range : "auto", None or (low, high), or a mapping from responses to these
        What a response can be; None leaves an end open. Predictions and intervals stay inside. "auto" assumes that a
        response that was never negative cannot be, and that a share ends at 100 or at 1.
    log_inputs : "auto", None, names, or a mapping from inputs to True or False
        The inputs that are modelled in logs. "auto" decides for those that span decades, or that a mapping leaves out.
    outliers : {"auto", "keep"}
        "auto" leaves out a row in which an input's decimal point has slipped, and lets a Gaussian process discount a
        reading that is overwhelmingly at odds with the others. A notice names each.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> model = fs.LSSVM().fit({"time": [5, 10, 20, 40, 80]}, {"yield": [31, 55, 82, None, 99]})
    >>> model.ranges_
    {'yield': (0.0, 100.0)}
    >>> [notice.code for notice in model.notices_]
    ['missing-readings', 'assumed-range']
    """

    categorical: Sequence[str] | None
    response_range: RangeChoice = "auto"
    log_inputs: LogChoice = "auto"
    outliers: str = "auto"
    _function_type: type[Function]
    # Whether the family fits censored and pass/fail readings.
    _fits_inexact_readings = False
    # On the copy that `_lifted` makes.
    _lifting_notices: tuple[Notice, ...] = ()

    @abstractmethod
    def _check(self, training: Training) -> None:
        """Raise `ValueError` for a setting out of range, or a table that this family cannot take."""

    @abstractmethod
    def _fit_response(self, training: Training, response: int, target: Floats, transform: Transform) -> Function:
        """Fit one response. `training` has the rows with its reading, and both it and `target` are as modelled."""

    def _family_notices(self) -> list[Notice]:
        """What this family adds to `notices_`, worked out from the fitted state so that a loaded model has them."""
        return []

    @property
    def _automatic_scales(self) -> bool:
        """False for a plain method, which gets no assumed range and no input in logs."""
        return True

    @property
    def _keeps_units(self) -> bool:
        """Whether another scale has a price, as it has for a formula that people will read."""
        return self._function_type.is_formula or not self._automatic_scales

    def _clone_for_folds_of(self, training: Training) -> Self:
        """An unfitted copy that uses on a part of this table the method that it would on the whole."""
        return self.clone()

    def _worth_threads(self, training: Training) -> bool:
        """Whether one response's fit lasts long enough to run beside others."""
        return training.rows > 40

    @property
    def transform(self) -> TransformChoice:
        """This setting is read with `get_params`, since scikit-learn takes the attribute for a transformer's method."""
        raise AttributeError("the setting is get_params()['transform'], and what a fit chose is transforms_")

    @transform.setter
    def transform(self, choice: TransformChoice) -> None:
        vars(self)["transform"] = choice

    @property
    def notices_(self) -> list[Notice]:
        """What the fit assumed, left out or found doubtful."""
        return [*table_notices(self._surrogate, self._assumed_ends), *self._family_notices(), *self._lifting_notices]

    def fit(self, X: Data, y: Data, groups: Data | None = None) -> Self:
        """Fit each response to the inputs.

        Parameters
        ----------
        X : table, or array of shape (n, inputs)
            A pandas, polars or Arrow table, or a mapping of columns, gives the inputs their names.
        y : column, table, or array of shape (n,) or (n, responses)
            NaN is a missing reading: each response is fitted to the rows that have it. A Gaussian process also takes
            bounds such as ">1500" and "<0.05", and booleans or words such as pass and fail.
        groups : array of shape (n,), or "rows", optional
            Each row's run; validation never parts one. By default, rows with identical inputs or with the same label
            in an index named `source_run` are one run.

        Returns
        -------
        self
        """
        announce(*self._fit_training(read_training(X, y, groups, self.categorical)).notices_)
        return self

    def _fit_training(self, training: Training, transforms: Sequence[Transform] | None = None) -> Self:
        """`fit`, for a table that is already checked, announcing nothing. A failure leaves the model as it was.

        With `transforms`, they and the table's inputs in logs are kept.
        """
        self._check(training)
        check_choice("outliers", self.outliers, ("auto", "keep"))
        training = self._without_slips(training) if transforms is None else training
        self._check_readings(training)

        def fit_response(response: int) -> FittedResponse[Function]:
            fitted = self._fitted(training, response, chosen[response])
            advance()
            return fitted

        with serial_blas(), progress.task("Fitting", len(training.responses)) as advance:
            training, chosen = self._scales(training) if transforms is None else (training, transforms)
            responses = parallel_map(fit_response, range(len(chosen)), self._worth_threads(training))
            if transforms is None and any(len(one.function.discounted) for one in responses):
                responses = self._rescaled(training, responses)
        choices = self._scale_options(training).by_response(training.responses)
        self._assumed_ends = [assumed_ends(one.transform, *own) for one, own in zip(responses, choices, strict=True)]
        self._surrogate = Surrogate(training, responses)
        return self

    def _fitted(self, training: Training, response: int, transform: Transform) -> FittedResponse[Function]:
        return fitted_response(
            training, response, transform, lambda own, target: self._fit_response(own, response, target, transform)
        )

    def _without_slips(self, training: Training) -> Training:
        doubts = self.outliers == "auto" and self._automatic_scales
        return training.leaving_out(training.slipped_rows() if doubts else NO_ROWS)

    def _check_readings(self, training: Training) -> None:
        for response, name in enumerate(training.responses):
            if (count := len(training.rows_of(response))) < 2:
                raise ValueError(f"{name!r} has a reading in {count} of the {training.rows} rows; a model needs 2")
            if self._fits_inexact_readings:
                continue
            remedy = f"which {type(self).__name__} cannot fit; use a GaussianProcess"
            if name in training.pass_fail:
                raise ValueError(f"{name!r} is pass/fail, {remedy}, or give it as the numbers 1 and 0")
            if (bounds := np.flatnonzero(training.censoring_of(response))).size:
                raise ValueError(f"{name!r} has only a bound in {training.name_rows(bounds)}, {remedy}")

    def _scale_options(self, training: Training) -> ScaleOptions:
        # Noise that is known in the user's units is no evidence for another scale.
        reluctance = _RELUCTANCE_PER_ROW * (self._keeps_units or training.known_std is not None)
        return ScaleOptions(vars(self)["transform"], self.response_range, self._automatic_scales, reluctance)

    def _scales(self, training: Training) -> tuple[Training, list[Transform]]:
        """The table with its inputs in logs chosen, and each response's transform."""
        options = self._scale_options(training)
        logs = choose_log_inputs(self.log_inputs, training, options.assumes_ranges, options.cost_per_row)
        training = training.with_log_inputs(logs)
        return training, choose_transforms(options, training)

    def _rescaled(self, training: Training, fitted: list[FittedResponse[Function]]) -> list[FittedResponse[Function]]:
        """A slipped decimal point drags the scale and the range with it, so choose them again without it."""
        trusted, responses = training.without([one.discounted_rows for one in fitted]), list(fitted)
        for response, transform in enumerate(choose_transforms(self._scale_options(training), trusted)):
            one = fitted[response]
            if transform.bare == one.transform.bare:
                responses[response] = replace(one, transform=transform)
            elif np.isfinite(transform.placed(one.training.measured[response])).all():
                again = self._fitted(training, response, transform)
                responses[response] = again if np.isin(one.discounted_rows, again.discounted_rows).all() else one
        return responses

    def _lifted(self, wanted: Mapping[str, Range]) -> Self:
        """This model, or a copy without the assumed ends that a wanted interval or value lies beyond."""
        old = self._responses
        new = [
            lifted(one.transform, assumed, wanted[one.name], one.training.measured[response])
            if one.name in wanted
            else one.transform
            for response, (one, assumed) in enumerate(zip(old, self._assumed_ends, strict=True))
        ]
        changed = [response for response, one in enumerate(old) if new[response] is not one.transform]
        if not changed:
            return self
        responses = [replace(one, transform=transform) for one, transform in zip(old, new, strict=True)]
        if rescaled := [response for response in changed if new[response].bare != old[response].transform.bare]:
            refitted = self.clone()._fit_training(self._training, new)._responses
            responses = [refitted[k] if k in rescaled else one for k, one in enumerate(responses)]
        model = copy.copy(self)
        model._surrogate = Surrogate(self._training, responses)
        model._lifting_notices += tuple(lifting_notice(old[k].name, old[k].transform, new[k]) for k in changed)
        return model

    def _is_outgrown(self, extended: Training) -> bool:
        """Whether added rows have a value that an assumed range or a scale cannot hold, so that it takes a refit."""
        old, added = self._training.factors, slice(self._training.rows, None)
        if any(extended.factors.lower[k] < min(old.lower[k], floor) for k, floor in old.log_inputs.floors.items()):
            return True
        for one, assumed, y in zip(self._responses, self._assumed_ends, extended.measured[:, added], strict=True):
            y, (low, high) = y[~np.isnan(y)], one.transform.range
            beyond = (assumed[0] and (y < low).any()) or (assumed[1] and (y > high).any())
            if beyond or not np.isfinite(one.transform.placed(y)).all():
                return True
        return False
