"""A fitted model as source text that needs nothing from this package.

`statements` turns either kind of fitted function into a few plain statements, which `languages` spells in Python, C
or MATLAB. `latex` writes the same two kinds as mathematics.
"""

from typing import TYPE_CHECKING

from ..._settings import check_choice
from .languages import LANGUAGES, Language, Lines, number
from .names import Namespace
from .statements import Statements

if TYPE_CHECKING:
    from ..model import Model


def export(model: "Model", language: str, response: str | None = None) -> str:
    """One function for each response, or for the named one, with the inputs as arguments."""
    language = language.lower() if isinstance(language, str) else language
    check_choice("language", language, (*LANGUAGES, "latex"))
    responses = list(range(len(model.fitted_))) if response is None else [model.response_position(response)]
    if language == "latex":
        from .latex import latex

        return "\n".join(latex(model, responses)) + "\n"
    return "\n".join(_code(model, responses, LANGUAGES[language])) + "\n"


def _code(model: "Model", responses: list[int], language: Language) -> Lines:
    factors, names, count = model.training_.factors, Namespace(language.is_usable), len(model.fitted_)
    identifiers = names.claim_all(model.responses_ + model.inputs_, ["y"] * count + ["x"] * len(factors.names))
    arguments = {name: values.tolist() for name, values in zip(identifiers[count:], factors.level_values, strict=True)}
    lines = [f"{language.comment} {line}".rstrip() for line in _heading(model, list(arguments))]
    lines += ["", *language.opening([identifiers[response] for response in responses], len(arguments))]
    for response in responses:
        statements = Statements(language, names.inner(), factors, list(arguments))
        statements.evaluate(model.fitted_[response], model.logged_[response])
        note = ", the median of a fit in logs" if model.logged_[response] else ""
        lines += ["", "", f"{language.comment} Predicts {model.responses_[response]!a}{note}."]
        lines += language.function(identifiers[response], arguments, statements.lines, statements.result)
    return lines


def _heading(model: "Model", arguments: list[str]) -> Lines:
    """The user's text is quoted in ASCII, so that nothing in it can end a comment or depend on an encoding."""
    factors = model.training_.factors
    lines = [f"{type(model).__name__} fitted to {model.training_.rows} rows, exported by fastsurrogate.", ""]
    lines.append("Arguments, with the range that the runs covered or the number of each level:")
    for position, (argument, name) in enumerate(zip(arguments, factors.names, strict=True)):
        allowed = f"{number(factors.lower[position])} to {number(factors.upper[position])}"
        if name in factors.levels:
            pairs = zip(factors.level_values[position], factors.levels[name], strict=True)
            allowed = ", ".join(
                f"{value:.17g} for {level!a}" if isinstance(level, str | bool) else str(level) for value, level in pairs
            )
        lines.append(f"  {argument}{'' if argument == name else f' ({name!a})'}: {allowed}")
    return lines
