"""A response averaged over the runs' settings, with one or two inputs set to chosen values."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from .._arrays import Floats
from .._parallel import serial_blas
from ..models.base import Model

# The runs over which a curve is averaged, and over which its band is worked out, which costs far more.
_CURVE_RUNS, _BAND_RUNS = 256, 32
_VALUES = 33


def shown_runs(model: Model) -> Floats:
    """The (d, n) codes of the runs, without any whose input is wild, which would squeeze the others into a corner."""
    return np.delete(model._training.codes, [row for _, row in model._training.wild_cells], axis=1)


def values_of(model: Model, position: int, count: int = _VALUES) -> Floats:
    """The codes of an input's levels, or `count` over its range, evenly spaced on the scale that it is modelled on."""
    training = model._training
    if levels := training.factors.level_counts[position]:
        return np.arange(float(levels))
    codes = shown_runs(model)[position]
    if position in training.log_inputs:
        return np.unique(np.geomspace(codes[codes > 0].min(), codes.max(), count))
    return np.unique(np.linspace(codes.min(), codes.max(), count))


def average(model: Model, response: int, axes: Mapping[int, Floats], most_runs: int = _CURVE_RUNS) -> Floats:
    """On the modelled scale, with one axis for each input in `axes`."""
    fitted, settings = model._responses[response], _settings(model, axes, most_runs)
    means = np.empty(settings.shape[1:])
    fitted.function.mean(fitted.modelled_codes(settings.reshape(len(settings), -1)), means.reshape(-1))
    return means.mean(axis=-1)


@serial_blas()
def std_of_average(model: Model, response: int, position: int, values: Floats) -> Floats:
    """Errors at different runs partly cancel in an average, so this needs their covariance."""
    fitted = model._responses[response]
    settings = _settings(model, {position: values}, _BAND_RUNS).transpose(1, 0, 2).copy()
    variances = [fitted.function.covariance(fitted.modelled_codes(codes), noise=False).mean() for codes in settings]
    return np.sqrt(np.clip(variances, 0, None))


def by_influence(models: Sequence[Model]) -> list[str]:
    """The inputs, from the largest main effects to the least, each effect as a share of its response's range."""
    sizes: dict[str, float] = defaultdict(float)
    for model in models:
        for response in range(len(model._responses)):
            span = _span(model, response)
            for position, name in enumerate(model.inputs_):
                curve = average(model, response, {position: values_of(model, position)}, _BAND_RUNS)
                sizes[name] += np.ptp(curve) / span
    return sorted(sizes, key=lambda name: -sizes[name])


def interaction_sizes(model: Model, response: int, positions: Sequence[int]) -> dict[tuple[int, int], float]:
    """For each pair, largest first: the range of what their main effects leave out, as a share of the response's."""
    sizes, span = {}, _span(model, response)
    for pair in combinations(positions, 2):
        means = average(model, response, {one: values_of(model, one, 5)[:_VALUES] for one in pair}, _BAND_RUNS)
        sizes[pair] = float(np.ptp(means - means.mean(axis=0) - means.mean(axis=1, keepdims=True)) / span)
    return dict(sorted(sizes.items(), key=lambda item: -item[1]))


def _span(model: Model, response: int) -> float:
    """Of the fitted function over the runs, which any reading has, be it a bound or a pass."""
    fitted, codes = model._responses[response], _settings(model, {}, _CURVE_RUNS)
    fitted.function.mean(fitted.modelled_codes(codes), means := np.empty(codes.shape[1]))
    return float(np.ptp(means)) or 1.0


def _settings(model: Model, axes: Mapping[int, Floats], most_runs: int) -> Floats:
    """Codes (inputs, *axes, runs): the runs, or a fixed sample of them, at each combination of the axes' values."""
    codes = shown_runs(model)
    if codes.shape[1] > most_runs:
        codes = codes[:, np.random.default_rng(0).choice(codes.shape[1], most_runs, replace=False)]
    settings = np.empty((len(codes), *map(len, axes.values()), codes.shape[1]))
    settings[:] = np.expand_dims(codes, tuple(range(1, 1 + len(axes))))
    for position, values in zip(axes, np.ix_(*axes.values()), strict=True):
        settings[position] = values[..., None]
    for total in model._surrogate.region.totals:
        # The other parts of a mixture make room in their own proportions, or equally where they were all 0.
        chosen, others = [row for row in total.rows if row in axes], [row for row in total.rows if row not in axes]
        if chosen and others:
            weights = np.abs(settings[others]) + 1e-12 * abs(total.value or 1)
            settings[others] = weights / weights.sum(axis=0) * (total.value - settings[chosen].sum(axis=0))
    return settings
