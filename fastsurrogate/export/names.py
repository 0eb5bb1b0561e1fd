"""The user's names as identifiers."""

import re
import unicodedata
from collections.abc import Callable, Sequence

# MATLAB reads 63 characters, and a number may have to be added.
_LONGEST = 56


def greek_name(letter: str) -> str | None:
    """Such as "alpha" or "Delta"; None for any other character."""
    found = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(letter, ""))
    if found is None:
        return None
    name = found[2].lower().replace("lamda", "lambda")
    return name if found[1] == "SMALL" else name.capitalize()


def _plain(name: str, fallback: str) -> str:
    # Nearly every mu in a table stands for "micro".
    letters = unicodedata.normalize("NFKD", name).replace("μ", "u").replace("ß", "ss")
    spelled = "".join(greek_name(letter) or letter for letter in letters if not unicodedata.combining(letter))
    word = "_".join(re.findall("[A-Za-z0-9]+", spelled))[:_LONGEST]
    return word if word[:1].isalpha() else f"{fallback}_{word}".rstrip("_")


class Namespace:
    """Hands out identifiers that differ from each other. `is_usable` tells which the language allows."""

    def __init__(self, is_usable: Callable[[str], bool]) -> None:
        self._is_usable = is_usable
        self._taken: set[str] = set()

    def claim_all(self, names: Sequence[str], fallbacks: Sequence[str]) -> list[str]:
        """An identifier for each of the distinct `names`. One that is usable as it stands is never changed."""
        kept = set(filter(self._is_usable, names)) - self._taken
        self._taken |= kept
        return [
            name if name in kept else self.claim(_plain(name, fallback))
            for name, fallback in zip(names, fallbacks, strict=True)
        ]

    def claim(self, word: str) -> str:
        """A new identifier that starts with `word`, which has only ASCII letters, digits and underscores."""
        name, number = word if self._is_usable(word) else f"{word}_", 1
        while name in self._taken or not self._is_usable(name):
            number += 1
            name = f"{word}_{number}"
        self._taken.add(name)
        return name

    def inner(self) -> "Namespace":
        """For one function's own variables."""
        inner = Namespace(self._is_usable)
        inner._taken |= self._taken
        return inner
