"""Screening, central composite and Box-Behnken designs, from pyDOE's patterns of −1, 0 and 1."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from .._arrays import Floats
from .._settings import listed
from ..space.space import Space
from .dial import three_values
from .polynomial import can_curve, has_two_values, varying

MAX_RUNS = 10_000
_CENTRE_RUNS = 3
# Past these, a composite design needs over 256 corners, and pyDOE builds no Plackett-Burman design.
_MOST_CURVED, _MOST_SCREENED = 16, 111

# A design's name, and its (runs, factors) pattern without centre runs.
Pattern = tuple[str, Floats]


def screening(space: Space, runs: int | None) -> tuple[str, Floats] | None:
    """A name and (d, runs) codes; None if no classical design suits the factors and the number of runs."""
    curved, others = _kinds_of_factor(space)
    rows = curved + others
    if not all(has_two_values(space, row) for row in others) or len(rows) > _MOST_SCREENED:
        return None
    patterns = _screening_patterns(len(curved), len(others), runs)
    if not (fitting := [one for one in patterns if runs is None or len(one[1]) <= runs]):
        return None
    name, pattern = fitting[0]
    copies, left = divmod(runs or len(pattern), len(pattern))
    centres = pattern[:left] * (np.arange(len(rows)) >= len(curved))
    return name, _settings(space, rows, np.vstack([*[pattern] * copies, centres]))


def _screening_patterns(curved: int, two_level: int, runs: int | None) -> list[Pattern]:
    """From the best to the smallest. All but the last keep main effects clear of two-factor interactions."""
    import pydoe

    count, patterns = curved + two_level, []
    if count <= 3 or (runs is not None and count <= 8):
        full = pydoe.ff2n(count) if count <= 4 or 2**count <= (runs or 0) else pydoe.fracfact_by_res(count, 5)
        patterns.append(("two-level factorial design", full))
    if curved and count > 3:
        # Factors that are left out again give the design more runs.
        most = min(max((runs or 0) // 2 - count, 0), count)
        for unused in range(most, -1, -1):
            pattern = pydoe.definitive_screening_design(curved, two_level, n_fake_factors=unused)
            patterns.append(("definitive screening design", pattern))
    for size in sorted({count, min(max(count, (runs or 0) // 8 * 4), 2 * count, _MOST_SCREENED)}, reverse=True):
        half = np.column_stack([np.ones(len(half := pydoe.pbdesign(max(size - 1, 1)))), half])[:, :count]
        patterns.append(("folded Plackett-Burman design", np.vstack([half, -half])))
    columns = min(max(count, (runs or 0) // 4 * 4 - 1), _MOST_SCREENED)
    return [*patterns, ("Plackett-Burman design", pydoe.pbdesign(columns)[:, :count])]


def central_composite(count: int) -> Pattern:
    """Its axial runs are on the faces, so that no run leaves the ranges."""
    import pydoe

    corners = pydoe.ff2n(count) if count <= 4 else pydoe.fracfact_by_res(count, 5)
    return "face-centred central composite design", np.vstack([corners, pydoe.star(count, "faced")[0]])


def box_behnken(count: int) -> Pattern:
    import pydoe

    return "Box-Behnken design", pydoe.bbdesign(count, center=0)


_SECOND_ORDER: dict[str, tuple[Callable[[int], Pattern], int]] = {
    "ccd": (central_composite, 2),
    "box-behnken": (box_behnken, 3),
}


def second_order(kind: str, space: Space, runs: int | None, existing: Floats) -> tuple[str, Floats]:
    """The pattern at each combination of the levels of the other factors, less the runs that are `existing`."""
    (build, fewest), (curved, others) = _SECOND_ORDER[kind], _kinds_of_factor(space)
    if not fewest <= len(curved) <= _MOST_CURVED:
        raise ValueError(
            f"kind={kind!r} needs from {fewest} to {_MOST_CURVED} numeric factors that can take three values, and "
            f'there are {len(curved)}; use kind="optimal"'
        )
    name, pattern = build(len(curved))
    combinations = math.prod(len(space.choices[row]) for row in others)
    if combinations * (len(pattern) + 1) > MAX_RUNS:
        raise ValueError(
            f"a {name} at every level of {listed(space.names[row] for row in others)} has over {MAX_RUNS:,} runs; "
            'use kind="optimal"'
        )
    levels = np.array(list(itertools.product(*(space.choices[row] for row in others)))).T

    def crossed(pattern: Floats) -> Floats:
        codes = _settings(space, curved, pattern).repeat(combinations, axis=1)
        codes[others] = np.tile(levels, len(pattern))
        return codes

    whole, centre = crossed(np.vstack([pattern, np.zeros(len(curved))])), crossed(np.zeros((1, len(curved))))
    needed = _not_yet_run(whole, existing)
    runs = needed.shape[1] + (_CENTRE_RUNS - 1) * combinations if runs is None else runs
    if runs < needed.shape[1]:
        raise ValueError(
            f"{runs} runs are too few: a {name} in these factors needs {needed.shape[1]}"
            f'{" beside the existing ones" * bool(existing.size)}. Allow more runs, or use kind="optimal"'
        )
    copies, left = divmod(runs - needed.shape[1], whole.shape[1])
    return name, np.hstack([needed, *[whole] * copies, centre[:, np.arange(left) % combinations]])


def _kinds_of_factor(space: Space) -> tuple[list[int], list[int]]:
    """The inputs that can show a curve, and the others that vary."""
    curved = [row for row in varying(space) if can_curve(space, row)]
    return curved, [row for row in varying(space) if row not in curved]


def _settings(space: Space, rows: list[int], pattern: Floats) -> Floats:
    codes = np.repeat(space.lower[:, None], len(pattern), axis=1)
    for row, column in zip(rows, pattern.T, strict=True):
        codes[row] = three_values(space, row)[column.round().astype(np.intp) + 1]
    return codes


def _not_yet_run(codes: Floats, existing: Floats) -> Floats:
    done = set(map(tuple, existing.T.tolist()))
    return codes[:, [run not in done for run in map(tuple, codes.T.tolist())]]
