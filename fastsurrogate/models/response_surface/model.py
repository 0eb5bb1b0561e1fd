"""The linear or quadratic response surface, by least squares."""

from collections.abc import Callable, Sequence

import pandas as pd

from ..._arrays import Floats
from ..._settings import check_integer
from ...data.training import Training
from ...notices import Notice
from ..probabilistic import ProbabilisticModel
from ..scales import LogChoice, RangeChoice, TransformChoice
from ..symbolic.model import FormulaModel
from ..transforms import Transform
from . import statistics
from .surface import Regression, Surface
from .terms import check_size

_MOST_SHOWN_TERMS = 100


class ResponseSurface(ProbabilisticModel[Surface], FormulaModel[Surface]):
    """A polynomial in the centred inputs, fitted by least squares, with a table of terms and intervals.

    Of terms that the runs cannot tell apart, one stands for all and names the others as its aliases. Where different
    terms are so many that they could match any values, they are shrunk by ridge regression.

    Parameters
    ----------
    degree : {1, 2}, default 2
        1 has a term for each numeric input and for each level but the first. 2 adds the products of those of
        different inputs, and the square of each input that took at least three values.
    categorical : sequence of str, optional
        Numeric columns to take as levels.
    transform, response_range, log_inputs, outliers
        As for every `Model`.

    References
    ----------
    Box, G. E. P. and Wilson, K. B. (1951). On the experimental attainment of optimum conditions. Journal of the Royal
    Statistical Society B, 13(1), 1–45.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> surface = fs.ResponseSurface(degree=1).fit(runs[["material", "current", "pulse"]], runs["Ra"])
    >>> surface.terms_.loc["Ra"].index.tolist()
    ['Intercept', 'material[Graphite]', 'current', 'pulse']
    >>> int(surface.anova_.loc[("Ra", "Residual"), "df"])
    14
    """

    _function_type = Surface

    def __init__(
        self,
        *,
        degree: int = 2,
        categorical: Sequence[str] | None = None,
        transform: TransformChoice = "auto",
        response_range: RangeChoice = "auto",
        log_inputs: LogChoice = "auto",
        outliers: str = "auto",
    ) -> None:
        self.degree, self.categorical, self.transform = degree, categorical, transform
        self.response_range, self.log_inputs, self.outliers = response_range, log_inputs, outliers

    @property
    def terms_(self) -> pd.DataFrame:
        """By (response, term): `coefficient`, `std_error`, `t`, `p`, and `aliases`, a tuple of names.

        Terms are named like ``T``, ``tool[B]``, ``T*P`` and ``T^2``. Coefficients are on the modelled scale, for
        inputs in their own units less `centres_`. Where the runs allow no test, `std_error`, `t` and `p` are NaN.
        """
        return self._by_response(lambda one: statistics.table_of_terms(one, self._modelled_inputs))

    @property
    def anova_(self) -> pd.DataFrame:
        """By (response, source): `df`, `sum_sq`, `mean_sq`, `F` and `p`.

        "Model" is split into "First order" and what "Second order" adds to that. "Residual" is split into
        "Lack of fit" and "Pure error", the scatter between repeats of a setting. "Total" is last.
        """
        return self._by_response(statistics.analysis_of_variance)

    @property
    def centres_(self) -> pd.DataFrame:
        """Response × numeric input: what is subtracted from the input, or from its logarithm, in `terms_`."""
        centres = [one.function.regression.terms.centres for one in self._responses]
        return pd.DataFrame(centres, index=self.responses_, columns=self.inputs_).drop(columns=list(self.levels_))

    @property
    def _modelled_inputs(self) -> list[str]:
        return [f"log({name})" if name in self.log_inputs_ else name for name in self.inputs_]

    def _by_response(self, table: Callable[[Regression], pd.DataFrame]) -> pd.DataFrame:
        return pd.concat({one.name: table(one.function.regression) for one in self._responses}, names=["response"])

    def _family_notices(self) -> list[Notice]:
        regressions = {one.name: one.function.regression for one in self._responses}
        return statistics.notices_of(regressions, self._modelled_inputs)

    def _describe(self, response: int) -> list[str]:
        lines, regression = super()._describe(response), self._responses[response].function.regression
        if len(regression.fit.estimated) > _MOST_SHOWN_TERMS:
            return lines
        terms = statistics.table_of_terms(regression, self._modelled_inputs)
        terms["aliases"] = terms["aliases"].map(statistics.in_words).replace("", None)
        for table in (terms, statistics.analysis_of_variance(regression).query("df > 0")):
            shown = table.dropna(axis=1, how="all").rename_axis(None).fillna({"aliases": ""})
            lines += ["", *map(str.rstrip, shown.to_string(float_format="{:.4g}".format, na_rep="").splitlines())]
        return lines

    def _worth_threads(self, training: Training) -> bool:
        return training.codes.size > 2000

    def _check(self, training: Training) -> None:
        check_size(training.factors, check_integer("degree", self.degree, 1, 2))

    def _fit_response(self, training: Training, response: int, target: Floats, transform: Transform) -> Surface:
        return Surface.fitted(training, target, int(self.degree))
