"""One self-contained page: the recommended settings and how far to trust them, then the evidence."""

import threading
import warnings
from os import PathLike
from typing import Any

import matplotlib.style
import numpy as np
from scipy.special import bdtr

from .. import progress
from .._settings import listed
from ..assess.cross_validation import cross_validate
from ..io.writing import atomic
from ..models.base import Model
from ..models.validation import Validation
from ..optimize.front import Front
from ..optimize.responses import as_models
from ..plot import style
from ..plot.words import in_a_sentence, rounded
from . import evidence
from .markup import Html, page, table, tag
from .recommendations import Recommendations

# Text in the figures stays text, which a browser can show in any script. A fixed salt makes the page repeatable.
_DRAWING: list[Any] = ["default", {"svg.fonttype": "none", "svg.hashsalt": "fastsurrogate"}]
# Those settings are matplotlib's global ones while a page is drawn.
_ONE_AT_A_TIME = threading.Lock()
_FAMILIES = {"GaussianProcess": "Gaussian process", "LSSVM": "LS-SVM", "ResponseSurface": "Response surface"}
# 95% intervals are called too narrow if they hold less than this share, and chance would rarely do so badly.
_POOR_COVERAGE, _RARELY = 0.9, 0.05


def report(
    path: str | PathLike[str],
    model: Model | list[Model],
    front: Front | None = None,
    validation: Validation | list[Validation] | None = None,
    title: str | None = None,
) -> None:
    """Write an HTML page on a fitted model, or a list of them, and on the `front` that was found with it.

    Every accuracy figure comes from refitted cross-validation. `validation` saves that work if it is already done:
    it is the result of `cross_validate`, one for each model.
    """
    models = as_models(model)
    if front is not None:
        _check_front(models, front)
    # Opened first, so that a bad path is refused before the long work.
    with atomic(path) as temporary:
        validations = _validations(models, validation)
        parts = [tag("p", "; ".join(map(_fitted_to, models)) + ".", kind="quiet")]
        parts += _decision(models, front, validations)
        with _ONE_AT_A_TIME, matplotlib.style.context(_DRAWING), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            sections = evidence.sections(models, front, [one for one in validations if isinstance(one, Validation)])
            with progress.task("Drawing the report", len(sections)) as advance:
                for section in sections:
                    parts += section()
                    advance()
        names = [name for one in models for name in one.responses_]
        subject = (
            f"Report on {in_a_sentence(names if len(names) <= 4 else [*names[:3], f'{len(names) - 3} more responses'])}"
        )
        temporary.write_text(page(title or subject, *parts), encoding="utf-8", errors="replace")


def _check_front(models: list[Model], front: Front) -> None:
    style.check_kind("front", front, "picks", "the result of sweep or nsga2")
    own, searched = ({name: one for one in group for name in one.responses_} for group in (models, front.models))
    same = own.keys() == searched.keys() and all(own[name].inputs_ == searched[name].inputs_ for name in own)
    if not same or not all(
        np.allclose(one.predict(front.picks).reshape(len(front.picks), -1), front.picks[one.responses_], 1e-6, 0)
        for one in models
        if one not in front.models
    ):
        raise ValueError("front was found with another model; pass front.models as the model")


def _validations(models: list[Model], given: Any) -> list[Validation | str]:
    """Each model's validation, or why it has none."""
    if given is None:
        return [_cross_validated(model) for model in models]
    validations = list(given) if isinstance(given, list | tuple) else [given]
    if len(validations) != len(models) or not all(getattr(one, "refitted", False) for one in validations):
        raise ValueError(
            "validation must come from cross_validate, one for each model, since anything else flatters it; "
            "leave it out to have it made"
        )
    for model, validation in zip(models, validations, strict=True):
        names, measured = model.responses_, validation.measured
        if measured.columns.tolist() != names or not all(map(_holds, model._training.measured, measured.T.to_numpy())):
            raise ValueError(
                f"validation is not of the rows and responses, {listed(names)}, that the model was fitted to"
            )
    return validations


def _holds(whole: np.ndarray, part: np.ndarray) -> bool:
    return bool(np.isin(part, whole).all())


def _cross_validated(model: Model) -> Validation | str:
    try:
        return cross_validate(model)
    except ValueError as error:
        return f"The model of {in_a_sentence(model.responses_)} could not be validated, so do not rely on it: {error}."


def _fitted_to(model: Model) -> str:
    training, family = model._training, _FAMILIES.get(type(model).__name__, type(model).__name__)
    rows = f"{training.rows:,} rows from " if training.rows > training.run_count else ""
    return f"{family} fitted to {rows}{training.run_count:,} runs"


def _decision(models: list[Model], front: Front | None, validations: list[Validation | str]) -> list[Html]:
    """Warnings, the recommendation, how far to trust it, and the alternatives."""
    done = [one for one in validations if isinstance(one, Validation)]
    alarms = [one for one in validations if isinstance(one, str)]
    alarms += [one.verdicts[name] for one in done for name in one.uninformative]
    if front is None:
        parts = [tag("h2", "How far to trust the model"), *_trust(done, [])]
    else:
        advice = Recommendations(front)
        alarms += advice.alarms()
        parts = [tag("h2", "Recommended settings"), *advice.lead()]
        parts += [tag("h2", "How far to trust them"), *_trust(done, advice.cautions())]
        parts += [tag("h2", "Alternatives"), *advice.alternatives()]
    return [*(tag("p", tag("b", alarm), kind="warning") for alarm in alarms), *parts]


def _trust(validations: list[Validation], cautions: list[str]) -> list[Html]:
    rows, narrow = [], []
    for validation in validations:
        for name, scores in validation.metrics.iterrows():
            error = rounded(scores["rmse"], 2)
            if name in validation.log_metrics.index:
                error = f"a factor of {rounded(np.exp(validation.log_metrics.loc[name, 'rmse']), 3)}"
            count = len(validation.measured)
            inside = np.rint(scores["coverage"] * count)
            held = "no ranges" if validation.std is None else f"{inside:,.0f} of {count:,}"
            rows.append([name, error, held, validation.verdicts[name]])
            if inside < _POOR_COVERAGE * count and bdtr(inside, count, 0.95) < _RARELY:
                narrow.append(name)
    if narrow:
        cautions = [f"The ranges of {in_a_sentence(narrow)} held too few runs: they are too narrow.", *cautions]
    parts = []
    if rows:
        header = ["", "Typical error", "Inside the 95% range", "Verdict"]
        shown = [0, 1, 2, 3] if any(one.std is not None for one in validations) else [0, 1, 3]
        method = in_a_sentence(list(dict.fromkeys(one.method for one in validations)))
        parts.append(tag("p", f"The model was tested on runs that it had not seen, by {method}."))
        parts.append(table([header[k] for k in shown], ([row[k] for k in shown] for row in rows), "words"))
    return parts + [tag("ul", *(tag("li", caution) for caution in cautions))] * bool(cautions)
