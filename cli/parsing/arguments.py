"""What the user typed, as the library's arguments."""

import csv
import math
import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from itertools import combinations, pairwise
from typing import Any

_MOST_NAMES_SHOWN, _MOST_PARTS_OF_A_NAME = 30, 4


def matching(name: str, known: Sequence[str]) -> str | None:
    """The known name that is this one, or the only one that differs from it just by case or spaces."""
    name = name.strip()
    if name in known:
        return name
    alike = {one for one in known if _plain(one) == _plain(name.strip("`"))}
    return alike.pop() if len(alike) == 1 else None


def _plain(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).split()).casefold()


def one_name(option: str, typed: str, known: Sequence[str]) -> str:
    if (name := matching(typed, known)) is None:
        raise ValueError(f"{option} names {typed.strip()!r}, which is not among {listed(known)}")
    return name


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES_SHOWN} more" if len(names) > _MOST_NAMES_SHOWN else ""
    return ", ".join(map(repr, names[:_MOST_NAMES_SHOWN])) + more


def names_in(option: str, typed: Iterable[str] | None, known: Sequence[str]) -> list[str]:
    """Comma-separated names. A name may itself hold commas, so the longest known one is taken first."""
    names = []
    longest = 1 + max((name.count(",") for name in known), default=0)
    for text in typed or ():
        parts = text.split(",")
        while parts:
            counts = range(min(longest, len(parts)), 0, -1)
            count = next((n for n in counts if matching(",".join(parts[:n]), known) is not None), 1)
            if (name := ",".join(parts[:count])).strip():
                names.append(one_name(option, name, known))
            del parts[:count]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"{option} names {repeated[0]!r} twice")
    return names


def limits_in(typed: Iterable[str] | None, known: Sequence[str]) -> list[str]:
    """Comma-separated limits, with their names in the case that the table has them."""
    name, limits = rf"(?<![\w.])(?:{_any_of(known)})(?!\w)", []
    for text in typed or ():
        text = re.sub(name, lambda found: matching(found[0], known) or found[0], text, flags=re.I)
        commas = [found.start() for found in re.finditer(f"{name}|,", text) if found[0] == ","]
        parts = [text[start + 1 : stop] for start, stop in pairwise([-1, *commas, len(text)])]
        limits += parts if all(set(part) & set("<>≤≥") for part in parts) else [text]
    return limits


def _any_of(names: Sequence[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


def assignments(option: str, typed: Iterable[str] | None, known: Sequence[str] | None = None) -> dict[str, str]:
    """Each NAME=VALUE. With `known`, the name has to be one of those, and may hold an equals sign."""
    assigned = {}
    for text in typed or ():
        cuts = [place for place, sign in enumerate(text) if sign == "=" and text.count("`", 0, place) % 2 == 0]
        cut = next((cut for cut in cuts if matching(text[:cut], known or ())), cuts[0] if cuts else 0)
        name, value = text[:cut].strip().strip("`"), text[cut + 1 :].strip()
        if not name or not value:
            raise ValueError(f"{option} takes NAME=VALUE, not {text!r}")
        name = name if known is None else one_name(option, text[:cut], known)
        if name in assigned:
            raise ValueError(f"{option} names {name!r} twice")
        assigned[name] = value
    return assigned


def items_in(text: str) -> list[str]:
    """Comma-separated values, of which one in double quotes may hold a comma."""
    return [item.strip() for item in next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))]


def number_in(text: str) -> int | float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    if "_" in text or not math.isfinite(number):
        return None
    return int(text) if text.strip().lstrip("+-").isdecimal() else number


def numbers_in(option: str, texts: Sequence[str], form: str, counts: Container[int] = (1,)) -> list[float]:
    numbers = [number for text in texts if (number := number_in(text)) is not None]
    if len(numbers) < len(texts) or len(texts) not in counts:
        raise ValueError(f"{option} takes {form}, not {':'.join(texts)!r}")
    return numbers


def listed_assignments(option: str, typed: Iterable[str] | None, known: Sequence[str]) -> dict[str, str]:
    """`assignments`, which may also be comma-separated."""
    between = re.compile(rf",(?=\s*(?:{_any_of(known)})\s*=)", re.I)
    return assignments(option, [part for text in typed or () for part in between.split(text)], known)


def values_in(option: str, typed: Iterable[str] | None, known: Sequence[str]) -> dict[str, float]:
    pairs = listed_assignments(option, typed, known).items()
    return {name: numbers_in(f"{option} {name}", [text], "a number")[0] for name, text in pairs}


def totals_in(typed: Iterable[str] | None, inputs: Sequence[str]) -> dict[tuple[str, ...], float]:
    """The library's `mixture`."""
    return {
        tuple(names_in("--mixture", [parts], inputs)): numbers_in("--mixture", [total], "NAMES=TOTAL")[0]
        for parts, total in assignments("--mixture", typed).items()
    }


def ranges_in(typed: Iterable[str] | None, known: Sequence[str]) -> dict[str, tuple[float | None, ...]]:
    """The library's `response_range`."""
    ranges = {}
    for name, text in listed_assignments("--range", typed, known).items():
        ends = [end.strip() for end in text.split(":")]
        ranges[name] = tuple(map(number_in, ends))
        if len(ends) != 2 or ranges[name].count(None) > ends.count(""):
            raise ValueError(f"--range for {name!r} takes LOW:HIGH, LOW: or :HIGH, not {text!r}")
    return ranges


def whole_and_parts(typed: Iterable[str] | None) -> list[str]:
    """All that comma-separated words may mean, before the file says which of them hold a comma."""
    parts = [text.split(",") for text in typed or ()]
    spans = (one[start:stop] for one in parts for start, stop in combinations(range(len(one) + 1), 2))
    return [",".join(span).strip().strip("`") for span in spans if len(span) <= _MOST_PARTS_OF_A_NAME]


def bounds_in(typed: Iterable[str] | None, inputs: Sequence[str], levels: dict[str, list[Any]]) -> dict[str, Any]:
    """The library's `bounds`. A level may look like a range, as the ratio 1:2 does."""
    bounds: dict[str, Any] = {}
    for name, text in listed_assignments("--bounds", typed, inputs).items():
        textual = name in levels and isinstance(levels[name][0], str | bool)
        ranged = ":" in text and not textual
        if textual:
            bounds[name] = [text] if matching(text, [str(level) for level in levels[name]]) else items_in(text)
            continue
        numbers = [number_in(item) for item in (text.split(":") if ranged else items_in(text))]
        if None in numbers or (ranged and len(numbers) > 3):
            raise ValueError(f"--bounds for {name!r} takes LOW:HIGH, LOW:HIGH:STEP or listed numbers, not {text!r}")
        bounds[name] = tuple(numbers) if ranged else numbers
    return bounds


def setting_in(text: str) -> Any:
    """A number, true, false, none, a word, or a comma-separated list of words."""
    if "," in text:
        return [item for item in items_in(text) if item]
    number = number_in(text)
    return {"true": True, "false": False, "none": None}.get(text.lower(), text if number is None else number)
