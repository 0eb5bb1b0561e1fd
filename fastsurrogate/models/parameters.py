"""Constructor arguments by scikit-learn's conventions, without importing it."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, Self

from .._settings import listed

_signature: Callable[[type], inspect.Signature] = cache(inspect.signature)


def _defaults(model: object) -> dict[str, Any]:
    return {name: parameter.default for name, parameter in _signature(model.__class__).parameters.items()}


class Parameters:
    """A constructor only stores its keyword arguments, each under its own name. `fit` checks them."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: vars(self)[name] for name in _defaults(self)}

    def set_params(self, **params: Any) -> Self:
        """Change constructor arguments. They take effect at the next `fit`."""
        known = self.get_params()
        if unknown := [name for name in params if name not in known]:
            raise ValueError(f"{type(self).__name__} has no setting {listed(unknown)}; it has {listed(known)}")
        vars(self).update(params)
        return self

    def clone(self) -> Self:
        """An unfitted model with the same settings."""
        return type(self)(**self.get_params())

    def __repr__(self) -> str:
        defaults = _defaults(self)
        changed = [f"{k}={v!r}" for k, v in self.get_params().items() if repr(v) != repr(defaults[k])]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="regressor",
            target_tags=TargetTags(required=True, multi_output=True),
            regressor_tags=RegressorTags(),
            input_tags=InputTags(categorical=True, string=True),
        )
