"""Monotone transforms between a response's own units and the scale on which it is modelled.

Each module here but `base` and `bounded` defines one subclass of `Transform`, which is found by its `name`. A new
module needs no other change to work in ranges, intervals, gradients, searches, predictors, saved files and exports.
"""

import pkgutil
from importlib import import_module

from .base import TRANSFORMS, Transform
from .bounded import Bounded
from .identity import IDENTITY

for _module in pkgutil.iter_modules(__path__):
    import_module(f".{_module.name}", __name__)

__all__ = ["IDENTITY", "TRANSFORMS", "Bounded", "Transform"]
