"""What the user should know about a front's picks."""

from collections.abc import Iterator

import numpy as np

from .._arrays import Floats
from ..notices import Notice
from ..space.bounds import ROUNDING
from .measured import run_batch
from .problem import Problem

# A prediction this share of the measured range outside that range has nothing to back it.
FAR_BEYOND = 0.1
# Around each pick so many settings are tried, up to this share of each range away. A gain counts from this share of
# the objective's spread.
_PROBES, _REACH, _GAIN = 384, 0.15, 0.01
_MOST_PROBED = 64


def cautions(problem: Problem, picks: Floats, labels: list[str]) -> Iterator[Notice]:
    """`picks` is a complete batch: for each level, the best setting for each objective and then the knee."""
    yield from _far_predictions(problem, picks)
    yield from _failed_neighbours(problem, picks)
    if outside := len({tuple(pick[: problem.inputs]) for pick in picks.T if pick[problem.distance] > problem.largest}):
        text = f"{'A pick is' if outside == 1 else f'{outside} picks are'} unlike any run, where the model is untested."
        yield Notice("extrapolation", text, warns=True)
    if problem.guarded and problem.region.has_clouds and (held := _held_back(problem, picks, labels)):
        yield Notice(
            "region-edge",
            f"The edge of the region of the runs holds back {', '.join(held)}: the model predicts better settings just "
            "beyond it, unlike any run. Make runs there, or see them with extrapolate=True (--extrapolate).",
        )


def _far_predictions(problem: Problem, picks: Floats) -> Iterator[Notice]:
    """A search is drawn to wherever a model overshoots, also between the runs."""
    for row, response in problem.responses.items():
        if row in problem.needed and (low := response.readings.min()) < (high := response.readings.max()):
            beyond = np.maximum(low - picks[row], picks[row] - high)
            if beyond.max() > FAR_BEYOND * (high - low):
                yield Notice(
                    "far-prediction",
                    f"A pick predicts {response.name} = {picks[row, beyond.argmax()]:.4g}, but the runs gave {low:.4g} "
                    f"to {high:.4g}. That may be an artefact of the model: confirm it with a run.",
                    warns=True,
                )


def _failed_neighbours(problem: Problem, picks: Floats) -> Iterator[Notice]:
    training, factors = problem.models[0]._training, problem.factors
    if len(training.failed):
        runs, numbers = run_batch(problem.models, problem)
        # A pending run says nothing yet, and of equally near runs a finished one counts.
        failed = np.isin(numbers, training.failed)
        finished = np.count_nonzero(np.isfinite(runs[list(problem.responses)]), axis=0) > 0
        runs, picked = (factors.log_inputs.modelled(one[: problem.inputs]) for one in (runs, picks))
        spans, near = np.ptp(runs, axis=1, keepdims=True), set()
        for pick in picked.T[:_MOST_PROBED, :, None]:
            gaps = np.where(factors.categorical[:, None], runs != pick, (runs - pick) / np.where(spans > 0, spans, 1.0))
            squares = np.where(failed | finished, np.nansum(np.square(gaps), axis=0) + ROUNDING * ~finished, np.inf)
            if not finished[nearest := squares.argmin()]:
                near.add(numbers[nearest])
        if near:
            rows = training.name_rows(np.array(sorted(near)))
            yield Notice("near-failure", f"The run nearest to a pick failed ({rows}), so it may too.", warns=True)


def _held_back(problem: Problem, picks: Floats, labels: list[str]) -> list[str]:
    """The picks near which the best setting that meets the limits is unlike the runs, and clearly better.

    The end of an input's range, or of what a level was run with, is plain to see and does not count.
    """
    space, random, held = problem.space, np.random.default_rng(0), []
    movable = ~problem.factors.categorical & (np.array(space.names) != problem.goals.by)
    shape = (problem.inputs, _PROBES)
    moves = movable[:, None] * random.uniform(-_REACH, _REACH, shape) * np.geomspace(0.1, 1, _PROBES)
    for number, label in list(enumerate(labels))[:_MOST_PROBED]:
        if (objective := number % (len(problem.objectives) + 1)) == len(problem.objectives):
            continue
        row, sign = problem.objectives[objective], problem.goals.signs[objective]
        unit = space.to_unit(picks[: problem.inputs, [number]])
        problem.confine(near := problem.settings(space.snap(space.from_unit((unit + moves).clip(0, 1)))))
        problem.evaluate(near)
        met = (problem.excess(problem.limit_values(near)) <= 0).all(axis=0) & np.isfinite(near[row])
        gains = np.where(met, sign * (picks[row, number] - near[row]), 0.0)
        outside = near[problem.distance] > problem.largest
        if gains[outside].max(initial=0.0) > gains[~outside].max(initial=0.0) + _GAIN * problem.spreads[row]:
            held.append(label)
    return held
