"""What the programming languages share."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence

from ..._arrays import Floats
from ..names import Namespace
from ..writer import Lines, RowWork, Summands, Writer, number

# Each argument's identifier, and the numbers that it may take if it is categorical.
Arguments = Mapping[str, Sequence[float]]


def indented(lines: Lines) -> Lines:
    return [f"    {line}" for line in lines]


def numbers(values: Iterable[float]) -> str:
    return ", ".join(map(number, values))


def requirement(name: str, values: Sequence[float]) -> str:
    return f"{name} must be {'one of ' + numbers(values) if values else 'a finite number'}"


def any_of(words: str) -> re.Pattern[str]:
    """Patterns apart by white space. A line that starts with | continues a pattern."""
    return re.compile("|".join(words.split()).replace("||", "|"))


class Language(Writer):
    """One function's source. `names` hands out its variables."""

    comment: str
    preamble: tuple[str, ...]
    _reserved: re.Pattern[str]

    def __init__(self, names: Namespace) -> None:
        super().__init__()
        self._names = names
        # The lines of each step, and its variable if the step does nothing else.
        self._steps: list[tuple[str | None, Lines]] = []

    @classmethod
    def is_usable(cls, name: str) -> bool:
        """Whether a function or variable may have this name."""
        return bool(re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,62}", name)) and not cls._reserved.fullmatch(name)

    @classmethod
    def opening(cls, functions: Sequence[str], inputs: int) -> Lines:
        """What has to stand before functions of these names, with this many arguments."""
        return list(cls.preamble)

    @classmethod
    def helpers(cls, source: Lines) -> Lines:
        """The routines of its own that this source calls."""
        return []

    @abstractmethod
    def function(self, name: str, arguments: Arguments, result: str | list[str]) -> Lines:
        """A function that checks its arguments, takes the steps, and returns one value or one for each argument."""

    @abstractmethod
    def _assignment(self, name: str, expression: str) -> str: ...

    def _assign(self, word: str, expression: str) -> str:
        name = self._names.claim(word)
        self._steps.append((name, [self._assignment(name, expression)]))
        return name

    def _row(self, columns: Mapping[str, Floats], work: RowWork) -> tuple[list[str], Lines, Summands, list[str]]:
        """The names of a row's numbers, the lines that work on them, what those give, and a name for each sum."""
        names, lines = [self._names.claim(word) for word in columns], []

        def let(word: str, expression: str) -> str:
            lines.append(self._assignment(name := self._names.claim(word), expression))
            return name

        summands = work(let, names)
        return names, lines, summands, [self._names.claim("weighted") for _ in summands.terms]

    def _body(self, result: str | list[str]) -> Lines:
        """The steps that the result depends on."""
        used, kept = set(re.findall(r"\w+", str(result))), []
        for name, lines in reversed(self._steps):
            if name is None or name in used:
                used.update(word for line in lines for word in re.findall(r"\b[^\W\d]\w*", line))
                kept.append(lines)
        return [line for lines in reversed(kept) for line in lines]
