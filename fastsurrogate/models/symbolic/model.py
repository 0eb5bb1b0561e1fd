"""What MGGP and a response surface share beyond the common contract."""

from typing import TYPE_CHECKING, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from ..base import Model
from ..surrogate import FittedResponse
from ..transforms import Transform
from .tree_sum import TreeSum

if TYPE_CHECKING:
    import sympy

_MOST_SHOWN_TERMS = 100
_PROBES = 1024

Sum = TypeVar("Sum", bound=TreeSum)

# Kept apart from the functions, because unpickling makes SymPy rearrange an expression.
_expressions: WeakKeyDictionary[TreeSum, dict[Transform, "sympy.Expr"]] = WeakKeyDictionary()


class FormulaModel(Model[Sum]):
    """A model that can be written down."""

    def formula(self, response: str | None = None) -> "sympy.Expr":
        """One response's prediction as a SymPy expression, in the user's names and units.

        The response's range is part of it only if the formula would leave that range between the runs.

        Parameters
        ----------
        response : str, optional
            Needed if there are several.

        Returns
        -------
        sympy.Expr
            A categorical input's symbol takes the number that stands for its level in arrays.

        Examples
        --------
        >>> import fastsurrogate as fs
        >>> fs.ResponseSurface(degree=1).fit({"x": [1, 2, 3]}, [3, 5, 7]).formula().expand()
        2*x + 1
        """
        position = self._surrogate.position(response)
        return self._expression(position, self._responses[position].function)

    def _expression(self, response: int, function: TreeSum) -> "sympy.Expr":
        from .formula import expression

        fitted = self._responses[response]
        transform = fitted.transform if _leaves_range(function, fitted) else fitted.transform.bare
        known = _expressions.setdefault(function, {})
        if transform not in known:
            known[transform] = expression(function, self._training.factors, transform)
        return known[transform]

    def _describe(self, response: int) -> list[str]:
        fitted, factors = self._responses[response], self._training.factors
        if (terms := len(fitted.function.terms)) > _MOST_SHOWN_TERMS:
            return [f"A sum of {terms:,} terms; formula() gives them"]
        from .formula import expression, readable

        return [f"{fitted.name} = {readable(expression(fitted.function, factors, fitted.transform.bare), factors)}"]


def _leaves_range(function: TreeSum, fitted: FittedResponse) -> bool:
    """By more than rounding, at a run, or at a random point or corner of their box."""
    if fitted.transform.bare is fitted.transform:
        return False
    factors = fitted.training.factors
    shares = np.random.default_rng(0).random((len(factors.names), _PROBES))
    inner = factors.lower[:, None] + shares * (factors.upper - factors.lower)[:, None]
    inner[factors.categorical] = inner[factors.categorical].round()
    corners = np.where(shares < 0.5, factors.lower[:, None], factors.upper[:, None])
    codes = np.hstack([fitted.training.codes[:, :_PROBES], inner, corners])
    function.mean(codes, values := np.empty(codes.shape[1]))
    (start, end), rounding = fitted.transform.edges, 1e-6 * np.ptp(values)
    return bool(values.min() < start - rounding or values.max() > end + rounding)
