"""The report's figures, with what a reader needs to understand them. One that would say nothing is left out."""

import base64
import io
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from .. import progress
from ..models.base import Model
from ..notices import collecting
from ..plot import accuracy, effects, fronts, maps
from ..plot.averages import by_influence, interaction_sizes
from .findings import Findings

# What one page can show, and draw in a few seconds.
MOST_RESPONSES, MOST_INPUTS = 8, 10
_MOST_EFFECT_PANELS, _MOST_PAIRS = 40, 3
# An interaction smaller than this share of a response's range would be drawn as parallel lines.
_VISIBLE = 0.1
# Text in the figures stays text, which a browser can show in any script. A fixed salt makes the page repeatable.
_DRAWING: list[Any] = ["default", {"svg.fonttype": "none", "svg.hashsalt": "fastsurrogate"}]
# Those settings are matplotlib's global ones while a page is drawn.
_ONE_AT_A_TIME = threading.Lock()


class Picture(NamedTuple):
    source: str
    description: str
    caption: str


def sections(findings: Findings) -> dict[str, list[Picture]]:
    """The pictures under each heading."""
    spans = {
        name: np.nanmax(measured) - np.nanmin(measured)
        for model in findings.models
        for name, measured in zip(model.responses_, model._training.measured, strict=True)
    }
    goals = None if findings.front is None else findings.front.goals
    wanted = [] if goals is None else goals.objectives + [limit.name for limit in goals.limits]
    varied = sorted((name for name in spans if spans[name] > 0), key=lambda name: name not in wanted)
    parts = {"The trade-off": _front, "Validation": _validation, "Effects of the inputs": _effects, "Maps": _maps}
    drawn = {}
    with _ONE_AT_A_TIME, matplotlib.style.context(_DRAWING), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        with progress.task("Drawing the report", len(parts)) as advance:
            for heading, part in parts.items():
                drawn[heading] = list(part(findings, varied[:MOST_RESPONSES]))
                advance()
    return drawn


def _picture(figure: Figure, description: str, caption: str) -> Picture:
    figure.savefig(drawing := io.BytesIO(), format="svg", dpi=150, metadata={"Date": None})
    return Picture(f"data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}", description, caption)


def _front(findings: Findings, shown: list[str]) -> Iterator[Picture]:
    front = findings.front
    if front is None or len(front.goals.objectives) < 2 or len(front.table) < 2:
        return
    objectives = front.goals.objectives[: MOST_RESPONSES + 2]
    caption = (
        "On the front, no objective can improve unless another gets worse. The best compromise, or knee, is its point "
        "nearest to the best of every objective."
    )
    if len(objectives) < len(front.goals.objectives):
        caption += f" These are the first {len(objectives)} objectives."
    yield _picture(fronts.front(front, objectives if len(objectives) > 3 else None), "Pareto front", caption)


def _validation(findings: Findings, shown: list[str]) -> Iterator[Picture]:
    for validation in findings.validations:
        if names := [name for name in validation.metrics.index if name in shown]:
            caption = "Each run, as predicted by a model fitted without it. The nearer the dashed line, the better."
            yield _picture(accuracy.measured_vs_predicted(validation, names), "Measured against predicted", caption)
        if names := [name for name in names if name not in validation.pass_fail_metrics.index]:
            caption = "The same errors. A curve or a funnel would show where the model is weaker."
            yield _picture(accuracy.residuals(validation, names), "Residuals", caption)
            caption = "The same errors in the order of the table. If that is the runs' order, a slope shows a drift."
            yield _picture(accuracy.residuals(validation, names, "order"), "Residuals in run order", caption)


def _effects(findings: Findings, shown: list[str]) -> Iterator[Picture]:
    count = sum(len(model.responses_) for model in findings.models)
    some = f" The figures show {len(shown)} of the {count} responses." if len(shown) < count else ""
    for model in findings.models:
        if names := [name for name in model.responses_ if name in shown]:
            yield _main_effects(model, names, min(MOST_INPUTS, _MOST_EFFECT_PANELS // len(shown)), some)
            if len(model.inputs_) > 1 and not model._surrogate.region.totals:  # No part of a mixture varies alone.
                yield from _joint_effects(model, names)


def _main_effects(model: Model, names: list[str], most_inputs: int, remark: str) -> Picture:
    strongest = by_influence([model])[:most_inputs]
    inputs = [name for name in model.inputs_ if name in strongest]
    caption = "What changing one input does, averaged over the runs' other settings. Flat means little effect."
    if model._surrogate.region.totals:
        caption += " The other parts of the mixture keep their proportions."
    if len(inputs) < len(model.inputs_):
        caption += f" These are the {len(inputs)} of {len(model.inputs_)} inputs with the largest effects."
    return _picture(effects.main_effects(model, names, inputs), "Main effects", caption + remark)


def _joint_effects(model: Model, names: list[str]) -> Iterator[Picture]:
    with collecting() as doubts:
        figure = effects.relevance(model, "sobol", names)
    caption = "How much of each response's variation an input has a part in, alone or together with others."
    yield _picture(figure, "Relevance of the inputs", " ".join([caption, *map(str, doubts)]))
    if doubts:  # Inputs that changed together show nothing of what they do apart.
        return
    positions = effects.paired_inputs(model)
    sizes = {name: interaction_sizes(model, model.responses_.index(name), positions).values() for name in names}
    if visible := {name: count for name in names if (count := sum(size > _VISIBLE for size in sizes[name]))}:
        figure = effects.interactions(model, list(visible), pairs=min(max(visible.values()), _MOST_PAIRS))
        caption = "Where the lines are not parallel, what one input does depends on the other."
        yield _picture(figure, "Interactions", caption)


def _maps(findings: Findings, shown: list[str]) -> Iterator[Picture]:
    kinds: list[tuple[Callable[..., Figure], str, str]] = [
        (maps.ternary, "Ternary maps", "the three parts of the mixture"),
        (maps.contours, "Contour maps", "the two numeric inputs with the largest effects"),
    ]
    for draw, description, over in kinds if shown else ():
        with suppress(maps.NoMapError):
            figure = draw(findings.front or findings.models, responses=shown)
            yield _picture(figure, description, f"The predictions over {over}. A run may differ in other inputs.")
            return
