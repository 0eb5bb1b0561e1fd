"""From factors and their levels to a run sheet."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set

import numpy as np
import pandas as pd

from ..._arrays import Ints
from ..._settings import check_choice, random_numbers
from ...data.columns import level_key
from ...notices import Notice, announce
from ..aliasing import alias_notices
from .arrays import catalogue, split_in_three


def design(
    factors: Mapping[str, Iterable[Hashable]],
    array: str | None = None,
    *,
    randomize: bool = False,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Plan the runs of an orthogonal array: every pair of levels of two factors occurs equally often.

    Parameters
    ----------
    factors : mapping
        Each factor's levels, by its name.
    array : str, optional
        Such as ``"L18"``. By default, the smallest that holds the factors.
    randomize : bool
        Put the runs in random order.
    random_state : int or None
        The seed of that order.

    Returns
    -------
    DataFrame of shape (runs, factors)
        ``attrs["array"]`` names the array, and ``attrs["notices"]`` lists `Notice` objects on what it can estimate
        and what is aliased.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> sheet = fs.taguchi.design({"material": ["Copper", "Graphite"], "current": [5, 9, 13], "pulse": [2, 5, 7]})
    >>> sheet.attrs["array"], len(sheet)
    ('L18', 18)
    """
    if not isinstance(factors, Mapping) or not factors:
        raise ValueError("factors must map at least one name to its levels, as in {'current': [5, 9, 13]}")
    levels = {name: _checked_levels(name, values) for name, values in factors.items()}
    name, runs = orthogonal_array([len(values) for values in levels.values()], array)
    notices = array_notices(name, list(map(str, levels)), runs)
    if randomize:
        runs = random_numbers(random_state).permutation(runs)
    sheet = pd.DataFrame(
        {key: values.take(column) for (key, values), column in zip(levels.items(), runs.T, strict=True)}
    )
    sheet.attrs.update(array=name, notices=notices)
    announce(*notices)
    return sheet


def orthogonal_array(counts: Sequence[int], array: str | None) -> tuple[str, Ints]:
    """The name and the (runs, factors) levels of an array for factors with these numbers of levels."""
    fitting = {name: forms for name, known in catalogue().items() if (forms := [f for f in known if _holds(f, counts)])}
    name = next(iter(fitting), None) if array is None else str(array).strip().upper()
    if array is not None:
        check_choice("array", name, catalogue())
    if name not in fitting:
        raise ValueError(_misfit(counts, name, list(fitting)))
    return name, min((_assigned(fitting[name][0], counts, depth) for depth in (2, 1)), key=_aberration)


def array_notices(array: str, names: Sequence[str], runs: Ints) -> list[Notice]:
    effects = 1 + int(runs.max(axis=0).sum())
    text = (
        f"The {len(runs)} runs of {array} can estimate every main effect. That takes {effects} runs, and leaves "
        f"{len(runs) - effects or 'none'} to show the noise."
    )
    aliases = alias_notices(names, runs.T.astype(float), np.ones(len(names), dtype=bool))
    notices = [Notice("estimable", text), *aliases]
    if (distinct := len(np.unique(runs, axis=0))) < len(runs):
        text = f"The {len(runs)} runs of {array} repeat {distinct} different settings; the repeats measure the noise."
        notices.append(Notice("repeated-settings", text))
    return notices


def _checked_levels(name: str, values: object) -> pd.Index:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise ValueError(f"factor {name!r} needs a list of its levels, not {values!r}")
    levels = pd.Index(list(values), tupleize_cols=False)
    if isinstance(values, Set):
        levels = levels.sort_values()
    keys = pd.Index([level_key(level) if isinstance(level, str) else level for level in levels], tupleize_cols=False)
    if len(levels) < 2:
        raise ValueError(f"factor {name!r} needs at least two levels; leave out a factor that is held fixed")
    if keys.hasnans or keys.isin(["", np.inf, -np.inf]).any():
        raise ValueError(f"factor {name!r} has an empty or infinite level")
    if keys.has_duplicates:
        raise ValueError(f"factor {name!r} lists the level {levels.tolist()[keys.duplicated().argmax()]!r} twice")
    return levels


def _column_counts(form: Ints) -> Counter[int]:
    return Counter((form.max(axis=0) + 1).tolist())


def _unplaced(form: Ints, counts: Sequence[int]) -> Counter[int]:
    """How many factors of each number of levels the form has no column for."""
    wanted, room = Counter(counts), _column_counts(form)
    room[2] += 3 * max(room[4] - wanted[4], 0)
    return wanted - room


def _holds(form: Ints, counts: Sequence[int]) -> bool:
    return not _unplaced(form, counts)


def _assigned(form: Ints, counts: Sequence[int], depth: int) -> Ints:
    """A column for each factor, each in turn the one least mixed up with interactions of those before.

    Taking the columns from left to right would give three factors in an L27 only nine different settings.
    Heeding the three-factor interactions too (`depth` 2) is best for few factors, and blocks the best choice for more.
    """
    free = list(form.T)
    chosen: dict[int, Ints] = {}
    for factor in sorted(range(len(counts)), key=lambda factor: -counts[factor]):
        if counts[factor] == 2:
            free = [part for column in free for part in (split_in_three(column) if column.max() == 3 else [column])]
        place = min(
            (place for place, column in enumerate(free) if column.max() + 1 == counts[factor]),
            key=lambda place: _aberration(np.column_stack([*chosen.values(), free[place]]))[:depth],
        )
        chosen[factor] = free.pop(place)
    return np.column_stack([chosen[factor] for factor in range(len(counts))])


def _aberration(runs: Ints) -> tuple[int, ...]:
    """Less is better: the third and fourth moments of how far pairs of runs coincide (Xu's moment aberration)."""
    coincidences = (runs[:, None] == runs) @ (runs.max(axis=0) + 1)
    return tuple(int((coincidences**power).sum()) for power in (3, 4))


def _in_words(counts: Counter[int]) -> str:
    return " and ".join(f"{number} with {levels} levels" for levels, number in sorted(counts.items()))


def _misfit(counts: Sequence[int], asked: str | None, fitting: Sequence[str]) -> str:
    wanted = _in_words(Counter(counts))
    if asked is not None and fitting:
        room = ", or ".join(_in_words(_column_counts(form)) for form in catalogue()[asked])
        return f"{asked} does not hold these factors ({wanted}): it takes {room}. They fit {', '.join(fitting)}"
    forms = [(name, form) for name, known in catalogue().items() for form in known]
    name, nearest = min(forms, key=lambda named: _unplaced(named[1], counts).total())
    sizes = "; ".join(
        f"{name} " + " or ".join(" + ".join(f"{n}×{k}" for k, n in sorted(_column_counts(f).items())) for f in known)
        for name, known in catalogue().items()
    )
    return (
        f"no orthogonal array holds these factors ({wanted}). {name} comes nearest, with no room for "
        f"{_in_words(_unplaced(nearest, counts))}: leave those out or change their number of levels. "
        f"The arrays take, as factors×levels: {sizes}"
    )
