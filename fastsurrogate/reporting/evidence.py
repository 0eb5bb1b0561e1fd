"""The report's figures, with what a reader needs to understand them."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from ..models.base import Model
from ..models.validation import Validation
from ..optimize.front import Front
from ..plot import accuracy, effects, fronts, maps
from ..plot.words import in_a_sentence, rounded
from .markup import Html, picture, table, tag

# What one page can show, and draw in a few seconds.
MOST_RESPONSES, MOST_INPUTS = 8, 10
_MOST_EFFECT_PANELS = 40
_CORRELATED = (
    "Some inputs changed together in the runs. The two figures above change them one at a time, which goes far from "
    "any run, so read them with care."
)
_SCORES = {"rmse": "RMSE", "mae": "MAE", "r2": "R²", "mape": "MAPE (%)", "rmse_pct": "RMSE (% of range)"}


def sections(models: list[Model], front: Front | None, validations: list[Validation]) -> list[Callable[[], list[Html]]]:
    """Each call draws one part of the page."""
    spans = {name: np.ptp(y) for one in models for name, y in zip(one.responses_, one._training.measured, strict=True)}
    names = [name for name in spans if spans[name] > 0] or list(spans)
    wanted = [] if front is None else front.goals.objectives + [limit.name for limit in front.goals.limits]
    shown = sorted(names, key=lambda name: name not in wanted)[:MOST_RESPONSES]
    parts = [
        partial(_validation, validations, shown),
        partial(_effects, models, shown),
        partial(_maps, models, front, shown),
    ]
    return [*parts, *([] if front is None else [partial(_front, front)]), partial(_models, models)]


def _validation(validations: list[Validation], shown: list[str]) -> list[Html]:
    rows, parts = [], []
    for validation in validations:
        for note, scores in (("", validation.metrics), (", in logs", validation.log_metrics.assign(mape=np.nan))):
            for name, row in scores.iterrows():
                rows.append([f"{name}{note}", *(rounded(row[key], 3) for key in _SCORES)])
        if names := [name for name in validation.metrics.index if name in shown]:
            caption = "Each run, as predicted by a model fitted without it. The nearer the dashed line, the better."
            parts.append(
                picture(accuracy.measured_vs_predicted(validation, names), "Measured against predicted", caption)
            )
            caption = "The same errors. A curve or a funnel would show where the model is weaker."
            parts.append(picture(accuracy.residuals(validation, names), "Residuals", caption))
    if not rows:
        return []
    meaning = "R² is 1 for perfect predictions, and 0 for ones no better than the mean. RMSE is the typical error."
    return [tag("h2", "Validation"), tag("p", meaning), table(["", *_SCORES.values()], rows), *parts]


def _effects(models: list[Model], shown: list[str]) -> list[Html]:
    parts = [tag("h2", "Effects of the inputs")]
    if (count := sum(len(model.responses_) for model in models)) > len(shown):
        parts.append(tag("p", f"The figures on this page show {len(shown)} of the {count} responses."))
    for model in models:
        if not (names := [name for name in model.responses_ if name in shown]):
            continue
        parts += _main_effects(model, names, min(MOST_INPUTS, _MOST_EFFECT_PANELS // len(shown)))
        if len(model.inputs_) > 1:
            with warnings.catch_warnings(record=True) as caught:
                warnings.filterwarnings("always", "the inputs .* correlated")
                figure = effects.relevance(model, "sobol", names)
            caption = "How much of each response's variation an input has a part in, alone or together with others."
            parts.append(picture(figure, "Relevance of the inputs", caption))
            if any("correlated" in str(one.message) for one in caught):
                parts.append(tag("p", _CORRELATED, kind="warning"))
    return parts


def _main_effects(model: Model, names: list[str], most_inputs: int) -> list[Html]:
    strongest = effects.by_influence([model])[:most_inputs]
    inputs = [name for name in model.inputs_ if name in strongest]
    caption = "What changing one input does, averaged over the runs' other settings. Flat means little effect."
    if len(inputs) < len(model.inputs_):
        caption += f" These are the {len(inputs)} of {len(model.inputs_)} inputs with the largest effects."
    return [picture(effects.main_effects(model, names, inputs), "Main effects", caption)]


def _maps(models: list[Model], front: Front | None, shown: list[str]) -> list[Html]:
    try:
        figure = maps.contours(models if front is None else front, responses=shown)
    except maps.NoMapError:
        return []
    caption = "The predictions over the two numeric inputs with the largest effects. A run may differ in other inputs."
    return [picture(figure, "Contour maps", caption)]


def _front(front: Front) -> list[Html]:
    method = "a grid of" if front.search == "grid" else "an NSGA-II search, which may miss better ones, among"
    text = f"The settings come from {method} {front.evaluated + front.skipped:,} settings. "
    if front.skipped:
        text += f"{front.skipped:,} were skipped as unlike any run. "
    if front.goals.limits:
        text += f"{front.feasible:,} met the limits. "
    if len(front.goals.objectives) == 1:
        caption = "The best predicted value, beside the best measured one."
    else:
        text += f"The front has {len(front.table):,}: those where no objective can improve unless another gets worse."
        caption = "The best compromise, or knee, is the point of the front nearest to the best of every objective."
    objectives = front.goals.objectives[: MOST_RESPONSES + 2]
    if len(objectives) < len(front.goals.objectives):
        caption += f" These are the first {len(objectives)} objectives."
    return [
        tag("h2", "The trade-off" if len(objectives) > 1 else "The search"),
        tag("p", text),
        picture(fronts.front(front, objectives if len(objectives) > 3 else None), "Pareto front", caption),
    ]


def _models(models: list[Model]) -> list[Html]:
    parts = [tag("h2", "The model")]
    if logged := [name for model in models for name, transform in model.transforms_.items() if transform]:
        parts.append(
            tag("p", f"For {in_a_sentence(logged)}, the logarithm was modelled, and a prediction is the median.")
        )
    return parts + [
        tag("details", tag("summary", type(model).__name__), tag("pre", model.summary())) for model in models
    ]
