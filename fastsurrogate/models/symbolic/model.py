"""What MGGP and a response surface share beyond the common contract."""

from typing import TYPE_CHECKING, TypeVar
from weakref import WeakKeyDictionary

from ..base import Model
from .tree_sum import TreeSum

if TYPE_CHECKING:
    import sympy

_MOST_SHOWN_TERMS = 100

Sum = TypeVar("Sum", bound=TreeSum)

# Kept apart from the functions, because unpickling makes SymPy rearrange an expression.
_expressions: WeakKeyDictionary[TreeSum, "sympy.Expr"] = WeakKeyDictionary()


class FormulaModel(Model[Sum]):
    """A model that can be written down."""

    def formula(self, response: str | None = None) -> "sympy.Expr":
        """One response's prediction as a SymPy expression, in the user's names and units.

        A categorical input's symbol takes the number that stands for its level in arrays.
        """
        position = self._surrogate.position(response)
        return self._expression(position, self._responses[position].function)

    def _expression(self, response: int, function: TreeSum) -> "sympy.Expr":
        from .formula import expression

        if function not in _expressions:
            _expressions[function] = expression(function, self._training.factors, self._responses[response].transform)
        return _expressions[function]

    def _describe(self, response: int) -> list[str]:
        if (terms := len(self._responses[response].function.terms)) > _MOST_SHOWN_TERMS:
            return [f"A sum of {terms:,} terms; formula() gives them"]
        from .formula import readable

        name, factors = self.responses_[response], self._training.factors
        return [f"{name} = {readable(self._expression(response, self._responses[response].function), factors)}"]
