"""The one summary that the terminal, JSON and the report all draw."""

from collections.abc import Iterable, Sequence

import pandas as pd

from ..assess.cross_validation import cross_validate
from ..models.base import Model
from ..models.registry import family_of
from ..models.validation import Validation
from ..notices import Notice, announce
from ..optimize.front import Front
from ..plot.words import counted, in_a_sentence
from . import accuracy, terms
from .next_runs import next_runs_records, next_runs_table
from .recommendations import Recommendations
from .records import Record, model_record, notice_records, validation_record
from .tables import Table


class Findings:
    """Fitted models, the validations that they have, and the front or the next runs that were found with them.

    `notices` has those that were `announced` on the way and those of the results, each once, with the warnings last.
    """

    def __init__(
        self,
        models: Sequence[Model],
        validations: Sequence[Validation | None],
        front: Front | None = None,
        announced: Iterable[Notice] = (),
        next_runs: pd.DataFrame | None = None,
    ) -> None:
        self.models, self.front, self._next_runs = list(models), front, next_runs
        self.validations = [one for one in validations if one is not None]
        self.accuracy, self.pass_fail = accuracy.scores(self.validations), accuracy.pass_fail(self.validations)
        self.verdicts = [verdict for one in self.validations for verdict in one.verdicts.values()]
        if len(self.validations) < len(models):
            self.verdicts.append("The model was not validated, so nothing says how far to trust it.")
        self.outliers = accuracy.outliers(models)
        self.recommendations = None if front is None else Recommendations(front)
        self.next_runs = None if next_runs is None else next_runs_table(models, next_runs)
        notices = [*announced, *(notice for model in models for notice in model.notices_)]
        notices += [notice for one in self.validations for notice in one.notices]
        notices += [] if front is None else front.notices
        notices += [] if next_runs is None else next_runs.attrs.get("notices", [])
        self.notices = sorted(dict.fromkeys(notices), key=lambda notice: notice.warns)

    @property
    def description(self) -> list[str]:
        """What was fitted to what, and on which scales."""
        return [sentence for model in self.models for sentence in _described(model)]

    @property
    def terms(self) -> list[Table]:
        """Each response surface's terms and analysis of variance."""
        return [table for model in self.models if terms.is_surface(model) for table in terms.tables(model)]

    def record(self) -> Record:
        """For scripts, with every digit. It takes one model."""
        (model,) = self.models
        record = model_record(model) | {"validation": next(map(validation_record, self.validations), None)}
        if self.recommendations is not None:
            record |= self.recommendations.record()
        if self._next_runs is not None:
            record["next_runs"] = next_runs_records(self._next_runs)
        return record | {"notices": notice_records(self.notices)}


def validated(model: Model, folds: int | None = None) -> Validation | None:
    """A table with too few runs to validate still gives a model, which is then called unproven."""
    try:
        return cross_validate(model, folds=folds)
    except ValueError as error:
        if folds is not None:
            raise
        text = f"The model of {in_a_sentence(model.responses_)} could not be validated, so do not rely on it: {error}."
        announce(Notice("not-validated", text, warns=True))
        return None


def _described(model: Model) -> list[str]:
    training, levels, family = model._training, model.levels_, family_of(model).title
    kinds = {name: counted(len(own), "level") for name, own in levels.items()} | dict.fromkeys(
        model.log_inputs_, "in logs"
    )
    inputs = [f"{name} ({kinds[name]})" if name in kinds else name for name in model.inputs_]
    rows = f"{training.rows:,} rows in " if training.rows > training.run_count else ""
    sentences = [
        f"{family} of {', '.join(model.responses_)} on {', '.join(inputs)}, "
        f"from {rows}{counted(training.run_count, 'run')}."
    ]
    scales: dict[str, list[str]] = {}
    for response in model._responses:
        if (name := response.name) in training.pass_fail:
            sentences.append(f"What is predicted of {name} is the chance that it is {training.pass_fail[name]}.")
        elif not response.transform.bare.is_identity:
            scales.setdefault(response.transform.phrase, []).append(name)
    return sentences + [f"Fitted {phrase}: {', '.join(names)}." for phrase, names in scales.items()]
