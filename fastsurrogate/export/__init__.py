"""A fitted model as source text that needs nothing from this package.

`evaluation` turns either kind of fitted function into a few plain steps, which a `Writer` spells in Python, C, MATLAB
or a workbook's cells. `latex` writes the same two kinds as mathematics.
"""

from .._settings import check_choice
from ..models.surrogate import FittedResponse, Surrogate
from .evaluation import Evaluation, std_size
from .languages import LANGUAGES, Language
from .names import Namespace
from .writer import Lines, number

# The standard deviation's matrix has half the square of this many numbers.
MAX_STD_SIZE = 2000


def export(
    surrogate: Surrogate,
    family: str,
    language: str,
    response: str | None = None,
    std: bool = False,
    gradient: bool = False,
) -> str:
    """Functions for each response, or for the named one, with the inputs as arguments."""
    language = language.lower() if isinstance(language, str) else language
    check_choice("language", language, (*LANGUAGES, "latex"))
    responses = list(range(len(surrogate.responses))) if response is None else [surrogate.position(response)]
    if (std or gradient) and language not in ("python", "c"):
        raise ValueError(f'std and gradient are exported in "python" and "c", not in {language!r}')
    if language == "latex":
        from .latex import latex

        return "\n".join(latex(surrogate, family, responses)) + "\n"
    for position in responses if std else ():
        _check_std(surrogate.responses[position], family)
    extras = ["std"] * bool(std) + ["gradient"] * bool(gradient)
    return "\n".join(_code(surrogate, family, responses, extras, LANGUAGES[language])) + "\n"


def _check_std(response: FittedResponse, family: str) -> None:
    if not response.function.has_std:
        reason = response.function.why_no_std or f"{family} gives none"
        raise ValueError(f"the standard deviation of {response.name!r} cannot be exported: {reason}")
    if (size := std_size(response)) > MAX_STD_SIZE:
        raise ValueError(
            f"the standard deviation of {response.name!r} has {size:,} terms, and at most {MAX_STD_SIZE:,} are "
            "exported; a kernel model's compact() has fewer"
        )


def _code(
    surrogate: Surrogate, family: str, responses: list[int], extras: list[str], language: type[Language]
) -> Lines:
    factors, names, count = surrogate.training.factors, Namespace(language.is_usable), len(surrogate.responses)
    identifiers = names.claim_all(
        surrogate.training.responses + factors.names, ["y"] * count + ["x"] * len(factors.names)
    )
    arguments = {name: values.tolist() for name, values in zip(identifiers[count:], factors.level_values, strict=True)}
    further = [{extra: names.claim(f"{name[:48]}_{extra}") for extra in extras} for name in identifiers[:count]]
    functions = []
    for position in responses:
        response = surrogate.responses[position]
        note = "" if response.transform.bare.is_identity else f", the median of a fit {response.transform.phrase}"
        passing = surrogate.training.pass_fail.get(response.name)
        subject = f"the chance that {response.name!a} is {passing!a}" if passing else f"{response.name!a}{note}"
        headings = {
            "prediction": f"Predicts {subject}.",
            "std": f"The standard deviation of a new measurement of {response.name!a}.",
            "gradient": f"The slope of {response.name!a} in each argument; 0 for a level.",
        }
        for kind, name in {"prediction": identifiers[position], **further[position]}.items():
            writer = language(names.inner())
            result = getattr(Evaluation(writer, response, factors, list(arguments)), kind)()
            functions += ["", "", f"{language.comment} {headings[kind]}", *writer.function(name, arguments, result)]
    lines = [f"{language.comment} {line}".rstrip() for line in _heading(surrogate, family, list(arguments))]
    opening = language.opening([identifiers[position] for position in responses], len(arguments))
    return [*lines, "", *opening, *language.helpers(functions), *functions]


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
