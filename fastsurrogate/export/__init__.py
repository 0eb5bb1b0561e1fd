"""A fitted model as source text that needs nothing from this package.

`statements` turns either kind of fitted function into a few plain statements, which `languages` spells in Python, C
or MATLAB. `latex` writes the same two kinds as mathematics.
"""

from .._settings import check_choice
from ..models.surrogate import Surrogate
from .languages import LANGUAGES, Language, Lines, number
from .names import Namespace
from .statements import Statements


def export(surrogate: Surrogate, family: str, language: str, response: str | None = None) -> str:
    """One function for each response, or for the named one, with the inputs as arguments."""
    language = language.lower() if isinstance(language, str) else language
    check_choice("language", language, (*LANGUAGES, "latex"))
    responses = list(range(len(surrogate.responses))) if response is None else [surrogate.position(response)]
    if language == "latex":
        from .latex import latex

        return "\n".join(latex(surrogate, family, responses)) + "\n"
    return "\n".join(_code(surrogate, family, responses, LANGUAGES[language])) + "\n"


def _code(surrogate: Surrogate, family: str, responses: list[int], language: Language) -> Lines:
    factors, names, count = surrogate.training.factors, Namespace(language.is_usable), len(surrogate.responses)
    identifiers = names.claim_all(
        surrogate.training.responses + factors.names, ["y"] * count + ["x"] * len(factors.names)
    )
    arguments = {name: values.tolist() for name, values in zip(identifiers[count:], factors.level_values, strict=True)}
    lines = [f"{language.comment} {line}".rstrip() for line in _heading(surrogate, family, list(arguments))]
    lines += ["", *language.opening([identifiers[response] for response in responses], len(arguments))]
    for response in responses:
        statements = Statements(language, names.inner(), factors, list(arguments))
        fitted = surrogate.responses[response]
        statements.evaluate(fitted.function, fitted.transform)
        note = "" if fitted.transform.is_identity else f", the median of a fit {fitted.transform.phrase}"
        lines += ["", "", f"{language.comment} Predicts {fitted.name!a}{note}."]
        lines += language.function(identifiers[response], arguments, statements.lines, statements.result)
    return lines


def _heading(surrogate: Surrogate, family: str, arguments: list[str]) -> Lines:
    """The user's text is quoted in ASCII, so that nothing in it can end a comment or depend on an encoding."""
    factors = surrogate.training.factors
    lines = [f"{family} fitted to {surrogate.training.rows} rows, exported by fastsurrogate.", ""]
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
