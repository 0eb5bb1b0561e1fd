"""Which main effects and two-factor interactions a set of runs confuses with each other."""

import itertools
from collections.abc import Sequence

import numpy as np

from .._arrays import Bools, Floats
from .._parallel import serial_blas, stop_if_abandoned
from ..models.response_surface.linear_algebra import orthonormalised, without
from ..models.response_surface.statistics import alias_chains
from ..notices import Notice

# In runs × contrasts³. Far larger tables than any array are not planned, and would take long.
_MOST_WORK = 1e9
_ROUNDING = 1e-7
CLEAR = Notice("clear-effects", "Main effects are clear of two-factor interactions.")


def alias_notices(names: Sequence[str], codes: Floats, as_levels: Bools) -> list[Notice]:
    """For (d, n) runs. An input that is taken `as_levels` has an effect per level, and any other a slope."""
    values = [np.unique(row) for row in codes]
    contrasts = sum(len(own) - 1 if levels else 1 for own, levels in zip(values, as_levels, strict=True))
    varying = [row for row, own in enumerate(values) if len(own) > 1]
    if len(varying) < 3 or codes.shape[1] * contrasts**3 > _MOST_WORK:
        return []
    effects = {names[row]: _contrasts(codes[row], values[row] if as_levels[row] else None) for row in varying}
    with serial_blas():
        shares, equal = _overlaps(effects)
    notices = [] if any(shares.values()) else [CLEAR]
    whole = {name: [pair for pair, share in own.items() if share > 1 - _ROUNDING] for name, own in shares.items()}
    if chains := alias_chains({name: pairs for name, pairs in whole.items() if pairs}):
        text = f"Main effects are aliased with interactions, so either may be the cause of what is seen: {chains}."
        notices.append(Notice("aliased-effects", text, warns=True))
    partly = [
        (share, name, pair) for name, own in shares.items() for pair, share in own.items() if share <= 1 - _ROUNDING
    ]
    if partly:
        share, name, pair = max(partly, key=lambda one: round(one[0], 6))
        text = (
            f"Main effects are partly aliased with interactions: most of all {name} with {pair}, which can account for "
            f"{100 * share:.2g}% of its variation."
        )
        notices.append(Notice("partly-aliased-effects", text))
    if chains := alias_chains({pairs[0]: pairs[1:] for pairs in equal if len(pairs) > 1}):
        notices.append(Notice("aliased-interactions", f"Interactions are aliased with each other: {chains}."))
    return notices


def _contrasts(codes: Floats, levels: Floats | None) -> Floats:
    """Orthonormal rows that span one input's main effect."""
    rows = (codes - codes[0])[None] / np.ptp(codes) if levels is None else (codes == levels[1:, None]).astype(float)
    return orthonormalised(rows - rows.mean(axis=1, keepdims=True), _ROUNDING)[0]


def _overlaps(effects: dict[str, Floats]) -> tuple[dict[str, dict[str, float]], list[list[str]]]:
    """The share of each main effect that lies within each interaction, and the groups of equal interactions."""
    names, stacked = list(effects), np.vstack(list(effects.values()))
    sizes, runs = np.array([len(rows) for rows in effects.values()]), stacked.shape[1]
    probes = np.random.default_rng(0).normal(size=(runs, 2))
    shares: dict[str, dict[str, float]] = {name: {} for name in names}
    equal: dict[bytes, list[str]] = {}
    for a, b in itertools.combinations(names, 2):
        stop_if_abandoned()
        additive = orthonormalised(np.vstack([np.full(runs, runs**-0.5), effects[a], effects[b]]), _ROUNDING)[0]
        products = (effects[a][:, None] * effects[b]).reshape(-1, runs) * runs**0.5
        interaction = orthonormalised(without(additive, products), _ROUNDING)[0]
        if len(interaction):
            within = np.add.reduceat(np.square(stacked @ interaction.T).sum(axis=1), sizes.cumsum() - sizes) / sizes
            for k in np.flatnonzero(within > _ROUNDING):
                shares[names[k]][f"{a}*{b}"] = float(within[k])
            # Equal spans hold equally much of any vector.
            key = np.linalg.norm(interaction @ probes, axis=0).round(7).tobytes()
            equal.setdefault(key, []).append(f"{a}*{b}")
    return shares, list(equal.values())
