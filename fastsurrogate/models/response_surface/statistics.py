"""A surface's table of terms, its analysis of variance, and what the user should know about both."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ..._arrays import Floats
from ..._parallel import serial_blas
from ...notices import Notice
from .surface import Regression

_SOURCES = ("Model", "First order", "Second order", "Residual", "Lack of fit", "Pure error", "Total")
# The source whose mean square each one is tested against.
_ERROR_OF = {"Model": "Residual", "First order": "Residual", "Second order": "Residual", "Lack of fit": "Pure error"}
_LACK_OF_FIT_P = 0.01
_MOST_CHAINS, _MOST_ALIASES = 8, 4


def table_of_terms(regression: Regression, inputs: Sequence[str]) -> pd.DataFrame:
    from scipy.special import stdtr

    terms, fit = regression.terms, regression.fit
    names, rows = terms.names(inputs), fit.estimated
    coefficients = terms.coefficients(fit.weights[:, None] * regression.unit)[rows, 0]
    coefficients[0] += regression.centre
    errors = np.full(len(rows), np.nan)
    if regression.spare and not len(fit.shrunk):
        with serial_blas():
            errors = np.hypot.reduce(terms.coefficients(regression.noise_root().T)[rows], axis=1)
    with np.errstate(all="ignore"):
        t = coefficients / errors
    columns = {"coefficient": coefficients, "std_error": errors, "t": t, "p": 2 * stdtr(regression.spare, -np.abs(t))}
    aliases = [tuple(names[alias] for alias in fit.aliases.get(term, ())) for term in rows]
    return pd.DataFrame({**columns, "aliases": aliases}, index=pd.Index([names[term] for term in rows], name="term"))


def analysis_of_variance(regression: Regression) -> pd.DataFrame:
    return pd.DataFrame(_analysis_of_variance(regression), index=pd.Index(_SOURCES, name="source"))


def _analysis_of_variance(regression: Regression) -> dict[str, Floats]:
    from scipy.special import fdtrc

    fit, target, spare = regression.fit, regression.target, regression.spare
    (_, (first_df, first), (second_df, second)), counts = fit.explained, np.bincount(fit.settings)
    pure_df = min(max(regression.readings - len(counts), 0), spare)
    pure = np.square(target - (np.bincount(fit.settings, target) / counts)[fit.settings]).sum() if pure_df else 0.0
    df = np.array([first_df + second_df, first_df, second_df, spare, spare - pure_df, pure_df, regression.readings - 1])
    total = first + second + fit.unexplained
    squares = np.array([first + second, first, second, fit.unexplained, fit.unexplained - pure, pure, total])
    squares[(df == 0) | (squares < 1e-24 * total)] = 0.0
    squares *= regression.unit**2 / regression.copies
    tested = np.array([source in _ERROR_OF for source in _SOURCES])
    error = [_SOURCES.index(_ERROR_OF.get(source, source)) for source in _SOURCES]
    with np.errstate(all="ignore"):
        mean_squares = squares / df
        ratio = np.where(tested, mean_squares / mean_squares[error], np.nan)
    return {"df": df, "sum_sq": squares, "mean_sq": mean_squares, "F": ratio, "p": fdtrc(df, df[error], ratio)}


def in_words(names: Sequence[str]) -> str:
    """Such as "A*B, C*D and E*F", cut short if they are many."""
    shown = [*names[:_MOST_ALIASES], *[f"{len(names) - _MOST_ALIASES} more"] * (len(names) > _MOST_ALIASES)]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def alias_chains(aliases: Mapping[str, Sequence[str]]) -> str:
    """Such as "A*B with C*D and E*F; A*C with B*D"."""
    chains = [f"{term} with {in_words(others)}" for term, others in list(aliases.items())[:_MOST_CHAINS]]
    return "; ".join(chains + [f"and {len(aliases) - _MOST_CHAINS} more such"] * (len(aliases) > _MOST_CHAINS))


def notices_of(regressions: Mapping[str, Regression], inputs: Sequence[str]) -> list[Notice]:
    """Responses that have the same finding share one notice."""
    found: dict[tuple[str, str], list[str]] = {}
    for response, regression in regressions.items():
        for finding in _findings(regression, inputs):
            found.setdefault(finding, []).append(response)
    return [
        Notice(code, f"The surface for {', '.join(responses)} {text}", warns=code != "dependent-inputs")
        for (code, text), responses in found.items()
    ]


def _findings(regression: Regression, inputs: Sequence[str]) -> list[tuple[str, str]]:
    fit, findings = regression.fit, []
    names = regression.terms.names(inputs) if fit.aliases else []
    # A part of a mixture follows from several other inputs by design, which is no fault of the runs.
    sources = Counter(alias for term, aliases in fit.aliases.items() if term for alias in aliases)
    numeric = [leaf for leaf in regression.terms.orders[1] if not regression.terms.is_level[leaf]]
    if dependent := [leaf for leaf in numeric if sources[leaf] > 1]:
        text = f"has no terms in {in_words([names[leaf] for leaf in dependent])}, which the other inputs determine."
        findings.append(("dependent-inputs", text))
    strongest = sorted(fit.aliases, key=lambda term: (-round(abs(fit.weights[term]), 9), term))
    others = {names[term]: [names[k] for k in fit.aliases[term] if k not in dependent] for term in strongest}
    if chains := alias_chains({term: aliases for term, aliases in others.items() if aliases}):
        text = f"has aliased terms, which these runs cannot tell apart: {chains}. The first of each stands for all."
        findings.append(("aliased-terms", text))
    if len(fit.shrunk):
        text = (
            f"has {len(fit.estimated):,} terms for {fit.rank:,} different settings, so its coefficients are shrunk "
            "and have no standard errors or p-values."
        )
        findings.append(("shrunk-terms", text))
    if not regression.spare:
        text = (
            f"is saturated: it takes up all {regression.readings:,} runs, and leaves none to show the noise. "
            "So it has no standard deviation, intervals or p-values."
        )
        findings.append(("saturated", text))
    elif fit.settings.max() + 1 < regression.readings:
        p = _analysis_of_variance(regression)["p"][_SOURCES.index("Lack of fit")]
        if p < _LACK_OF_FIT_P:
            text = (
                f"misses the runs by more than their repeats differ (lack of fit, p = {p:.1g}). "
                "A Gaussian process can follow other shapes."
            )
            findings.append(("lack-of-fit", text))
    return findings
