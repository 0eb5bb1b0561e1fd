"""The one summary that the terminal, JSON and the report all draw."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ..assess.cross_validation import cross_validate
from ..models.base import Model
from ..models.validation import Validation
from ..notices import Notice, announce
from ..plot.words import counted, in_a_sentence
from . import accuracy
from .recommendations import Recommendations

if TYPE_CHECKING:
    from ..optimize.front import Front

_FAMILIES = {"GaussianProcess": "Gaussian process", "LSSVM": "LS-SVM", "ResponseSurface": "Response surface"}


class Findings:
    """Fitted models, the validations that they have, and the front that was found with them.

    `notices` has those that were `announced` on the way and those of the results, each once, with the warnings last.
    """

    def __init__(
        self,
        models: Sequence[Model],
        validations: Sequence[Validation | None],
        front: "Front | None" = None,
        announced: Iterable[Notice] = (),
    ) -> None:
        self.models, self.front = list(models), front
        self.validations = [one for one in validations if one is not None]
        self.recommendations = None if front is None else Recommendations(front)
        self.accuracy = accuracy.scores(self.validations)
        self.verdicts = [verdict for one in self.validations for verdict in one.verdicts.values()]
        if len(self.validations) < len(models):
            self.verdicts.append("The model was not validated, so nothing says how far to trust it.")
        notices = [*announced, *(notice for model in models for notice in model.notices_)]
        notices += [notice for one in self.validations for notice in (*one.notices, *accuracy.doubts(one))]
        notices += [] if front is None else front.notices
        if front is not None and (front.picks.get("extrapolation", front.picks.iloc[:, -1]) > 1).any():
            notices.append(Notice("extrapolation", "A pick is unlike any run, so the model is untested there.", True))
        self.notices = sorted(dict.fromkeys(notices), key=lambda notice: notice.warns)

    @property
    def description(self) -> list[str]:
        """What was fitted to what, and on which scales."""
        return [sentence for model in self.models for sentence in _described(model)]

    def record(self) -> dict[str, object]:
        """For scripts, with every digit. It takes one model."""
        (model,) = self.models
        return {
            "model": type(model).__name__,
            "inputs": model.inputs_,
            "responses": model.responses_,
            "levels": model.levels_,
            "transforms": model.transforms_,
            "validation": accuracy.record(self.validations[0]) if self.validations else None,
            **({} if self.recommendations is None else self.recommendations.record()),
            "notices": notice_records(self.notices),
        }


def notice_records(notices: Iterable[Notice]) -> list[dict[str, object]]:
    return [{"code": notice.code, "text": notice.text, "warns": notice.warns} for notice in notices]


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
    training, levels, family = model._training, model.levels_, type(model).__name__
    inputs = [f"{name} ({counted(len(levels[name]), 'level')})" if name in levels else name for name in model.inputs_]
    rows = f"{training.rows:,} rows in " if training.rows > training.run_count else ""
    sentences = [
        f"{_FAMILIES.get(family, family)} of {', '.join(model.responses_)} on {', '.join(inputs)}, "
        f"from {rows}{counted(training.run_count, 'run')}."
    ]
    scales: dict[str, list[str]] = {}
    for response in model._responses:
        if response.transform.name is not None:
            scales.setdefault(response.transform.phrase, []).append(response.name)
    return sentences + [f"Fitted {phrase}: {', '.join(names)}." for phrase, names in scales.items()]
